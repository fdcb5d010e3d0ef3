"""CPU inference with OpenVINO, which uses bfloat16 where the CPU supports it."""

import functools
import sys
import threading
from collections import Counter
from typing import Any

import numpy as np

from yolocore.boxes import Floats
from yolocore.cpu import is_capped_below_bfloat16
from yolocore.images import RgbImage
from yolocore.model.spec import ANCHORS_PER_LEVEL, STRIDES

Shape = tuple[int, ...]
# Compiling for one shape costs about as much as this many calls, and makes each a fifth faster.
_CALLS_BEFORE_SPECIALIZING = 20
_MAX_STATIC_SHAPES = 3
_FLOAT32 = {"INFERENCE_PRECISION_HINT": "f32"}
# OpenVINO's bindings initialize in their first call, and deadlock if two threads make it.
_first_call_lock = threading.Lock()


@functools.cache
def _get_core() -> Any:
    # Importing OpenVINO's converter sends a usage event. The runtime is documented to load without
    # it, so it and its telemetry package are made unimportable first.
    for name in ("openvino.tools.ovc", "openvino_telemetry"):
        sys.modules.setdefault(name, None)  # type: ignore[arg-type]
    import openvino

    return openvino.Core()


class OpenVinoRuntime:
    """A thread-safe compiled graph. A result is valid until the same thread's next call."""

    def __init__(self, onnx: bytes) -> None:
        self._onnx = onnx
        self._compiled: dict[Shape | None, Any] = {}
        self._call_counts: Counter[Shape] = Counter()
        # Not a threading.local: freeing a request while a Qt thread ends crashes the interpreter.
        self._requests: dict[tuple[int, Shape | None], Any] = {}
        self._lock = threading.Lock()
        with _first_call_lock:
            self._compiled[None] = self._compile_model(None)
            self(np.zeros((1, STRIDES[-1], STRIDES[-1], 3), np.uint8))

    def __call__(self, images: RgbImage) -> list[Floats]:
        levels = (
            self._get_request(images.shape)
            .infer([images], share_inputs=True, share_outputs=True)
            .to_tuple()
        )
        return [level.reshape(*level.shape[:3], ANCHORS_PER_LEVEL, -1) for level in levels]

    def _get_request(self, shape: Shape) -> Any:
        with self._lock:
            self._call_counts[shape] += 1
            if (
                self._call_counts[shape] == _CALLS_BEFORE_SPECIALIZING
                and len(self._compiled) <= _MAX_STATIC_SHAPES
            ):
                self._compiled[shape] = self._compile_model(shape)
            key = threading.get_ident(), shape if shape in self._compiled else None
            if key not in self._requests:
                if len(self._requests) >= 2 * _MAX_STATIC_SHAPES:
                    del self._requests[next(iter(self._requests))]
                self._requests[key] = self._compiled[key[1]].create_infer_request()
            return self._requests[key]

    def _compile_model(self, shape: Shape | None) -> Any:
        model = _get_core().read_model(self._onnx)
        if shape:
            model.reshape(list(shape))
        settings = {"PERFORMANCE_HINT": "LATENCY", "ENABLE_CPU_PINNING": False}
        if is_capped_below_bfloat16():
            settings |= _FLOAT32
        return _get_core().compile_model(model, "CPU", settings)


def run_in_float32(onnx: bytes, images: Floats) -> Floats:
    with _first_call_lock:
        compiled = _get_core().compile_model(_get_core().read_model(onnx), "CPU", _FLOAT32)
        return np.array(compiled([images])[0])

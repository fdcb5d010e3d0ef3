"""Selection of the fastest runtime for a model: torch on a GPU, OpenVINO on a CPU."""

import contextlib
import hashlib
import platform
import shutil
import sys
from dataclasses import replace
from pathlib import Path

from yolocore.files import write_atomically
from yolocore.inference.openvino_runtime import OpenVinoRuntime
from yolocore.inference.runtime import Runtime
from yolocore.weights.model_file import Model

_LAYOUT_VERSION = 1  # of `build_runtime_graph`; increment it to invalidate the cache
_MAX_CACHED_GRAPHS = 12


def create_runtime(
    model: Model, device: str = "auto", cache_directory: Path | None = None
) -> Runtime:
    """Return the fastest runtime for `model` on `device`. `cache_directory` stores CPU graphs."""
    if device != "cpu" and (device != "auto" or _may_have_gpu()):
        from yolocore.devices import find_device

        if (gpu := find_device(device)).kind != "cpu":
            from yolocore.cuda_graphs import capture_graph
            from yolocore.inference.cuda_runtime import create_torch_runtime
            from yolocore.weights.transfer import build_network

            if gpu.precision == "bfloat16":  # float16 gives boxes three more mantissa bits
                gpu = replace(gpu, precision="float16")
            return create_torch_runtime(
                build_network(model), gpu, capture_graph if gpu.kind == "cuda" else None
            )
    return OpenVinoRuntime(
        _load_cached_graph(model, cache_directory) if cache_directory else _serialize_graph(model)
    )


def _may_have_gpu() -> bool:
    """Return whether to query torch for a GPU. Its import takes longer than most jobs."""
    is_apple_silicon = sys.platform == "darwin" and platform.machine() == "arm64"
    return is_apple_silicon or shutil.which("nvidia-smi") is not None


def _serialize_graph(model: Model) -> bytes:
    from yolocore.inference.onnx_export import build_runtime_graph

    return bytes(build_runtime_graph(model).SerializeToString())


def _load_cached_graph(model: Model, cache_directory: Path) -> bytes:
    digest = hashlib.sha256(
        f"{_LAYOUT_VERSION} {model.card.network} {len(model.card.classes)}".encode()
    )
    for name in sorted(model.tensors):
        digest.update(model.tensors[name].tobytes())
    path = cache_directory / f"{digest.hexdigest()[:32]}.onnx"
    with contextlib.suppress(OSError):
        graph = path.read_bytes()
        path.touch()
        return graph
    graph = _serialize_graph(model)
    with contextlib.suppress(OSError):  # a cache that cannot be written only costs time
        write_atomically(path, graph)
        for stale_path in sorted(
            cache_directory.glob("[!.]*.onnx"), key=lambda file: file.stat().st_mtime
        )[:-_MAX_CACHED_GRAPHS]:
            stale_path.unlink()
    return graph

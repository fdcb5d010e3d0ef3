"""CUDA graphs of detection, one for each recurring input shape."""

from collections import deque
from collections.abc import Callable

import torch
from torch import Tensor

from yolocore.cuda_graphs import Recorder, is_close
from yolocore.images import RgbImage

_MAX_GRAPHS = 12
_MAX_PIXELS = 4 * 640**2  # a larger input gains little from a graph, which retains its memory


class ShapeGraphs:
    """Wraps `function`, which takes images on `device`. A result is valid until the next call."""

    def __init__(
        self, function: Callable[[Tensor], Tensor], device: str, recorder: Recorder[Tensor] | None
    ) -> None:
        self._function, self._device, self._recorder = function, device, recorder
        self._graphs: dict[tuple[int, ...], tuple[Tensor, Callable[[], Tensor]]] = {}
        self._recent_shapes: deque[tuple[int, ...]] = deque(maxlen=32)

    @property
    def is_replaying(self) -> bool:
        return bool(self._graphs)

    def __call__(self, images: RgbImage) -> Tensor:
        inputs, shape = torch.from_numpy(images), images.shape
        if shape not in self._graphs and self._recent_shapes.count(shape) >= 2:
            self._try_capture(inputs)
        self._recent_shapes.append(shape)
        if shape not in self._graphs:
            return self._function(inputs.to(self._device))
        static_input, replay = self._graphs[shape]
        static_input.copy_(inputs)
        return replay()

    def _try_capture(self, inputs: Tensor) -> None:
        """Capture a graph on other data, and keep it if it matches eager execution on `inputs`."""
        is_small = inputs[..., 0].numel() <= _MAX_PIXELS
        if not (self._recorder and is_small and len(self._graphs) < _MAX_GRAPHS):
            return
        try:
            static_input = inputs.to(self._device).bitwise_not()
            replay = self._recorder(lambda: self._function(static_input))
            static_input.copy_(inputs)
            if is_close(replay(), self._function(static_input), tolerance=1e-3):
                self._graphs[tuple(static_input.shape)] = static_input, replay
                return
        except RuntimeError:
            pass
        self._recorder = None

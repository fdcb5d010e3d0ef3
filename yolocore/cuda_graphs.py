"""CUDA graph capture and replay, which removes Python overhead from each step."""

import functools
import threading
from collections.abc import Callable

import torch

type Recorder[Result] = Callable[[Callable[[], Result]], Callable[[], Result]]
_capture_lock = threading.Lock()


def capture_graph[Result](function: Callable[[], Result]) -> Callable[[], Result]:
    """Capture `function` as a CUDA graph, and return a function that replays it.

    `function` must read and write the same tensors in every call. Capturing calls it three times.
    """
    stream, graph = _get_capture_stream(torch.cuda.current_device()), torch.cuda.CUDAGraph()
    with _capture_lock:
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            for _ in range(2):  # cuDNN selects its algorithms, which it cannot during capture
                function()
        torch.cuda.current_stream().wait_stream(stream)
        # Another thread may be using the GPU concurrently, for detection or training.
        with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
            result = function()

    def replay_graph() -> Result:
        graph.replay()
        return result

    return replay_graph


@functools.cache  # cuBLAS retains a workspace for every stream that it has used
def _get_capture_stream(device_index: int) -> torch.cuda.Stream:
    return torch.cuda.Stream(device_index)


def is_close(actual: torch.Tensor, expected: torch.Tensor, tolerance: float = 0.05) -> bool:
    """Return whether the relative error of `actual` is within `tolerance`. NaN is never close."""
    actual, expected = actual.float(), expected.float()
    return bool((actual - expected).norm() <= tolerance * expected.norm() + 1e-6)

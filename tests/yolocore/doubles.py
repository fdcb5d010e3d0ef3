"""Test doubles for CUDA graph capture and for runtimes."""

import functools

import numpy as np


def capture_stale(function):
    """Act as a graph that ignores its inputs, and always returns the result of the capture."""
    result = function()
    return lambda: result


def capture_unsupported(function):
    """Act as a capture that fails after `function` has had its side effects."""
    function()
    raise RuntimeError("operation not permitted when stream is capturing")


def memoize_runtime(runtime, max_entries):
    """Return `runtime` with a cache of its logits, keyed by the content of the input."""

    @functools.lru_cache(max_entries)
    def compute_logits(content, shape):
        return runtime(np.frombuffer(content, np.uint8).reshape(shape).copy())

    return lambda images: compute_logits(images.tobytes(), images.shape)

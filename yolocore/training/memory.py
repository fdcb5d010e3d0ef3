"""Detection of out-of-memory errors, which each device and library reports differently."""

import cv2
import torch

_ERROR_MARKERS = (
    "out of memory",  # Apple's MPS, and CUDA's own libraries
    "DefaultCPUAllocator",
    "bad_alloc",
    "bad allocation",  # the same, on Windows
    "ALLOC_FAILED",  # cuDNN and cuBLAS
    "Insufficient memory",  # OpenCV
)


def is_out_of_memory(error: BaseException) -> bool:
    return isinstance(error, MemoryError | torch.OutOfMemoryError) or (
        isinstance(error, RuntimeError | cv2.error)
        and any(marker in str(error) for marker in _ERROR_MARKERS)
    )

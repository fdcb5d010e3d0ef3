"""CPU optimizations that torch and OpenVINO do not apply by default."""

import ctypes
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from malloc.h


def is_capped_below_bfloat16() -> bool:
    """Return whether `ONEDNN_MAX_CPU_ISA` excludes bfloat16.

    torch and OpenVINO run on oneDNN, which honors the variable, but neither selects its precision
    by it.
    """
    max_isa = os.environ.get("ONEDNN_MAX_CPU_ISA", "").upper()
    return max_isa.startswith(("SSE", "AVX2")) or max_isa in (
        "AVX",
        "AVX512_CORE",
        "AVX512_CORE_VNNI",
    )


@contextmanager
def reuse_freed_memory() -> Iterator[None]:
    """Make glibc retain freed memory for reuse within the block.

    Otherwise it returns each step's large tensors to the kernel, which zeroes them for the next.
    """
    if platform.libc_ver()[0] != "glibc":
        yield
        return
    libc = ctypes.CDLL(None)
    libc.mallopt(_M_MMAP_THRESHOLD, 32 * 2**20)
    libc.mallopt(_M_TRIM_THRESHOLD, 2**30)
    try:
        yield
    finally:
        libc.mallopt(_M_TRIM_THRESHOLD, 64 * 2**20)
        libc.malloc_trim(0)

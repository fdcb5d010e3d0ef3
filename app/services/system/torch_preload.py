"""An import hook that lets a thread import torch without stalling the window.

Python holds the GIL while an extension's shared libraries initialize, which takes over half a
second of CPU time for torch. On Windows, torch loads them through a foreign call, which releases
the GIL. This hook does the same on Linux.
"""

import ctypes
import os
import sys
from collections.abc import Sequence
from pathlib import Path


def install_torch_preloader() -> None:
    if sys.platform == "linux":
        sys.meta_path.insert(0, _Preloader())


class _Preloader:
    """An import hook that loads libtorch just before `torch._C`, once torch has loaded CUDA."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> None:
        if name == "torch._C" and path:
            library = Path(path[0], "lib", "libtorch.so")
            ctypes.CDLL(None).dlopen(os.fsencode(library), os.RTLD_NOW)

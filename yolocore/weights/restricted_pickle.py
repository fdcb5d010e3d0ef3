"""A reader of `torch.save` files that executes none of their code.

Every global in the pickle becomes a stub that only records its arguments and state. Nothing that
the file names is imported or called, and tensors are read on demand.
"""

import io
import math
import pickle
import pickletools
import zipfile
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

MAX_PICKLE_BYTES = 32 * 2**20
MAX_TENSOR_BYTES = 256 * 2**20
STORAGE_TYPES = {
    "torch.HalfStorage": "<f2",
    "torch.FloatStorage": "<f4",
    "torch.DoubleStorage": "<f8",
    "torch.LongStorage": "<i8",
    "torch.IntStorage": "<i4",
}


class ForbiddenNameError(Exception):
    """The pickle references a global outside the allow-list."""


class PickleStub:
    name: ClassVar[str] = ""
    arguments: tuple[Any, ...] = ()
    state: Any = None

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def __setstate__(self, state: Any) -> None:
        self.state = state


class TorchArchive:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._root = archive.namelist()[0].partition("/")[0]

    def load_pickle(self, is_allowed: Callable[[str], bool]) -> Any:
        content = self._read_entry("data.pkl", MAX_PICKLE_BYTES)
        # The unpickler allocates its memo by indices in the file, so those are validated first.
        for opcode, argument, _ in pickletools.genops(content):
            if opcode.name.endswith("PUT") and int(argument or 0) > len(content):
                raise pickle.UnpicklingError(f"memo index {argument} exceeds {len(content)} bytes")
        return _Unpickler(content, is_allowed).load()

    def read_tensor(self, stub: PickleStub) -> NDArray[Any]:
        if stub.name == "torch._utils._rebuild_parameter":
            stub = stub.arguments[0]
        (_, storage_type, key, *_), offset, shape, strides = stub.arguments[:4]
        dtype = np.dtype(STORAGE_TYPES[storage_type.name])
        storage = self._read_entry(f"data/{key}", MAX_TENSOR_BYTES)
        if math.prod(int(side) for side in shape) * dtype.itemsize > len(storage):
            raise ValueError(f"tensor of shape {shape} exceeds its storage of {len(storage)} bytes")
        # This constructor, unlike `as_strided`, refuses a view that leaves the buffer.
        byte_strides = [int(stride) * dtype.itemsize for stride in strides]
        return np.ndarray(shape, dtype, storage, int(offset) * dtype.itemsize, byte_strides)

    def _read_entry(self, name: str, max_bytes: int) -> bytes:
        entry = self._archive.getinfo(f"{self._root}/{name}")
        if entry.file_size > max_bytes:
            raise ValueError(f"{name} has {entry.file_size} bytes, over the limit of {max_bytes}")
        return self._archive.read(entry)


class _Unpickler(pickle.Unpickler):
    def __init__(self, content: bytes, is_allowed: Callable[[str], bool]) -> None:
        super().__init__(io.BytesIO(content))
        self._is_allowed = is_allowed

    def find_class(self, module: str, name: str) -> Any:
        full_name = f"{module}.{name}".removeprefix("yolov5.")
        if full_name == "collections.OrderedDict":
            return type("Mapping", (dict,), {})
        if not self._is_allowed(full_name):
            raise ForbiddenNameError(full_name)
        return type("PickleStub", (PickleStub,), {"name": full_name})

    def persistent_load(self, pid: Any) -> Any:
        return pid

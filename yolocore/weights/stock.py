"""A reader of stock YOLOv5 `.pt` files, releases 6.0 to 7.0, that does not execute their pickle."""

import pickle
import re
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from yolocore.errors import InputError
from yolocore.language import tr, tr_noop
from yolocore.model.spec import SCALES, STRIDES, Anchors, SizeName, round_up_to_stride, to_anchors
from yolocore.weights.restricted_pickle import (
    STORAGE_TYPES,
    ForbiddenNameError,
    PickleStub,
    TorchArchive,
)

_ALLOWED_GLOBALS = re.compile(
    r"""models\.yolo\.(Model|DetectionModel|Detect)
      | models\.common\.(Conv|C3|Bottleneck|SPPF|Concat)
      | torch\.nn\.modules\.\w+\.(Sequential|ModuleList|Conv2d|SiLU|Upsample|MaxPool2d)
      | torch\.nn\.modules\.batchnorm\.(BatchNorm2d|SyncBatchNorm)
      | torch\._utils\._rebuild_(tensor_v2|parameter) | torch\.(Size|device)
      | numpy\._?core\.multiarray\.(scalar|_reconstruct) | numpy\.(dtype|ndarray)
      | pathlib\.(_local\.)?(Pure)?(Posix|Windows)Path
      | (__builtin__|builtins)\.(set|bytes) | _codecs\.encode | argparse\.Namespace""",
    re.VERBOSE,
)
_UNSUPPORTED_MODELS = {
    r"ultralytics\..*": tr_noop("an Ultralytics model (YOLOv8 or later, or YOLOv5u)"),
    r"models\.\w+\.(Segment|SegmentationModel|Proto)": tr_noop("a YOLOv5 segmentation model"),
    r"models\.\w+\.(Classify|ClassificationModel)": tr_noop("a YOLOv5 classification model"),
    r"models\.common\.(Focus|SPP|BottleneckCSP)": tr_noop("a YOLOv5 model from before release 6.0"),
    r"(models|torch\.nn\.modules)\..*": tr_noop("a YOLO model with changed layers ({name})"),
}
_UNSUPPORTED_MESSAGE = tr_noop(
    "{path} is {kind}. Boxwright opens YOLOv5 detection models of releases 6.0 to 7.0, sizes n "
    "to x."
)
_LAYER_NAMES = {
    **{str(index): f"backbone.layers.{index}" for index in range(10)},
    "10": "neck.narrow32",
    "13": "neck.merge16",
    "14": "neck.narrow16",
    "17": "neck.out8",
    "18": "neck.down8",
    "20": "neck.out16",
    "21": "neck.down16",
    "23": "neck.out32",
}
_LAYER_INPUTS = {"12": [-1, 6], "16": [-1, 4], "19": [-1, 14], "22": [-1, 10], "24": [17, 20, 23]}
_SUBMODULE_NAMES = {"cv1": "enter", "cv2": "leave", "cv3": "leave", "m": "pairs", "bn": "norm"}
_LEGACY_TORCH_MAGIC = b"\x80\x02\x8a\n"  # before torch 1.6, and so before YOLOv5 6.0
_CORRUPTION_ERRORS = (
    *(zipfile.BadZipFile, zlib.error, pickle.UnpicklingError, EOFError, LookupError, ValueError),
    *(TypeError, AttributeError, OverflowError, RuntimeError, OSError),
)


@dataclass(frozen=True, eq=False)
class StockWeights:
    """The content of a stock file, with its tensors renamed for this package's v7 network."""

    size: SizeName
    classes: tuple[str, ...]
    image_size: int
    anchors: Anchors
    tensors: dict[str, NDArray[Any]]


class _UnsupportedModelError(Exception):
    """The file is intact, but not a supported model. The message describes its content."""


def is_torch_file(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) in (b"PK\x03\x04", _LEGACY_TORCH_MAGIC)


def read_stock_weights(path: Path) -> StockWeights:
    with path.open("rb") as file:
        try:
            if file.read(4) == _LEGACY_TORCH_MAGIC:
                raise _UnsupportedModelError(tr("in an old torch format, from before YOLOv5 6.0"))
            with zipfile.ZipFile(file) as archive:
                return _convert_archive(TorchArchive(archive))
        except ForbiddenNameError as error:
            raise InputError(_describe_forbidden_name(path, str(error))) from None
        except _UnsupportedModelError as error:
            raise InputError(tr(_UNSUPPORTED_MESSAGE, path=path, kind=error)) from None
        except zipfile.BadZipFile as error:
            raise InputError(
                tr("{path} is cut off or damaged. Copy or download it again.", path=path)
            ) from error
        except _CORRUPTION_ERRORS as error:
            raise InputError(
                tr(_UNSUPPORTED_MESSAGE, path=path, kind=tr("damaged, or no YOLOv5 model"))
            ) from error


def _describe_forbidden_name(path: Path, name: str) -> str:
    for pattern, kind in _UNSUPPORTED_MODELS.items():
        if re.fullmatch(pattern, name):
            return tr(_UNSUPPORTED_MESSAGE, path=path, kind=tr(kind, name=name))
    return tr(
        "{path} names {name}, which no YOLOv5 model needs and which could run code. It was not "
        "opened.",
        path=path,
        name=name,
    )


def _convert_archive(archive: TorchArchive) -> StockWeights:
    content = archive.load_pickle(
        lambda name: name in STORAGE_TYPES or bool(_ALLOWED_GLOBALS.fullmatch(name))
    )
    model = content.get("ema") or content.get("model")
    if not isinstance(model, PickleStub):
        raise _UnsupportedModelError(tr("a torch file without a YOLOv5 model in it"))
    layers = model.state["_modules"]["model"].state["_modules"]
    head = list(layers.values())[-1].state
    if head["_buffers"]["anchors"].arguments[2][0] == 4:
        raise _UnsupportedModelError(tr("a YOLOv5 model with four levels, such as a P6 model"))
    anchors_in_cells = archive.read_tensor(head["_buffers"]["anchors"])
    has_stock_topology = all(
        layer.state["f"] == _LAYER_INPUTS.get(index, -1) for index, layer in layers.items()
    )
    if len(layers) != 25 or anchors_in_cells.shape != (3, 3, 2) or not has_stock_topology:
        raise _UnsupportedModelError(tr("a YOLO model with changed layers"))

    modules = {module_name: layers[index] for index, module_name in _LAYER_NAMES.items()}
    modules["head.convs"] = head["_modules"]["m"]
    tensors = {
        name: archive.read_tensor(tensor).astype(
            np.int64 if name.endswith("tracked") else np.float32
        )
        for prefix, module in modules.items()
        for name, tensor in _iter_named_tensors(module, prefix)
    }
    stem_width = len(tensors["backbone.layers.0.conv.weight"])
    size = next(
        (name for name, scale in SCALES.items() if scale.scale_width(64) == stem_width), None
    )
    if size is None:
        raise _UnsupportedModelError(tr("a YOLOv5 model of a custom width"))
    names = model.state["names"]
    return StockWeights(
        size=size,
        classes=tuple(str(names[index]) for index in range(len(names))),
        image_size=_read_image_size(content),
        anchors=to_anchors(anchors_in_cells.astype(float) * np.reshape(STRIDES, (3, 1, 1))),
        tensors=tensors,
    )


def _iter_named_tensors(module: PickleStub, prefix: str) -> Iterator[tuple[str, PickleStub]]:
    if prefix.count(".") > 8:
        raise ValueError(f"module {prefix} is nested more than 8 levels deep")
    for name, tensor in (module.state["_parameters"] | module.state["_buffers"]).items():
        if tensor is not None:
            yield f"{prefix}.{name}", tensor
    submodule_names = _SUBMODULE_NAMES | ({"cv2": "side"} if module.name.endswith(".C3") else {})
    for name, child in module.state["_modules"].items():
        yield from _iter_named_tensors(child, f"{prefix}.{submodule_names.get(name, name)}")


def _read_image_size(content: dict[str, Any]) -> int:
    options = content.get("opt")  # stored since release 6.2
    options = options.state if isinstance(options, PickleStub) else options
    size = (options or {}).get("imgsz")
    return round_up_to_stride(size) if isinstance(size, int) and 0 < size <= 8192 else 640

"""A model as one self-describing safetensors file. Reading one does not import torch."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Self

import msgspec
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from yolocore.errors import InputError
from yolocore.files import write_atomically
from yolocore.images import IntensityRange
from yolocore.language import tr
from yolocore.model.spec import DEFAULT_ANCHORS, Anchors, NetworkName, SizeName
from yolocore.weights.calibration import ONE_PASS, Calibration, TtaTransform, TtaTransforms
from yolocore.weights.published import is_published
from yolocore.weights.stock import is_torch_file, read_stock_weights

FORMAT_VERSION = 1
DEFAULT_CONFIDENCE = 0.25
_MAX_HEADER_BYTES = 2**24
Tensors = Mapping[str, NDArray[Any]]


@dataclass(frozen=True)
class ModelCard:
    """The metadata that is needed, with the weights, to use a model."""

    network: NetworkName
    size: SizeName
    classes: Annotated[tuple[str, ...], msgspec.Meta(min_length=1)]
    image_size: int = 640
    anchors: Anchors = DEFAULT_ANCHORS
    tile_size: int | None = None  # a tile's side in source pixels, for a model trained on tiles
    intensity: IntensityRange | None = None
    confidence: float = DEFAULT_CONFIDENCE  # the common threshold; see `inference.thresholds`
    suggesting_confidence: float = DEFAULT_CONFIDENCE  # minimizes the labelling effort
    foreign: bool = False  # derived from a user's YOLOv5 file, whose training images are unknown
    zero_shot_map50: float | None = None  # of the published weights on its data, before training
    box_voting: bool = False  # after NMS; stock and older models were scored without it
    calibration: Calibration | None = None  # for still images
    one_pass_calibration: Calibration | None = None  # set where still images take several passes
    uncalibrated_passes: TtaTransforms = ONE_PASS  # for still images, if there was no validation
    source_size: int | None = None  # the median long side of the training images
    interim_map50: float | None = None  # the validation score of a run that has not finished

    def __post_init__(self) -> None:
        for calibration in filter(None, (self.calibration, self.one_pass_calibration)):
            if (
                not len(self.classes)
                == len(calibration.class_confidences)
                == len(calibration.count_errors)
            ):
                raise ValueError(f"the calibration must have {len(self.classes)} classes")

    @property
    def passes(self) -> tuple[TtaTransform, ...]:
        return self.calibration.passes if self.calibration else self.uncalibrated_passes

    @property
    def exclusive_classes(self) -> bool:
        return bool(self.calibration and self.calibration.exclusive_classes)

    def with_calibration(
        self, calibration: Calibration | None, one_pass_calibration: Calibration | None = None
    ) -> Self:
        """Return a copy with these calibrations and their thresholds, or the defaults for None."""
        return replace(
            self,
            confidence=calibration.confidence if calibration else DEFAULT_CONFIDENCE,
            suggesting_confidence=calibration.suggesting_confidence
            if calibration
            else DEFAULT_CONFIDENCE,
            calibration=calibration,
            one_pass_calibration=one_pass_calibration,
            uncalibrated_passes=ONE_PASS,
            interim_map50=None,
        )

    def to_one_pass(self) -> Self:
        """Return the card for the same weights without TTA, as used for video and export."""
        return self if self.passes == ONE_PASS else self.with_calibration(self.one_pass_calibration)


@dataclass(frozen=True, eq=False)
class Model:
    card: ModelCard
    tensors: Tensors


class _Header(msgspec.Struct):
    metadata: dict[str, str] = msgspec.field(name="__metadata__", default_factory=dict)


def save_model(path: Path, model: Model) -> None:
    write_tensors(path, model.tensors, card=msgspec.json.encode(model.card).decode())


def load_model(path: Path) -> Model:
    """Load a Boxwright model or a stock YOLOv5 `.pt` file, distinguished by content."""
    if not path.is_file():
        raise InputError(tr("There is no model file at {path}.", path=path))
    if is_torch_file(path):
        stock = read_stock_weights(path)
        card = ModelCard("v7", stock.size, stock.classes, stock.image_size, stock.anchors)
        return Model(replace(card, foreign=not is_published(path)), stock.tensors)
    tensors, metadata = read_tensors(path)
    try:
        stored = msgspec.json.decode(metadata["card"], type=dict[str, Any])
        return Model(msgspec.convert(upgrade_card(stored), ModelCard), tensors)
    except (KeyError, msgspec.DecodeError) as error:
        raise InputError(
            tr("{path} holds tensors, but is not a Boxwright model.", path=path)
        ) from error


def upgrade_card(stored: dict[str, Any]) -> dict[str, Any]:
    """Return the JSON object `stored` of a card, from any release, with the current keys."""
    return {"zero_shot_map50": stored.get("familiarity"), **stored}


def write_tensors(path: Path, tensors: Tensors, **metadata: str) -> None:
    metadata["boxwright_format"] = str(FORMAT_VERSION)
    packed = {name: array.copy(order="C") for name, array in tensors.items()}
    write_atomically(path, safetensors.numpy.save(packed, metadata))


def read_tensors(path: Path) -> tuple[Tensors, dict[str, str]]:
    """Read a file's tensors and metadata into memory. A vanished mmap would kill the process."""
    try:
        with path.open("rb") as file:
            length = min(int.from_bytes(file.read(8), "little"), _MAX_HEADER_BYTES)
            metadata = msgspec.json.decode(file.read(length), type=_Header).metadata
            if (version := int(metadata.get("boxwright_format", 0))) > FORMAT_VERSION:
                raise InputError(
                    tr("{path} was made by a newer Boxwright. Update to open it.", path=path)
                )
            file.seek(0)
            # Another program's file may have gigabytes of tensors, which are not needed.
            return safetensors.numpy.load(file.read()) if version else {}, metadata
    except (safetensors.SafetensorError, ValueError, TypeError, KeyError) as error:
        raise InputError(tr("{path} is not a model file, or it is cut off.", path=path)) from error

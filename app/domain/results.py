"""Per-image results, a person's corrections of them, and the filter that selects boxes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from app.domain.labels import Corners
from yolocore.boxes import Detections, Floats
from yolocore.errors import InputError
from yolocore.images.capture_metadata import CaptureMetadata
from yolocore.inference.predictor import PredictorInfo
from yolocore.inference.thresholds import filter_by_score
from yolocore.language import tr

FEW_CLASSES = 15  # with more, a class is listed only once it has been found


class FileStat(NamedTuple):
    """A file's size and times, by which a changed file is noticed without reading it."""

    size: int
    mtime_ns: int
    ctime_ns: int  # tells apart two files that were unpacked with the same size and `mtime_ns`

    @property
    def content_key(self) -> tuple[int, int]:
        """The part that stays when the file is renamed, or only its attributes change."""
        return self.size, self.mtime_ns


NO_FILE = FileStat(-1, 0, 0)


def read_stat(path: Path) -> FileStat:
    try:
        status = path.stat()
    except OSError:
        return NO_FILE
    return FileStat(status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def require_unchanged(path: Path, stat: FileStat) -> None:
    """Raise `InputError` if the file at `path` no longer has `stat`."""
    if read_stat(path).content_key != stat.content_key:
        raise InputError(tr("{path} has changed or gone since it was counted.", path=path))


class Provenance(IntEnum):
    """Whose box it is. `Detections` carry it in the column `provenance`."""

    MODEL = 0
    CORRECTION = 1  # a person's, on an image outside the project
    LABEL = 2  # a person's, in the project


@dataclass(frozen=True, eq=False)
class ImageResult:
    """The objects in one image or video frame, without its pixels."""

    source: Path | str  # a file, or the name of a camera or stream
    size_wh: tuple[int, int]
    detections: Detections
    frame_index: int = 0
    seconds: float | None = None  # since the first frame; None for a still image
    metadata: CaptureMetadata = field(default_factory=CaptureMetadata)
    descriptor: Floats | None = None  # for comparison with the validation images
    is_tiled: bool = False  # by the predictor's own choice

    @property
    def is_still(self) -> bool:
        return self.seconds is None

    def to_json(self, class_names: Sequence[str]) -> dict[str, object]:
        """Return the record that `--json` and `detections.json` hold."""
        detections = self.detections
        boxes = [
            {"class": class_names[class_index], "score": score, "xyxy": xyxy}
            for class_index, score, xyxy in zip(
                detections.classes.tolist(),
                detections.scores.round(5).tolist(),
                detections.xyxy.round(2).tolist(),
                strict=True,
            )
        ]
        if detections.track_ids is not None:
            for box, track_id in zip(boxes, detections.track_ids.tolist(), strict=True):
                box["track"] = track_id
        return {
            "source": str(self.source),
            "frame": self.frame_index,
            **({} if self.seconds is None else {"seconds": round(self.seconds, 4)}),
            "width": self.size_wh[0],
            "height": self.size_wh[1],
            "boxes": boxes,
        }


@dataclass(frozen=True)
class CorrectedBox:
    name: str
    xyxy: Corners
    drawn: bool = False  # by the user, rather than left as the model predicted it


@dataclass(frozen=True)
class Correction:
    """A person's boxes on one image. Classes are given by name, so it outlives the model."""

    classes: frozenset[str] = frozenset()  # those for which `boxes` replace the model's
    boxes: tuple[CorrectedBox, ...] = ()
    checked: frozenset[str] = frozenset()  # those that the user has confirmed as complete
    in_sample: bool = False  # the image was drawn at random, and not selected by the user


@dataclass(frozen=True, eq=False)
class ManualLabels:
    """A person's boxes on one image, from labels or a correction, by a predictor's classes."""

    detections: Detections  # with score 1 and the columns of `tag_provenance`
    classes: frozenset[int]  # those for which `detections` replace the model's
    checked: frozenset[int]
    in_sample: bool
    provenance: Provenance
    has_crowd: bool = False  # a box stands for many objects, and counts as one

    def overlay(self, predicted: Detections) -> Detections:
        """Return these boxes, and those of `predicted` whose class they do not replace."""
        retained = predicted[~np.isin(predicted.classes, list(self.classes))]
        return Detections.concatenate([self.detections, tag_provenance(retained)])


def tag_provenance(
    detections: Detections,
    provenance: Provenance = Provenance.MODEL,
    box_id: ArrayLike = 0,
    is_drawn: ArrayLike = False,
) -> Detections:
    """Add the columns that say whose each box is. `box_id` is 0 unless it is a project's label."""
    return detections.with_columns(provenance=int(provenance), box_id=box_id, is_drawn=is_drawn)


@dataclass(frozen=True, eq=False)
class DetectionFilter:
    """Selects the boxes of `classes` that reach their class's threshold."""

    thresholds: Floats
    classes: tuple[int, ...]
    is_default: bool = False  # `thresholds` are those at which the model's errors were measured

    @classmethod
    def from_info(
        cls,
        info: PredictorInfo,
        confidence: float | None = None,
        classes: tuple[int, ...] | None = None,
    ) -> Self:
        """Return the filter for the slider at `confidence`. None is the default, or all classes."""
        classes = tuple(range(len(info.classes))) if classes is None else classes
        return cls(info.get_thresholds(confidence), classes, confidence is None)

    def apply(self, detections: Detections) -> Detections:
        return filter_by_score(detections.select_classes(self.classes), self.thresholds)

"""Images, classes, boxes and suggestions."""

from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

Corners = tuple[float, float, float, float]  # x1, y1, x2, y2 in pixels of the upright image


class ImageState(StrEnum):
    UNLABELLED = "unlabelled"
    UNFINISHED = "unfinished"
    LABELLED = "labelled"
    EXCLUDED = "excluded"


class Split(StrEnum):
    TRAIN = "train"
    VAL = "val"
    TEST = "test"


class Origin(StrEnum):
    """The source of a box."""

    DRAWN = "drawn"
    IMPORTED = "imported"
    ACCEPTED = "accepted"  # from a model's suggestion
    FOLLOWED = "followed"  # propagated along a clip from the user's boxes, without a model


class SuggestionSource(StrEnum):
    MODEL = "model"
    SIMILAR = "similar"  # found by its similarity to the user's boxes


class Verdict(StrEnum):
    """The user's decision about a suggestion."""

    PENDING = "pending"
    ACCEPTED = "accepted"
    REJECTED = "rejected"


@dataclass(frozen=True, slots=True)
class LabelClass:
    id: int
    name: str
    color: str  # #rrggbb


@dataclass(frozen=True, slots=True)
class ImageFile:
    """The metadata of an image file that is not yet in a project."""

    path: Path
    width: int
    height: int
    orientation: int
    fingerprint: str
    intensity: tuple[float, float] | None = None  # of an image deeper than 8 bits
    clip: str | None = None  # shared by all frames of one video
    seconds: float | None = None  # a frame's time in its clip
    xmp_only: bool = False  # `orientation` is from XMP, which OpenCV and Qt ignore


@dataclass(frozen=True, slots=True)
class ProjectImage:
    """An image in a project."""

    id: int
    path: Path
    width: int
    height: int
    orientation: int
    fingerprint: str
    state: ImageState
    pinned: bool  # stays unfinished when the user leaves it
    split: Split | None
    clip: str | None
    seconds: float | None = None


@dataclass(frozen=True, slots=True)
class ImageReview:
    """The review state of a project image in a count. Classes are given by id."""

    classes: frozenset[int] = frozenset()  # their boxes replace the model's, even if unfinished
    checked: frozenset[int] = frozenset()  # confirmed as complete
    in_sample: bool = False


@dataclass(frozen=True, slots=True)
class Box:
    image_id: int
    class_id: int
    xyxy: Corners
    crowd: bool = False
    difficult: bool = False
    origin: Origin = Origin.DRAWN
    id: int = 0  # given by the store
    track: int | None = None  # shared by the boxes of one object through a clip


@dataclass(frozen=True, slots=True)
class Suggestion:
    """A proposed box, which becomes a label only when it is accepted."""

    image_id: int
    class_id: int
    xyxy: Corners
    score: float
    verdict: Verdict = Verdict.PENDING
    id: int = 0
    track: int | None = None
    source: SuggestionSource = field(default=SuggestionSource.MODEL, kw_only=True)


def clip_corners(xyxy: Corners, width: float, height: float) -> Corners:
    """Return `xyxy` with its corners ordered, and clipped to `width` and `height`."""
    x1, y1, x2, y2 = xyxy
    if 0 <= x1 <= x2 <= width and 0 <= y1 <= y2 <= height:
        return xyxy
    x1, x2 = sorted(min(max(x, 0.0), width) for x in (x1, x2))
    y1, y2 = sorted(min(max(y, 0.0), height) for y in (y1, y2))
    return x1, y1, x2, y2


def has_area(xyxy: Corners) -> bool:
    return xyxy[2] > xyxy[0] and xyxy[3] > xyxy[1]

"""A disagreement between a model and the labels."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from app.domain.labels import Corners

ConfusionCell = tuple[int | None, int | None]  # labelled and predicted class id; None is background


class MistakeKind(StrEnum):
    """The kind of disagreement. The values, in the audit's JSON, describe the label's error."""

    FALSE_POSITIVE = "missing"  # a detection that has no label
    FALSE_NEGATIVE = "spurious"  # a label that has no detection
    WRONG_CLASS = "wrong-class"
    LOOSE = "loose"


@dataclass(frozen=True, slots=True)
class ClassBox:
    """A labelled or detected box, with its class."""

    class_id: int
    xyxy: Corners


@dataclass(frozen=True, slots=True)
class Mistake:
    """One object on which a model and the labels disagree."""

    kind: MistakeKind
    image_id: int
    path: Path
    size_wh: tuple[int, int]
    label: ClassBox | None
    detection: ClassBox | None
    score: float  # from 0 to 1: the model's confidence in its version

    @property
    def xyxy(self) -> Corners:
        box = self.label or self.detection
        assert box
        return box.xyxy

    @property
    def cell(self) -> ConfusionCell:
        """The cell of the confusion matrix that counts this mistake."""
        return (
            self.label.class_id if self.label else None,
            self.detection.class_id if self.detection else None,
        )

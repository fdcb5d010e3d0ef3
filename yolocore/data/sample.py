"""One labelled image, as the input of training and evaluation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from yolocore.boxes import Detections, Flags, Floats, Ints, Region
from yolocore.images import read_header, read_header_checking_size


@dataclass(frozen=True, eq=False, slots=True)
class Sample:
    path: Path
    size_wh: tuple[int, int]  # of the upright image, or of `region` where there is one
    xyxy: Floats
    classes: Ints
    crowd: Flags  # regions of many objects: ignored in training and in evaluation
    region: Region | None = None  # set on a tile, whose boxes are relative to it
    source_wh: tuple[int, int] | None = None  # set on a tile: the size of its image
    is_new: bool = False  # if any are marked, the initial weights have learned all the others
    confidences: Floats | None = None  # of pseudo-labels, from 0 to 1

    @classmethod
    def of(
        cls,
        path: Path | str,
        xyxy: ArrayLike,
        classes: ArrayLike,
        crowd: ArrayLike | None = None,
        size_wh: tuple[int, int] | None = None,
    ) -> Self:
        """Create a sample from `xyxy` in upright pixels. `size_wh` defaults to the file's size."""
        if size_wh is None:
            header = read_header(Path(path))
            size_wh = header.width, header.height
        corners = np.asarray(xyxy, float).reshape(-1, 4)
        class_indices = np.asarray(classes, np.int64)
        if len(corners) != len(class_indices):
            raise ValueError(f"{path} has {len(corners)} boxes but {len(class_indices)} classes")
        crowds = np.zeros(len(class_indices), bool) if crowd is None else np.asarray(crowd, bool)
        return cls(Path(path), size_wh, corners, class_indices, crowds)

    def require_same_size(self) -> None:
        read_header_checking_size(self.path, self.source_wh or self.size_wh)

    @property
    def objects(self) -> tuple[Floats, Ints]:
        """The boxes and class indices, excluding crowds and doubtful pseudo-labels."""
        is_object = ~self.crowd & (self.weights >= 0.5)
        return self.xyxy[is_object], self.classes[is_object]

    @property
    def weights(self) -> Floats:
        """The weight of each box in the loss."""
        return np.ones(len(self.classes)) if self.confidences is None else self.confidences

    def with_pseudo_labels(self, labels: Detections) -> Self:
        """Return a copy with the boxes of `labels`, whose scores are their confidences."""
        crowd = np.zeros(len(labels), bool)
        return replace(
            self, xyxy=labels.xyxy, classes=labels.classes, crowd=crowd, confidences=labels.scores
        )


def subsample_evenly(samples: Sequence[Sample], max_count: int) -> list[Sample]:
    """Return at most `max_count` evenly spaced `samples`."""
    indices = np.linspace(0, len(samples) - 1, min(max_count, len(samples))).round().astype(int)
    return [samples[index] for index in indices]

"""What is kept of a box to compare it with others, in its own image or in another."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from yolocore import boxes
from yolocore.boxes import Flags, Floats, Ints
from yolocore.few_shot.pooling import normalize_vectors, pool_boxes
from yolocore.few_shot.views import View

_CENTER_SCALE, _SURROUNDING_SCALE = 0.6, 1.7


@dataclass(frozen=True)
class Descriptors:
    """Each array has a row for each box. Features and directions are unit vectors."""

    dinov2_features: Floats  # the mean over the center of the box
    sam_features: Floats
    dinov2_directions: Floats  # from the surroundings to the center
    sam_directions: Floats
    colors: Floats
    log_sizes: Floats  # width and height, as fractions of the view's long side

    def __len__(self) -> int:
        return len(self.colors)

    def __getitem__(self, rows: Flags | Ints) -> Self:
        return type(self)(*(array[rows] for array in vars(self).values()))

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    @property
    def mean_directions(self) -> tuple[Floats, Floats]:
        """The mean direction in each of a view's grids."""
        return (
            normalize_vectors(self.dinov2_directions.mean(0)),
            normalize_vectors(self.sam_directions.mean(0)),
        )


def describe_boxes(view: View, xyxy: Floats) -> Descriptors:
    features, directions, area_ratio = [], [], _SURROUNDING_SCALE**2
    for grid in view.grids:
        center, whole, outer = (
            pool_boxes(grid, xyxy, view.size_wh, scale)
            for scale in (_CENTER_SCALE, 1, _SURROUNDING_SCALE)
        )
        ring = (area_ratio * outer - whole) / (area_ratio - 1)
        features.append(normalize_vectors(center))
        directions.append(normalize_vectors(center - (ring + grid.mean((0, 1))) / 2))
    colors = pool_boxes(view.colors, xyxy, view.size_wh, _CENTER_SCALE)
    log_sizes = np.log(boxes.get_sizes(xyxy).clip(min=1) / max(view.size_wh))
    return Descriptors(features[0], features[1], directions[0], directions[1], colors, log_sizes)


def compute_similarity_maps(view: View, examples: Descriptors) -> Floats:
    """Return [rows, columns, grid]: the cosine of each patch with the examples' direction."""
    pairs = zip(view.grids, examples.mean_directions, strict=True)
    return np.dstack([normalize_vectors(grid - grid.mean((0, 1))) @ axis for grid, axis in pairs])

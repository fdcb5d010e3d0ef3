"""Box arithmetic. Boxes are arrays of shape [n, 4] holding x1, y1, x2, y2."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]
Region = tuple[int, int, int, int]


def get_sizes(xyxy: Floats) -> Floats:
    """Return the width and height of each box: [n, 2]."""
    return xyxy[:, 2:] - xyxy[:, :2]


def get_areas(xyxy: Floats) -> Floats:
    size_wh = get_sizes(xyxy)
    return size_wh[:, 0] * size_wh[:, 1]


def clip_boxes(xyxy: Floats, region: Region) -> Floats:
    left, top, right, bottom = region
    return np.clip(xyxy, [left, top, left, top], [right, bottom, right, bottom])


def contains_centers(region: Floats, xyxy: Floats) -> Flags:
    """Return whether each box's center is in `region`, excluding its right and bottom edges."""
    centers = (xyxy[:, :2] + xyxy[:, 2:]) / 2
    return np.asarray(((centers >= region[:2]) & (centers < region[2:])).all(1))


def compute_intersections(first: Floats, second: Floats) -> Floats:
    """Return the intersection area of each pair: [len(first), len(second)]."""
    a, b = first[:, None], second[None]
    width = np.minimum(a[..., 2], b[..., 2]) - np.maximum(a[..., 0], b[..., 0])
    height = np.minimum(a[..., 3], b[..., 3]) - np.maximum(a[..., 1], b[..., 1])
    overlap: Floats = width.clip(min=0) * height.clip(min=0)
    return overlap


def compute_iou(first: Floats, second: Floats) -> Floats:
    """Return the intersection over union of each pair: [len(first), len(second)]."""
    overlap = compute_intersections(first, second)
    union = get_areas(first)[:, None] + get_areas(second)[None] - overlap
    return np.asarray(overlap / union.clip(min=1e-12))


def iter_iou_blocks(first: Floats, second: Floats) -> Iterator[Floats]:
    """Yield `compute_iou` in blocks of rows, which bounds the memory for a crowded image."""
    step = max(1, 2**20 // max(len(second), 1))
    return (
        compute_iou(first[start : start + step], second) for start in range(0, len(first), step)
    )


def compute_ioa(first: Floats, second: Floats) -> Floats:
    """Return the fraction of each box of `first` that lies inside each box of `second`."""
    return np.asarray(
        compute_intersections(first, second) / get_areas(first)[:, None].clip(min=1e-12)
    )


@dataclass(frozen=True, eq=False)
class Detections:
    """The objects in one image, in its pixel coordinates. Each array has a row per object."""

    xyxy: Floats = field(default_factory=lambda: np.zeros((0, 4)))
    scores: Floats = field(default_factory=lambda: np.zeros(0))
    classes: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    track_ids: Ints | None = None
    columns: Mapping[str, NDArray[Any]] = field(default_factory=dict)  # further values, by name

    def __post_init__(self) -> None:
        arrays = (self.classes, self.track_ids, *self.columns.values())
        lengths = {len(array) for array in arrays if array is not None}
        if self.xyxy.shape != (len(self), 4) or lengths != {len(self)}:
            raise ValueError(
                f"{len(self)} scores do not match xyxy of shape {self.xyxy.shape} and columns of "
                f"lengths {sorted(lengths)}"
            )

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, rows: Ints | Flags | slice) -> Self:
        return type(self)(
            self.xyxy[rows],
            self.scores[rows],
            self.classes[rows],
            None if self.track_ids is None else self.track_ids[rows],
            {name: column[rows] for name, column in self.columns.items()},
        )

    def select_classes(self, class_indices: Collection[int]) -> Self:
        return self[np.isin(self.classes, list(class_indices))]

    def with_columns(self, **columns: ArrayLike) -> Self:
        """Return a copy with `columns` added. A scalar is repeated for every object."""
        arrays = {name: np.broadcast_to(values, len(self)) for name, values in columns.items()}
        return replace(self, columns={**self.columns, **arrays})

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        """Concatenate `parts`, which must all have the same optional columns."""
        if not parts:
            return cls()
        track_ids = [part.track_ids for part in parts if part.track_ids is not None]
        return cls(
            np.concatenate([part.xyxy for part in parts]),
            np.concatenate([part.scores for part in parts]),
            np.concatenate([part.classes for part in parts]),
            np.concatenate(track_ids) if track_ids else None,
            {key: np.concatenate([p.columns[key] for p in parts]) for key in parts[0].columns},
        )

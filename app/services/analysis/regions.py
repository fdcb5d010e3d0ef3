"""A source's lines and zones, with their names and directions."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from yolocore.errors import InputError
from yolocore.language import tr, tr_noop
from yolocore.tracking.counting import Point, Region

_DIRECTIONS = {
    "→": tr_noop("left to right"),
    "←": tr_noop("right to left"),
    "↓": tr_noop("top to bottom"),
    "↑": tr_noop("bottom to top"),
}


@dataclass(frozen=True)
class RegionLayout:
    """Lines and zones, and the size of the picture that they were drawn on, if that is known."""

    regions: tuple[Region, ...] = ()
    size_wh: tuple[int, int] | None = None

    @classmethod
    def from_sizes(cls, regions: Sequence[Region], sizes_wh: Iterable[tuple[int, int]]) -> Self:
        """Return the layout of `regions`, whose points are pixels of one of the clips' sizes.

        That is the most common size that contains the points, and the smallest on a tie.
        """
        size_counts = Counter(sizes_wh)
        points = np.reshape([point for region in regions for point in region.points], (-1, 2))

        def rank_size(size_wh: tuple[int, int]) -> tuple[float, int, int]:
            excess = (points - size_wh).max(initial=0)
            return excess, -size_counts[size_wh], size_wh[0] * size_wh[1]

        if size_wh := min(size_counts, key=rank_size, default=None):
            validate_regions(regions, size_wh)
        return cls(tuple(regions), size_wh)

    def describe_scaling(self, name: str, size_wh: tuple[int, int]) -> Iterator[str]:
        """Yield a note if the source `name`, of `size_wh`, needs scaled regions."""
        if self.regions and self.size_wh and self.size_wh != size_wh:
            yield tr(
                "{name} is {size}, so the lines and zones were scaled to it from {layout_size}.",
                name=name,
                size="{}×{}".format(*size_wh),
                layout_size="{}×{}".format(*self.size_wh),
            )

    def scale_to(self, size_wh: tuple[int, int]) -> tuple[Region, ...]:
        """Return the regions in the pixels of the same view at another size."""
        if self.size_wh in (None, size_wh):
            return self.regions
        x_scale, y_scale = np.divide(size_wh, self.size_wh).tolist()
        return tuple(
            replace(region, points=tuple((x * x_scale, y * y_scale) for x, y in region.points))
            for region in self.regions
        )


def append_region(regions: Sequence[Region], points: Sequence[Point]) -> tuple[Region, ...]:
    """Return the regions and one more, under the first free name of its kind."""
    names = (
        tr("Line {number}", number=number)
        if len(points) == 2
        else tr("Zone {number}", number=number)
        for number in itertools.count(1)
    )
    taken = {region.name for region in regions}
    return *regions, Region(tuple(points), next(name for name in names if name not in taken))


def validate_regions(regions: Sequence[Region], size_wh: tuple[int, int]) -> None:
    """Refuse a region that could only ever count nothing."""
    for region in regions:
        low, high = np.min(region.points, axis=0), np.max(region.points, axis=0)
        if (high < 0).any() or (low > size_wh).any() or (high - low).max() <= 1:
            raise InputError(
                tr(
                    "{name} covers nothing of the picture. Give it in pixels: the picture is "
                    "{width}×{height}.",
                    name=region.name,
                    width=size_wh[0],
                    height=size_wh[1],
                )
            )


def get_arrows(line: Region) -> tuple[str, str]:
    """Return the arrow nearest to a line's forward direction, then its opposite."""
    x, y = line.forward
    if abs(x) >= abs(y):
        return ("→", "←") if x > 0 else ("←", "→")
    return ("↓", "↑") if y > 0 else ("↑", "↓")


def get_direction_names(line: Region) -> list[str]:
    """Return a line's forward and backward directions, in words."""
    return [tr(_DIRECTIONS[arrow]) for arrow in get_arrows(line)]

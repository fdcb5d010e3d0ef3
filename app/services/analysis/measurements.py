"""The sizes, regions and groups of a count's objects, as pure functions of their table."""

import functools
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from app.domain.measurement import METERS_BY_UNIT, MeasureSettings
from app.services.analysis.grouping import Groups, assign_groups
from app.services.analysis.groups import get_listed_classes
from app.services.analysis.image_regions import RegionMembers, find_members
from app.services.analysis.objects import ObjectTable
from app.services.analysis.rounding import round_step_up
from yolocore.boxes import Flags, Floats, Ints

_SIZE_UNITS = (("um", 1e-4), ("mm", 5e-3), ("m", np.inf))  # with the largest pixel for each, in m
_AREA_UNITS = (("mm²", 1e-6), ("cm²", 1e-4), ("m²", 1.0), ("ha", 1e4))
_BIN_COUNT = 24


class Quantity(StrEnum):
    COUNT = "count"
    DIAMETER = "diameter"  # of the circle with the object's area
    AREA = "area"
    LENGTH = "length"


class GroupStatistics(NamedTuple):
    """Each array has a row for each group. The image is the unit: its count, or its mean size."""

    image_counts: Ints
    means: Floats
    deviations: Floats  # NaN with fewer than two images, as the interval is
    lows: Floats
    highs: Floats


@dataclass(frozen=True, eq=False)
class Measurements:
    table: ObjectTable
    settings: MeasureSettings
    unit: str  # of every size statistic; "px" if no image has a scale
    scales: Floats  # [images, 2], in `unit`, or 1 where `has_unit` is false
    has_unit: Flags  # [images]
    groups: Groups
    members: list[RegionMembers]

    @functools.cached_property
    def classes(self) -> list[int]:
        return get_listed_classes(self.table.summary)

    @functools.cached_property
    def sizes(self) -> dict[str, Floats]:
        """Without an outline, an object is taken for the ellipse that fills its box."""
        objects, images = self.table.objects, self.table.image_indices
        x_scale, y_scale = (self.scales[:, axis].astype(np.float32)[images] for axis in (0, 1))
        x1, y1, x2, y2 = objects.xyxy.T
        width, height = (x2 - x1) * x_scale, (y2 - y1) * y_scale
        area, length = np.pi / 4 * width * height, np.maximum(width, height)
        if self.settings.uses_outlines:
            axis_x, axis_y = objects.columns["axis"].T
            area = objects.columns["area"] * x_scale * y_scale
            length = np.hypot(axis_x * x_scale, axis_y * y_scale)
        diameter = np.sqrt(area * (4 / np.pi))
        return {
            "width": width,
            "height": height,
            "diameter": diameter,
            "area": area,
            "length": length,
        }

    @functools.cached_property
    def passes_size_filter(self) -> Flags:
        """An object whose size is unknown passes."""
        low, high = self.settings.min_diameter or 0, self.settings.max_diameter or np.inf
        diameters, has_unit = self.sizes["diameter"], self.has_unit[self.table.image_indices]
        return np.asarray(~(has_unit & ((diameters < low) | (diameters > high))))

    @functools.cached_property
    def is_included(self) -> Flags:
        is_member = np.zeros(len(self.table.objects), bool)
        for members in self.members:
            is_member[members.object_indices] = True
        return np.asarray(is_member & self.passes_size_filter)

    @functools.cached_property
    def is_sized(self) -> Flags:
        """Whether an object is in the size statistics."""
        is_whole = ~self.table.touches_edge & np.isfinite(self.sizes["area"])
        return np.asarray(self.is_included & is_whole & self.has_unit[self.table.image_indices])

    def compute_image_values(self, class_index: int, quantity: Quantity) -> Floats:
        """Return each image's count or mean size, which is NaN where it has none."""
        mask = self.is_included if quantity is Quantity.COUNT else self.is_sized
        rows = np.flatnonzero(mask & (self.table.objects.classes == class_index))
        images, image_count = self.table.image_indices[rows], len(self.has_unit)
        counts = np.bincount(images, minlength=image_count)
        if quantity is Quantity.COUNT:
            return np.where(self.table.summary.is_counted, counts, np.nan)
        sums = np.bincount(images, self.sizes[quantity][rows], image_count)
        return np.asarray(sums / np.where(counts, counts, np.nan))

    def compute_statistics(self, class_index: int, quantity: Quantity) -> GroupStatistics:
        values = self.compute_image_values(class_index, quantity)
        is_known = np.isfinite(values)
        return summarize_groups(
            values[is_known], self.groups.indices[is_known], len(self.groups.names)
        )

    def compute_histogram(self, class_index: int, quantity: Quantity) -> tuple[Floats, Ints]:
        """Return round bin edges, and the number of objects [bin, group]."""
        rows = np.flatnonzero(self.is_sized & (self.table.objects.classes == class_index))
        values, group_count = self.sizes[quantity][rows], len(self.groups.names)
        low, high = (float(values.min()), float(values.max())) if len(rows) else (0, 1)
        width = round_step_up((high - low or high or 1) / _BIN_COUNT)
        bins = np.floor(values.astype(float) / width).astype(np.intp)
        first, bin_count = (bins.min(), np.ptp(bins) + 1) if len(rows) else (0, 1)
        cells = (bins - first) * group_count + self.groups.indices[self.table.image_indices[rows]]
        counts = np.bincount(cells, minlength=bin_count * group_count).reshape(bin_count, -1)
        return (first + np.arange(bin_count + 1)) * width, counts

    def count_members(self, members: RegionMembers, mask: Flags | None = None) -> Ints:
        """Return the count of each class in a region, in the images of `mask` or in all."""
        rows = members.object_indices[self.passes_size_filter[members.object_indices]]
        rows = rows if mask is None else rows[mask[self.table.image_indices[rows]]]
        class_count = len(self.table.summary.class_names)
        return np.bincount(self.table.objects.classes[rows], minlength=class_count)

    def compute_densities(self, members: RegionMembers) -> tuple[Floats, str]:
        """Return each class's objects for each unit of area, over the images with a scale."""
        area = float((members.pixel_areas * self.scales.prod(1))[self.has_unit].sum())
        name, unit_area = self._area_unit
        counts = self.count_members(members, self.has_unit)
        return counts * unit_area / (area or np.nan), name

    @functools.cached_property
    def _area_unit(self) -> tuple[str, float]:
        """The unit of densities that suits an image, and its size in `unit` squared."""
        if self.unit not in METERS_BY_UNIT:
            return "Mpx", 1e6
        square_meters = METERS_BY_UNIT[self.unit] ** 2
        area = (self.table.sizes_wh * self.scales).prod(1)[self.has_unit].max(
            initial=0
        ) * square_meters
        name, size = [_AREA_UNITS[0], *(unit for unit in _AREA_UNITS if unit[1] <= 10 * area)][-1]
        return name, size / square_meters


def measure_objects(table: ObjectTable, settings: MeasureSettings) -> Measurements:
    has_unit, unit = np.ones(len(table.sizes_wh), bool), "px"
    scales = np.ones((len(has_unit), 2))
    if settings.pixel_size:
        scales[:], unit = settings.pixel_size
    elif (is_stated := np.isfinite(table.pixel_sizes[:, 0])).any():
        has_unit, meters = is_stated, np.median(table.pixel_sizes[is_stated])
        unit = next(name for name, max_meters in _SIZE_UNITS if meters < max_meters)
        scales[is_stated] = table.pixel_sizes[is_stated] / METERS_BY_UNIT[unit]
    groups, members = assign_groups(table, settings.grouping), find_members(table, settings.regions)
    return Measurements(table, settings, unit, scales, has_unit, groups, members)


def summarize_groups(values: Floats, groups: Ints, group_count: int) -> GroupStatistics:
    """Return the mean of the non-negative `values` in each group, with Student's 95% interval."""
    from scipy.special import stdtrit

    counts = np.bincount(groups, minlength=group_count)
    means = np.bincount(groups, values, group_count) / np.where(counts, counts, np.nan)
    freedoms = np.where(counts > 1, counts - 1, np.nan)
    deviations = np.sqrt(np.bincount(groups, (values - means[groups]) ** 2, group_count) / freedoms)
    margins = stdtrit(freedoms, 0.975) * deviations / np.sqrt(counts.clip(min=1))
    return GroupStatistics(
        counts, means, deviations, (means - margins).clip(min=0), means + margins
    )

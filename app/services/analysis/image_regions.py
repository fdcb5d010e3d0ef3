"""The objects and the area of each region that is drawn on images."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from app.domain.measurement import ImageRegion
from app.services.analysis.objects import ObjectTable
from yolocore.boxes import Flags, Floats, Ints
from yolocore.tracking.counting import Region

_GRID_SIDE = 1024
_AREA_SAMPLE_SIDE = 200


@dataclass(frozen=True, eq=False)
class RegionMembers:
    """A region to include, without its parts that lie in a region to exclude."""

    region: ImageRegion | None  # None is the whole image, where none to include applies
    object_indices: Ints
    pixel_areas: Floats  # [images]; 0 where the region does not apply


def find_members(table: ObjectTable, regions: Sequence[ImageRegion]) -> list[RegionMembers]:
    """Return the members of each region to include, and last those of images without one."""
    is_counted, images = table.summary.is_counted, table.image_indices
    has_own = any(region.image for region in regions)
    indices = {path: index for index, path in enumerate(table.relative_paths)} if has_own else {}
    is_outside, exclusions = np.ones(len(images), bool), defaultdict[int, list[ImageRegion]](list)
    inclusions: list[tuple[ImageRegion | None, Flags, Ints]] = []
    is_whole = is_counted.copy()
    for region in regions:
        if (index := indices.get(region.image) if region.image else -1) is None:
            continue
        rows = slice(*np.searchsorted(images, (index, index + 1))) if region.image else slice(None)
        points = table.centers[rows]
        if region.size_wh and (table.sizes_wh[is_counted] != region.size_wh).any():
            points = points * (region.size_wh / table.sizes_wh)[images[rows]]
        inside = (rows.start or 0) + np.flatnonzero(_contains_points(region, points))
        if region.is_excluded:
            is_outside[inside] = False
            exclusions[index].append(region)
        else:
            applies = is_counted & ((np.arange(len(is_counted)) == index) | (index < 0))
            inclusions.append((region, applies, inside))
            is_whole &= ~applies
    if is_whole.any() or not inclusions:
        inclusions.append((None, is_whole, np.flatnonzero(is_whole[images])))
    return [
        RegionMembers(
            region, inside[is_outside[inside]], _compute_areas(table, region, applies, exclusions)
        )
        for region, applies, inside in inclusions
    ]


def _contains_points(region: ImageRegion, points: Floats) -> Flags:
    """Look `points` up in a grid, and test exactly only those near the outline."""
    vertices, polygon = np.array(region.points), Region(region.points)
    if len(points) < _GRID_SIDE:
        return polygon.contains(points)
    scale = (_GRID_SIDE - 8) / np.ptp(vertices, axis=0).clip(min=1)
    offset = 4 - vertices.min(0) * scale
    outline = [(vertices * scale + offset).astype(np.int32)]
    grid = cv2.fillPoly(np.zeros((_GRID_SIDE, _GRID_SIDE), np.uint8), outline, 1)
    cv2.polylines(grid, outline, True, 2, 5)
    columns, rows = (
        (points[:, axis] * float(scale[axis]) + float(offset[axis]))
        .clip(0, _GRID_SIDE - 1)
        .astype(np.intp)
        for axis in (0, 1)
    )
    cells = grid[rows, columns]
    is_inside, near = cells == 1, np.flatnonzero(cells == 2)
    is_inside[near] = polygon.contains(points[near])
    return np.asarray(is_inside)


def _compute_areas(
    table: ObjectTable,
    region: ImageRegion | None,
    applies: Flags,
    exclusions: dict[int, list[ImageRegion]],
) -> Floats:
    """Return the area of `region` in each image. `exclusions` has those of all images under -1."""
    sizes_wh, common = table.sizes_wh, exclusions.get(-1, [])
    areas = np.where(applies, sizes_wh.prod(1), 0).astype(float)
    if all(item.size_wh for item in (*filter(None, [region]), *common)):  # equal at any size
        areas *= _compute_fraction(region, common, np.array([1000, 1000]))
    else:
        unique, inverse = np.unique(sizes_wh[applies], axis=0, return_inverse=True)
        areas[applies] *= np.array([_compute_fraction(region, common, wh) for wh in unique])[
            inverse
        ]
    for index, own in exclusions.items():
        if index >= 0 and applies[index]:
            size_wh = sizes_wh[index]
            areas[index] = size_wh.prod() * _compute_fraction(region, common + own, size_wh)
    return areas


def _compute_fraction(
    region: ImageRegion | None, exclusions: Sequence[ImageRegion], size_wh: Ints
) -> float:
    """Return the fraction of an image that is in `region` and in none of `exclusions`."""
    bounds = np.array([[0, 0], [1, 1]], float)
    if region:
        vertices = np.divide(region.points, region.size_wh or size_wh)
        bounds = np.array([vertices.min(0), vertices.max(0)]).clip(0, 1)
    # A Fibonacci lattice, unlike a square one, does not alias with edges along the axes.
    steps = (np.arange(_AREA_SAMPLE_SIDE**2) + 0.5)[:, None] * (_AREA_SAMPLE_SIDE**-2, 0.618034) % 1
    points, is_inside = bounds[0] + steps * (bounds[1] - bounds[0]), np.ones(len(steps), bool)
    for item in (*filter(None, [region]), *exclusions):
        is_inside &= _contains_points(item, points * (item.size_wh or size_wh)) != item.is_excluded
    return float(is_inside.mean() * (bounds[1] - bounds[0]).prod())

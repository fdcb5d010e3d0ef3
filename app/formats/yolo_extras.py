"""Inference of the meaning of a YOLO row's columns after the fifth."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from app.formats.common.shapes import compute_bounds, from_cxcywh
from yolocore.language import tr, tr_noop

Row = Sequence[float]  # without its class
IGNORE, POLYGON, DEGREES, RADIANS = "ignore", "polygon", "degrees", "radians"
TITLES = {
    IGNORE: tr_noop("Not part of the box"),
    POLYGON: tr_noop("An outline"),
    DEGREES: tr_noop("A turn in degrees"),
    RADIANS: tr_noop("A turn in radians"),
}
SIXTH_COLUMN, MANY_COLUMNS = (IGNORE, DEGREES, RADIANS), (POLYGON, IGNORE)


@dataclass(frozen=True)
class ExtraColumns:
    kind: str
    text: str = ""  # message for the user, if the rows are not standard YOLO
    is_resolved: bool = True
    are_scores: bool = False


def infer_sixth_column(files: Sequence[Sequence[Row]]) -> ExtraColumns:
    """Infer the meaning of one extra column from its values in each of `files`."""
    by_file = [[row[4] for row in rows] for rows in files]
    values = [value for file_values in by_file for value in file_values]
    low, high, are_integers = min(values), max(values), all(value.is_integer() for value in values)
    if low >= 0 and high <= 1:
        return ExtraColumns(IGNORE, are_scores=not are_integers)
    angle_message = tr("The YOLO rows have a sixth column, which looks like an angle.")
    if not are_integers:
        return ExtraColumns(
            RADIANS if max(-low, high) <= 2 * math.pi + 0.01 else DEGREES, angle_message
        )
    are_unique = all(len(set(file_values)) == len(file_values) for file_values in by_file)
    if high > 360 or (low >= -1 and (high <= 3 or (are_unique and low == 1))):
        return ExtraColumns(IGNORE, tr("The YOLO rows have a sixth column, such as a track's id."))
    if low < -1 or not are_unique or all(value % 15 == 0 for value in values):
        return ExtraColumns(DEGREES, angle_message)
    return ExtraColumns(IGNORE, tr("The YOLO rows have a sixth column: an id or an angle."), False)


def infer_extra_columns(rows: Sequence[Row], has_keypoints: bool) -> ExtraColumns:
    """Infer the meaning of two or more extra columns from `rows`."""
    if has_keypoints or all(map(_has_visibility_flags, rows)):
        return ExtraColumns(IGNORE, tr("The YOLO rows have keypoints after the box."))
    if all(len(row) == 6 and row[5] >= 1 and row[5].is_integer() for row in rows):
        text = tr("The YOLO rows have a score and a track's id after the box.")
        return ExtraColumns(IGNORE, text, are_scores=True)
    if 2 * sum(map(_is_box_around_points, rows)) > len(rows):
        return ExtraColumns(IGNORE, tr("The YOLO rows have points after the box."))
    if any(max(row) > 2 for row in rows):
        return ExtraColumns(
            IGNORE, tr("The YOLO rows have extra columns that are not coordinates."), False
        )
    return ExtraColumns(POLYGON, are_scores=all(len(row) % 2 for row in rows))


def _has_visibility_flags(row: Row) -> bool:
    return len(row) % 3 == 1 and all(flag in (0, 1, 2) for flag in row[6::3])


def _is_box_around_points(row: Row) -> bool:
    """Return whether `row` is a box followed by points inside it, as opposed to a polygon."""
    points = [xy for xy in zip(row[4::2], row[5::2], strict=False) if any(xy)]
    x1, y1, x2, y2 = from_cxcywh(row[0], row[1], 1.2 * row[2], 1.2 * row[3])
    if not points or not all(x1 <= x <= x2 and y1 <= y <= y2 for x, y in points):
        return False
    left, top, right, bottom = compute_bounds([*row[:2], *(value for xy in points for value in xy)])
    gap = max(left - row[2], row[2] - right, top - row[3], row[3] - bottom)
    # An outline's second point is near its first. A thin triangle is the exception.
    return gap > math.hypot(right - left, bottom - top) * (1 if len(points) > 1 else 3)

"""Validation of imported boxes against their image."""

import functools
from collections import Counter
from dataclasses import dataclass, field

from app.domain.datasets import ImageRecord, LabelEntry, NamedBox, Problem
from app.domain.labels import Corners, ImageFile, ImageState, clip_corners, has_area
from app.formats.common.shapes import compute_rotated_bounds
from yolocore.class_names import normalize_name
from yolocore.images import apply_orientation_to_box
from yolocore.language import tr, tr_noop

UNNAMED = "unnamed"
_CHANGE_MESSAGES = {
    "dropped": tr_noop("Boxes of {name} dropped for having no area inside the image: {count}."),
    "clipped": tr_noop("Boxes of {name} clipped to the image's edge: {count}."),
    "unnamed": tr_noop("Boxes of {name} without a class, put in “unnamed”: {count}."),
}
_TOLERANCE_PIXELS = 0.05  # smaller overshoots are clipped without a report


def is_exif_ambiguous(entry: LabelEntry, file: ImageFile) -> bool:
    """Return whether `file` has an EXIF rotation and `entry` does not show its coordinate frame."""
    is_size_decisive = (
        entry.size_wh is not None and file.orientation >= 5 and file.width != file.height
    )
    return file.orientation != 1 and bool(entry.boxes) and not is_size_decisive


@dataclass
class BoxValidator:
    """Converts boxes to pixels of the upright image, and counts and reports every change."""

    exif: str | None  # an `ExifInterpretation`, or None for what labelling tools display
    problems: list[Problem] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)

    def validate_entry(self, entry: LabelEntry, file: ImageFile) -> ImageRecord:
        """Return a record of `file` with the valid boxes of `entry`.

        The record is unfinished if the labels have a warning.
        """
        upright = width, height = file.width, file.height
        stored = (height, width) if file.orientation >= 5 else upright
        if is_exif_ambiguous(entry, file):
            needs_rotation = self.exif == "stored" if self.exif else file.xmp_only
        else:
            needs_rotation = entry.size_wh == stored != upright
        boxes = _convert_to_pixels(entry, stored if needs_rotation else upright)
        if needs_rotation:
            boxes = [
                box._replace(xyxy=apply_orientation_to_box(box.xyxy, file.orientation, upright))
                for box in boxes
            ]
        valid_boxes: list[NamedBox] = []
        changes: dict[str, int] = {}
        unit_warning = ""
        for box, parsed in zip(boxes, entry.boxes, strict=True):
            x1, y1, x2, y2 = box.xyxy
            is_valid = 0 <= x1 < x2 <= width and 0 <= y1 < y2 <= height
            if is_valid and (x2 - x1 >= 1 or y2 - y1 >= 1) and _is_clean_name(box.name):
                valid_boxes.append(box)
            elif _is_in_other_unit(box.xyxy, upright, entry.is_normalized):
                self.counts["dropped"] += 1
                unit_warning = unit_warning or _describe_other_unit(parsed.xyxy, entry, upright)
            elif repaired := _repair_box(box, upright, changes):
                valid_boxes.append(repaired)
        unique = list(dict.fromkeys(valid_boxes))
        self.counts["repeated" if entry.has_ids else "duplicates"] += len(valid_boxes) - len(unique)
        unique = valid_boxes if entry.has_ids else unique
        warning = entry.warning or _get_warning(entry, unique, changes, (upright, stored))
        warning = f"{unit_warning} {warning}".strip()
        self._report_changes(entry, changes, warning)
        self.counts["outlines"] += entry.outline_count
        self.counts["turned"] += needs_rotation and bool(unique)
        state = ImageState.UNFINISHED if warning else ImageState.LABELLED
        return ImageRecord(file, unique, state, entry.split)

    def _report_changes(self, entry: LabelEntry, changes: dict[str, int], warning: str) -> None:
        for kind, count in changes.items():
            self.counts[kind] += count
            if kind in _CHANGE_MESSAGES:
                message = tr(_CHANGE_MESSAGES[kind], count=count, name=entry.image.name)
                self.problems.append(Problem(entry.label_file, message))
        if warning:
            self.counts["unfinished"] += 1
            message = tr(
                "{name} is marked unfinished. {doubt}", name=entry.image.name, doubt=warning
            )
            self.problems.append(Problem(entry.label_file, message))


@functools.lru_cache(4096)
def _is_clean_name(name: str) -> bool:
    return bool(name) and normalize_name(name) == name


def _convert_to_pixels(entry: LabelEntry, size_wh: tuple[int, int]) -> list[NamedBox]:
    boxes, (width, height) = entry.boxes, size_wh
    if entry.is_normalized:
        boxes = [
            NamedBox(name, (x1 * width, y1 * height, x2 * width, y2 * height), crowd, difficult)
            for name, (x1, y1, x2, y2), crowd, difficult in boxes
        ]
    if entry.degrees:
        rotations = zip(boxes, entry.degrees, strict=True)
        boxes = [
            box._replace(xyxy=compute_rotated_bounds(box.xyxy, degrees))
            for box, degrees in rotations
        ]
    return boxes


def _is_in_other_unit(xyxy: Corners, size_wh: tuple[int, int], is_normalized: bool) -> bool:
    """Return whether `xyxy` is too far outside the image, or too small, to be in its pixels.

    Clipping would turn such a box, in metres or degrees for example, into a plausible label.
    """
    if not all(-size <= value <= 2 * size for value, size in zip(xyxy, size_wh * 2, strict=True)):
        return True
    x1, y1, x2, y2 = xyxy
    is_subpixel = 0 < abs(x2 - x1) < 1 and 0 < abs(y2 - y1) < 1
    # A fraction has a known unit, unless it was divided by the image size twice.
    return is_subpixel and (not is_normalized or max(xyxy) <= 1)


def _describe_other_unit(xyxy: Corners, entry: LabelEntry, size_wh: tuple[int, int]) -> str:
    corners, size = ", ".join(f"{value:.9g}" for value in xyxy), "×".join(map(str, size_wh))
    if entry.is_normalized:
        return tr(
            "A box was left out: its corners ({corners}) cannot be fractions of a {size} image.",
            corners=corners,
            size=size,
        )
    return tr(
        "A box was left out: its corners ({corners}) cannot be pixels of a {size} image. They look "
        "like fractions or map coordinates.",
        corners=corners,
        size=size,
    )


def _repair_box(
    box: NamedBox, size_wh: tuple[int, int], changes: dict[str, int]
) -> NamedBox | None:
    """Return `box` with a clean name and ordered, clipped corners, or None if it has no area."""
    xyxy, name = box.xyxy, normalize_name(box.name)
    clipped = clip_corners(xyxy, *size_wh)
    is_retained = has_area(clipped)
    defects = {
        "dropped": not is_retained,
        "clipped": is_retained and _is_out_of_bounds(xyxy, size_wh),
        "unnamed": is_retained and not name,
        "inverted": is_retained and not has_area(xyxy),
    }
    for kind in filter(defects.get, defects):
        changes[kind] = changes.get(kind, 0) + 1
    return box._replace(name=name or UNNAMED, xyxy=clipped) if is_retained else None


def _get_warning(
    entry: LabelEntry,
    valid_boxes: list[NamedBox],
    changes: dict[str, int],
    sizes: tuple[tuple[int, int], ...],
) -> str:
    """Return why the labels of `entry` need review, or "" if they do not."""
    if entry.boxes and not entry.is_normalized and entry.size_wh not in (None, *sizes):
        return tr(
            "The file gives its size as {stated}, but it is {actual}. The boxes are kept as "
            "written.",
            stated="×".join(map(str, entry.size_wh or ())),
            actual="×".join(map(str, sizes[0])),
        )
    if "inverted" in changes:
        return tr(
            "A box's xmax or ymax is below its xmin or ymin. The corners were swapped, but the "
            "numbers may be a width and a height."
        )
    if not valid_boxes and (entry.boxes or entry.skipped_count):
        return tr("None of its annotations gave a box, so it may not be empty.")
    return ""


def _is_out_of_bounds(xyxy: Corners, size_wh: tuple[int, int]) -> bool:
    return (
        min(xyxy) < -_TOLERANCE_PIXELS
        or max(max(xyxy[0::2]) - size_wh[0], max(xyxy[1::2]) - size_wh[1]) > _TOLERANCE_PIXELS
    )

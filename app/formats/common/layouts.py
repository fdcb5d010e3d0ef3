"""Inference of the meaning of a box's four numbers, by validating each layout on the images."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from pathlib import Path

from app.domain.datasets import Interpretation, LabelEntry, Question, TableColumns
from app.domain.labels import Corners
from app.formats.common.shapes import from_cxcywh, from_xywh
from yolocore.errors import InputError
from yolocore.images import read_header
from yolocore.language import tr, tr_noop

BoxConverter = Callable[[float, float, float, float], Corners]
TO_CORNERS: dict[str, BoxConverter] = {
    "xyxy": lambda x1, y1, x2, y2: (x1, y1, x2, y2),
    "xywh": from_xywh,
    "cxcywh": from_cxcywh,
}
_FROM_CORNERS: dict[str, BoxConverter] = {
    "xyxy": TO_CORNERS["xyxy"],
    "xywh": lambda x1, y1, x2, y2: (x1, y1, x2 - x1, y2 - y1),
    "cxcywh": lambda x1, y1, x2, y2: ((x1 + x2) / 2, (y1 + y2) / 2, x2 - x1, y2 - y1),
}
TITLES = {
    "xyxy": tr_noop("Left, top, right, bottom"),
    "xywh": tr_noop("Left, top, width, height"),
    "cxcywh": tr_noop("Centre, width, height"),
}
SAMPLE_COUNT = 3
_MAX_CHECKED_IMAGES = 300
_TOLERANCE_PIXELS = 1.5
_MAX_FRACTION = 1.2  # a box may extend past the image edge


class LayoutEvidence(Enum):
    """The strength of the evidence for the layout in which entries were parsed."""

    STATED = auto()  # by the format or by the columns' titles
    CONVENTIONAL = auto()
    NONE = auto()


@dataclass(eq=False)
class LayoutGroup:
    """Entries that share a layout. They were parsed as `layout`, which `apply_layout` changes."""

    layout: str
    evidence: LayoutEvidence
    entries: list[LabelEntry] = field(default_factory=list)
    candidates: Sequence[str] = tuple(TO_CORNERS)
    has_inferred_columns: bool = False  # so the numbers may not be boxes
    has_ambiguous_columns: bool = False  # other columns fit equally well
    columns: TableColumns | None = None
    notes: list[str] = field(default_factory=list)  # dropped if the group is excluded

    def apply_layout(self, layout: str) -> None:
        if layout != self.layout:
            for entry in self.entries:
                entry.boxes = self._convert_entry(entry, layout).boxes
            self.layout = layout

    def count_invalid_boxes(self) -> tuple[int, dict[str, int]]:
        """Return the number of boxes checked, and the inverted or out-of-bounds count by layout."""
        box_count, invalid_counts = 0, dict.fromkeys((self.layout, *self.candidates), 0)
        for entry, (width, height) in sample_with_sizes(self.get_box_entries()):
            scale_x, scale_y = (width, height) if entry.is_normalized else (1, 1)
            box_count += len(entry.boxes)
            for layout in invalid_counts:
                for _, (x1, y1, x2, y2), *_ in self._convert_entry(entry, layout).boxes:
                    overshoot = (
                        -x1 * scale_x,
                        -y1 * scale_y,
                        x2 * scale_x - width,
                        y2 * scale_y - height,
                    )
                    invalid_counts[layout] += (
                        x2 <= x1 or y2 <= y1 or max(overshoot) > _TOLERANCE_PIXELS
                    )
        return box_count, invalid_counts

    def get_box_entries(self) -> list[LabelEntry]:
        return [entry for entry in self.entries if entry.boxes and not entry.outline_count]

    def build_question(self) -> Question | None:
        """Return a question about the layouts that fit, or None if `layout` is unambiguous."""
        box_count, invalid_counts = self.count_invalid_boxes()
        fitting, invalid_count = (
            find_fitting_layouts(box_count, invalid_counts),
            invalid_counts[self.layout],
        )
        others = [
            layout
            for layout in fitting
            if layout != self.layout and invalid_counts[layout] <= box_count // 500
        ]
        if self.evidence is LayoutEvidence.NONE:
            selected, is_resolved = next(iter(fitting), self.layout), len(fitting) == 1
            is_resolved = is_resolved and not self.has_ambiguous_columns
        elif not others or (
            self.evidence is LayoutEvidence.STATED and invalid_count * 5 < box_count
        ):
            return None
        elif self.evidence is LayoutEvidence.STATED:
            # A few invalid boxes are reported individually. Many mean the stated layout is wrong.
            selected, is_resolved = (
                others[0] if invalid_count >= 5 else self.layout,
                invalid_count < 5 or len(others) == 1,
            )
        elif invalid_count * 5 >= box_count:
            selected, is_resolved = others[0], len(others) == 1
        else:
            # Widths that all exceed their box's xmin are more likely xmax values.
            is_suspect = invalid_count > 2 + box_count // 500 or (
                "xyxy" in others and box_count >= 10
            )
            selected, is_resolved = others[0] if is_suspect else self.layout, not is_suspect
        question = replace(
            self.build_default_question(), selected=selected, is_resolved=is_resolved
        )
        if is_resolved and selected != self.layout and self.evidence is not LayoutEvidence.NONE:
            name = self.entries[0].label_file.name
            text = tr("The boxes in {name} do not fit their images in the usual layout.", name=name)
            return replace(question, text=text)
        return question

    def build_default_question(self) -> Question:
        """Return a resolved question that offers all `candidates`, with `layout` selected."""
        name = self.entries[0].label_file.name
        text = tr("The four numbers of a box in {name} can be read in several ways.", name=name)
        return Question(
            "layout", text, self._build_interpretations(), self.layout, is_resolved=True
        )

    def _build_interpretations(self) -> list[Interpretation]:
        samples = sample_evenly(self.get_box_entries(), SAMPLE_COUNT)
        return [
            Interpretation(
                layout,
                tr(TITLES[layout]),
                [self._convert_entry(entry, layout) for entry in samples],
            )
            for layout in self.candidates
        ]

    def _convert_entry(self, entry: LabelEntry, layout: str) -> LabelEntry:
        if entry.outline_count or layout == self.layout:
            return replace(entry)
        from_corners, convert = _FROM_CORNERS[self.layout], TO_CORNERS[layout]
        return replace(
            entry,
            boxes=[box._replace(xyxy=convert(*from_corners(*box.xyxy))) for box in entry.boxes],
        )


def find_fitting_layouts(box_count: int, invalid_counts: dict[str, int]) -> list[str]:
    """Return the layouts that fit about as well as the best, if that fits 90% of `box_count`."""
    min_invalid = min(invalid_counts.values())
    max_invalid = 2 * min_invalid + box_count // 500 if min_invalid * 10 <= box_count else -1
    return [layout for layout, count in invalid_counts.items() if count <= max_invalid]


def mark_normalized(group: LayoutGroup) -> int:
    """Mark the files of `group` with sub-pixel boxes as normalized, and return the entry count."""
    by_file = defaultdict(list)
    for entry in group.entries:
        if entry.boxes and not entry.is_normalized:
            by_file[entry.label_file].append(entry)
    marked_count = 0
    for file_entries in by_file.values():
        numbers = (
            _FROM_CORNERS[group.layout](*box.xyxy) for entry in file_entries for box in entry.boxes
        )
        corners = (box.xyxy for entry in file_entries for box in entry.boxes)
        is_small = all(max(values) <= _MAX_FRACTION for values in numbers)
        if is_small and any(
            0 < abs(x2 - x1) < 1 or 0 < abs(y2 - y1) < 1 for x1, y1, x2, y2 in corners
        ):
            marked_count += len(file_entries)
            for entry in file_entries:
                entry.is_normalized = True
    return marked_count


def sample_with_sizes(
    entries: Sequence[LabelEntry],
) -> Iterator[tuple[LabelEntry, tuple[int, int]]]:
    """Yield an even sample of `entries`, each with the size of its coordinate frame."""
    for entry in sample_evenly(entries, _MAX_CHECKED_IMAGES):
        if size_wh := entry.size_wh or read_coordinate_limits(entry.image):
            yield entry, size_wh


def read_coordinate_limits(image: Path) -> tuple[int, int] | None:
    """Return the coordinate limits of `image`, allowing either orientation if it is rotated."""
    with suppress(InputError):
        header = read_header(image)
        long_side = max(header.width, header.height)
        return (long_side, long_side) if header.orientation >= 5 else (header.width, header.height)
    return None


def sample_evenly[Item](items: Sequence[Item], count: int) -> Sequence[Item]:
    """Return at most `count` evenly spaced `items`."""
    return items[:: max(1, len(items) // count)][:count]

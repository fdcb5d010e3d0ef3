"""A batch's images, or the objects in them, as a grid of thumbnails."""

import functools
from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import Signal

from app.domain.results import ImageResult
from app.services.analysis.counts import CountSummary
from app.services.reporting.messages import format_check_status, format_image_counts
from app.state.qt_images import ThumbnailKey, expand_box
from app.ui.common.marks import Mark, to_marks
from app.ui.common.theme import get_theme
from app.ui.common.tile_grid import Tile, TileGrid
from app.workers.jobs import JobRunner
from yolocore.boxes import Detections, Ints
from yolocore.language import tr

_CACHE_SIZE = 8  # neighboring crops come from the same image


class _Grid(TileGrid):
    opened = Signal(int, object)  # an image's index, and the corners of a box in it or None

    def __init__(self, name: str, jobs: JobRunner, side: int, caption_lines: int) -> None:
        super().__init__(name, jobs, side, caption_lines)
        self.empty_text = tr("Nothing passes this filter.")
        self._summary: CountSummary | None = None
        self._indices: Ints = np.zeros(0, int)
        self._colors: Sequence[str] = ()
        self._class_index: int | None = None
        self._get_result = functools.lru_cache(_CACHE_SIZE)(self._read_result)

    def show_images(
        self, summary: CountSummary, indices: Ints, colors: Sequence[str], class_index: int | None
    ) -> None:
        """Show the images at `indices`, and their objects of `class_index` or of all classes."""
        previous = self._summary
        if (
            previous is None
            or previous.table.cache is not summary.table.cache
            or _has_replaced_result(previous, summary)
        ):
            self.thumbnails.clear()
        self._summary, self._indices = summary, indices
        self._colors, self._class_index = colors, class_index
        self._get_result.cache_clear()
        selected = self.selected
        self.set_tiles(self._count_tiles(summary), self._create_tile, keep_position=True)
        self.selected = {position for position in selected if position < self.count}

    def _read_result(self, index: int) -> ImageResult | None:
        assert self._summary
        return self._summary.table.read_one(index, self._summary.filter)

    def _count_tiles(self, summary: CountSummary) -> int:
        raise NotImplementedError

    def _create_tile(self, position: int) -> Tile | None:
        raise NotImplementedError


class ResultGrid(_Grid):
    def __init__(self, jobs: JobRunner) -> None:
        super().__init__(tr("Photos"), jobs, side=180, caption_lines=2)
        for signal in (self.clicked, self.activated):
            signal.connect(lambda position: self.opened.emit(int(self._indices[position]), None))

    def _count_tiles(self, summary: CountSummary) -> int:
        return len(self._indices)

    def _create_tile(self, position: int) -> Tile | None:
        assert self._summary
        summary, index = self._summary, int(self._indices[position])
        if not (result := self._get_result(index)):
            return None
        path, note = summary.table.paths[index], format_check_status(summary, index)
        dot = get_theme().success if summary.is_checked[index] else get_theme().warning
        return Tile(
            ThumbnailKey(
                path, result.size_wh, (0, 0, *result.size_wh), summary.table.info.intensity
            ),
            to_marks(result.detections, None, self._colors),
            format_image_counts(summary, index)
            + "\n"
            + (f"{note} · {path.name}" if note else path.name),
            dot_color=dot if summary.provenance[index] else "",
        )


class CropGrid(_Grid):
    def __init__(self, jobs: JobRunner) -> None:
        super().__init__(tr("Objects"), jobs, side=128, caption_lines=1)
        self._starts: Ints = np.zeros(1, int)  # each image's first tile
        for signal in (self.clicked, self.activated):
            signal.connect(self._open_tile)

    def _count_tiles(self, summary: CountSummary) -> int:
        column = self._class_index
        counts = summary.object_counts if column is None else summary.counts[:, column]
        self._starts = np.concatenate([[0], np.cumsum(counts[self._indices])])
        return int(self._starts[-1])

    def _find_box(self, position: int) -> tuple[int, ImageResult, Detections] | None:
        row = int(np.searchsorted(self._starts, position, side="right")) - 1
        index, offset = int(self._indices[row]), position - self._starts[row]
        if not (result := self._get_result(index)):
            return None
        boxes = result.detections
        boxes = boxes if self._class_index is None else boxes[boxes.classes == self._class_index]
        return (index, result, boxes[np.array([offset])]) if offset < len(boxes) else None

    def _create_tile(self, position: int) -> Tile | None:
        if not (self._summary and (match := self._find_box(position))):
            return None
        (index, result, box), batch = match, self._summary.table
        xyxy, class_index = tuple(box.xyxy[0].tolist()), box.classes[0]
        region = expand_box(xyxy, result.size_wh)
        return Tile(
            ThumbnailKey(batch.paths[index], result.size_wh, region, batch.info.intensity),
            [Mark(xyxy, self._colors[class_index])],
            batch.info.classes[class_index],
            badge="" if self._summary.provenance[index] else f"{box.scores[0]:.2f}",
        )

    def _open_tile(self, position: int) -> None:
        if match := self._find_box(position):
            self.opened.emit(match[0], tuple(match[2].xyxy[0].tolist()))


def _has_replaced_result(previous: CountSummary, current: CountSummary) -> bool:
    """Return whether an image counted in `previous` has another result in `current`."""
    differs = previous.table.result_ids != current.table.result_ids[: len(previous.table)]
    return bool((previous.is_counted & differs).any())

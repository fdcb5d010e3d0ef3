"""The thumbnails of an import preview: sample images, or each interpretation of their labels."""

from collections.abc import Callable, Mapping

from app.domain.colors import iter_class_colors
from app.domain.datasets import ImageRecord, Question
from app.formats.common.layouts import sample_evenly
from app.services.exchange.preview import ImportPreview
from app.state.qt_images import ThumbnailKey
from app.ui.common.marks import Mark
from app.ui.common.tile_grid import Tile, TileGrid
from app.workers.jobs import JobRunner
from yolocore.language import tr

_SAMPLE_COUNT = 6
_DEFAULT_COLUMN_COUNT = 3
_TILE_ASPECT_RATIO = 0.85  # height / width, including the caption


class ImportPreviewGrid(TileGrid):
    """While a question is previewed, clicking a tile selects that tile's answer."""

    def __init__(self, jobs: JobRunner, on_answer: Callable[[str, str], object]) -> None:
        super().__init__(tr("Preview"), jobs)
        self._column_count = _DEFAULT_COLUMN_COUNT
        self.tiles: list[Tile] = []
        self._answers: list[tuple[str, str] | None] = []  # (option, value) for each tile
        self._on_answer = on_answer
        self.selection_changed.connect(self._on_selection_changed)

    def show_preview(
        self, preview: ImportPreview, question: Question | None, colors: Mapping[str, str]
    ) -> None:
        colors = dict(colors)
        self.tiles, self._answers = [], []
        self._column_count = (
            max(2, sum(bool(reading.samples) for reading in question.interpretations))
            if question
            else _DEFAULT_COLUMN_COUNT
        )
        if question is None:
            records = [record for record in preview.records + preview.conflicts if record.boxes]
            for record in sample_evenly(records or preview.records, _SAMPLE_COUNT):
                self.tiles.append(_make_tile(record, record.file.path.name, "", colors, False))
        else:
            samples = [
                (index, reading, record)
                for reading in question.interpretations
                for index, record in enumerate(preview.get_sample_records(question, reading))
            ]
            for _, reading, record in sorted(samples, key=lambda sample: sample[0]):
                is_selected = reading.value == question.selected
                self.tiles.append(
                    _make_tile(
                        record,
                        reading.title,
                        "✓" * is_selected,
                        colors,
                        question.option == "names",
                    )
                )
                self._answers.append(None if is_selected else (question.option, reading.value))
        self.set_tiles(len(self.tiles), self.tiles.__getitem__)

    def _compute_layout(self) -> tuple[int, int, int]:
        """Use one column for each answer, and a row height at which no row is clipped."""
        height = self.viewport().height()
        row_count = max(
            1, round(height * self._column_count / max(1, self.width()) / _TILE_ASPECT_RATIO)
        )
        return (
            self._column_count,
            max(1, self.viewport().width() // self._column_count),
            max(1, height // row_count),
        )

    def _on_selection_changed(self) -> None:
        if (
            len(self.selected) == 1
            and self._answers
            and (answer := self._answers[min(self.selected)])
        ):
            self._on_answer(*answer)


def _make_tile(
    record: ImageRecord, caption: str, badge: str, colors: dict[str, str], with_names: bool
) -> Tile:
    """Return the tile for `record`. Classes missing from `colors` are added to it."""
    file, unused_colors = record.file, iter_class_colors(set(colors.values()))
    for name in dict.fromkeys(box.name for box in record.boxes):
        colors[name] = colors.get(name) or next(unused_colors)
    marks = [Mark(box.xyxy, colors[box.name], box.name * with_names) for box in record.boxes]
    cutout = ThumbnailKey(
        file.path, (file.width, file.height), (0, 0, file.width, file.height), file.intensity
    )
    return Tile(cutout, marks, caption, badge=badge)

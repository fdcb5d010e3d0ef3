"""The counted boxes of one image of a batch, as the canvas's `BoxDocument`."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtCore import QObject, Signal

from app.domain.labels import Corners
from app.domain.results import ManualLabels, Provenance
from app.services.corrections.correction_edits import BoxChange, CountedBox, to_counted_boxes
from app.state.batch_controller import BatchController
from app.ui.canvas.canvas import Canvas
from app.ui.common.marks import Mark
from yolocore.language import tr_noop


class ResultDocument(QObject):
    """A mark's key is its index in `boxes`."""

    changed = Signal()

    def __init__(self, controller: BatchController, canvas: Canvas) -> None:
        super().__init__(canvas)
        self.index: int | None = None
        self.boxes: list[CountedBox] = []
        self.labels: ManualLabels | None = None
        self.size_wh = (1, 1)
        self.colors: dict[int, str] = {}  # of the selected classes, by class index
        self.class_index = 0  # of the next box
        self._controller, self._canvas = controller, canvas
        self._result_id = 0  # of the image when it was opened
        controller.corrected.connect(self.refresh)
        controller.counted.connect(self.refresh)

    @property
    def is_outdated(self) -> bool:
        """Whether a watch has replaced the image's result since it was opened."""
        return self._get_result_id() != self._result_id

    def open_image(self, index: int | None) -> None:
        self.index = index
        self._result_id = self._get_result_id()
        self._canvas.drop_tool()
        self._canvas.select(())
        self.refresh()

    def refresh(self) -> None:
        """Show the boxes that count under the current filter."""
        batch, detection_filter = self._controller.batch, self._controller.filter
        if batch is None or detection_filter is None or self.index is None or self.is_outdated:
            return
        table = batch.take_snapshot()
        self.labels, self.boxes, marks = table.manual_labels.get(self.index), [], {}
        if result := table.read_one(self.index, detection_filter):
            detections, self.size_wh = result.detections, result.size_wh
            self.boxes = to_counted_boxes(detections)
            for key, box in enumerate(self.boxes):
                text = table.info.classes[box.class_index]
                if detections.columns["provenance"][key] == Provenance.MODEL:
                    text += f" {detections.scores[key]:.2f}"
                marks[key] = Mark(box.xyxy, self.colors[box.class_index], text)
        if marks != self._canvas.marks:
            corners = {self._canvas.marks[key].xyxy for key in self._canvas.selected}
            self._canvas.set_marks(marks)
            self._select_boxes(corners)
        self.changed.emit()

    def add_box(self, xyxy: Corners) -> None:
        box = CountedBox(self.class_index, xyxy, is_drawn=True)
        if self._store_boxes(tr_noop("draw a box"), [*self.boxes, box]):
            self._select_boxes({xyxy})

    def reshape_boxes(self, corners: dict[int, Corners], title: str) -> None:
        boxes = [
            replace(box, xyxy=corners[key], is_drawn=True) if key in corners else box
            for key, box in enumerate(self.boxes)
        ]
        if self._store_boxes(title, boxes):
            self._select_boxes(set(corners.values()))

    def delete_selected(self) -> None:
        if keys := self._canvas.selected:
            boxes = [box for key, box in enumerate(self.boxes) if key not in keys]
            self._store_boxes(tr_noop("delete boxes"), boxes)

    def select_class_at(self, index: int) -> None:
        if index >= len(self.colors):
            return
        self.class_index, self._canvas.draw_color = list(self.colors.items())[index]
        boxes = [
            replace(box, class_index=self.class_index) if key in self._canvas.selected else box
            for key, box in enumerate(self.boxes)
        ]
        if boxes != self.boxes:
            self._store_boxes(tr_noop("change class"), boxes)
        self.changed.emit()

    def confirm_boxes(self, in_sample: bool) -> bool:
        """Record that the boxes are complete, and return whether that was stored."""
        return self._store_boxes(tr_noop("check a photo"), self.boxes, True, in_sample)

    def _store_boxes(
        self,
        title: str,
        boxes: Sequence[CountedBox],
        is_checked: bool = False,
        in_sample: bool = False,
    ) -> bool:
        is_editable = self._canvas.image and self.colors and self._result_id > 0
        if self.index is None or self.is_outdated or not is_editable:
            return False
        change = BoxChange(title, frozenset(self.colors), self.boxes, boxes, is_checked, in_sample)
        return self._controller.correct_image(self.index, change)

    def _select_boxes(self, corners: set[Corners]) -> None:
        self._canvas.select(key for key, mark in self._canvas.marks.items() if mark.xyxy in corners)

    def _get_result_id(self) -> int:
        batch = self._controller.batch
        return 0 if batch is None or self.index is None else batch.get_result_id(self.index)

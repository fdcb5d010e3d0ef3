"""The merge preview dialog, with a resolution for each conflicting image."""

import functools

from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QBoxLayout, QTreeWidgetItem, QWidget

from app.domain.labels import ImageState
from app.services.sharing.merge_edit import ConflictResolution
from app.services.sharing.merge_plan import ImageChange, MergePlan
from app.services.sharing.snapshots import UNKNOWN_LABELS, LabelState
from app.state.qt_images import ImagePyramid, ImageRequest, load_pyramid
from app.ui.common import dialogs
from app.ui.common import widgets as w
from app.ui.common.marks import Mark, paint_marked_image
from app.ui.common.states import get_state_names
from app.workers.jobs import JobRunner
from app.workers.loader import BackgroundCache
from yolocore.images import IntensityRange
from yolocore.language import tr, tr_n

_DELETED_COLOR = "#d62728"


class MergeDialog(dialogs.FormDialog):
    def __init__(
        self, parent: QWidget, plan: MergePlan, jobs: JobRunner, intensity: IntensityRange | None
    ) -> None:
        lines = [*plan.describe_changes(), dialogs.format_problems(plan.problems[:5])]
        empty_text = (
            "" if plan.conflicts else tr("There is nothing in it that you have not merged already.")
        )
        summary = w.make_label("\n".join(filter(None, lines)) or empty_text, wrap=True)
        content = w.make_column(summary)
        super().__init__(parent, tr("Merge a colleague's work"), content, tr("Merge"))
        self.summary, self._plan, self._intensity = summary, plan, intensity
        self.resolutions: dict[int, ConflictResolution] = {}  # by image id
        if plan.conflicts:
            self._image_loader = BackgroundCache[ImageRequest, ImagePyramid](
                jobs,
                lambda request: load_pyramid(request, full_resolution=False),
                lambda _: self._show_conflict(),
                capacity=4,
            )
            self.finished.connect(lambda: jobs.abandon(self._image_loader))
            content.addLayout(self._make_conflicts_layout(), 1)
            self.resize(1100, 620)
            self._resolve_conflicts([], ConflictResolution.OURS)

    def _make_conflicts_layout(self) -> QBoxLayout:
        conflicts = self._plan.conflicts
        self.list = w.make_table(tr("Images"), [tr("Image"), tr("Keep")])
        self.list.addTopLevelItems(
            [QTreeWidgetItem([conflict.image.path.name]) for conflict in conflicts]
        )
        self.list.setFixedWidth(240)
        self.local_view, self.remote_view = _VersionView(), _VersionView()
        self._resolution_names = {
            ConflictResolution.OURS: tr("Mine"),
            ConflictResolution.BOTH: tr("Both"),
            ConflictResolution.THEIRS: tr("Theirs"),
        }
        titles = tr("Keep mine"), tr("Keep both our changes"), tr("Take theirs")
        self.buttons = {
            resolution: w.make_button(title, functools.partial(self._resolve_current, resolution))
            for resolution, title in zip(self._resolution_names, titles, strict=True)
        }
        for button in self.buttons.values():
            button.setCheckable(True)
        all_rows = list(range(len(conflicts)))
        resolve_all_menu = w.make_menu(
            (button.text(), functools.partial(self._resolve_conflicts, all_rows, resolution))
            for resolution, button in self.buttons.items()
        )
        heading = tr_n(
            "You both changed {count:,} image. Choose what to keep.",
            "You both changed {count:,} images. Choose what to keep of each.",
            len(conflicts),
        )
        legend = tr("+ marks a box that was added, and − one that was deleted. Dashed ones stayed.")
        views = (
            (w.make_column(view.caption, (view, 1)), 1)
            for view in (self.local_view, self.remote_view)
        )
        left = w.make_column(
            (self.list, 1), w.make_menu_button(tr("For all images"), resolve_all_menu)
        )
        right = w.make_column(
            (w.make_row(*views), 1),
            w.make_label(legend, "muted"),
            w.make_row(*self.buttons.values()),
        )
        self.list.currentItemChanged.connect(self._show_conflict)
        return w.make_column(w.make_label(heading, "heading"), (w.make_row(left, (right, 1)), 1))

    @property
    def _current_row(self) -> int:
        return max(0, self.list.currentIndex().row())

    def _resolve_current(self, resolution: ConflictResolution) -> None:
        self._resolve_conflicts([self._current_row], resolution)

    def _resolve_conflicts(self, rows: list[int], resolution: ConflictResolution) -> None:
        conflicts = self._plan.conflicts
        for row in rows:
            self.resolutions[conflicts[row].id] = resolution
            if item := self.list.topLevelItem(row):
                item.setText(1, self._resolution_names[resolution])
        unresolved_rows = [
            row for row, conflict in enumerate(conflicts) if conflict.id not in self.resolutions
        ]
        if unresolved_rows:
            self.list.setCurrentIndex(self.list.model().index(unresolved_rows[0], 0))
        reason = tr("Choose for each image that you both changed.")
        w.set_enabled(self.confirm_button, disabled_reason=reason if unresolved_rows else None)
        self._show_conflict()

    def _show_conflict(self) -> None:
        plan, change = self._plan, self._plan.conflicts[self._current_row]
        image = change.image
        request = ImageRequest(image.path, image.fingerprint, self._intensity)
        self._image_loader.request_keys([request])
        pyramid = self._image_loader.get(request)
        preview = pyramid.levels[-1] if isinstance(pyramid, ImagePyramid) else QImage()
        self.local_view.show_labels(tr("Mine"), change, change.ours, plan, preview)
        self.remote_view.show_labels(tr("Theirs"), change, change.theirs, plan, preview)
        for resolution, button in self.buttons.items():
            button.setChecked(self.resolutions.get(change.id) is resolution)


class _VersionView(QWidget):
    """Draws the local or remote labels of an image, highlighting added and deleted boxes."""

    def __init__(self) -> None:
        super().__init__()
        self.caption = w.ElidedLabel()
        self.marks: list[Mark] = []
        self._image, self._region = QImage(), QRectF()

    def show_labels(
        self,
        author: str,
        change: ImageChange,
        labels: LabelState | None,
        plan: MergePlan,
        image: QImage,
    ) -> None:
        boxes = labels.boxes if labels else ()
        base_boxes = change.base.boxes if change.base and change.base != UNKNOWN_LABELS else ()
        names, colors = plan.classes.names, plan.classes.colors
        self.marks = [
            Mark(box.xyxy, _DELETED_COLOR, f"− {names.get(box.class_id, '')}")
            for box in base_boxes
            if labels and box not in boxes
        ]
        for box in boxes:
            text = "" if box in base_boxes else f"+ {names[box.class_id]}"
            self.marks.append(Mark(box.xyxy, colors[box.class_id], text, dashed=not text))
        parts = [
            author,
            tr_n("{count:,} box", "{count:,} boxes", len(boxes)) if labels else tr("Removed"),
        ]
        if labels and labels.state is not ImageState.LABELLED:
            parts.append(get_state_names()[labels.state])
        self.caption.setText("  ·  ".join(parts))
        self._image, self._region = image, QRectF(0, 0, change.image.width, change.image.height)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            paint_marked_image(painter, self._image, self._region, QRectF(self.rect()), self.marks)

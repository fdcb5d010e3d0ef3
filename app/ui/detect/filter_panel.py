"""The confidence slider and the list of classes. Neither runs the model again."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QTreeWidgetItem, QWidget

from app.domain.results import FEW_CLASSES, DetectionFilter
from app.ui.common import widgets as w
from app.ui.common.theme import make_swatch
from yolocore.boxes import Ints
from yolocore.inference.predictor import PredictorInfo
from yolocore.language import tr, tr_n

_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_CHECKED, _UNCHECKED = Qt.CheckState.Checked, Qt.CheckState.Unchecked


class FilterPanel(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._info: PredictorInfo | None = None
        self._items: list[QTreeWidgetItem] = []
        self._counts: Ints = np.zeros(0, int)
        self._default = 25  # the slider value that selects the model's per-class thresholds
        self.confidence = w.make_slider(tr("Confidence"), 5, 95, self._default)
        self.confidence.setToolTip(
            w.format_tooltip(
                tr(
                    "Lower finds more objects, and more wrong ones. It starts where the model "
                    "counts best."
                )
            )
        )
        self.reset = w.make_button(
            tr("Reset"), lambda: self.confidence.setValue(self._default), "", "link"
        )
        self._value = w.make_label(role="muted")
        self.classes = w.make_table(tr("Classes"), [tr("Class"), tr("Count")])
        self.classes.headerItem().setTextAlignment(1, _RIGHT)
        self.show_all = w.make_button(tr("Show all classes"), self._show_all, role="link")
        self._title = title = w.make_label(tr("Confidence"), "heading")
        title.setMinimumHeight(self.reset.sizeHint().height())
        heading = w.make_row(title, w.STRETCH, self.reset, self._value)
        self.setLayout(
            w.make_column(heading, self.confidence, (self.classes, 1), self.show_all, gap=4)
        )
        self.confidence.valueChanged.connect(self._update_controls)
        self.confidence.valueChanged.connect(self.changed)
        self.classes.itemChanged.connect(self._on_item_checked)
        self.classes.itemDoubleClicked.connect(self._check_only)
        self.classes.setToolTip(
            w.format_tooltip(tr("Double-click a class to count only that one."))
        )
        self._update_controls()

    @property
    def filter(self) -> DetectionFilter:
        assert self._info
        value = self.confidence.value()
        selected = (i for i, item in enumerate(self._items) if item.checkState(0) == _CHECKED)
        return DetectionFilter.from_info(
            self._info, None if value == self._default else value / 100, tuple(selected)
        )

    def set_predictor(self, info: PredictorInfo, colors: Sequence[str]) -> None:
        """List the classes of `info`. The user's choices are kept if `info` is unchanged."""
        with QSignalBlocker(self), QSignalBlocker(self.classes):
            if info != self._info:
                self._info, self._counts = info, np.zeros(len(info.classes), int)
                self.classes.clear()
                self._items = [QTreeWidgetItem(self.classes, [name, "0"]) for name in info.classes]
                for item in self._items:
                    item.setCheckState(0, _CHECKED)
                    item.setTextAlignment(1, _RIGHT)
                    item.setHidden(len(info.classes) > FEW_CLASSES)
                self._default = min(max(round(info.confidence * 100), 5), 95)
                self.confidence.setValue(self._default)
            for item, color in zip(self._items, colors, strict=True):
                item.setIcon(0, make_swatch(color))
        self._update_controls()

    def show_counts(self, counts: Ints) -> None:
        """Show `counts`, and unhide each class whose count changed."""
        with QSignalBlocker(self.classes):
            for index in np.flatnonzero(counts != self._counts):
                self._items[index].setText(1, f"{counts[index]:,}")
                self._items[index].setHidden(False)
        self._counts = counts
        self._update_controls()

    def _on_item_checked(self) -> None:
        # Unchecking a visible class also excludes the classes that are still hidden.
        narrowed = any(not i.isHidden() and i.checkState(0) != _CHECKED for i in self._items)
        with QSignalBlocker(self.classes):
            for item in filter(QTreeWidgetItem.isHidden, self._items):
                item.setCheckState(0, _UNCHECKED if narrowed else _CHECKED)
        self.changed.emit()

    def _check_only(self, selected: QTreeWidgetItem) -> None:
        with QSignalBlocker(self.classes):
            for item in self._items:
                item.setCheckState(0, _CHECKED if item is selected else _UNCHECKED)
        self.changed.emit()

    def _show_all(self) -> None:
        for item in self._items:
            item.setHidden(False)
        self._update_controls()

    def _update_controls(self) -> None:
        has_model = self._info is None or bool(self._info.architecture)
        for widget in (self._title, self._value, self.confidence):
            widget.setVisible(has_model)
        self._value.setText(f"{self.confidence.value() / 100:.2f}")
        self.reset.setVisible(self.confidence.value() != self._default)
        hidden_count = sum(item.isHidden() for item in self._items)
        self.show_all.setText(
            tr_n("Show {count:,} more class", "Show {count:,} more classes", hidden_count)
        )
        self.show_all.setVisible(hidden_count > 0)

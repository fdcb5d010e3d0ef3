"""The controls that filter a batch's images."""

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QWidget

from app.services.analysis.counts import CountSummary
from app.services.analysis.groups import ImageCategory, ImageFilter, get_listed_classes
from app.ui.common import widgets as w
from yolocore.language import tr

_MAX_COUNT = 999_999


class FilterBar(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        categories = {
            ImageCategory.ALL: tr("All photos"),
            ImageCategory.NON_EMPTY: tr("Something found"),
            ImageCategory.EMPTY: tr("Nothing found"),
            ImageCategory.UNCERTAIN: tr("Unsure"),
            ImageCategory.CORRECTED: tr("Checked or edited"),
        }
        self.category = w.ComboBox(tr("Show"), categories, self.changed.emit)
        self.category.setMinimumContentsLength(14)
        self.category.setToolTip(
            w.format_tooltip(
                tr("Unsure photos have a box that only just counts, or only just does not.")
            )
        )
        self.class_box: w.ComboBox[int | None] = w.ComboBox(tr("Class"), {}, self.changed.emit)
        self.directory: w.ComboBox[str | None] = w.ComboBox(tr("Folder"), {}, self.changed.emit)
        self.min_count, self.max_count = (
            w.NumberField(name, _MAX_COUNT, placeholder=tr("any"))
            for name in (tr("At least"), tr("At most"))
        )
        self.count_label = w.ElidedLabel(role="muted")
        self._options: tuple[object, ...] = ()
        for bound in (self.min_count, self.max_count):
            bound.setFixedWidth(70)
            bound.valueChanged.connect(self.changed)
        count = (
            w.make_label(tr("Count from"), "muted"),
            self.min_count,
            w.make_label("–"),
            self.max_count,
        )
        boxes = self.category, self.class_box, self.directory
        self.setLayout(w.make_row(*boxes, 6, *count, 6, (self.count_label, 1), gap=6))

    @property
    def value(self) -> ImageFilter:
        bounds = int(self.min_count.value()), int(self.max_count.value()) or None
        return ImageFilter(self.category.value, self.class_box.value, *bounds, self.directory.value)

    def set_value(self, value: ImageFilter) -> None:
        with QSignalBlocker(self):
            self.category.set_value(value.category)
            self.class_box.set_value(value.class_index)
            self.directory.set_value(value.directory)
            self.min_count.setValue(value.min_count)
            self.max_count.setValue(value.max_count or 0)

    def update_options(self, summary: CountSummary) -> None:
        """List the classes and directories of `summary` as options."""
        batch = summary.table
        classes = {
            index: batch.info.classes[index] for index in sorted(get_listed_classes(summary))
        }
        directories = {name: name or batch.title for name in list(batch.directories)}
        if (classes, directories) != self._options:  # refilling would disturb a list that is open
            self._options = classes, directories
            self.class_box.set_options({None: tr("All classes")} | classes)
            self.directory.set_options({None: tr("All folders")} | directories)
            self.directory.setVisible(len(directories) > 1)

"""The confusion matrix. Rows are labelled classes, and columns are predicted classes."""

from collections import Counter
from collections.abc import Mapping

from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QTableView

from app.domain.mistakes import ConfusionCell
from app.state.image_list import Index
from app.ui.common.theme import get_theme
from app.ui.common.widgets import format_tooltip
from yolocore.language import tr

_Role = Qt.ItemDataRole


class ConfusionMatrixView(QTableView):
    cell_selected = Signal(object, str)  # the cell, and its title

    def __init__(self) -> None:
        super().__init__()
        self._model = _MatrixModel(self)
        self.setModel(self._model)
        self.setAccessibleName(tr("Confusion matrix"))
        self.setTabKeyNavigation(False)
        self.setShowGrid(False)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.horizontalHeader().setMinimumSectionSize(26)
        self.horizontalHeader().setTextElideMode(Qt.TextElideMode.ElideRight)
        self.verticalHeader().setMaximumWidth(130)
        self.verticalHeader().setDefaultSectionSize(23)
        self.clicked.connect(self._select_cell)
        self.activated.connect(self._select_cell)

    def show_counts(self, counts: Counter[ConfusionCell], names: Mapping[int, str]) -> None:
        model, used_ids = self._model, {class_id for cell in counts for class_id in cell}
        model.beginResetModel()
        model.counts = counts
        model.classes = [
            *((class_id, name) for class_id, name in names.items() if class_id in used_ids),
            (None, tr("nothing")),
        ]
        model.endResetModel()

    def _select_cell(self, index: QModelIndex) -> None:
        self.cell_selected.emit(self._model.get_cell(index), self._model.get_title(index))


class _MatrixModel(QAbstractTableModel):
    def __init__(self, parent: QTableView) -> None:
        super().__init__(parent)
        self.counts: Counter[ConfusionCell] = Counter()
        self.classes: list[tuple[int | None, str]] = []

    def get_cell(self, index: Index) -> ConfusionCell:
        return self.classes[index.row()][0], self.classes[index.column()][0]

    def get_title(self, index: Index) -> str:
        return tr(
            "Labelled {label}, found {found}",
            label=self.classes[index.row()][1],
            found=self.classes[index.column()][1],
        )

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.classes)

    columnCount = rowCount  # noqa: N815

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole
    ) -> object:
        if role == _Role.DisplayRole and section < len(self.classes):
            name, is_numbered = self.classes[section][1], len(self.classes) > 6
            if not is_numbered:
                return name
            number = str(section + 1) if self.classes[section][0] else "–"
            return number if orientation == Qt.Orientation.Horizontal else f"{number}  {name}"
        return None

    def data(self, index: Index, role: int = _Role.DisplayRole) -> object:
        label_id, predicted_id = cell = self.get_cell(index)
        count = self.counts[cell]
        if role == _Role.BackgroundRole and count:
            color = QColor(get_theme().accent if label_id == predicted_id else get_theme().warning)
            color.setAlphaF(
                0.12
                + 0.5 * count / sum(self.counts[label_id, other_id] for other_id, _ in self.classes)
            )
            return color
        if role == _Role.ToolTipRole:
            return format_tooltip(self.get_title(index))
        if role == _Role.TextAlignmentRole:
            return Qt.AlignmentFlag.AlignCenter
        return str(count) if role == _Role.DisplayRole and count else None

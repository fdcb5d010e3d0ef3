"""Import preview widgets that resolve ambiguities in a dataset."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QHeaderView, QTableWidget, QTableWidgetItem, QWidget

from app.domain.datasets import Question, TableColumns
from app.formats.common.roles import ROLES, SKIP, find_missing_roles
from app.ui.common import widgets as w
from yolocore.language import tr

_COLUMN_WIDTH = 122


class QuestionRows(QFrame):
    """Shows each question with a combo box of its possible answers."""

    def __init__(self, on_answer: Callable[[str, str], object]) -> None:
        """`on_answer` receives the question's option name and the selected value."""
        super().__init__()
        self.choices: dict[str, w.ComboBox[str]] = {}
        self._on_answer = on_answer
        self._rows: list[QWidget] = []
        self._column = w.make_column(gap=4)
        self.setLayout(self._column)

    def set_questions(self, questions: Sequence[Question]) -> None:
        for row in self._rows:
            row.hide()
            row.deleteLater()
        self.choices = {}
        self._rows = [self._make_row(question) for question in questions]
        for row in self._rows:
            self._column.addWidget(row)
        self.setVisible(bool(questions))

    def _make_row(self, question: Question) -> QWidget:
        option = question.option
        text = question.text
        if not question.is_resolved and question.interpretations:
            text = tr("{question} Check the pictures, and choose the right one.", question=text)
        label = w.make_label(text, wrap=True)
        if not question.interpretations:
            return label
        choice = self.choices[option] = w.ComboBox(
            question.text,
            {reading.value: reading.title for reading in question.interpretations},
            lambda: self._on_answer(option, self.choices[option].value),
        )
        choice.set_value(question.selected)
        choice.setMinimumContentsLength(22)
        return w.make_frame(w.make_row((label, 1), choice))


class ColumnChooser(QTableWidget):
    """Shows a table's first rows, with a role selector above each column."""

    def __init__(self, on_change: Callable[[list[str]], object]) -> None:
        """`on_change` receives the roles, or an empty list while a required role is missing."""
        super().__init__()
        self.choices: list[w.ComboBox[str]] = []
        self._on_change = on_change
        self._needs_image = True
        self.setAccessibleName(tr("Columns"))
        self.setEditTriggers(self.EditTrigger.NoEditTriggers)
        self.setSelectionMode(self.SelectionMode.NoSelection)
        self.setShowGrid(False)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.horizontalHeader().setDefaultSectionSize(_COLUMN_WIDTH)
        self.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)

    def set_columns(self, columns: TableColumns) -> None:
        self.clear()
        self.setColumnCount(len(columns.roles))
        self.setRowCount(1 + len(columns.rows))
        self.setHorizontalHeaderLabels(list(columns.titles))
        self.horizontalHeader().setVisible(bool(columns.titles))
        self._needs_image = columns.needs_image
        self.choices = [
            self._make_role_box(column_index, role)
            for column_index, role in enumerate(columns.roles)
        ]
        for column_index, choice in enumerate(self.choices):
            self.setCellWidget(0, column_index, choice)
            for row, cells in enumerate(columns.rows, 1):
                self.setItem(row, column_index, QTableWidgetItem(cells[column_index]))
        self.resizeRowsToContents()
        header_height = self.horizontalHeader().sizeHint().height() * bool(columns.titles)
        scroll_bar_height = self.horizontalScrollBar().sizeHint().height()
        self.setFixedHeight(
            self.verticalHeader().length()
            + header_height
            + scroll_bar_height
            + 2 * self.frameWidth()
        )

    def _make_role_box(self, column_index: int, role: str) -> w.ComboBox[str]:
        titles = {name: tr(title) for name, title in ROLES.items()}
        choice = w.ComboBox(
            tr("Column {number}", number=column_index + 1),
            titles,
            lambda: self._on_role_changed(column_index),
        )
        choice.set_value(role)
        return choice

    def _on_role_changed(self, column_index: int) -> None:
        changed_box = self.choices[column_index]
        for other in self.choices:
            if other is not changed_box and other.value == changed_box.value:
                other.set_value(SKIP)
        roles = [choice.value for choice in self.choices]
        self._on_change([] if find_missing_roles(roles, self._needs_image) else roles)

"""Controls that filter and sort the image list. Label and Data share one selection."""

import math
from dataclasses import replace
from typing import Any

from PySide6.QtWidgets import QLineEdit, QWidget

from app.domain.selection import Order, Selection
from app.state.session import Session
from app.ui.common.states import get_split_names, get_state_names
from app.ui.common.widgets import (
    ComboBox,
    allow_shrinking,
    escape_mnemonics,
    make_button,
    set_accessible_name,
)
from yolocore.language import tr


class FilterControls(QWidget):
    """A hidden widget that owns the filter controls until a page adds them to its layout."""

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self._session = session
        self.name = set_accessible_name(
            QLineEdit(placeholderText=tr("Find by name"), clearButtonEnabled=True),
            tr("Find by name"),
        )
        self.name.textEdited.connect(lambda text: self._update_selection(name=text))
        self.state = self._make_filter_box("state", tr("Any state"), get_state_names())
        self.split = self._make_filter_box("split", tr("Any split"), get_split_names())
        self.label_class = self._make_filter_box("class_id", tr("Any class"), {})
        counts = {(0, 0): tr("No boxes"), (1, 1): tr("1 box"), (2, 9): tr("2 to 9 boxes")}
        self.box_count = self._make_filter_box(
            "box_count", tr("Any count"), counts | {(10, math.inf): tr("10 or more")}
        )
        sizes = {(0, 8): tr("Under 8 px"), (8, 32): tr("8 to 32 px"), (32, 96): tr("32 to 96 px")}
        self.box_size = self._make_filter_box(
            "box_side", tr("Any size"), sizes | {(96, math.inf): tr("Over 96 px")}
        )
        orders = {
            (Order.NAME, False): tr("By name"),
            (Order.NAME, True): tr("By name, reversed"),
            (Order.STATE, True): tr("By state"),
            (Order.SPLIT, False): tr("By split"),
            (Order.CLASS, False): tr("By class"),
            (Order.BOX_COUNT, True): tr("Most boxes first"),
            (Order.BOX_COUNT, False): tr("Fewest boxes first"),
            (Order.BOX_SIZE, False): tr("Smallest box first"),
            (Order.BOX_SIZE, True): tr("Largest boxes first"),
        }
        self.order = ComboBox(tr("Order"), orders, self._apply_order)
        self.clear_button = allow_shrinking(
            make_button(tr("Show all"), lambda: session.set_selection(Selection()), "close", "link")
        )
        self.hide()
        for control in (
            self.name,
            self.state,
            self.split,
            self.label_class,
            self.box_count,
            self.box_size,
            self.order,
            self.clear_button,
        ):
            control.setParent(self)
        session.classes_changed.connect(self._show_classes)
        session.list_changed.connect(self.show_selection)
        self._show_classes()

    def _make_filter_box(self, field: str, any_text: str, options: dict[Any, str]) -> ComboBox[Any]:
        choice: ComboBox[Any] = ComboBox(
            any_text,
            {None: any_text} | options,
            lambda: self._update_selection(**{field: choice.value}),
        )
        return choice

    def _apply_order(self) -> None:
        order, descending = self.order.value
        self._update_selection(order=order, descending=descending)

    def _update_selection(self, **fields: Any) -> None:
        self._session.set_selection(replace(self._session.selection, **fields))

    def _show_classes(self) -> None:
        names = {label_class.id: label_class.name for label_class in self._session.classes.values()}
        self.label_class.set_options({None: tr("Any class"), **names})
        self.show_selection()

    def show_selection(self) -> None:
        selection = self._session.selection
        if self.name.text() != selection.name:
            self.name.setText(selection.name)
        self.state.set_value(selection.state)
        self.split.set_value(selection.split)
        self.label_class.set_value(selection.class_id)
        self.box_count.set_value(selection.box_count)
        self.box_size.set_value(selection.box_side)
        self.order.set_value((selection.order, selection.descending))
        self.clear_button.setText(escape_mnemonics(selection.title or tr("Filtered")))
        self.clear_button.setToolTip(tr("Show all"))
        self.clear_button.setVisible(
            replace(selection, order=Order.NAME, descending=False) != Selection()
        )

"""Widget and layout factories, which render user text as plain text and set accessible names."""

import html
from collections.abc import Callable, Iterable, Mapping

from PySide6.QtCore import QEvent, QObject, QSize, Qt
from PySide6.QtGui import QAction, QHelpEvent, QPainter, QPaintEvent, QValidator
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSpinBox,
    QBoxLayout,
    QButtonGroup,
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMenu,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QSlider,
    QStyle,
    QStyleOptionComboBox,
    QToolButton,
    QToolTip,
    QTreeWidget,
    QVBoxLayout,
    QWidget,
)

from app.ui.common.theme import load_icon, make_swatch

LayoutItem = QWidget | QLayout | int | None | tuple[QWidget | QLayout, int]
STRETCH = None


def make_row(*items: LayoutItem, margin: int = 0, gap: int = 8) -> QBoxLayout:
    """Return a horizontal layout of `items`.

    An int is a fixed spacing, `STRETCH` a stretchable space, and (widget, n) a widget with stretch
    factor n.
    """
    return _fill_layout(QHBoxLayout(), items, margin, gap)


def make_column(*items: LayoutItem, margin: int = 0, gap: int = 8) -> QBoxLayout:
    return _fill_layout(QVBoxLayout(), items, margin, gap)


def _fill_layout(
    layout: QBoxLayout, items: Iterable[LayoutItem], margin: int, gap: int
) -> QBoxLayout:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(gap)
    for entry in items:
        item, stretch = entry if isinstance(entry, tuple) else (entry, 0)
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, int):
            layout.addSpacing(item)
        elif isinstance(item, QLayout):
            layout.addLayout(item, stretch)
        else:
            layout.addWidget(item, stretch)
    return layout


def make_frame(layout: QLayout, role: str = "") -> QFrame:
    widget = QFrame()
    widget.setProperty("role", role)
    widget.setLayout(layout)
    return widget


def make_scroll_area(layout: QLayout) -> QScrollArea:
    area = QScrollArea()
    area.setWidgetResizable(True)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(make_frame(layout))
    return area


def make_label(
    text: str = "", role: str = "", wrap: bool = False, centered: bool = False
) -> QLabel:
    widget = QLabel(text)
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setProperty("role", role)
    widget.setWordWrap(wrap)
    if centered:
        widget.setAlignment(Qt.AlignmentFlag.AlignCenter)
    return widget


def make_legend_entry(color: str, text_label: QLabel, swatch_size: int) -> QBoxLayout:
    swatch_label = make_label()
    swatch_label.setPixmap(make_swatch(color).pixmap(swatch_size))
    return make_row(swatch_label, text_label, 8, gap=3)


def allow_shrinking[Widget: QWidget](widget: Widget) -> Widget:
    """Make `widget` clip long text instead of widening the window, and return it."""
    widget.setSizePolicy(QSizePolicy.Policy.Ignored, widget.sizePolicy().verticalPolicy())
    return widget


class ElidedLabel(QLabel):
    """A single-line label that elides text that does not fit."""

    def __init__(self, text: str = "", role: str = "") -> None:
        super().__init__(text)
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        allow_shrinking(self)

    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width())
        with QPainter(self) as painter:
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignVCenter, text)


def show_text(widget: QLabel, text: str) -> None:
    """Set a label's text, and hide the label if there is none."""
    widget.setText(text)
    widget.setVisible(bool(text))


def format_tooltip(text: str) -> str:
    """Escape `text` for a tooltip, which Qt otherwise parses as HTML if it resembles HTML."""
    return f"<p>{html.escape(text)}</p>" if text else ""


def escape_mnemonics(text: str) -> str:
    return text.replace("&", "&&")


class _WheelFilter(QObject):
    """Passes wheel events to a control's parent, so that the page scrolls."""

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() != QEvent.Type.Wheel:
            return False
        event.ignore()
        return True


def set_accessible_name[Widget: QWidget](widget: Widget, name: str, help_text: str = "") -> Widget:
    """Set the accessible `name` and the tooltip, disable wheel input, and return `widget`."""
    widget.setAccessibleName(name)
    widget.setToolTip(format_tooltip(help_text))
    holds_value = isinstance(widget, QAbstractSpinBox | QComboBox | QSlider)
    if holds_value and not widget.findChild(_WheelFilter):
        widget.installEventFilter(_WheelFilter(widget))
        if widget.focusPolicy() == Qt.FocusPolicy.WheelFocus:
            widget.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
    return widget


def make_button(
    text: str, on_click: Callable[[], object] | None = None, icon_name: str = "", role: str = ""
) -> QPushButton:
    widget = QPushButton(text)
    widget.setAccessibleName(text)
    widget.setProperty("role", role)
    widget.setAutoDefault(False)
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    if icon_name:
        widget.setIcon(load_icon(icon_name, "#ffffff" if role in ("primary", "large") else None))
    if on_click:
        widget.clicked.connect(lambda: on_click())
    return widget


def make_menu_button(text: str, menu: QMenu, icon_name: str = "") -> QPushButton:
    widget = make_button(text, icon_name=icon_name)
    menu.setParent(widget, menu.windowFlags())
    widget.setMenu(menu)
    return widget


def make_tool_button(action: QAction, with_text: bool = False) -> QToolButton:
    widget = QToolButton()
    widget.setDefaultAction(action)
    widget.setAccessibleName(action.text())
    widget.setIconSize(QSize(18, 18))
    if with_text:
        widget.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    return widget


def make_menu(
    entries: Iterable[tuple[str, Callable[[], object]]], parent: QWidget | None = None
) -> QMenu:
    menu = QMenu(parent)
    add_menu_entries(menu, entries)
    return menu


def add_menu_entries(menu: QMenu, entries: Iterable[tuple[str, Callable[[], object]]]) -> None:
    for text, callback in entries:
        menu.addAction(escape_mnemonics(text)).triggered.connect(
            lambda _=False, call=callback: call()
        )


def set_enabled(widget: QAbstractButton | QAction, disabled_reason: str | None) -> None:
    """Disable `widget` with `disabled_reason` as its tooltip, or enable it if that is None."""
    widget.setEnabled(not disabled_reason)
    widget.setToolTip(format_tooltip(disabled_reason or ""))


def make_check_box(text: str, checked: bool = False, help_text: str = "") -> QCheckBox:
    widget = QCheckBox(escape_mnemonics(text))
    widget.setChecked(checked)
    return set_accessible_name(widget, text, help_text)


def make_slider(name: str, minimum: int, maximum: int, value: int) -> QSlider:
    widget = QSlider(Qt.Orientation.Horizontal)
    widget.setRange(minimum, maximum)
    widget.setValue(value)
    return set_accessible_name(widget, name)


def make_table(name: str, headers: list[str]) -> QTreeWidget:
    """Return a flat list with the columns `headers`, of which the first stretches."""
    widget = QTreeWidget()
    widget.setHeaderLabels(headers)
    widget.setRootIsDecorated(False)
    widget.setUniformRowHeights(True)
    widget.header().setStretchLastSection(False)
    widget.header().setSectionResizeMode(widget.header().ResizeMode.ResizeToContents)
    widget.header().setSectionResizeMode(0, widget.header().ResizeMode.Stretch)
    return set_accessible_name(widget, name)


class NumberField(QDoubleSpinBox):
    """A numeric field. With a `placeholder` it may be empty, which means 0.

    Qt's `specialValueText` is unsuitable: it stays in the field and blocks typed digits.
    """

    def __init__(self, name: str, maximum: float, decimals: int = 0, placeholder: str = "") -> None:
        super().__init__()
        self.lineEdit().setPlaceholderText(placeholder)
        self.setDecimals(decimals)
        self.setRange(0, maximum)
        set_accessible_name(self, name)

    def textFromValue(self, value: float) -> str:
        if self._is_optional() and value == 0:
            return ""
        text = super().textFromValue(value)
        return text.rstrip("0").rstrip(self.locale().decimalPoint()) if self.decimals() else text

    def valueFromText(self, text: str) -> float:
        return super().valueFromText(text) if text else 0

    def validate(self, text: str, position: int) -> tuple[QValidator.State, str, int]:
        if self._is_optional() and not text:
            return QValidator.State.Acceptable, text, position
        if self.decimals():  # accept both decimal separators in any locale
            decimal_point = self.locale().decimalPoint()
            text = text.replace(",", decimal_point).replace(".", decimal_point)
        return super().validate(text, position)

    def _is_optional(self) -> bool:
        return bool(self.lineEdit().placeholderText())


class ComboBox[Value](QComboBox):
    """A combo box of Python values. Text that does not fit is elided and shown as the tooltip."""

    def __init__(
        self, name: str, options: Mapping[Value, str], on_change: Callable[[], object] | None = None
    ) -> None:
        super().__init__()
        set_accessible_name(self, name)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(9)
        self.setMaxVisibleItems(20)
        self._values: list[Value] = []
        self.set_options(options)
        if on_change:
            self.activated.connect(lambda _: on_change())

    @property
    def value(self) -> Value:
        return self._values[self.currentIndex()]

    def set_value(self, value: Value) -> None:
        if value in self._values:
            self.setCurrentIndex(self._values.index(value))

    def set_options(self, options: Mapping[Value, str]) -> None:
        previous_values = [self.value] if self._values else []
        self.clear()
        self._values = list(options)
        self.addItems(list(options.values()))
        self.view().setMinimumWidth(min(720, self.view().sizeHintForColumn(0) + 30))
        for value in previous_values:
            self.set_value(value)

    def paintEvent(self, event: QPaintEvent) -> None:
        option = self._make_elided_option()
        with QPainter(self) as painter:
            style = self.style()
            style.drawComplexControl(QStyle.ComplexControl.CC_ComboBox, option, painter, self)
            style.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option, painter, self)

    def event(self, event: QEvent) -> bool:
        if (
            isinstance(event, QHelpEvent)
            and self._make_elided_option().currentText != self.currentText()
        ):
            QToolTip.showText(
                event.globalPos(), format_tooltip(self.currentText()) + self.toolTip(), self
            )
            return True
        return super().event(event)

    def _make_elided_option(self) -> QStyleOptionComboBox:
        option = QStyleOptionComboBox()
        self.initStyleOption(option)
        field = self.style().subControlRect(
            QStyle.ComplexControl.CC_ComboBox, option, QStyle.SubControl.SC_ComboBoxEditField, self
        )
        max_width = field.width() - (
            0 if option.currentIcon.isNull() else option.iconSize.width() + 4
        )
        option.currentText = self.fontMetrics().elidedText(
            self.currentText(), Qt.TextElideMode.ElideRight, max_width
        )
        return option


class SegmentedControl[Value](QWidget):
    """A row of mutually exclusive toggle buttons."""

    def __init__(
        self, options: Mapping[Value, str], value: Value, on_change: Callable[[], object]
    ) -> None:
        super().__init__()
        self.buttons = {key: make_button(text) for key, text in options.items()}
        self._group = QButtonGroup(self)
        for segment in self.buttons.values():
            segment.setCheckable(True)
            self._group.addButton(segment)
        self.buttons[value].setChecked(True)
        self._group.buttonClicked.connect(lambda _: on_change())
        self.setLayout(make_row(*self.buttons.values(), gap=4))

    @property
    def value(self) -> Value:
        return next(key for key, segment in self.buttons.items() if segment.isChecked())


def make_empty_state(icon_name: str, title: str, text: QLabel, *buttons: QWidget) -> QFrame:
    """Return the placeholder of an empty page: an icon, `title`, `text` and `buttons`."""
    icon_label = make_label(centered=True)
    icon_label.setPixmap(load_icon(icon_name).pixmap(44))
    text.setAlignment(Qt.AlignmentFlag.AlignCenter)
    items = (
        icon_label,
        make_label(title, "title", centered=True),
        text,
        6,
        make_row(STRETCH, *buttons, STRETCH),
    )
    return make_frame(make_column(STRETCH, *items, STRETCH, margin=24))

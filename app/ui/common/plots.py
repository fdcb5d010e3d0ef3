"""pyqtgraph plots in the window's theme."""

import html

import pyqtgraph as pg
from PySide6.QtCore import QEvent, Qt

from app.ui.common.theme import get_theme


class Plot(pg.PlotWidget):  # type: ignore[misc]
    """A plot that always shows all of its data, with zoom and pan disabled."""

    def __init__(self, name: str, x_label: str = "", y_label: str = "") -> None:
        super().__init__(enableMenu=False)
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAntialiasing(True)
        self.setMouseEnabled(x=False, y=False)
        self.hideButtons()
        self.showGrid(x=False, y=True, alpha=0.12)
        self.setMinimumSize(160, 90)
        font = self.font()
        font.setPixelSize(10)
        for axis, text in (("bottom", x_label), ("left", y_label)):
            self.getAxis(axis).enableAutoSIPrefix(False)
            self.getAxis(axis).setStyle(
                tickFont=font, maxTickLevel=0, tickLength=0, tickTextOffset=5
            )
            if text:
                self.setLabel(axis, html.escape(text))
        self._apply_theme()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.StyleChange and self.__dict__.get("plotItem"):
            self._apply_theme()

    def _apply_theme(self) -> None:
        self.setBackground(get_theme().panel)
        for axis in ("bottom", "left"):
            self.getAxis(axis).setPen(get_theme().strong_line)
            self.getAxis(axis).setTickPen(get_theme().muted)
            self.getAxis(axis).setTextPen(get_theme().muted)

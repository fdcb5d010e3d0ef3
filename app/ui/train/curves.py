"""The four live plots: lbox, lobj, lcls and mAP."""

from collections.abc import Sequence

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, Qt, QTimer
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QFrame, QGridLayout, QWidget

from app.ui.common import widgets as w
from app.ui.common.plots import Plot
from app.ui.common.theme import get_theme
from app.ui.train.series import PointSeries
from yolocore.language import tr
from yolocore.training.events import Step, Validation

_PRIMARY_COLOR, _SECONDARY_COLOR = "#4c78f0", "#e69f00"
_REDRAW_MS = 250


class CurvePanel(QFrame):
    """Plots two series by epoch. If `is_noisy`, the first is drawn both raw and smoothed."""

    def __init__(
        self, title: str, description: str, names: tuple[str, str], is_noisy: bool
    ) -> None:
        super().__init__()
        self.series = (PointSeries(), PointSeries())
        self.plot = Plot(title)
        self._is_noisy, self._names, self._hovered_epoch = is_noisy, names, None
        raw_color = QColor(_PRIMARY_COLOR)
        raw_color.setAlpha(70)
        self._raw_curve = self.plot.plot(pen=pg.mkPen(raw_color, width=1), antialias=False)
        self._lines = [
            self.plot.plot(
                pen=pg.mkPen(color, width=2),
                antialias=True,
                symbol=symbol,
                symbolSize=5,
                symbolBrush=color,
                symbolPen=None,
            )
            for color, symbol in (
                (_PRIMARY_COLOR, None if is_noisy else "o"),
                (_SECONDARY_COLOR, "o"),
            )
        ]
        self._cursor = pg.InfiniteLine(pen=pg.mkPen(get_theme().faint, style=Qt.PenStyle.DashLine))
        self._cursor.hide()
        self.plot.addItem(self._cursor, ignoreBounds=True)
        self.plot.setLimits(xMin=0, yMin=0)
        self.readouts = [w.make_label(name, "muted") for name in names]
        self._epoch_label = w.make_label(role="muted")
        legend = w.make_row(gap=3)
        for color, readout in zip((_PRIMARY_COLOR, _SECONDARY_COLOR), self.readouts, strict=True):
            legend.addLayout(w.make_legend_entry(color, readout, 11))
        heading = w.make_row(
            w.make_label(title, "heading"), (w.ElidedLabel(description, "muted"), 1)
        )
        self.setProperty("role", "card")
        self.setLayout(
            w.make_column(
                heading,
                (self.plot, 1),
                w.make_row(legend, w.STRETCH, self._epoch_label, gap=0),
                margin=10,
                gap=2,
            )
        )
        self.plot.scene().sigMouseMoved.connect(self._on_mouse_moved)

    def clear(self) -> None:
        self.series = (PointSeries(), PointSeries())

    def redraw(self) -> None:
        first, second = self.series
        raw_points, main_points = (
            first.downsample_for_plot()
            if self._is_noisy and first.count
            else (first.points[:, :0], first.points)
        )
        for curve, points in zip(
            (self._raw_curve, *self._lines), (raw_points, main_points, second.points), strict=True
        ):
            curve.setData(*points.copy())
        self._update_readouts()

    def leaveEvent(self, event: QEvent) -> None:
        self._hovered_epoch = None
        self._update_readouts()

    def _on_mouse_moved(self, position: QPointF) -> None:
        self._hovered_epoch = self.plot.getViewBox().mapSceneToView(position).x()
        self._update_readouts()

    def _update_readouts(self) -> None:
        """Show the values under the pointer, or the latest values if there is no pointer."""
        points = [
            series.find_nearest(1e18 if self._hovered_epoch is None else self._hovered_epoch)
            for series in self.series
        ]
        for readout, name, point in zip(self.readouts, self._names, points, strict=True):
            readout.setText(f"{name} {point[1]:.{4 if self._is_noisy else 3}f}" if point else name)
        self._epoch_label.setText(tr("epoch {epoch:.1f}", epoch=points[0][0]) if points[0] else "")
        self._cursor.setVisible(self._hovered_epoch is not None and points[0] is not None)
        self._cursor.setPos(points[0][0] if points[0] else 0)


class TrainingCurves(QWidget):
    """Stores every value, and redraws the plots at a fixed rate while they are visible."""

    def __init__(self) -> None:
        super().__init__()
        series_names = (tr("training"), tr("validation"))
        self.panels = {
            "lbox": CurvePanel("lbox", tr("error in where boxes lie"), series_names, is_noisy=True),
            "lobj": CurvePanel("lobj", tr("error in finding objects"), series_names, is_noisy=True),
            "lcls": CurvePanel("lcls", tr("error in naming them"), series_names, is_noisy=True),
            "map": CurvePanel(
                "mAP",
                tr("score on unseen images; 1 is perfect"),
                ("mAP50", "mAP50-95"),
                is_noisy=False,
            ),
        }
        self.panels["map"].plot.setYRange(0, 1.02, padding=0)
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(10)
        for index, panel in enumerate(self.panels.values()):
            grid.addWidget(panel, index // 2, index % 2)
            grid.setColumnStretch(index % 2, 1)
        self._is_stale = False
        self._timer = QTimer(self, interval=_REDRAW_MS)
        self._timer.timeout.connect(self.redraw)
        self._timer.start()

    def clear(self) -> None:
        for panel in self.panels.values():
            panel.clear()
        self._is_stale = True

    def add_points(
        self, steps: Sequence[Step] = (), validations: Sequence[Validation] = ()
    ) -> None:
        epochs, validation_epochs = (
            [point.epoch for point in steps],
            [point.epoch for point in validations],
        )
        for name in ("lbox", "lobj", "lcls"):
            training, validation = self.panels[name].series
            training.extend(epochs, [getattr(point, name) for point in steps])
            validation.extend(
                validation_epochs, [getattr(point, f"val_{name}") for point in validations]
            )
        for series, name in zip(self.panels["map"].series, ("map50", "map50_95"), strict=True):
            series.extend(validation_epochs, [getattr(point, name) for point in validations])
        self._is_stale = True

    def redraw(self) -> None:
        if self._is_stale and self.isVisible():
            self._is_stale = False
            for panel in self.panels.values():
                panel.redraw()

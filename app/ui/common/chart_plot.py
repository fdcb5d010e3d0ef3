"""A plot of a report's chart, under its title and legend."""

import html
import math
from collections.abc import Iterable, Sequence

import numpy as np
import pyqtgraph as pg
from numpy.typing import ArrayLike
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QSizePolicy

from app.services.reporting.charts import ColumnChart, PointChart
from app.ui.common import widgets as w
from app.ui.common.plots import Plot
from app.ui.common.theme import get_theme
from yolocore.boxes import Ints

_MAX_LEGEND_COUNT = 6
_MAX_LABEL_CHARACTERS = 70  # along the axis
_MIN_COLUMN_COUNT = 8  # that the width is divided by, so that a few columns are not huge


class ChartPlot(Plot):
    """The owner lays out `title` and `legend`. Column i is centered at x = i."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.title, self.legend = w.ElidedLabel(role="heading"), QLabel()
        self.legend.setTextFormat(Qt.TextFormat.RichText)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._items: list[pg.GraphicsObject] = []

    def show_columns(self, chart: ColumnChart) -> None:
        xs, base, top = np.arange(len(chart.labels)), np.zeros(len(chart.labels)), chart.ticks[-1]
        items = [_make_bars(np.array(chart.unobserved), 0, top, 1, get_theme().line)]
        for series in chart.series:
            visible = np.flatnonzero(heights := np.array(series.values))
            items.append(
                _make_bars(xs[visible], base[visible], heights[visible], 0.8, series.color)
            )
            base = base + heights
        padding = max(0, _MIN_COLUMN_COUNT - len(xs)) / 2
        self._show_items(chart.title, filter(None, items), chart.labels, chart.ticks, padding)
        self._show_legend((series.name, series.color) for series in chart.series if series.name)

    def show_points(self, chart: PointChart) -> None:
        items, pen = [], pg.mkPen(get_theme().text, width=2)
        for x, group in enumerate(chart.groups):
            xs, color = np.add(x, group.offsets), pg.mkColor(group.color)
            color.setAlpha(180)
            items.append(pg.ScatterPlotItem(xs, group.values, size=7, pen=None, brush=color))
            if group.mean is not None:
                items.append(pg.PlotCurveItem([x - 0.3, x + 0.3], [group.mean] * 2, pen=pen))
            if group.interval:
                low, high = group.interval
                ends = {"y": np.array([low]), "top": np.array([high - low]), "bottom": np.zeros(1)}
                items.append(pg.ErrorBarItem(x=np.array([x]), beam=0.08, pen=pen, **ends))
        labels = [group.name[:20] for group in chart.groups]
        self._show_items(chart.title, items, labels, chart.ticks, max(0, 4 - len(labels)) / 2)
        self._show_legend(())

    def _show_items(
        self,
        title: str,
        items: Iterable[pg.GraphicsObject],
        labels: Sequence[str],
        ticks: Sequence[float],
        padding: float,
    ) -> None:
        for item in self._items:
            self.removeItem(item)
        self._items = list(items)
        for item in self._items:
            self.addItem(item)
        step = (
            math.ceil(len(labels) * (2 + max(map(len, labels), default=0)) / _MAX_LABEL_CHARACTERS)
            or 1
        )
        self.getAxis("bottom").setTicks([list(enumerate(labels))[step // 2 :: step]])
        self.getAxis("left").setTicks([[(tick, f"{tick:,.6g}") for tick in ticks]])
        margin = 0.06 * (ticks[-1] - ticks[0])
        self.setRange(
            xRange=(-0.6 - padding, len(labels) - 0.4 + padding),
            yRange=(ticks[0] - margin, ticks[-1] + margin),
            padding=0,
        )
        self.title.setText(title)

    def _show_legend(self, entries: Iterable[tuple[str, str]]) -> None:
        texts = [
            f'<span style="color:{color}">■</span> {html.escape(name[:20])}'
            for name, color in entries
        ]
        overflow = [f"+{len(texts) - _MAX_LEGEND_COUNT}"] * (len(texts) > _MAX_LEGEND_COUNT)
        self.legend.setText(" &nbsp; ".join(texts[:_MAX_LEGEND_COUNT] + overflow))
        self.legend.setToolTip("<br>".join(texts) if overflow else "")


def _make_bars(
    xs: Ints, bases: ArrayLike, heights: ArrayLike, width: float, color: str
) -> pg.BarGraphItem | None:
    if not len(xs):
        return None
    return pg.BarGraphItem(
        x=xs, y0=bases, height=heights, width=width, brush=color, pen=pg.mkPen(None)
    )

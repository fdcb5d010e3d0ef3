"""A batch's column chart: over time where the images carry one, or else by their counts."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtWidgets import QFrame

from app.services.analysis.counts import CountSummary
from app.services.analysis.groups import (
    compute_count_histogram,
    count_by_hour,
    count_by_period,
    get_listed_classes,
)
from app.services.reporting.charts import ChartSeries, ColumnChart
from app.services.reporting.messages import describe_undated
from app.ui.common import widgets as w
from app.ui.common.chart_plot import ChartPlot
from app.ui.common.theme import get_theme
from yolocore.language import tr

_KINDS = (count_by_period, count_by_hour, compute_count_histogram)


class BatchChart(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self._data: tuple[CountSummary, Sequence[str]] | None = None
        titles = (tr("Over time"), tr("Time of day"), tr("Per photo"))
        self.kind = w.SegmentedControl(
            dict(zip(_KINDS, titles, strict=True)), count_by_period, self._draw_columns
        )
        self._note, self.plot = w.make_label(role="muted", wrap=True), ChartPlot(tr("Chart"))
        self.title = self.plot.title
        self.plot.setMinimumHeight(110)
        self.setProperty("role", "card")
        heading = w.make_row((self.title, 1), self.kind)
        self.setLayout(w.make_column(heading, (self.plot, 1), self._note, margin=12, gap=4))

    def show_summary(self, summary: CountSummary, colors: Sequence[str]) -> None:
        self._data = summary, colors
        self._draw_columns()

    def _draw_columns(self) -> None:
        assert self._data
        summary, colors = self._data
        has_times = not np.isnat(summary.capture_times).all()
        kind = self.kind.value if has_times else compute_count_histogram
        columns = kind(summary)
        assert columns
        is_timed = kind is not compute_count_histogram
        series = [
            ChartSeries("", color, columns.counts[:, index].tolist())
            for index, color in (
                [(index, colors[index]) for index in get_listed_classes(summary)]
                if is_timed
                else [(0, get_theme().accent)]
            )
        ]
        self.kind.setVisible(has_times)
        w.show_text(self._note, describe_undated(summary) if is_timed else "")
        self.plot.show_columns(ColumnChart(columns.title, columns.labels, series))

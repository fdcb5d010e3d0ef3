"""The panel below the picture: a batch's clips, and the counts over time."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame

from app.domain.measurement import TimeSettings
from app.services.analysis.video_counts import VideoCounts
from app.state.tracking import ClipCounter
from app.ui.common import dialogs
from app.ui.common import widgets as w
from app.ui.detect.video.clip_table import ClipTable
from yolocore.errors import InputError

if TYPE_CHECKING:
    from app.ui.detect.video.chart import TimeChart


class BottomPanel(QFrame):
    moment_selected = Signal(float)
    time_changed = Signal(TimeSettings)

    def __init__(self, counter: ClipCounter) -> None:
        super().__init__()
        self._counter = counter
        self.clips = ClipTable(counter)
        self.chart: TimeChart | None = None  # made once there are counts, as pyqtgraph loads slowly
        self._row = w.make_row((self.clips, 1), gap=1)
        self.setLayout(self._row)
        self.setFixedHeight(195)

    def show_counts(
        self,
        counts: VideoCounts | None,
        settings: TimeSettings,
        region_index: int,
        colors: Sequence[str],
    ) -> None:
        if counts:
            # While a recount is under way, the clips may differ in their regions.
            batch = [
                counted.counts
                for path in self._counter.paths
                if (counted := self._counter.counted.get(path))
                and len(counted.counts.regions) == len(counts.regions)
            ]
            index = region_index if region_index < len(counts.regions) else None
            chart = self.chart or self._add_chart()
            try:
                chart.show_counts(batch or [counts], counts, settings, index, colors)
            except InputError as error:
                self.time_changed.emit(replace(settings, interval_seconds=None))
                dialogs.show_message(self, str(error))
        if self.chart:
            self.chart.setVisible(counts is not None)
        self.setVisible(counts is not None or not self.clips.isHidden())

    def show_moment(self, seconds: float | None) -> None:
        if self.chart:
            self.chart.show_moment(seconds)

    def _add_chart(self) -> "TimeChart":
        from app.ui.detect.video.chart import TimeChart

        self.chart = TimeChart()
        self.chart.moment_selected.connect(self.moment_selected)
        self.chart.settings_changed.connect(self.time_changed)
        self._row.addWidget(self.chart, 1)
        return self.chart

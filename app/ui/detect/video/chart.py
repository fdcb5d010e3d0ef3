"""The counts over time, with their interval and start time. A click goes to that moment."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame

from app.domain.measurement import TimeSettings, parse_start_time
from app.services.analysis.timeline import INTERVAL_SECONDS, build_timelines
from app.services.analysis.video_counts import VideoCounts
from app.services.reporting.timeline_tables import build_interval_chart, format_interval
from app.ui.common import dialogs
from app.ui.common import widgets as w
from app.ui.common.chart_plot import ChartPlot
from app.ui.common.theme import get_theme
from yolocore.errors import InputError
from yolocore.language import tr


class TimeChart(QFrame):
    moment_selected = Signal(float)  # seconds into the current clip
    settings_changed = Signal(TimeSettings)

    def __init__(self) -> None:
        super().__init__()
        self._settings = TimeSettings()
        self._offset_seconds, self._duration_seconds, self._interval_seconds = 0.0, 0.0, 1
        self.plot = ChartPlot(tr("Counts over time"))
        intervals: dict[int | None, str] = {None: tr("Automatic interval")}
        intervals |= {s: tr("Every {time}", time=format_interval(s)) for s in INTERVAL_SECONDS}
        self.interval = w.ComboBox(tr("Interval"), intervals, self._on_interval_changed)
        self.interval.setMinimumContentsLength(14)
        self.start_button = w.make_button(tr("Start time…"), self._prompt_start_time, role="link")
        self._cursor = pg.InfiniteLine(pen=pg.mkPen(get_theme().accent, width=2))
        self._cursor.setZValue(1)
        self.plot.addItem(self._cursor, ignoreBounds=True)
        self.plot.scene().sigMouseClicked.connect(self._on_clicked)
        self.setProperty("role", "panel")
        heading = w.make_row(4, (self.plot.title, 1), self.interval)
        footer = w.make_row(4, (w.allow_shrinking(self.plot.legend), 1), self.start_button)
        self.setLayout(w.make_column(heading, (self.plot, 1), footer, margin=6, gap=2))

    def show_counts(
        self,
        batch: Sequence[VideoCounts],
        current: VideoCounts,
        settings: TimeSettings,
        region_index: int | None,
        colors: Sequence[str],
    ) -> None:
        """Show the timeline of `batch` that has the source of `current`."""
        self._settings = settings
        self.interval.set_value(settings.interval_seconds)
        for timeline in build_timelines(batch, settings):
            for clip, offset in zip(timeline.clips, timeline.offsets, strict=True):
                if clip.source == current.source:
                    self._offset_seconds, self._duration_seconds = offset, clip.duration_seconds
                    self._interval_seconds = timeline.interval_seconds
                    self.plot.show_columns(build_interval_chart(timeline, region_index, colors))

    def show_moment(self, seconds: float | None) -> None:
        self._cursor.setVisible(seconds is not None)
        self._cursor.setPos((self._offset_seconds + (seconds or 0)) / self._interval_seconds - 0.5)

    def _on_clicked(self, event: Any) -> None:
        x = self.plot.getViewBox().mapSceneToView(event.scenePos()).x()
        seconds = (x + 0.5) * self._interval_seconds - self._offset_seconds
        if 0 <= seconds <= self._duration_seconds:
            self.moment_selected.emit(seconds)

    def _on_interval_changed(self) -> None:
        self.settings_changed.emit(replace(self._settings, interval_seconds=self.interval.value))

    def _prompt_start_time(self) -> None:
        def apply_text(text: str) -> None:
            try:
                start_time = parse_start_time(text) if text.strip() else None
            except InputError as error:
                dialogs.show_message(self, str(error))
            else:
                self.settings_changed.emit(replace(self._settings, start_time=start_time))

        prompt = tr(
            "When does the first clip start? Write it like 2026-05-03 14:30,\n"
            "or leave it empty for the time in each file's name or metadata."
        )
        text = str(self._settings.start_time or "")
        dialogs.prompt_text(self, tr("Start time"), prompt, apply_text, text)

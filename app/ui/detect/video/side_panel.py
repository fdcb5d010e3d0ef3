"""The panel beside the picture: the main button, what it has counted, and saving."""

import time
from collections.abc import Sequence

import numpy as np
from PySide6.QtWidgets import QFrame, QProgressBar

from app.services.analysis.video_counts import VideoCounts, format_duration
from app.state.tracking import ClipCounter
from app.ui.canvas.region_canvas import RegionCanvas
from app.ui.common import widgets as w
from app.ui.common.theme import load_icon
from app.ui.detect.filter_panel import FilterPanel
from app.ui.detect.video.regions_panel import RegionsPanel
from app.workers.jobs import ProgressReport
from yolocore.boxes import Ints
from yolocore.language import tr, tr_n

_SETTLING_SECONDS = 2  # before the pace says anything


class SidePanel(QFrame):
    def __init__(self, canvas: RegionCanvas) -> None:
        super().__init__()
        self.button = w.make_button(tr("Count the whole clip"), role="primary")
        self.progress = w.set_accessible_name(QProgressBar(textVisible=False), tr("Progress"))
        self.stop_button = w.make_button(tr("Stop"), role="link")
        self.time_left = w.make_label(wrap=True)
        self._first_report = ProgressReport(), 0.0  # of the present clip, and when it came
        self.caption = w.make_label(role="muted", wrap=True)
        self.filter_panel, self.regions = FilterPanel(), RegionsPanel(canvas)
        self.send_button = w.make_button(
            tr("Send the frame to the project (P)"), icon_name="import"
        )
        self.save_button = w.make_button(tr("Save results…"), icon_name="export")
        self.setProperty("role", "panel")
        self.setFixedWidth(290)
        self.setLayout(
            w.make_column(
                *(
                    self.button,
                    self.progress,
                    w.make_row((self.time_left, 1), self.stop_button),
                    self.caption,
                    self.regions,
                    (self.filter_panel, 1),
                ),
                *(self.send_button, self.save_button),
                margin=12,
                gap=6,
            )
        )
        self.regions.hide()

    def update_controls(
        self, counter: ClipCounter, counts: VideoCounts | None, is_capturing: bool
    ) -> None:
        """Show what the main button would do, and what the figures are of."""
        is_running = counter.is_tracking if counter.paths else is_capturing
        if counter.is_tracking:  # it starts by itself, just as the user may click this button
            action = tr("Counting…")
        elif is_running:
            action = tr("Stop")
        elif len(counter.paths) > 1:
            action = tr("Count in all clips")
        else:
            action = tr("Count the whole clip") if counter.paths else tr("Start")
        self.button.setVisible(is_running or not counter.is_complete)
        self.button.setText(action)
        self.button.setAccessibleName(action)
        self.button.setIcon(
            load_icon("stop" if is_capturing and not counter.paths else "play", "#ffffff")
        )
        if counts:
            caption = tr_n(
                "{count:,} object in {time}",
                "{count:,} objects in {time}",
                len(counts.appearances),
                time=format_duration(counts.duration_seconds),
            )
        else:
            caption = tr("The counts below are for one frame.")
        self.caption.setText(caption)
        self.progress.setVisible(counter.is_tracking)
        self.time_left.setVisible(counter.is_tracking)
        self.stop_button.setVisible(counter.is_tracking)
        for control in (self.filter_panel.confidence, self.filter_panel.reset):
            control.setEnabled(not counter.is_tracking)  # a change would discard the work

    def count_classes(self, classes: Ints | list[int], names: Sequence[str]) -> None:
        self.filter_panel.show_counts(np.bincount(np.array(classes, int), minlength=len(names)))

    def show_progress(self, report: ProgressReport) -> None:
        self.progress.setRange(0, report.total)
        self.progress.setValue(report.done)
        now = time.monotonic()
        if not report.total or report.stage != self._first_report[0].stage:
            self._first_report = report, now
        first, start_time = self._first_report
        text = f"{report.stage or tr('Counting')}…"
        if report.done > first.done and now - start_time > _SETTLING_SECONDS:
            seconds = (now - start_time) * (report.total - report.done) / (report.done - first.done)
            text = tr(
                "{stage}: about {time} left", stage=report.stage, time=format_duration(seconds)
            )
        self.time_left.setText(text)

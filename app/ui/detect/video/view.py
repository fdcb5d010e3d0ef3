"""Clips, a camera or a stream, with the model's boxes or tracks, and counts at lines and zones."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from app.domain.measurement import TimeSettings
from app.domain.results import ImageResult
from app.services.analysis.regions import RegionLayout
from app.services.analysis.timeline import describe_overlaps
from app.services.analysis.video_counts import VideoCounts
from app.services.datasets.frames import add_frame_with_suggestions
from app.services.inference.source_settings import load_settings, save_settings
from app.services.inference.sources import VideoFiles
from app.services.media.certificates import UntrustedCertificateError, trust_certificate
from app.services.media.video import Camera, Stream, VideoSource
from app.services.reporting.sinks import ClassInfo
from app.services.reporting.video_report import VideoReportInfo
from app.state.feed import DisplayedFrame, Feed
from app.state.tracking import ClipCounter, CountedClip, TrackingSettings
from app.ui.actions import ActionId, bind_actions
from app.ui.canvas.region_canvas import RegionCanvas
from app.ui.common import dialogs
from app.ui.common import widgets as w
from app.ui.common.colors import get_class_colors
from app.ui.detect.model_panel import ModelPanel
from app.ui.detect.video.bottom_panel import BottomPanel
from app.ui.detect.video.player import Player
from app.ui.detect.video.regions_panel import DrawingBar
from app.ui.detect.video.save_controller import SaveController
from app.ui.detect.video.side_panel import SidePanel
from app.ui.shell import OpenProject, Shell
from app.workers.jobs import ProgressReport
from yolocore.inference.predictor import PredictorInfo
from yolocore.language import tr, tr_noop


class VideoView(QWidget):
    def __init__(self, shell: Shell, project: OpenProject | None, model: ModelPanel) -> None:
        super().__init__()
        self._shell, self._session = shell, project.session if project else None
        self._model = model
        self._opened: VideoFiles | Camera | Stream | None = None
        self._source: VideoSource | None = None  # the one on show
        self._layout, self._time = RegionLayout(), TimeSettings()
        self._info: PredictorInfo | None = None
        self._colors: list[str] = []
        self._live_counts: VideoCounts | None = None
        self._feed_status = ""
        self.displayed: DisplayedFrame | None = None
        self.feed, self.counter = Feed(shell.jobs, self), ClipCounter(shell.jobs, self)
        self.canvas = w.set_accessible_name(RegionCanvas(), tr("Picture"))
        self.drawing, self.side_panel = DrawingBar(self.canvas), SidePanel(self.canvas)
        self.player, self.bottom_panel = (
            Player(self.feed, self, self.canvas),
            BottomPanel(self.counter),
        )
        self.status = w.make_label(role="warning", wrap=True)
        canvas_column = w.make_column(
            self.drawing, self.status, (self.canvas, 1), self.player, gap=0
        )
        self.setLayout(
            w.make_row(
                (w.make_column((canvas_column, 1), self.bottom_panel, gap=1), 1),
                self.side_panel,
                gap=1,
            )
        )
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.status.hide()
        bind_actions(
            self, {ActionId.SEND_FRAME: self._send_frame, ActionId.FIT: self.canvas.fit_image}
        )

        model.changed.connect(self._use_model)
        self.side_panel.button.clicked.connect(self._on_button_clicked)
        self.side_panel.send_button.clicked.connect(self._send_frame)
        self.side_panel.save_button.clicked.connect(self._prompt_save)
        self.side_panel.filter_panel.changed.connect(self._apply_settings)
        self.canvas.moving.connect(self._apply_regions)
        self.canvas.edited.connect(self._save_regions)
        self.canvas.region_selected.connect(self._show_counts)
        self.bottom_panel.moment_selected.connect(self._seek_time)
        self.bottom_panel.clips.clip_selected.connect(
            lambda path: self._start_feed(path, paused_at=0)
        )
        self.bottom_panel.time_changed.connect(self._set_time)
        self.side_panel.stop_button.clicked.connect(self.counter.stop)
        self.counter.changed.connect(self._show_counts)
        self.counter.progressed.connect(self.side_panel.show_progress)
        self.feed.model_opened.connect(self._set_predictor)
        self.feed.frame_ready.connect(self._show_frame)
        self.feed.counted.connect(self._set_live_counts)
        self.feed.status_changed.connect(self._set_feed_status)
        self.feed.certificate_rejected.connect(self._prompt_trust)
        self.feed.failed.connect(self._show_message)
        self.feed.running_changed.connect(self._update_controls)
        self._show_counts()

    @property
    def counts(self) -> VideoCounts | None:
        """Those of the source on show, for the wanted classes."""
        if self._live_counts and self._info:
            return self._live_counts.select_classes(self.side_panel.filter_panel.filter.classes)
        return counted.counts if (counted := self._get_counted_clip()) else None

    def open_source(self, source: VideoFiles | Camera | Stream) -> None:
        self._opened, self._live_counts = source, None
        self._layout = self.feed.layout = load_settings(_get_settings_owner(source), RegionLayout)
        self._time = load_settings(_get_settings_owner(source), TimeSettings)
        self.canvas.set_regions(())
        self.canvas.start_drawing(None)
        self.feed.reset_counts()
        self._start_feed(source.paths[0] if isinstance(source, VideoFiles) else source)
        self._apply_settings()

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self.feed.stop()  # and so frees the camera

    def showEvent(self, event: QShowEvent) -> None:
        if isinstance(self._source, Path) and not self.feed.capture:
            self.feed.start(self._source, self.displayed.frame.index if self.displayed else 0)

    def _start_feed(self, source: VideoSource, paused_at: int | None = None) -> None:
        self._source = source
        self._use_model()
        self._show_message(tr("Starting…"))
        self.feed.start(source, paused_at)

    def _on_button_clicked(self) -> None:
        if isinstance(self._opened, VideoFiles):
            self._start_tracking()
        elif self.feed.capture:
            self.feed.stop()
        elif self._opened:
            self._start_feed(self._opened)

    def _start_tracking(self, on_complete: Callable[[], object] | None = None) -> None:
        self.player.pause()  # playing would take the model's time
        if not self.counter.is_tracking:
            self.side_panel.show_progress(ProgressReport())
        self.counter.start_tracking(on_complete)

    def _use_model(self) -> None:
        choice = self._model.choice
        if choice and (choice := replace(choice, one_pass=True)) != self.feed.model:
            self.feed.model, self._info, self._live_counts = choice, None, None
            self._apply_settings()

    def _set_predictor(self, info: PredictorInfo) -> None:
        self._info, self._colors = info, get_class_colors(info.classes, self._session)
        self.side_panel.filter_panel.set_predictor(info, self._colors)
        self._apply_settings()

    def _apply_settings(self) -> None:
        """Pass the model, the confidence and the classes on to whatever counts."""
        settings, model = None, self.feed.model
        if model and self._info:
            detection_filter = self.side_panel.filter_panel.filter
            self.feed.thresholds = model, detection_filter.thresholds
            settings = TrackingSettings(
                model, self._info.classes, tuple(detection_filter.thresholds.tolist())
            )
            self.counter.set_layout(self._layout, detection_filter.classes)
        self.counter.set_clips(
            self._opened.paths if isinstance(self._opened, VideoFiles) else (), settings
        )
        self._show_counts()

    def _apply_regions(self) -> None:
        if self.displayed:
            self._layout = RegionLayout(self.canvas.regions, self.displayed.frame.size_wh)
            self._apply_settings()

    def _save_regions(self) -> None:
        self._apply_regions()
        if self._opened:
            inverse = _LayoutCommand(self, _get_settings_owner(self._opened), self._layout).apply()
            self._shell.history.push(tr_noop("edit lines and zones"), inverse)

    def set_layout(self, owner: VideoSource, layout: RegionLayout) -> None:
        """Show and count at `layout`, if it is that of the open source."""
        if not self._opened or _get_settings_owner(self._opened) != owner:
            return
        self._layout = self.feed.layout = layout
        if self.displayed:
            self.canvas.set_regions(layout.scale_to(self.displayed.frame.size_wh))
        self._apply_settings()
        if isinstance(self._opened, VideoFiles) and layout.regions and not self.counter.is_complete:
            self._start_tracking()

    def _set_time(self, settings: TimeSettings) -> None:
        if self._opened:
            self._time = settings
            save_settings(_get_settings_owner(self._opened), settings)
            self._show_counts()

    def _set_live_counts(self, counts: VideoCounts) -> None:
        if self._info and counts.class_names == self._info.classes:
            self._live_counts = counts
            self._show_counts()

    def _get_counted_clip(self) -> CountedClip | None:
        return self.counter.counted.get(self._source) if isinstance(self._source, Path) else None

    def _show_message(self, message: str) -> None:
        self.displayed = None
        self.canvas.set_image(message, (1, 1))
        self._set_feed_status("")

    def _set_feed_status(self, status: str) -> None:
        self._feed_status = status
        self._show_counts()

    def _get_source_notes(self) -> tuple[str, ...]:
        return self._opened.notes if isinstance(self._opened, VideoFiles) else ()

    def _prompt_trust(self, error: UntrustedCertificateError) -> None:
        source = self._source

        def trust_and_retry() -> None:
            trust_certificate(error.certificate)
            if source and source == self._source:
                self._start_feed(source)

        dialogs.confirm_destructive(self, str(error), tr("Trust this camera"), trust_and_retry)

    def _show_frame(self, displayed: DisplayedFrame) -> None:
        previous, self.displayed, size_wh = self.displayed, displayed, displayed.frame.size_wh
        self.canvas.set_image(displayed.pyramid, size_wh, keep_view=previous is not None)
        if previous is None or previous.frame.size_wh != size_wh:
            self.canvas.set_regions(self._layout.scale_to(size_wh))
            self._show_counts()
        else:
            self._draw_boxes()

    def _get_displayed_result(self) -> ImageResult | None:
        """Return the displayed frame's stored tracks, or else its filtered detections."""
        if self.displayed is None or self._info is None or self.displayed.info != self._info:
            return None
        result, detection_filter = self.displayed.result, self.side_panel.filter_panel.filter
        if counted := self._get_counted_clip():
            detections = counted.clip.get_detections(result.frame_index)
        elif result.detections.track_ids is not None:
            detections = result.detections.select_classes(detection_filter.classes)
        else:
            detections = detection_filter.apply(result.detections)
        return replace(result, detections=detections)

    def _draw_boxes(self) -> None:
        result, counted = self._get_displayed_result(), self._get_counted_clip()
        names = self._info.classes if self._info else ()
        self.canvas.show_result(result, counted.clip if counted else None, names, self._colors)
        if result and not (counted or self._live_counts):
            self.side_panel.count_classes(result.detections.classes, names)
        self.bottom_panel.show_moment(result.seconds if result and counted else None)

    def _show_counts(self) -> None:
        counts = self.counts
        self.feed.is_detecting = self._get_counted_clip() is None
        self.side_panel.regions.show_counts(counts)
        self.bottom_panel.clips.refresh(self._layout.regions, self._source)
        self.bottom_panel.show_counts(
            counts, self._time, self.canvas.selected_region or 0, self._colors
        )
        if counts:
            self.side_panel.count_classes(
                [e.class_index for e in counts.appearances], counts.class_names
            )
        # A counted clip's notes include the damage that the feed reports.
        feed_status = "" if self._get_counted_clip() else self._feed_status
        notes = [feed_status, *self._get_source_notes(), *(counts.notes if counts else ())]
        notes += describe_overlaps([counted.counts for counted in self.counter.counted.values()])
        w.show_text(self.status, "\n".join(filter(None, notes)))
        self._draw_boxes()
        self._update_controls()

    def _seek_time(self, seconds: float) -> None:
        if counted := self._get_counted_clip():
            self.player.position.setValue(int(np.searchsorted(counted.clip.times, seconds)))

    def _update_controls(self) -> None:
        counter, side, counts = self.counter, self.side_panel, self.counts
        side.update_controls(counter, counts, is_capturing=self.feed.capture is not None)
        loading = None if self._info else tr("The model is not loaded yet.")
        disabled_reason = loading or (None if self.displayed else tr("There is no picture yet."))
        blocker = tr("Counting") if counter.is_tracking else loading
        w.set_enabled(side.button, disabled_reason=blocker if counter.paths else None)
        w.set_enabled(
            side.send_button,
            disabled_reason=disabled_reason if self._session else tr("Open a project first."),
        )
        w.set_enabled(
            side.save_button, disabled_reason=loading if len(counter.paths) > 1 else disabled_reason
        )
        self.drawing.update_controls()

    def _send_frame(self) -> None:
        result, session, displayed = self._get_displayed_result(), self._session, self.displayed
        if not (result and session and displayed and (info := displayed.info)):
            return

        def on_sent(_: object) -> None:
            self._shell.notice.emit(
                tr("The frame is in the project, with its boxes as suggestions.")
            )

        self._shell.jobs.start(
            self,
            lambda job: add_frame_with_suggestions(
                session.project, displayed.frame, result.detections, info
            ),
            on_sent,
        )

    def _prompt_save(self) -> None:
        opened, model = self._opened, self.feed.model
        if opened and model and self._info:
            title = opened.title if isinstance(opened, VideoFiles) else str(opened)
            detection_filter = self.side_panel.filter_panel.filter
            classes = ClassInfo(self._info, self._colors, detection_filter.classes)
            notes = self._get_source_notes()
            info = VideoReportInfo(
                title, self._model.name, detection_filter.thresholds, classes, notes, self._time
            )
            source = _get_settings_owner(opened)
            saving = SaveController(
                self, self._shell, info, source if isinstance(source, Path) else None
            )
            counter = self.counter
            if not counter.paths:
                if (
                    (counts := self.counts)
                    and (result := self._get_displayed_result())
                    and self.displayed
                ):
                    saving.prompt_for_live_source(counts, result, self.displayed.frame.image)
            elif self.counts or self._layout.regions or counter.is_tracking or counter.paths[1:]:
                saving.prompt_for_clips(counter, self._start_tracking)
            else:
                saving.prompt_for_frames(counter.paths[0], model, detection_filter)


@dataclass(frozen=True)
class _LayoutCommand:
    view: VideoView
    owner: VideoSource
    layout: RegionLayout

    def apply(self) -> "_LayoutCommand":
        previous = load_settings(self.owner, RegionLayout)
        save_settings(self.owner, self.layout)
        self.view.set_layout(self.owner, self.layout)
        return replace(self, layout=previous)

    def reveal(self) -> None:
        self.view.drawing.update_controls()


def _get_settings_owner(source: VideoFiles | Camera | Stream) -> VideoSource:
    """Return the key of the source's settings. The clips of a batch share their directory's."""
    if not isinstance(source, VideoFiles):
        return source
    return source.directory or (source.paths[0].parent if source.paths[1:] else source.paths[0])

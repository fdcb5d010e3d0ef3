"""Play, pause and seek for a clip, with the frame rate and latency."""

import time
from collections import deque
from pathlib import Path

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QFrame, QWidget

from app.services.analysis.video_counts import format_duration
from app.state.feed import DisplayedFrame, Feed
from app.ui.actions import ActionId, bind_actions
from app.ui.common import widgets as w
from app.ui.common.theme import load_icon
from yolocore.language import tr

_ARROW_STEPS = (-1, 1, 0, 0)  # left, right, up, down


class Player(QFrame):
    """Its keys work throughout `page`, but the arrows only on `picture`: lists need theirs."""

    def __init__(self, feed: Feed, page: QWidget, canvas: QWidget) -> None:
        super().__init__()
        self._feed = feed
        self._arrivals: deque[float] = deque(maxlen=30)
        self._requested_index: int | None = None  # asked for, and not yet shown
        self._actions = bind_actions(
            page,
            {
                ActionId.PLAY: self._toggle_playback,
                ActionId.PREVIOUS: lambda: self._step_frames(-1),
                ActionId.NEXT: lambda: self._step_frames(1),
            },
        )
        bind_actions(
            canvas,
            {
                ActionId.NUDGE: lambda key: self._step_frames(_ARROW_STEPS[key]),
                ActionId.NUDGE_LARGE: lambda key: self._step_frames(10 * _ARROW_STEPS[key]),
            },
        )
        self._actions[ActionId.PREVIOUS].setToolTip(tr("Previous frame (←)"))
        self._actions[ActionId.NEXT].setToolTip(tr("Next frame (→)"))
        self.position = w.make_slider(tr("Position"), 0, 0, 0)
        self.location, self.throughput = w.ElidedLabel(), w.make_label(role="muted")
        buttons = (
            w.make_tool_button(self._actions[action_id])
            for action_id in (ActionId.PREVIOUS, ActionId.PLAY, ActionId.NEXT)
        )
        self._transport = w.make_frame(w.make_row(*buttons, (self.position, 1), gap=2))
        self.setProperty("role", "panel")
        self.setMinimumHeight(42)
        self.setLayout(
            w.make_row((self._transport, 1), 4, (self.location, 1), self.throughput, 4, margin=6)
        )
        self.position.valueChanged.connect(self._seek_frame)
        feed.frame_ready.connect(self._show_frame)
        feed.running_changed.connect(self._reset_controls)
        self._reset_controls()

    def pause(self, paused: bool = True) -> None:
        if (capture := self._feed.capture) and capture.frame_count > 1:
            capture.set_paused(paused)
            self._arrivals.clear()
            self._show_paused(paused)
            self.throughput.clear()

    def _reset_controls(self) -> None:
        self._arrivals.clear()
        self._requested_index = None
        self._transport.hide()
        self.throughput.clear()

    def _toggle_playback(self) -> None:
        if capture := self._feed.capture:
            self.pause(not capture.paused)

    def _step_frames(self, offset: int) -> None:
        if offset:
            self.pause()
            self.position.setValue(self.position.value() + offset)

    def _seek_frame(self, index: int) -> None:
        if self._feed.capture:
            self._requested_index = index
            self._feed.capture.seek(index)

    def _show_paused(self, paused: bool) -> None:
        self._actions[ActionId.PLAY].setIcon(load_icon("play" if paused else "pause"))

    def _show_frame(self, displayed: DisplayedFrame) -> None:
        capture, frame, now = self._feed.capture, displayed.frame, time.monotonic()
        if capture is None:
            return
        self._transport.setVisible(capture.frame_count > 1)
        self._show_paused(capture.paused)
        if frame.index == self._requested_index or not capture.paused:
            self._requested_index = None
        # A frame that arrives late must not pull the slider back from under quick steps.
        if not self.position.isSliderDown() and self._requested_index is None:
            with QSignalBlocker(self.position):
                self.position.setMaximum(max(0, capture.frame_count - 1))
                self.position.setValue(frame.index)
        if isinstance(frame.source, Path):
            times = (
                f"{format_duration(frame.seconds)} / {format_duration(capture.duration_seconds)}"
            )
            frame_text = tr("frame {number:,}", number=frame.index)
            self.location.setText(f"{times}  ·  {frame_text}  ·  {frame.source.name}")
        else:
            self.location.setText(str(frame.source))
        self._arrivals.append(now)
        if displayed.seconds is None:
            self.throughput.clear()
        elif capture.paused or len(self._arrivals) < 3:
            self.throughput.setText(tr("found in {ms:.0f} ms", ms=displayed.seconds * 1000))
        elif frame.index % 5 == 0 or displayed.seconds > 0.1:
            rate = (len(self._arrivals) - 1) / max(now - self._arrivals[0], 1e-3)
            self.throughput.setText(
                tr(
                    "{rate:.1f} frames a second  ·  latency {ms:.0f} ms",
                    rate=rate,
                    ms=(now - frame.capture_time) * 1000,
                )
            )

"""The controls under the canvas while it shows a frame of a clip: timeline, playing, accepting."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QFrame, QWidget

from app.domain.labels import ImageState
from app.services.clips import track_edits
from app.services.clips.clip import LabelledClip
from app.state.clip_propagator import ClipPropagator
from app.ui.actions import ActionId, bind_actions
from app.ui.canvas.canvas import Canvas
from app.ui.common import widgets as w
from app.ui.common.theme import load_icon
from app.ui.label.box_marks import get_key
from app.ui.label.editor import LabelEditor
from app.ui.label.timeline import Timeline
from app.ui.shell import OpenProject, Shell
from yolocore.language import tr, tr_n

_FRAME_MILLISECONDS = (30, 500)  # min and max, while playing


class ClipBar(QFrame):
    def __init__(
        self, shell: Shell, project: OpenProject, editor: LabelEditor, canvas: Canvas, page: QWidget
    ) -> None:
        super().__init__(page)
        self._shell, self._editor, self._canvas = shell, editor, canvas
        self._session = session = project.session
        self.propagator = ClipPropagator(session, project.assistant, shell.jobs, self)
        self.actions_by_id = bind_actions(
            page, {ActionId.END_TRACK: self._end_tracks, ActionId.START_TRACK: self._start_tracks}
        ) | bind_actions(canvas, {ActionId.ACCEPT_UNTIL: self._accept_until_here})
        self.timeline = Timeline(session)
        self.play = w.set_accessible_name(
            w.make_button("", self._toggle_playing, "play"),
            tr("Play or pause"),
            tr("Play or pause (Space)"),
        )
        self.position = w.ElidedLabel()
        self.track_box = w.make_check_box(
            tr("Follow objects"),
            help_text=tr("A box that you draw follows its object to the next frames."),
        )
        self.track_box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.end = w.make_button(tr("End track (T)"), self._end_tracks)
        self.accept_until = w.make_button(tr("Accept up to here"), self._accept_until_here)
        self.accept = w.make_button(tr("Accept (Enter)"), editor.accept_and_advance, role="primary")
        buttons = self.end, self.accept_until, self.accept
        controls = w.make_row(self.play, 2, (self.position, 1), self.track_box, 2, *buttons, gap=5)
        self.setProperty("role", "panel")
        self.setLayout(w.make_column(controls, self.timeline, margin=6, gap=5))
        self._player = QTimer(self)
        self._displayed: set[tuple[int, int | None]] = set()  # by image and track id
        self._initial_suggestion_count = 0

        self._player.timeout.connect(self._advance_frame)
        self.timeline.frame_requested.connect(self._go_to)
        self.track_box.clicked.connect(self.propagator.set_tracking)
        self.propagator.failed.connect(shell.notice)
        self.propagator.changed.connect(self._update_controls)
        session.content_changed.connect(self._update_controls)
        canvas.selection_changed.connect(self._update_controls)
        canvas.space_tapped.connect(self._toggle_playing)
        canvas.pressed.connect(self._pause)
        session.history.stack.indexChanged.connect(self._pause)
        self._update_controls()

    @property
    def is_playing(self) -> bool:
        return self._player.isActive()

    def hideEvent(self, event: QHideEvent) -> None:
        self._pause()

    def _go_to(self, frame: int) -> None:
        self._pause()
        if clip := self._session.clip:
            self._session.show_image(clip.frames[frame].id)

    def _toggle_playing(self) -> None:
        if self.is_playing:
            self._pause()
        elif self.isVisible():
            self._initial_suggestion_count = len(self._session.model_suggestions)
            self._player.start(_FRAME_MILLISECONDS[0])
            self.play.setIcon(load_icon("pause"))

    def _pause(self) -> None:
        self._player.stop()
        self.play.setIcon(load_icon("play"))

    def _advance_frame(self) -> None:
        """Show the next frame once its boxes are ready, since playback is for checking them."""
        session, clip, frame = self._session, self._session.clip, self._session.frame
        if not clip or frame is None or frame + 1 == len(clip.frames):
            self._pause()
        elif (self._canvas.image or self._canvas.message) and (
            not clip.is_tracking or clip.is_ready(frame + 1)
        ):
            session.show_image(clip.frames[frame + 1].id)
            if clip.is_tracking and (
                clip.get_lost_tracks(frame + 1) or clip.get_newly_uncertain_tracks(frame + 1)
            ):
                self._pause()
            min_interval, max_interval = _FRAME_MILLISECONDS
            interval = round(1000 * (clip.times[frame + 1] - clip.times[frame]))
            self._player.setInterval(min(max(interval, min_interval), max_interval))

    def _start_tracks(self) -> None:
        if self._session.tracked_frame:
            self._session.apply_edit(
                track_edits.start_tracks(self._session.store, self._editor.boxes)
            )

    def _end_tracks(self) -> None:
        if not self._session.tracked_frame:
            return
        (clip, frame), selected = self._session.tracked_frame, self._editor.selected
        label_count = len(track_edits.get_track_labels(clip, selected))
        if not self._session.apply_edit(track_edits.end_tracks(clip, frame, selected)):
            self._shell.notice.emit(tr("Select the box of a track first."))
        elif deleted := label_count - len(track_edits.get_track_labels(clip, selected)):
            self._shell.notice.emit(
                tr_n(
                    "Ended the track and deleted {count:,} box of it. Undo takes it back.",
                    "Ended the track and deleted {count:,} boxes of it. Undo takes it back.",
                    deleted,
                )
            )
        else:
            ids = ", ".join(f"#{item.track}" for item in selected if item.track is not None)
            self._shell.notice.emit(tr("Ended {numbers} here. Undo takes it back.", numbers=ids))

    def _accept_until_here(self) -> None:
        if not self._session.tracked_frame:
            return
        clip, frame = self._session.tracked_frame
        if reason := self._get_accept_blocker(frame):
            self._shell.notice.emit(reason)
            return
        unseen = next((i for i in range(frame) if not self._was_displayed(clip, i)), None)
        last = frame if unseen is None else unseen - 1
        edit, count, unfinished_count = track_edits.accept_frames_until(
            clip, last, self._session.has_new_objects
        )
        if count and not self._session.apply_edit(edit):
            return
        parts = [tr_n("Accepted {count:,} frame.", "Accepted {count:,} frames.", count)]
        if unfinished_count:
            parts.append(
                tr_n(
                    "{count:,} frame stays unfinished, as the model suggests a new object there.",
                    "{count:,} frames stay unfinished, as the model suggests new objects there.",
                    unfinished_count,
                )
            )
        if unseen is not None:
            self._go_to(unseen)
            parts.append(tr("You had not seen this frame's boxes. Space plays on from here."))
        self._shell.notice.emit(" ".join(parts))

    def _was_displayed(self, clip: LabelledClip, frame: int) -> bool:
        image = clip.frames[frame]
        return image.state is ImageState.EXCLUDED or all(
            (image.id, item.track) in self._displayed
            for item in clip.get_tracked_suggestions(frame)
        )

    def _get_accept_blocker(self, frame: int) -> str | None:
        clip = self._session.clip
        if not clip or not clip.tracks:
            return tr("Draw a box first.")
        if self._editor.hides_classes:
            return tr("Show the hidden classes first.")
        return (
            tr("The boxes are still being followed up to here.")
            if clip.get_pending_fills(frame)
            else None
        )

    def _update_controls(self) -> None:
        session, clip, frame = self._session, self._session.clip, self._session.frame
        self.setVisible(bool(clip and frame is not None and len(clip.frames) > 1))
        if not clip or frame is None:
            return
        minutes, seconds = divmod(round(clip.times[frame], 1), 60)
        self.position.setText(
            f"{minutes:.0f}:{seconds:04.1f}  ·  {frame + 1:,} / {len(clip.frames):,}"
        )
        self._displayed.update(
            (item.image_id, item.track)
            for item in session.suggestions
            if get_key(item) in self._canvas.marks
        )
        has_new_object = len(session.model_suggestions) > self._initial_suggestion_count
        if self.is_playing and clip.is_tracking and has_new_object:
            self._pause()
        self.track_box.setChecked(clip.is_tracking)
        for button in (self.end, self.accept_until, self.accept):
            button.setVisible(clip.is_tracking)
        tracks = {item.track for item in self._editor.selected} - {None}
        w.set_enabled(
            self.end, disabled_reason=None if tracks else tr("Select the box of a track first.")
        )
        w.set_enabled(self.accept_until, disabled_reason=self._get_accept_blocker(frame))
        has_boxes = session.boxes or session.suggestions or not clip.is_ready(frame)
        w.set_enabled(self.accept, disabled_reason=None if has_boxes else tr("Draw a box first."))
        self.timeline.highlight_tracks(tracks)

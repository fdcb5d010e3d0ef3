"""A clip's timeline: frame states, track extents and the current frame."""

from collections.abc import Mapping

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from app.domain.colors import get_text_color
from app.domain.labels import ImageState
from app.domain.tracks import group_consecutive
from app.services.clips.clip import LabelledClip
from app.state.session import Session
from app.ui.common import widgets as w
from app.ui.common.states import get_state_color
from app.ui.common.theme import get_theme
from app.ui.label.box_marks import get_track_color
from yolocore.language import tr

UNCERTAIN_COLOR = "#e5173f"
_HEIGHT, _MARGIN, _STATES_HEIGHT = 95, 6, 7
_NAME_WIDTH = 30  # before each track
_LANE_HEIGHTS = (9, 17)  # min and max


class Timeline(QWidget):
    """A track is solid where labelled and translucent where propagated. A dot is a keyframe."""

    frame_requested = Signal(int)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._selected: set[int | None] = set()
        w.set_accessible_name(
            self,
            tr("Timeline"),
            tr(
                "Click or drag to go to a frame. Each line is an object: solid where it is "
                "labelled, pale where it is only suggested, with a dot where you placed its box. "
                "Red marks where its box may have slipped."
            ),
        )
        self.setFixedHeight(_HEIGHT)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def highlight_tracks(self, tracks: set[int | None]) -> None:
        self._selected = tracks
        self.update()

    def to_x(self, frame: float) -> float:
        count = len(self._session.clip.frames) if self._session.clip else 1
        return _NAME_WIDTH + (self.width() - _NAME_WIDTH - _MARGIN) * frame / max(1, count)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if clip := self._session.clip:
            frame = int((event.position().x() - _NAME_WIDTH) / (self.to_x(1) - _NAME_WIDTH))
            self.frame_requested.emit(min(max(frame, 0), len(clip.frames) - 1))

    def paintEvent(self, event: QPaintEvent) -> None:
        clip, frame, theme = self._session.clip, self._session.frame, get_theme()
        if not clip or frame is None:
            return
        with QPainter(self) as painter:
            extent = range(len(clip.frames))
            painter.fillRect(self._to_rect(extent, 0, _HEIGHT), QColor(theme.window))
            painter.fillRect(self._to_rect(extent, 0, _STATES_HEIGHT), QColor(theme.strong_line))
            for state in (ImageState.LABELLED, ImageState.UNFINISHED):
                frames = [n for n, image in enumerate(clip.frames) if image.state is state]
                for span in group_consecutive(frames):
                    painter.fillRect(
                        self._to_rect(span, 0, _STATES_HEIGHT), QColor(get_state_color(state))
                    )
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._paint_tracks(painter, clip)
            x = self.to_x(frame + 0.5)
            painter.fillRect(QRectF(x - 1, 0, 2, _HEIGHT), QColor(theme.accent))
            painter.setBrush(QColor(theme.accent))
            painter.drawPolygon([QPointF(x - 6, 0), QPointF(x + 6, 0), QPointF(x, 9)])

    def _paint_tracks(self, painter: QPainter, clip: LabelledClip) -> None:
        lanes = _assign_lanes(clip, _NAME_WIDTH / (self.to_x(1) - self.to_x(0)))
        available = _HEIGHT - _STATES_HEIGHT - 4
        height = available / (1 + max(lanes.values(), default=0))
        height = min(max(height, _LANE_HEIGHTS[0]), _LANE_HEIGHTS[1])
        font = painter.font()
        font.setPixelSize(int(min(height - 1, 12)))
        font.setBold(True)
        painter.setFont(font)
        for track_id in sorted(clip.tracks, key=lambda track_id: track_id in self._selected):
            top = _STATES_HEIGHT + 3 + height * (lanes[track_id] % int(available / height + 1e-6))
            self._paint_track(painter, clip, track_id, top, height - 1)

    def _paint_track(
        self, painter: QPainter, clip: LabelledClip, track_id: int, top: float, height: float
    ) -> None:
        track, color = clip.tracks[track_id], get_track_color(track_id)
        pale = QColor(color)
        pale.setAlpha(110)
        for span in track.labelled_spans:
            painter.fillRect(self._to_rect(span, top, height), QColor(color))
        for fill in clip.gap_fills[track_id]:
            if fill.tracked_frames:
                painter.fillRect(self._to_rect(fill.tracked_frames, top, height), pale)
            for span in group_consecutive(
                [i for i in fill.tracked_frames if track_id in clip.get_uncertain_tracks(i)]
            ):
                bar = self._to_rect(span, top + height * 0.6, height * 0.4)
                painter.fillRect(bar, QColor(UNCERTAIN_COLOR))
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(get_theme().text))
        for x in {round(self.to_x(frame + 0.5)) for frame in track.keyframes}:
            painter.drawEllipse(QPointF(x, top + height / 2), height / 5, height / 5)
        outline, name = self._to_rect(_get_extent(clip, track_id), top, height), f"#{track_id}"
        tag = QRectF(0, top, painter.fontMetrics().horizontalAdvance(name) + 6, height)
        tag.moveRight(outline.left())
        painter.fillRect(tag, QColor(color))
        painter.setPen(QColor(get_text_color(color)))
        painter.drawText(tag, Qt.AlignmentFlag.AlignCenter, name)
        if track_id in self._selected:
            painter.setPen(QColor(get_theme().text))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRect(outline.united(tag))

    def _to_rect(self, frames: range, top: float, height: float) -> QRectF:
        left = self.to_x(frames.start)
        return QRectF(left, top, max(1, self.to_x(frames.stop) - left), height)


def _get_extent(clip: LabelledClip, track_id: int) -> range:
    frames = clip.tracks[track_id].frames
    stops = (fill.tracked_frames.stop for fill in clip.gap_fills[track_id])
    return range(frames[0], max([frames[-1] + 1, *stops]))


def _assign_lanes(clip: LabelledClip, name_frames: float) -> Mapping[int, int]:
    """Map each track id to the first lane that is free `name_frames` before the track starts."""
    lanes, free_from = {}, list[int]()
    for track_id in sorted(clip.tracks, key=lambda id_: (clip.tracks[id_].frames[0], id_)):
        extent = _get_extent(clip, track_id)
        start = extent.start - name_frames
        lane = next((n for n, i in enumerate(free_from) if i < start), len(free_from))
        lanes[track_id], free_from[lane : lane + 1] = lane, [extent.stop]
    return lanes

"""The hint under the canvas that describes the current mouse and key actions."""

from app.services.clips.clip import LabelledClip
from app.state.session import Session
from app.ui.canvas.canvas import Canvas
from yolocore.language import tr


def get_hint(session: Session, canvas: Canvas) -> str:
    if canvas.is_armed:
        return tr("Drag, or click two corners  ·  Esc cancels")
    if canvas.reports_clicks:
        return tr("Click an object to box it  ·  digits or C set the class  ·  S ends this")
    if session.tracked_frame:
        return _get_clip_hint(session, canvas, *session.tracked_frame)
    if canvas.selected and canvas.is_selection_locked:
        return tr("Drag to draw the next  ·  digits or C set the class  ·  click it to adjust it")
    if canvas.selected:
        return tr(
            "Drag to move or resize  ·  digits or C set the class  ·  Del deletes  ·  "
            "W draws on top"
        )
    return tr(
        "Drag to draw a box  ·  click to select  ·  D next image  ·  N nothing here  ·  ? all keys"
    )


def _get_clip_hint(session: Session, canvas: Canvas, clip: LabelledClip, frame: int) -> str:
    if session.is_propagating:
        return tr("Following the objects to this frame…")
    if canvas.selected:
        return tr(
            "Drag to correct it  ·  T ends its track  ·  Enter accepts the frame  ·  Space plays"
        )
    if lost := clip.get_lost_tracks(frame):
        ids = ", ".join(f"#{track_id}" for track_id in lost)
        return tr("Lost sight of {numbers}  ·  draw again whatever is still there", numbers=ids)
    if uncertain := clip.get_uncertain_tracks(frame):
        return tr(
            "Check {numbers}: a box may slip off its object here  ·  Space plays on",
            numbers=", ".join(f"#{track_id}" for track_id in sorted(uncertain)),
        )
    if session.suggestions:
        return tr(
            "Click a box to correct it  ·  drag to draw another  ·  Enter accepts  ·  Space plays"
        )
    return tr("Drag to draw a box on each object, once  ·  Enter goes on, and the boxes follow")

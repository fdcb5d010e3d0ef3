"""The current image's boxes and suggestions as the canvas's marks, each under its key."""

from collections.abc import Collection

from app.domain.colors import PALETTE
from app.domain.labels import Box, Suggestion
from app.state.session import Session
from app.ui.common.marks import Mark
from yolocore.language import tr

_TRACKED_KEY_BASE = -(2**40)  # below minus any id


def get_key(item: Box | Suggestion) -> int:
    """Return a box's id, or a negative key for a suggestion."""
    if isinstance(item, Box):
        return item.id
    return -item.id if item.track is None else _TRACKED_KEY_BASE - item.track


def get_track_color(track_id: int) -> str:
    """Return the color of `track_id`, for both the canvas and the timeline."""
    return PALETTE[track_id % len(PALETTE)]  # the first is left to the first class


def build_marks(session: Session, hidden_classes: Collection[int]) -> dict[int, Mark]:
    marks = {}
    items: list[Box | Suggestion] = [*session.boxes, *session.suggestions]
    for item in items:
        if item.class_id not in hidden_classes:
            label_class, is_tentative = session.classes[item.class_id], isinstance(item, Suggestion)
            title = _format_title(item, label_class.name)
            color = (
                get_track_color(item.track)
                if item.track and session.tracked_frame
                else label_class.color
            )
            marks[get_key(item)] = Mark(item.xyxy, color, title, dashed=is_tentative)
    return marks


def _format_title(item: Box | Suggestion, name: str) -> str:
    name = name if item.track is None else f"{name} #{item.track}"
    if isinstance(item, Suggestion):
        return f"{name}? {item.score:.2f}" if item.track is None else f"{name}?"
    if item.crowd:
        return tr("{name} (crowd)", name=name)
    return tr("{name} (difficult)", name=name) if item.difficult else name

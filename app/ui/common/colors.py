"""Colors for a model's classes."""

from collections.abc import Sequence

from app.domain.colors import iter_class_colors
from app.state.session import Session
from yolocore.class_names import match_names


def get_class_colors(names: Sequence[str], session: Session | None) -> list[str]:
    """Return a color for each of `names`. Classes that match the project's reuse its colors."""
    classes = list(session.classes.values()) if session else []
    matches = match_names(names, [label_class.name for label_class in classes])
    unused_colors = iter_class_colors({classes[index].color for index in matches.values()})
    return [
        classes[matches[class_index]].color if class_index in matches else next(unused_colors)
        for class_index in range(len(names))
    ]

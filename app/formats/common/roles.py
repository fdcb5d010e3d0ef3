"""The roles that a table's columns can have."""

from collections.abc import Sequence

from yolocore.language import tr_noop

SKIP = "skip"
ROLES = {
    SKIP: tr_noop("Not used"),
    "image": tr_noop("Image"),
    "class": tr_noop("Class"),
    "xmin": tr_noop("Left"),
    "ymin": tr_noop("Top"),
    "xmax": tr_noop("Right"),
    "ymax": tr_noop("Bottom"),
    "xcenter": tr_noop("Centre x"),
    "ycenter": tr_noop("Centre y"),
    "width": tr_noop("Box width"),
    "height": tr_noop("Box height"),
    "box": tr_noop("Whole box"),
    "image-width": tr_noop("Image width"),
    "image-height": tr_noop("Image height"),
    "split": tr_noop("Split"),
    "crowd": tr_noop("Crowd"),
    "score": tr_noop("Score"),
}
LAYOUT_ROLES = {
    "xyxy": ("xmin", "ymin", "xmax", "ymax"),
    "xywh": ("xmin", "ymin", "width", "height"),
    "cxcywh": ("xcenter", "ycenter", "width", "height"),
}


def find_layout(roles: Sequence[str]) -> str | None:
    """Return the layout whose four roles are all in `roles`."""
    return next(
        (name for name, required in LAYOUT_ROLES.items() if set(required) <= set(roles)), None
    )


def replace_layout(roles: Sequence[str], layout: str) -> list[str]:
    """Return `roles` with the four box columns reassigned to `layout`."""
    old_layout = find_layout(roles)
    changes = (
        dict(zip(LAYOUT_ROLES[old_layout], LAYOUT_ROLES[layout], strict=True)) if old_layout else {}
    )
    return [changes.get(role, role) for role in roles]


def find_missing_roles(roles: Sequence[str], needs_image: bool) -> list[str]:
    """Return the smallest set of roles that `roles` lacks to describe boxes."""
    missing_by_layout = (
        [role for role in required if role not in roles] for required in LAYOUT_ROLES.values()
    )
    missing_box_roles = [] if "box" in roles else min(missing_by_layout, key=len)
    return ["image"] * (needs_image and "image" not in roles) + missing_box_roles

"""Edits of the list of classes. None moves a box to another class, except a merge."""

from collections.abc import Sequence

from app.domain.colors import iter_class_colors
from app.domain.edits import Edit, Insert, Update
from app.domain.labels import LabelClass
from app.storage.store import Store
from yolocore.class_names import normalize_name
from yolocore.errors import InputError
from yolocore.language import tr

MAX_NAME_LENGTH = 200


def add_class(store: Store, name: str) -> Edit:
    classes = store.get_classes()
    color = next(iter_class_colors({other.color for other in classes}))
    row = {
        "name": _validate_name(name, classes),
        "colour": color,
        "position": store.get_last_position() + 1,
    }
    return Edit("add a class", [Insert("classes", [row])])


def rename_class(store: Store, class_id: int, name: str) -> Edit:
    others = [other for other in store.get_classes() if other.id != class_id]
    return Edit(
        "rename a class", [Update("classes", [class_id], {"name": _validate_name(name, others)})]
    )


def recolor_class(class_id: int, color: str) -> Edit:
    return Edit("recolour a class", [Update("classes", [class_id], {"colour": color})])


def reorder_classes(ids: Sequence[int]) -> Edit:
    changes = [
        Update("classes", [class_id], {"position": index}) for index, class_id in enumerate(ids)
    ]
    return Edit("reorder classes", changes)


def merge_classes(store: Store, class_id: int, target_id: int) -> Edit:
    members = [] if class_id == target_id else store.get_member_ids(class_id)
    return Edit("merge classes", [Update("classes", members, {"merged_into": target_id})])


def delete_class(store: Store, class_id: int) -> Edit:
    return Edit(
        "delete a class", [Update("classes", store.get_member_ids(class_id), {"removed": True})]
    )


def _validate_name(name: str, classes: Sequence[LabelClass]) -> str:
    name = normalize_name(name)
    if not 0 < len(name) <= MAX_NAME_LENGTH:
        raise InputError(
            tr(
                "A class needs a name of 1 to {max_name_length} characters.",
                max_name_length=MAX_NAME_LENGTH,
            )
        )
    if any(other.name == name for other in classes):
        raise InputError(
            tr("There is a class “{name}” already. To join the two, merge them.", name=name)
        )
    return name

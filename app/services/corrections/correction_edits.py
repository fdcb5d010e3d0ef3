"""Turning a change to an image's counted boxes into an edit of labels, or into a correction."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from app.domain.edits import Edit, Update
from app.domain.labels import Box, Corners, ImageReview, ImageState, Origin, ProjectImage
from app.domain.results import CorrectedBox, Correction, FileStat, require_unchanged
from app.services.corrections.manual_labels import ManualLabelReader
from app.services.labelling import edits
from app.services.labelling.suggestions import MATCH_IOU, to_xyxy
from app.storage.label_queries import read_reviews
from app.storage.store import Store
from yolocore.boxes import Detections, compute_iou


@dataclass(frozen=True)
class CountedBox:
    class_index: int
    xyxy: Corners
    is_drawn: bool = False
    box_id: int = 0  # of the project's label, if it is one


@dataclass(frozen=True)
class BoxChange:
    """The boxes of `classes` on one image, before and after the user's action."""

    title: str
    classes: frozenset[int]
    before: Sequence[CountedBox]
    after: Sequence[CountedBox]
    is_checked: bool = False  # the user has confirmed that `after` is complete
    in_sample: bool = False


def to_counted_boxes(detections: Detections) -> list[CountedBox]:
    is_drawn, box_ids = detections.columns["is_drawn"], detections.columns["box_id"]
    columns = detections.classes, detections.xyxy, is_drawn, box_ids
    rows = zip(*(column.tolist() for column in columns), strict=True)
    return [CountedBox(class_index, tuple(xyxy), *rest) for class_index, xyxy, *rest in rows]


def describe_change(
    reader: ManualLabelReader, path: Path, stat: FileStat, change: BoxChange
) -> tuple[Edit | None, Correction | None]:
    """Return the edit of the project's labels, and the new correction for all other classes."""
    require_unchanged(path, stat)
    image = reader.find_image(path, stat)
    class_ids = {i: id_ for i, id_ in reader.class_ids.items() if image and i in change.classes}
    edit = correction = None
    if reader.project and image and class_ids:
        edit = _edit_labels(reader.project.store, image, class_ids, change)
    if other_classes := change.classes - class_ids.keys():
        previous = reader.corrections.find(path, stat)
        correction = _update_correction(previous, reader.class_names, other_classes, change)
    return edit, correction


def _update_correction(
    previous: Correction, class_names: Sequence[str], classes: Collection[int], change: BoxChange
) -> Correction:
    names = {class_names[class_index] for class_index in classes}
    boxes = [
        CorrectedBox(class_names[box.class_index], box.xyxy, box.is_drawn)
        for box in change.after
        if box.class_index in classes
    ]
    return Correction(
        previous.classes | names,
        (*boxes, *(box for box in previous.boxes if box.name not in names)),
        previous.checked | names if change.is_checked else previous.checked,
        previous.in_sample or change.in_sample,
    )


def _edit_labels(
    store: Store, image: ProjectImage, class_ids: dict[int, int], change: BoxChange
) -> Edit:
    before = {box.box_id: box for box in change.before if box.box_id}
    after = [box for box in change.after if box.class_index in class_ids]
    retained = {box.box_id: box for box in after if box.box_id}
    labels = store.get_image_boxes(image.id)
    # An unfinished image's labels are not on show until it is edited, and must not be doubled.
    hidden = [box for box in labels if box.id not in before and box.class_id in class_ids.values()]
    is_duplicate = (compute_iou(to_xyxy(after), to_xyxy(hidden)) > MATCH_IOU).any(1)
    added = [
        Box(image.id, class_ids[box.class_index], box.xyxy, origin=get_origin(box.is_drawn))
        for box, skip in zip(after, is_duplicate, strict=True)
        if not (box.box_id or skip)
    ]
    reshaped = {id_: box.xyxy for id_, box in retained.items() if box.xyxy != before[id_].xyxy}
    return edits.merge_edits(
        edits.reshape_boxes(image, reshaped, change.title),
        *(
            edits.reclass_boxes([box_id], class_ids[box.class_index])
            for box_id, box in retained.items()
            if box.class_index != before[box_id].class_index
        ),
        edits.remove_labels(image, [b for b in labels if b.id in before and b.id not in retained]),
        edits.add_boxes(image, added),
        _extend_review(store, image, frozenset(class_ids.values()), change),
    )


def get_origin(is_drawn: bool) -> Origin:
    """Mark a predicted box as accepted, so that it never scores the model that predicted it."""
    return Origin.DRAWN if is_drawn else Origin.ACCEPTED


def _extend_review(
    store: Store, image: ProjectImage, class_ids: frozenset[int], change: BoxChange
) -> Edit:
    previous = read_reviews(store.database, [image.id]).get(image.id, ImageReview())
    review = ImageReview(
        previous.classes | class_ids,
        previous.checked | class_ids if change.is_checked else previous.checked,
        previous.in_sample or change.in_sample,
    )
    return apply_review(store, image, review)


def apply_review(store: Store, image: ProjectImage, review: ImageReview) -> Edit:
    """Store `review`. The image is finished once all of the project's classes are checked."""
    all_checked = all(label_class.id in review.checked for label_class in store.get_classes())
    if image.state is ImageState.LABELLED or all_checked:
        state = edits.mark_labelled([image.id])
        if image.state is not ImageState.EXCLUDED:  # from now on its state says what is complete
            review = ImageReview(in_sample=review.in_sample)
    else:
        state = edits.toggle_unfinished(replace(image, pinned=False), has_boxes=True)
    update = Update("images", [image.id], {"review": msgspec.json.encode(review)})
    return replace(state, changes=[*state.changes, update])

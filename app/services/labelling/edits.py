"""Functions that build the edits of boxes and images, for `Store.apply_edit`."""

from collections.abc import Iterable, Mapping, Sequence

from app.domain.edits import Change, Delete, Edit, Insert, Row, Update
from app.domain.labels import (
    Box,
    Corners,
    ImageState,
    Origin,
    ProjectImage,
    Split,
    Suggestion,
    Verdict,
    clip_corners,
    has_area,
)
from app.domain.tracks import TrackedSuggestion
from yolocore.language import tr_noop


def add_boxes(image: ProjectImage, boxes: Iterable[Box], title: str = tr_noop("add a box")) -> Edit:
    """Add `boxes` to `image`. They may come from another image, and are clipped to this one."""
    rows = to_box_rows(image, boxes)
    changes: list[Change] = [Insert("boxes", rows)] if rows else []
    if rows and image.state is ImageState.UNLABELLED:
        changes.append(_set_state([image.id], ImageState.UNFINISHED))
    return Edit(title, changes, image.id)


def reshape_boxes(image: ProjectImage, corners: Mapping[int, Corners], title: str) -> Edit:
    changes: list[Change] = [
        Update("boxes", [box_id], to_corner_columns(clipped))
        for box_id, xyxy in corners.items()
        if has_area(clipped := clip_corners(xyxy, image.width, image.height))
    ]
    return Edit(title, changes, image.id)


def reclass_boxes(ids: Sequence[int], class_id: int, image_id: int | None = None) -> Edit:
    return Edit("change class", [Update("boxes", ids, {"class_id": class_id})], image_id)


def flag_boxes(ids: Sequence[int], flag: str, value: bool, image_id: int) -> Edit:
    """Set or clear `flag`, which is crowd or difficult."""
    return Edit("mark boxes", [Update("boxes", ids, {flag: value})], image_id)


def delete_boxes(ids: Sequence[int], image_id: int | None = None) -> Edit:
    return Edit("delete boxes", [Delete("boxes", ids)], image_id)


def remove_labels(image: ProjectImage, boxes: Sequence[Box]) -> Edit:
    """Delete `boxes` and end their tracks on `image`, so that they are not propagated again."""
    return Edit(
        "delete boxes", [Delete("boxes", [box.id for box in boxes]), *mark_ends(boxes)], image.id
    )


def mark_empty(image: ProjectImage, boxes: Sequence[Box], pending: Sequence[Suggestion]) -> Edit:
    changes: list[Change] = [
        *remove_labels(image, boxes).changes,
        *reject_suggestions(image, pending).changes,
        _set_state([image.id], ImageState.LABELLED),
    ]
    return Edit("nothing here", changes, image.id)


def toggle_unfinished(image: ProjectImage, has_boxes: bool) -> Edit:
    if image.pinned:
        state = ImageState.LABELLED if has_boxes else ImageState.UNLABELLED
        return Edit("mark finished", [_set_state([image.id], state)], image.id)
    return Edit(
        "mark unfinished", [_set_state([image.id], ImageState.UNFINISHED, pinned=True)], image.id
    )


def leave_image(image: ProjectImage, has_boxes: bool, undecided: bool) -> Edit:
    """Mark an unfinished `image` labelled as the user leaves it, or unlabelled without boxes."""
    if image.state is not ImageState.UNFINISHED or image.pinned or undecided:
        return Edit("step on", [])
    return Edit(
        "step on",
        [_set_state([image.id], ImageState.LABELLED if has_boxes else ImageState.UNLABELLED)],
    )


def mark_labelled(ids: Sequence[int]) -> Edit:
    return Edit("mark labelled", [_set_state(ids, ImageState.LABELLED)])


def exclude_images(ids: Sequence[int], excluded: bool) -> Edit:
    title = tr_noop("exclude images") if excluded else tr_noop("include images")
    return Edit(title, [Update("images", ids, {"excluded": excluded})])


def remove_images(ids: Sequence[int]) -> Edit:
    return Edit("remove images", [Update("images", ids, {"removed": True})])


def move_to_split(ids: Sequence[int], split: Split | None) -> Edit:
    return Edit("change split", [Update("images", ids, {"split": split and split.value})])


def accept_suggestions(
    image: ProjectImage, suggestions: Sequence[Suggestion], finish: bool = False
) -> Edit:
    """Convert `suggestions` to labels, with their given class and corners."""
    added = add_boxes(image, map(to_accepted_box, suggestions))
    changes = [*added.changes, _set_verdict(suggestions, Verdict.ACCEPTED)]
    if finish:
        changes.append(_set_state([image.id], ImageState.LABELLED))
    return Edit("accept suggestions", changes, image.id)


def reject_suggestions(image: ProjectImage, suggestions: Sequence[Suggestion]) -> Edit:
    """Reject `suggestions`. Rejecting a tracked one ends its track."""
    changes = [_set_verdict(suggestions, Verdict.REJECTED), *mark_ends(suggestions)]
    return Edit("reject suggestions", changes, image.id)


def mark_ends(items: Iterable[Box | Suggestion]) -> list[Change]:
    """Record that the tracks of `items` are absent from their image, which stops propagation."""
    rows = [
        {"image_id": item.image_id, "class_id": item.class_id, "track": item.track, "score": 1}
        | {"verdict": Verdict.REJECTED.value, **to_corner_columns(item.xyxy)}
        for item in items
        if item.track is not None
    ]
    return [Insert("suggestions", rows)] if rows else []


def to_accepted_box(suggestion: Suggestion) -> Box:
    """Return the label that a suggestion becomes."""
    origin = suggestion.origin if isinstance(suggestion, TrackedSuggestion) else Origin.ACCEPTED
    return Box(
        suggestion.image_id,
        suggestion.class_id,
        suggestion.xyxy,
        origin=origin,
        track=suggestion.track,
    )


def merge_edits(*edits: Edit) -> Edit:
    """Merge `edits` into one undo step, with the title of the first."""
    return Edit(
        edits[0].title, [change for edit in edits for change in edit.changes], edits[0].image_id
    )


def to_box_rows(image: ProjectImage, boxes: Iterable[Box]) -> list[Row]:
    """Return the rows for `boxes`, clipped to `image`. A box entirely outside it has no row."""
    return [
        {
            "image_id": image.id,
            "class_id": box.class_id,
            "crowd": box.crowd,
            "difficult": box.difficult,
            "origin": box.origin.value,
            "track": box.track,
            **to_corner_columns(xyxy),
        }
        for box in boxes
        if has_area(xyxy := clip_corners(box.xyxy, image.width, image.height))
    ]


def to_corner_columns(xyxy: Corners) -> Row:
    return dict(zip(("x1", "y1", "x2", "y2"), map(float, xyxy), strict=True))


def _set_state(ids: Sequence[int], state: ImageState, pinned: bool = False) -> Change:
    return Update("images", ids, {"state": state.value, "pinned": pinned})


def _set_verdict(suggestions: Sequence[Suggestion], verdict: Verdict) -> Change:
    return Update(
        "suggestions", [item.id for item in suggestions if item.id], {"verdict": verdict.value}
    )

"""Conversion of detections to suggestions, and selection of the undecided ones."""

from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np

from app.domain.edits import Change, Delete, Edit, Insert, Update
from app.domain.labels import (
    Box,
    Corners,
    ImageState,
    LabelClass,
    Suggestion,
    SuggestionSource,
    Verdict,
)
from app.domain.selection import Selection
from app.services.labelling.edits import to_corner_columns
from app.storage.store import Store
from yolocore.boxes import Detections, Floats, compute_iou
from yolocore.class_names import match_names
from yolocore.weights.calibration import MIN_CONFIDENCE

MATCH_IOU = 0.5  # IoU
_SAME_SUGGESTION_IOU = 0.7
_CROSS_CLASS_IOU = 0.7  # above it, detections of two classes are the same object


def match_class_ids(classes: Sequence[LabelClass], class_names: Sequence[str]) -> dict[int, int]:
    """Map each index of `class_names` to the id of the one of `classes` with that name."""
    matched = match_names([item.name for item in classes], class_names)
    return {class_index: classes[index].id for index, class_index in matched.items()}


class HasCorners(Protocol):
    @property
    def xyxy(self) -> Corners: ...


def to_xyxy(items: Sequence[HasCorners]) -> Floats:
    return np.array([item.xyxy for item in items], float).reshape(-1, 4)


def apply_agnostic_nms(detections: Detections) -> Detections:
    """Keep only the highest score where `detections` of several classes overlap."""
    from yolocore.inference.postprocess import apply_nms

    return detections[np.sort(apply_nms(detections.xyxy, detections.scores, _CROSS_CLASS_IOU))]


def as_suggestions(
    image_id: int,
    detections: Detections,
    class_ids: Mapping[int, int],
    source: SuggestionSource = SuggestionSource.MODEL,
) -> list[Suggestion]:
    """Convert the `detections` whose class is a key of `class_ids` to suggestions."""
    known = detections.select_classes(class_ids)
    best = apply_agnostic_nms(known[known.scores >= MIN_CONFIDENCE])
    rows = zip(best.classes.tolist(), best.xyxy.tolist(), best.scores.tolist(), strict=True)
    return [
        Suggestion(image_id, class_ids[index], tuple(xyxy), score, source=source)
        for index, xyxy, score in rows
    ]


def replace_pending(stored: Sequence[Suggestion], new: Sequence[Suggestion]) -> Edit:
    """Replace the pending suggestions in `stored` with `new`. Rejections are kept.

    A suggestion of the same object keeps its id, and so stays selected.
    """
    stale = [item for item in stored if item.verdict is Verdict.PENDING]
    overlaps = compute_iou(to_xyxy(new), to_xyxy(stale))
    updates, rows, kept_ids = list[Change](), [], set()
    for item, overlap in zip(new, overlaps, strict=True):
        values = {
            "class_id": item.class_id,
            "score": item.score,
            "source": item.source.value,
            **to_corner_columns(item.xyxy),
        }
        if overlap.max(initial=0) > _SAME_SUGGESTION_IOU:
            kept_ids.add(kept_id := stale[index := int(overlap.argmax())].id)
            updates.append(Update("suggestions", [kept_id], values))
            overlaps[:, index] = 0
        else:
            rows.append(values | {"image_id": item.image_id, "verdict": Verdict.PENDING.value})
    deleted = Delete("suggestions", [item.id for item in stale if item.id not in kept_ids])
    return Edit("suggest", [deleted, *updates, Insert("suggestions", rows)] if stale or new else [])


def filter_undecided(stored: Sequence[Suggestion], boxes: Sequence[Box]) -> list[Suggestion]:
    """Return the pending ones of `stored` that overlap neither `boxes` nor a rejected one."""
    pending = [item for item in stored if item.verdict is Verdict.PENDING]
    if not pending:
        return []
    rejected = [item for item in stored if item.verdict is Verdict.REJECTED]
    same_class = np.equal.outer(
        [item.class_id for item in pending], [item.class_id for item in rejected]
    )
    xyxy = to_xyxy(pending)
    decided = (compute_iou(xyxy, to_xyxy(boxes)) > MATCH_IOU).any(1)
    decided |= ((compute_iou(xyxy, to_xyxy(rejected)) > MATCH_IOU) & same_class).any(1)
    return [pending[index] for index in np.flatnonzero(~decided)]


def find_finishable(store: Store, min_score: float) -> list[int]:
    """Return the ids of unfinished images with boxes and no undecided score of `min_score` or more.

    Others would train objects as background. Frames with tracks are excluded too, since some of
    their objects may have only a tracked suggestion.
    """
    ids = store.get_image_ids(Selection(state=ImageState.UNFINISHED))
    return [
        image.id
        for image, boxes in store.iter_labels(ids)
        if boxes
        and all(box.track is None for box in boxes)
        and all(
            item.score < min_score
            for item in filter_undecided(store.get_suggestions(image.id), boxes)
        )
    ]

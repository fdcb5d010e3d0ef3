"""Comparing one image's detections with its labels, and accepting the model's version."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from app.domain.edits import Edit
from app.domain.labels import Box, Origin
from app.domain.mistakes import ClassBox, Mistake, MistakeKind
from app.services.labelling import edits
from app.services.labelling.suggestions import MATCH_IOU, to_xyxy
from app.storage.store import Store
from yolocore import boxes
from yolocore.boxes import Detections, Floats
from yolocore.data.sample import Sample
from yolocore.errors import InputError
from yolocore.evaluation.matching import match_greedily
from yolocore.inference.detector import DEFAULT_IOU
from yolocore.inference.postprocess import apply_class_nms
from yolocore.inference.thresholds import filter_by_score
from yolocore.language import tr, tr_noop

_MIN_LOOSE_IOU = 0.2


@dataclass(frozen=True)
class ImageComparison:
    matched_class_ids: list[int]  # the class id of each label that the model found
    mistakes: list[Mistake]


def compare_detections(
    image_id: int,
    sample: Sample,
    detections: Detections,
    class_ids: Mapping[int, int],
    thresholds: Floats,
) -> ImageComparison:
    """Match the `detections` that reach their class's entry in `thresholds` to the labels."""
    detections = apply_class_nms(
        filter_by_score(detections[np.isin(detections.classes, list(class_ids))], thresholds),
        DEFAULT_IOU,
    )
    xyxy, classes = sample.objects
    overlap, same_class = (
        boxes.compute_iou(detections.xyxy, xyxy),
        detections.classes[:, None] == classes,
    )
    labels = [
        ClassBox(class_ids[class_index], tuple(corners))
        for class_index, corners in zip(classes.tolist(), xyxy.tolist(), strict=True)
    ]
    detected_boxes = [
        ClassBox(class_ids[class_index], tuple(corners))
        for class_index, corners in zip(
            detections.classes.tolist(), detections.xyxy.tolist(), strict=True
        )
    ]
    is_detection_free, is_label_free = (
        np.ones(len(detected_boxes), bool),
        np.ones(len(labels), bool),
    )
    result = ImageComparison([], [])

    def add_mistake(kind: MistakeKind, label: ClassBox | None, row: int | None) -> None:
        detected_box, score = (
            (None, 0.0) if row is None else (detected_boxes[row], float(detections.scores[row]))
        )
        result.mistakes.append(
            Mistake(kind, image_id, sample.path, sample.size_wh, label, detected_box, score)
        )

    for kind, allowed, min_iou in (
        (None, same_class, MATCH_IOU),
        (MistakeKind.WRONG_CLASS, ~same_class, MATCH_IOU),
        (MistakeKind.LOOSE, same_class, _MIN_LOOSE_IOU),
    ):
        label_indices = match_greedily(
            overlap * (allowed & is_detection_free[:, None] & is_label_free), np.array([min_iou])
        )[:, 0]
        for row in np.flatnonzero(label_indices >= 0).tolist():
            is_detection_free[row] = is_label_free[label_indices[row]] = False
            if kind:
                add_mistake(kind, labels[label_indices[row]], row)
            else:
                result.matched_class_ids.append(labels[label_indices[row]].class_id)
    on_crowd = (boxes.compute_ioa(detections.xyxy, sample.xyxy[sample.crowd]) > MATCH_IOU).any(1)
    for row in np.flatnonzero(is_detection_free & ~on_crowd).tolist():
        add_mistake(MistakeKind.FALSE_POSITIVE, None, row)
    for column in np.flatnonzero(is_label_free).tolist():
        add_mistake(MistakeKind.FALSE_NEGATIVE, labels[column], None)
    return result


def accept_model_version(store: Store, mistake: Mistake) -> Edit:
    """Return the edit that makes the labels agree with the model on `mistake`."""
    image, stored_boxes, detection = (
        store.get_image(mistake.image_id),
        store.get_image_boxes(mistake.image_id),
        mistake.detection,
    )
    box = next(
        (
            stored_box
            for stored_box in stored_boxes
            if mistake.label and stored_box.xyxy == mistake.label.xyxy
        ),
        None,
    )
    has_duplicate = (
        detection
        and (boxes.compute_iou(np.array([detection.xyxy]), to_xyxy(stored_boxes)) > 0.7).any()
    )
    is_stale = detection and detection.class_id not in {
        label_class.id for label_class in store.get_classes()
    }
    if is_stale or (has_duplicate if mistake.label is None else box is None):
        raise InputError(
            tr("The labels here have changed, or the object has a box already. Open it in Label.")
        )
    if box is None:
        assert detection
        return edits.add_boxes(
            image,
            [Box(image.id, detection.class_id, detection.xyxy, origin=Origin.ACCEPTED)],
            tr_noop("add a box"),
        )
    if detection is None:
        return edits.delete_boxes([box.id], image.id)
    if mistake.kind is MistakeKind.WRONG_CLASS:
        return edits.reclass_boxes([box.id], detection.class_id, image.id)
    return edits.reshape_boxes(image, {box.id: detection.xyxy}, tr_noop("resize a box"))

"""Adding a batch's images to the project: as labels if corrected, or else with suggestions."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from app.domain.datasets import Problem
from app.domain.edits import Edit
from app.domain.labels import Box, ImageReview, ImageState
from app.domain.progress import SILENT, Progress
from app.domain.results import Correction
from app.services.analysis.result_table import ResultTable
from app.services.corrections.correction_edits import apply_review, get_origin
from app.services.datasets.frames import add_frame, add_frame_with_suggestions, get_paste_directory
from app.services.inference.batch import ImageBatch
from app.services.labelling import edits
from app.services.labelling.class_edits import add_class
from app.services.media.video import Frame
from app.services.project.projects import Project
from yolocore.class_names import match_names
from yolocore.errors import InputError
from yolocore.language import tr_noop


@dataclass
class TransferResult:
    edit: Edit  # gives the images their boxes, as one undo step
    labelled_count: int = 0
    unfinished_count: int = 0  # not checked for all of the project's classes
    unchanged_count: int = 0  # these already had labels in the project
    problems: list[Problem] = field(default_factory=list)


def transfer_corrections(
    project: Project, batch: ImageBatch, indices: Sequence[int], progress: Progress = SILENT
) -> TransferResult:
    """Add the corrected images at `indices` and their classes, and describe their labels."""
    store, table = project.store, batch.take_snapshot()
    find = batch.label_reader.corrections.find
    corrections = {i: find(table.paths[i], table.get_stat(i)) for i in indices}
    corrections = {index: item for index, item in corrections.items() if item.classes}
    _add_missing_classes(project, [box.name for c in corrections.values() for box in c.boxes])
    classes = store.get_classes()
    result = TransferResult(Edit(tr_noop("add checked photos"), []))
    parts = [result.edit]

    def match_ids(names: frozenset[str]) -> dict[str, int]:
        ordered = sorted(names)
        matches = match_names(ordered, [label_class.name for label_class in classes])
        return {ordered[ours]: classes[theirs].id for ours, theirs in matches.items()}

    def describe_review(correction: Correction) -> ImageReview:
        corrected, checked = map(match_ids, (correction.classes, correction.checked))
        return ImageReview(
            frozenset(corrected.values()), frozenset(checked.values()), correction.in_sample
        )

    for index, correction in progress.iterate(tr_noop("Adding images"), corrections.items()):
        try:
            image = store.get_image(add_frame(project, _read_frame(table, index)))
        except InputError as error:
            result.problems.append(Problem(table.paths[index], str(error)))
            continue
        if image.state is not ImageState.UNLABELLED:
            result.unchanged_count += 1
            continue
        class_ids, review = match_ids(correction.classes), describe_review(correction)
        boxes = [
            Box(image.id, class_ids[box.name], box.xyxy, origin=get_origin(box.drawn))
            for box in correction.boxes
        ]
        parts += [edits.add_boxes(image, boxes), apply_review(store, image, review)]
        if len(review.checked) == len(classes):
            result.labelled_count += 1
        else:
            result.unfinished_count += 1
    return replace(result, edit=edits.merge_edits(*parts))


def transfer_prediction(project: Project, table: ResultTable, index: int) -> None:
    """Add an image to `project`, with all of its predicted boxes as suggestions."""
    for result in table.cache.read([int(table.result_ids[index])]).values():
        add_frame_with_suggestions(
            project, _read_frame(table, index), result.detections, table.info
        )


def _read_frame(table: ResultTable, index: int) -> Frame:
    """Only a pasted image is saved from its pixels, so the others are decoded at a small size."""
    path = table.paths[index]
    pixels = table.read_image(index, None if path.is_relative_to(get_paste_directory()) else 32)
    return Frame(pixels, (pixels.shape[1], pixels.shape[0]), path)


def _add_missing_classes(project: Project, names: Sequence[str]) -> None:
    store, names = project.store, list(dict.fromkeys(names))
    matches = match_names(names, [label_class.name for label_class in store.get_classes()])
    for name in (name for index, name in enumerate(names) if index not in matches):
        store.apply_edit(add_class(store, name))

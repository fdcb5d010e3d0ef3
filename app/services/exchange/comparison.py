"""Comparison of box lists, and of imported images with those in a project."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from app.domain.datasets import ImageRecord, NamedBox
from app.domain.labels import ImageState, ProjectImage
from app.domain.progress import Progress
from app.services.datasets.image_files import get_content_key, is_same_image
from app.services.exchange.preview import ImportPreview
from app.storage.store import Store


def are_same_boxes(
    first: Sequence[NamedBox], second: Sequence[NamedBox], tolerance: float = 0.02
) -> bool:
    """Return whether `first` and `second` have the same boxes within `tolerance`, in any order."""
    if len(first) != len(second):
        return False
    unpaired = sorted(second, reverse=True)  # so that the match is usually the last
    for name, xyxy, *_ in sorted(first):
        for index in reversed(range(len(unpaired))):
            candidate = unpaired[index]
            distance = max(abs(a - b) for a, b in zip(xyxy, candidate.xyxy, strict=True))
            if candidate.name == name and distance < tolerance:
                del unpaired[index]
                break
        else:
            return False
    return True


def compare_with_project(
    store: Store, records: Sequence[ImageRecord], preview: ImportPreview, progress: Progress
) -> None:
    """Classify `records` in `preview` as new, unchanged or conflicting."""
    id_by_path, present = store.get_file_ids(), store.get_image_ids()
    incoming = {record.file.path for record in records} if present else set()
    # A copy of a dataset at another path has the same images, not new ones.
    copies = defaultdict(list)
    for image in store.iter_images(present):
        if image.path not in incoming:
            copies[image.path.name, get_content_key(image)].append(image)

    def pop_copy_id(record: ImageRecord) -> int | None:
        candidates = copies.get((record.file.path.name, get_content_key(record.file)), [])
        match = next((image for image in candidates if is_same_image(image, record.file)), None)
        if match:
            candidates.remove(match)
        return match.id if match else None

    by_id: dict[int, ImageRecord] = {}
    for record in progress.iterate("Comparing", records):
        if id_by_path and (image_id := id_by_path.get(record.file.path) or pop_copy_id(record)):
            by_id[image_id] = record
        else:
            preview.records.append(record)
    names, visible_ids = (
        {label_class.id: label_class.name for label_class in store.get_classes()},
        set(present),
    )
    for image, boxes in progress.iterate("Comparing", store.iter_labels(list(by_id)), len(by_id)):
        project_boxes = [NamedBox(names[box.class_id], box.xyxy, box.crowd) for box in boxes]
        record = by_id[image.id]
        record = replace(record, file=replace(record.file, path=image.path))
        _classify_record(record, image, project_boxes, image.id in visible_ids, preview)


def _classify_record(
    record: ImageRecord,
    image: ProjectImage,
    project_boxes: list[NamedBox],
    is_visible: bool,
    preview: ImportPreview,
) -> None:
    is_untouched = image.state is ImageState.UNLABELLED and not project_boxes
    if is_untouched and (record.state is not ImageState.UNLABELLED or not is_visible):
        preview.records.append(record)
    elif record.state is not ImageState.UNLABELLED and not are_same_boxes(
        project_boxes, record.boxes
    ):
        preview.conflicts.append(record)
    elif is_visible:
        preview.unchanged += 1
        preview.still_unlabelled += [record] * is_untouched
    else:  # restore a removed image unchanged
        preview.records.append(ImageRecord(record.file, split=record.split))

"""Defects in a project's data that would degrade training or its scores."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from app.domain.labels import ImageState
from app.domain.progress import SILENT, Progress
from app.domain.selection import Selection
from app.services.datasets import duplicates
from app.services.datasets.image_files import was_replaced
from app.services.datasets.image_set import ImageSet
from app.services.datasets.leaks import find_leaks
from app.services.datasets.relations import find_equal_pairs, label_components
from app.services.project.projects import Project
from app.services.project.statistics import FEW_BOXES, read_statistics
from yolocore.boxes import Flags, Ints, compute_iou
from yolocore.language import tr, tr_n

_DUPLICATE_BOX_IOU = 0.9
_RARE_CLASS_RATIO = 20


@dataclass(frozen=True)
class Finding:
    """One kind of defect, the advice for it, and the affected images."""

    title: str
    advice: str
    image_ids: tuple[int, ...]
    needs_reassignment: bool = False


def collect_findings(project: Project, progress: Progress = SILENT) -> list[Finding]:
    """Check every image that is not excluded. Return the findings, most severe first."""
    store = project.store
    excluded = set(store.get_image_ids(Selection(state=ImageState.EXCLUDED)))
    images = ImageSet(
        project,
        [image_id for image_id in store.get_image_ids() if image_id not in excluded],
        progress,
    )
    if not images.images:
        return []
    relations, count = images.relations, len(images.ids)
    is_labelled = np.array([image.state is ImageState.LABELLED for image in images.images])
    missing, replaced = _check_files(images, progress)
    leaks = find_leaks(relations, np.where(is_labelled, images.splits, ""))
    has_duplicate_boxes = [
        (
            np.triu(compute_iou(labels.relative_xyxy, labels.relative_xyxy), 1) > _DUPLICATE_BOX_IOU
        ).any()
        for labels in progress.iterate("Checking boxes", images.labels)
    ]

    def get_masked_ids(mask: ArrayLike) -> tuple[int, ...]:
        return tuple(images.ids[np.array(mask, bool)].tolist())

    def get_grouped_ids(group_ids: Ints, mask: Flags | bool = True) -> tuple[int, ...]:
        """Return the ids of the images that share a group id with another, by group."""
        indices = np.flatnonzero((np.bincount(group_ids)[group_ids] > 1) & mask)
        return tuple(images.ids[indices[np.argsort(group_ids[indices], kind="stable")]].tolist())

    findings = [
        Finding(
            tr("Missing files"),
            tr("Open one in Label and point to where it is now. The rest are found."),
            get_masked_ids(missing),
        ),
        Finding(
            tr("Unreadable files"),
            tr("They are damaged, and training leaves them out."),
            get_masked_ids(~relations.readable & ~missing),
        ),
        Finding(
            tr("Changed files"),
            tr("They differ from when they were added, so their boxes may no longer fit."),
            get_masked_ids(replaced),
        ),
        Finding(
            tr("Related images across splits"),
            tr(
                "Copies, overlapping tiles or neighbouring frames lie on both sides, which makes "
                "the scores look better than they are."
            ),
            get_grouped_ids(relations.get_group_ids(with_hints=False), leaks),
            needs_reassignment=True,
        ),
        Finding(
            tr("One picture, different labels"),
            tr(
                "The same file is here more than once, and its labels disagree. Keep the right one."
            ),
            get_grouped_ids(_group_conflicting_labels(images, is_labelled)),
        ),
        Finding(
            tr("Doubled boxes"),
            tr("Two boxes lie on the same object. Delete one."),
            get_masked_ids(has_duplicate_boxes),
        ),
        Finding(
            tr("Duplicates and near-duplicates"),
            tr("They teach nothing new. You can exclude all but one of each set."),
            get_grouped_ids(_find_verified_originals(project, images, is_labelled, progress)),
        ),
        *_find_rare_classes(project),
        Finding(
            tr("Overlapping tiles"),
            tr("They are parts of larger pictures. Those that overlap are kept in one split."),
            get_grouped_ids(label_components(count, [relations.tile_pairs])),
        ),
    ]
    return [finding for finding in findings if finding.image_ids]


def _check_files(images: ImageSet, progress: Progress) -> tuple[Flags, Flags]:
    """Return masks of the missing files, and of the readable ones that were replaced."""
    missing, replaced = np.zeros((2, len(images.ids)), bool)
    for index, image in enumerate(progress.iterate("Checking files", images.images)):
        try:
            replaced[index] = was_replaced(image.path, image.fingerprint)
        except OSError:
            missing[index] = not image.path.exists()
    return missing, replaced & images.relations.readable


def _group_conflicting_labels(images: ImageSet, is_labelled: Flags) -> Ints:
    """Return a group id for each image, shared by identical files whose labels differ."""
    labels, hashes = images.labels, images.appearances["hash"]
    pairs = find_equal_pairs(hashes, mask=is_labelled & images.relations.readable)
    is_conflicting = [not labels[a].is_equivalent(labels[b], min_iou=0.5) for a, b in pairs]
    return label_components(len(labels), [pairs[np.array(is_conflicting, bool)]])


def _find_verified_originals(
    project: Project, images: ImageSet, is_labelled: Flags, progress: Progress
) -> Ints:
    """Return the index of the first image with the same content and labels as each image."""
    hashes, labels, intensity = (
        images.appearances["hash"],
        images.labels,
        project.store.get_intensity(),
    )

    def is_copy(first: int, second: int) -> bool:
        progress.report("Comparing images", second, len(labels))
        if is_labelled[[first, second]].all() and not labels[first].is_equivalent(
            labels[second], duplicates.COPY_IOU
        ):
            return False
        if hashes[first] == hashes[second]:
            return True
        paths = images.images[first].path, images.images[second].path
        return duplicates.are_equal_in_detail(*paths, intensity)

    return duplicates.find_originals(len(labels), images.relations.similar_pairs, is_copy)


def _find_rare_classes(project: Project) -> list[Finding]:
    counts = read_statistics(project)
    box_counts = {label_class: counts.count_boxes(label_class.id) for label_class in counts.classes}
    min_box_count = max(FEW_BOXES, max(box_counts.values(), default=0) / _RARE_CLASS_RATIO)
    return [
        Finding(
            tr("“{name}” is rare", name=label_class.name),
            tr_n(
                "It has {count:,} box. Add images that show it, or merge it into another class.",
                "It has {count:,} boxes. Add images that show it, or merge it into another class.",
                count,
            ),
            tuple(project.store.get_image_ids(Selection(class_id=label_class.id))),
        )
        for label_class, count in box_counts.items()
        if 0 < count < min_box_count
    ]

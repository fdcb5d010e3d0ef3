"""Plan the merge of another copy of a project, by a three-way merge of each image."""

import contextlib
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import numpy as np

from app.domain.datasets import Problem
from app.domain.labels import ImageState, ProjectImage, Split
from app.domain.progress import SILENT, Progress
from app.formats.directory_scan import format_file_names
from app.services.datasets.image_files import was_replaced
from app.services.labelling.suggestions import MATCH_IOU, to_xyxy
from app.services.project.projects import Project
from app.services.sharing.class_merge import ClassMerge, ProjectClasses, merge_classes
from app.services.sharing.image_matching import assign_base_keys, filter_image_pairs, match_images
from app.services.sharing.merge_base import MergeBase
from app.services.sharing.snapshots import (
    IdMap,
    LabelSnapshot,
    LabelState,
    ProjectContents,
    create_snapshot,
    find_current_snapshot,
    read_contents,
    read_snapshots,
    save_snapshot,
)
from app.services.sharing.track_merge import ProjectTracks, merge_tracks, read_tracks
from app.storage.snapshots import ImageDetails, read_class_targets, read_image_details
from yolocore.boxes import compute_iou
from yolocore.errors import InputError
from yolocore.language import tr, tr_n


@dataclass(frozen=True)
class ImageChange:
    """An image's labels in our copy, theirs and the base. None means that the image is absent."""

    id: int  # ours, or the negative of theirs
    image: ProjectImage  # ours, where we have one
    ours: LabelState | None
    theirs: LabelState | None
    base: LabelState | None = None

    def combine_labels(self) -> LabelState | None:
        """Return the labels with both copies' box changes. Our box wins if both drew one object."""
        if not (self.ours and self.theirs):
            return self.ours or self.theirs
        base = Counter(self.base.boxes if self.base else ())
        ours, theirs = Counter(self.ours.boxes), Counter(self.theirs.boxes)
        our_new, their_new = (list((copy_boxes - base).elements()) for copy_boxes in (ours, theirs))
        is_duplicate = (compute_iou(to_xyxy(their_new), to_xyxy(our_new)) > MATCH_IOU).any(1)
        retained = (base & ours & theirs).elements()
        boxes = [
            *retained,
            *our_new,
            *(their_new[index] for index in np.flatnonzero(~is_duplicate)),
        ]
        state_source = self.theirs if self.ours.state is ImageState.UNLABELLED else self.ours
        return state_source._replace(boxes=tuple(sorted(boxes)))


@dataclass
class MergePlan:
    """The base, our and their contents, and the differences between them.

    An image or class is identified by its key: our id, or the negative of theirs.
    """

    base: ProjectContents
    ours: ProjectContents
    theirs: ProjectContents
    unmerged: ProjectContents  # ours, with the ids and names that it has now
    classes: ClassMerge
    image_keys: dict[int, int]  # by their id
    history_ids: IdMap  # from theirs to ours, in the shared snapshots
    new_snapshots: list[LabelSnapshot]
    their_images: dict[int, ProjectImage]  # by key
    their_details: dict[int, ImageDetails]  # by key
    incoming: list[ImageChange] = field(default_factory=list)  # only they changed these
    conflicts: list[ImageChange] = field(default_factory=list)  # both changed these
    missing_files: list[ProjectImage] = field(default_factory=list)  # ours, which they can restore
    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    their_tracks: ProjectTracks = field(default_factory=ProjectTracks)

    def count_changes(self) -> Counter[str]:
        """Count the added, changed and removed images among those that only they changed."""
        return Counter(
            "added" if change.ours is None else "removed" if change.theirs is None else "changed"
            for change in self.incoming
        )

    def find_used_classes(self, incoming: Collection[ImageChange]) -> set[int]:
        """Return the keys of the classes that have a box after `incoming`."""
        labels = self.ours.labels | {change.id: change.theirs for change in incoming}
        return {box.class_id for state in labels.values() if state for box in state.boxes}

    def find_split_changes(self) -> dict[int, Split | None]:
        """Return the new split of each image that both copies have, and that only they moved."""
        ours, base = self.ours.splits, self.base.splits
        return {
            key: split
            for key, split in self.theirs.splits.items()
            if key in ours and split != ours[key] == base.get(key)
        }

    def describe_changes(self) -> list[str]:
        """Describe the changes in sentences, excluding conflicts."""
        counts = self.count_changes()
        changed, added, removed = counts["changed"], counts["added"], counts["removed"]
        moved, restored = len(self.find_split_changes()), len(self.missing_files)
        relabelled = [
            change.image.path for change in self.incoming if change.ours and change.theirs
        ]
        lines = [
            changed
            and tr_n(
                "They changed the labels of {count:,} image: {names}.",
                "They changed the labels of {count:,} images: {names}.",
                changed,
                names=format_file_names(relabelled),
            ),
            added and tr_n("They added {count:,} image.", "They added {count:,} images.", added),
            removed
            and tr_n("They removed {count:,} image.", "They removed {count:,} images.", removed),
            moved
            and tr_n(
                "They changed the split of {count:,} image.",
                "They changed the split of {count:,} images.",
                moved,
            ),
            restored
            and tr_n(
                "They have {count:,} file that you were missing.",
                "They have {count:,} files that you were missing.",
                restored,
            ),
            *self._describe_class_changes(),
        ]
        return [line for line in lines if isinstance(line, str)] + self.notes

    def _describe_class_changes(self) -> list[str]:
        classes, lines = self.classes, []
        dropped_keys = classes.deleted_keys - self.find_used_classes(self.incoming)
        names = {key: name for key, name in classes.names.items() if key not in dropped_keys}
        if new_names := [name for key, name in names.items() if key < 0]:
            lines.append(tr("New classes: {names}.", names=", ".join(new_names)))
        if dropped := [name for key, name in self.unmerged.names.items() if key in dropped_keys]:
            lines.append(tr("Classes that they removed: {names}.", names=", ".join(dropped)))
        for class_id, old_name in self.unmerged.names.items():
            key = classes.keys[class_id]
            if (name := classes.names[key]) != old_name:
                lines.append(
                    tr("“{old}” is renamed “{new}”.", old=old_name, new=name)
                    if key == class_id
                    else tr("“{old}” is merged into “{new}”.", old=old_name, new=name)
                )
            elif key == class_id and classes.colors[key] != self.unmerged.colours[key]:
                lines.append(tr("“{name}” gets their colour.", name=name))
        return lines + classes.notes


def plan_merge(project: Project, other: Project, progress: Progress = SILENT) -> MergePlan:
    """Compare `project` with `other`, without changing `project`."""
    store = project.store
    ours, theirs = read_contents(store, progress), read_contents(other.store, progress)
    our_history, their_history = read_snapshots(store), read_snapshots(other.store)
    if not find_current_snapshot(theirs, their_history):
        snapshot = create_snapshot(theirs, their_history)
        their_history[snapshot.name] = snapshot
        with contextlib.suppress(InputError):  # if it is read-only, later merges conflict more
            save_snapshot(other.store, snapshot)
    base = MergeBase(our_history, their_history)
    classes = merge_classes(
        base,
        ProjectClasses(ours, read_class_targets(store.database)),
        ProjectClasses(theirs, read_class_targets(other.store.database)),
    )
    our_images = {
        image.id: image for image in store.iter_images(list(store.get_file_ids().values()))
    }
    their_images = {image.id: image for image in other.store.iter_images(list(theirs.labels))}
    pairs = filter_image_pairs(base.image_pairs, our_images, their_images)
    image_keys = match_images(
        our_images, ours.labels, their_images, pairs, project.directory, progress
    )
    our_ids = IdMap(classes.get_keys(1), {key: key for key in ours.labels})
    their_ids = IdMap(classes.get_keys(-1), image_keys)
    details = read_image_details(other.store.database)
    plan = MergePlan(
        base.read_images(
            classes.base_keys,
            classes.base_review_keys,
            assign_base_keys(pairs, image_keys, ours.labels),
        ),
        ours.remap_ids(our_ids, classes.get_keys(1, for_reviews=True)),
        theirs.remap_ids(their_ids, classes.get_keys(-1, for_reviews=True)),
        ours,
        classes,
        image_keys,
        IdMap(
            {pair.theirs: pair.ours for pair in base.class_pairs},
            {pair.theirs: pair.ours for pair in reversed(pairs)},
        ),
        [snapshot for name, snapshot in their_history.items() if name not in our_history],
        {key: their_images[their_id] for their_id, key in image_keys.items()},
        {key: details[their_id] for their_id, key in image_keys.items()},
    )
    if plan.new_snapshots:  # or else we have merged this state already, or a later one
        _classify_changes(plan, plan.their_images | our_images)
    plan.missing_files = [
        image
        for key, their_image in plan.their_images.items()
        if key in ours.labels
        and (image := our_images[key]).path.is_relative_to(project.directory)
        and not image.path.exists()
        and their_image.path.is_file()
        and not was_replaced(their_image.path, their_image.fingerprint)
    ]
    frame_ids = [key for key, image in their_images.items() if image.clip]
    plan.their_tracks = read_tracks(other.store, frame_ids).remap_ids(their_ids)
    if merge_tracks(store, plan.their_tracks, {change.id for change in plan.incoming})[1]:
        plan.notes.append(tr("They started or ended tracks."))
    return plan


def _classify_changes(plan: MergePlan, images: Mapping[int, ProjectImage]) -> None:
    for key in plan.ours.labels | plan.theirs.labels:
        ours, theirs = plan.ours.labels.get(key), plan.theirs.labels.get(key)
        # An image that both copies added independently has an unlabelled base.
        base = plan.base.labels.get(key, LabelState() if ours and theirs else None)
        if theirs in (base, ours):
            continue
        change = ImageChange(key, images[key], ours, theirs, base)
        (plan.incoming if ours == base else plan.conflicts).append(change)
        if key < 0 and not change.image.path.is_file():
            message = tr("Its file is missing, so it has only its labels until a later merge.")
            plan.problems.append(Problem(change.image.path, message))

"""Convert a merge plan into a single undoable edit."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace
from enum import StrEnum

import msgspec

from app.domain.edits import Change, Delete, Edit, Insert, Row, Update
from app.domain.labels import ImageReview, ImageState
from app.domain.progress import SILENT, Progress
from app.services.labelling.edits import to_corner_columns
from app.services.project.projects import Project
from app.services.sharing.image_copies import copy_images
from app.services.sharing.merge_plan import ImageChange, MergePlan
from app.services.sharing.snapshots import (
    NO_ROW_ID,
    BoxContent,
    IdMap,
    LabelState,
    Review,
    read_snapshots,
)
from app.services.sharing.track_merge import BoxKey, merge_tracks
from app.storage.label_queries import read_reviews
from app.storage.snapshots import read_snapshot_ids
from app.storage.store import Store


class ConflictResolution(StrEnum):
    """Which copy's changes to keep for an image that both copies changed."""

    OURS = "ours"
    THEIRS = "theirs"
    BOTH = "both"


def prepare_merge(
    project: Project,
    plan: MergePlan,
    choices: Mapping[int, ConflictResolution],
    progress: Progress = SILENT,
) -> Edit:
    """Return the edit that applies `plan`. `choices` resolves each conflict, by image id.

    New images and classes are stored here already, marked as removed, and the edit restores them.
    Call `finish_merge` after applying the edit, or failing to.
    """
    store = project.store
    incoming = plan.incoming + [
        replace(change, theirs=change.combine_labels())
        if choices[change.id] is ConflictResolution.BOTH
        else change
        for change in plan.conflicts
        if choices[change.id] is not ConflictResolution.OURS
    ]
    project.create_backup("before a merge")
    arriving = [change for change in incoming if change.ours is None]
    image_ids = {key: key for key in plan.ours.labels}
    image_ids |= copy_images(project, plan, arriving, progress)
    used_keys = plan.find_used_classes(incoming)
    class_ids, class_changes = _build_class_changes(store, plan, used_keys)
    stored_ids = IdMap(class_ids, image_ids)
    target_labels = {
        image_ids[change.id]: change.theirs and change.theirs.remap_classes(class_ids)
        for change in incoming
    }
    tracks, track_changes = merge_tracks(
        store, plan.their_tracks.remap_ids(stored_ids), target_labels
    )
    splits = plan.find_split_changes()
    splits |= {change.id: plan.theirs.splits[change.id] for change in arriving}
    rows: dict[int, Row] = defaultdict(dict)
    for change in incoming:
        rows[image_ids[change.id]] = _build_image_row(plan, change)
    for key, split in splits.items():
        rows[image_ids[key]] = {**rows[image_ids[key]], "split": split and split.value}
    changes = [
        *class_changes,
        *track_changes,
        *_build_box_changes(store, target_labels, tracks),
        *_build_image_updates(rows),
        *_build_review_changes(store, plan, choices, stored_ids),
        *_build_snapshot_changes(store, plan, stored_ids, used_keys),
    ]
    return Edit("merge", changes)


def _build_class_changes(
    store: Store, plan: MergePlan, used_keys: Collection[int]
) -> tuple[dict[int, int], list[Change]]:
    """Return the stored id of each class that remains, by key, and the changes to our classes."""
    classes, ids, changes = plan.classes, dict[int, int](), list[Change]()
    for key, name in classes.names.items():
        member_ids = [
            member_id
            for signed_id, class_key in classes.keys.items()
            if class_key == key and signed_id > 0
            for member_id in store.get_member_ids(signed_id)
        ]
        if key in classes.deleted_keys and key not in used_keys:
            changes.append(Update("classes", member_ids, {"removed": True}))
            continue
        row = {"name": name, "colour": classes.colors[key], "removed": False}
        ids[key] = key
        if key < 0:  # also one that we deleted: restoring that would restore its old boxes too
            hidden_row = row | {"removed": True, "position": store.get_last_position() + 1}
            applied = store.apply_edit(Edit("merge", [Insert("classes", [hidden_row])]))
            (ids[key],) = applied.new_ids["classes"]
        changes.append(Update("classes", [ids[key]], row))
        if merged_ids := [member_id for member_id in member_ids if member_id != key]:
            changes.append(Update("classes", merged_ids, {"merged_into": key}))
    return ids, changes


def _build_box_changes(
    store: Store, target_labels: Mapping[int, LabelState | None], tracks: Mapping[BoxKey, int]
) -> list[Change]:
    """Return the changes that give images their `target_labels`. Equal boxes keep their rows."""
    stale_ids, rows = [], list[Row]()
    for image, boxes in store.iter_labels(list(target_labels)):
        if (labels := target_labels[image.id]) is None:
            continue
        missing_boxes = Counter(labels.boxes)
        for box in boxes:
            if missing_boxes[content := BoxContent.from_box(box)]:
                missing_boxes[content] -= 1
            else:
                stale_ids.append(box.id)
        our_tracks = {box.xyxy: box.track for box in boxes}
        rows += (
            _build_box_row(
                image.id, box, tracks.get((image.id, box.xyxy), our_tracks.get(box.xyxy))
            )
            for box in missing_boxes.elements()
        )
    return [Delete("boxes", stale_ids), Insert("boxes", rows)]


def _build_box_row(image_id: int, box: BoxContent, track: int | None) -> Row:
    flags = {"crowd": box.crowd, "difficult": box.difficult, "origin": box.origin.value}
    ids = {"image_id": image_id, "class_id": box.class_id, "track": track}
    return {**ids, **flags, **to_corner_columns(box.xyxy)}


def _build_image_row(plan: MergePlan, change: ImageChange) -> Row:
    if (labels := change.theirs) is None:
        return {"removed": True}
    excluded = labels.state is ImageState.EXCLUDED
    row: Row = {"removed": False, "excluded": excluded, "pinned": labels.pinned}
    if not excluded:
        return {**row, "state": labels.state.value}
    if labels == plan.theirs.labels.get(change.id):  # the state that including it restores
        return {**row, "state": plan.their_details[change.id].included_state.value}
    return row


def _build_review_changes(
    store: Store, plan: MergePlan, choices: Mapping[int, ConflictResolution], stored_ids: IdMap
) -> list[Change]:
    """Return the changes to the classes that were corrected or checked in a count.

    A review vouches for an image's boxes, so in a conflict it follows the boxes that are kept.
    """
    if not plan.new_snapshots:
        return []
    conflicts = {change.id: choices[change.id] for change in plan.conflicts}
    stored_reviews, rows = read_reviews(store.database, stored_ids.images.values()), {}
    for key in plan.theirs.labels.keys() & stored_ids.images.keys():
        base, ours, theirs = (
            contents.reviews.get(key, Review()) for contents in (plan.base, plan.ours, plan.theirs)
        )
        if key not in plan.ours.labels or conflicts.get(key) is ConflictResolution.THEIRS:
            review = theirs
        elif conflicts.get(key) is ConflictResolution.OURS:
            review = ours
        else:
            review = (ours & theirs) | ((ours | theirs) - base)
        classes, checked = (
            frozenset(
                stored_ids.classes[class_key]
                for class_key, is_checked in review
                if is_checked == expected and class_key in stored_ids.classes
            )
            for expected in (False, True)
        )
        stored = stored_reviews.get(stored_ids.images[key], ImageReview())
        if (merged := replace(stored, classes=classes, checked=checked)) != stored:
            rows[stored_ids.images[key]] = {"review": msgspec.json.encode(merged)}
    return _build_image_updates(rows)


def _build_snapshot_changes(
    store: Store, plan: MergePlan, stored_ids: IdMap, used_keys: Collection[int]
) -> list[Change]:
    """Return the changes that store their snapshots, and delete those of an undone merge."""
    classes, ids = plan.classes, IdMap()
    for snapshot in plan.new_snapshots:
        ids.classes.update(dict.fromkeys(snapshot.ids.classes.values(), NO_ROW_ID))
        ids.images.update(dict.fromkeys(snapshot.ids.images.values(), NO_ROW_ID))
    ids.classes.update(plan.history_ids.classes)
    for their_id, key in classes.get_keys(-1).items():
        is_retired = -their_id in classes.absorbed_ids or key not in used_keys
        if their_id in classes.retired_ids and is_retired:
            ids.classes[their_id] = classes.retired_ids[their_id]
        else:
            ids.classes[their_id] = stored_ids.classes.get(key, NO_ROW_ID)
    ids.images.update(plan.history_ids.images)
    for their_id, key in plan.image_keys.items():
        ids.images[their_id] = stored_ids.images.get(key, max(key, NO_ROW_ID))
    history, row_ids = read_snapshots(store), read_snapshot_ids(store.database)
    return [
        Delete("snapshots", [row_id for name, row_id in row_ids.items() if name not in history]),
        Insert("snapshots", [snapshot.to_row(ids) for snapshot in plan.new_snapshots]),
    ]


def _build_image_updates(values: Mapping[int, Row]) -> list[Change]:
    """Return one update for each group of images that have equal `values`."""
    groups = defaultdict(list)
    for image_id, row in values.items():
        groups[tuple(row.items())].append(image_id)
    return [Update("images", ids, dict(row)) for row, ids in groups.items()]

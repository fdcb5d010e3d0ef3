"""Snapshots of a project's labels. As in git, each names its ancestors."""

import functools
import uuid
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import msgspec

from app.domain.edits import Edit, Insert
from app.domain.labels import Box, Corners, ImageState, Origin, Split
from app.domain.progress import SILENT, Progress
from app.storage.label_queries import read_reviews
from app.storage.snapshots import SnapshotRow, read_snapshot_rows
from app.storage.store import Store

NO_ROW_ID = 0  # of an item that was removed before this project received it
UNKNOWN_NAME = ""


class BoxContent(NamedTuple):
    """A box without its ids in the store, so that equal boxes compare equal."""

    class_id: int
    xyxy: Corners
    crowd: bool
    difficult: bool
    origin: Origin

    @classmethod
    def from_box(cls, box: Box) -> Self:
        return cls(box.class_id, box.xyxy, box.crowd, box.difficult, box.origin)


class LabelState(NamedTuple):
    """The state and boxes of one image. They are merged as a unit, never box by box."""

    state: ImageState = ImageState.UNLABELLED
    pinned: bool = False
    boxes: tuple[BoxContent, ...] = ()  # sorted

    def remap_classes(self, class_ids: Mapping[int, int]) -> "LabelState":
        if all(class_ids.get(box.class_id) == box.class_id for box in self.boxes):
            return self
        boxes = (BoxContent(class_ids.get(box[0], NO_ROW_ID), *box[1:]) for box in self.boxes)
        return self._replace(boxes=tuple(sorted(boxes)))


# Equal to no real labels, so that against this base any difference is a conflict.
UNKNOWN_LABELS = LabelState(
    boxes=(BoxContent(NO_ROW_ID, (0, 0, 0, 0), False, False, Origin.DRAWN),)
)


class ReviewedClass(NamedTuple):
    """A class whose count on an image was corrected, or confirmed if `is_checked`."""

    class_id: int
    is_checked: bool


Review = frozenset[ReviewedClass]


@dataclass(frozen=True)
class IdMap:
    """A mapping from one project's ids to another's."""

    classes: dict[int, int] = field(default_factory=dict)
    images: dict[int, int] = field(default_factory=dict)

    def compose(self, other: "IdMap") -> "IdMap":
        return IdMap(
            _compose_mappings(self.classes, other.classes),
            _compose_mappings(self.images, other.images),
        )


@dataclass(frozen=True)
class ProjectContents:
    """A project's classes and images, by id."""

    names: dict[int, str] = field(default_factory=dict)
    colours: dict[int, str] = field(default_factory=dict)
    labels: dict[int, LabelState] = field(default_factory=dict)
    splits: dict[int, Split | None] = field(default_factory=dict)
    reviews: dict[int, Review] = field(default_factory=dict)  # only those that are not empty

    def remap_ids(self, ids: IdMap, review_ids: Mapping[int, int]) -> "ProjectContents":
        """Return a copy with ids mapped through `ids`. Unmapped items are dropped.

        The classes of reviews are mapped through `review_ids`.
        """
        labels = _remap_keys(self.labels, ids.images)
        reviews = {
            key: frozenset(
                ReviewedClass(review_ids[class_id], is_checked)
                for class_id, is_checked in review
                if class_id in review_ids
            )
            for key, review in _remap_keys(self.reviews, ids.images).items()
        }
        return ProjectContents(
            _remap_keys(self.names, ids.classes),
            _remap_keys(self.colours, ids.classes),
            {key: image_labels.remap_classes(ids.classes) for key, image_labels in labels.items()},
            _remap_keys(self.splits, ids.images),
            {key: review for key, review in reviews.items() if review},
        )


class _SnapshotPayload(msgspec.Struct):
    ancestors: frozenset[str]
    contents: bytes  # compressed, since most snapshots are never a merge base


class LabelSnapshot:
    """The contents of one copy of the project at one time, and a mapping to our ids."""

    def __init__(self, row: SnapshotRow) -> None:
        self.row, self.name = row, row.name
        self._payload = msgspec.msgpack.decode(row.content, type=_SnapshotPayload)
        self.ancestors = self._payload.ancestors
        self.lineage = self.ancestors | {row.name}

    @functools.cached_property
    def ids(self) -> IdMap:
        return msgspec.msgpack.decode(self.row.ids, type=IdMap)

    def decode_contents(self) -> ProjectContents:
        """Return the contents, with the ids of the project that created the snapshot."""
        return msgspec.msgpack.decode(zlib.decompress(self._payload.contents), type=ProjectContents)

    def to_row(self, ids: IdMap) -> dict[str, object]:
        """Return this snapshot's row for the target project of `ids`."""
        return vars(self.row) | {"ids": msgspec.msgpack.encode(self.ids.compose(ids))}

    def redact(self, current: ProjectContents, class_targets: Mapping[int, int]) -> SnapshotRow:
        """Return a row in which each name and `LabelState` that differs from `current` is unknown.

        A value that neither of two copies still has was changed in both, so a merge needs no more.
        `class_targets` maps each class that is not deleted to the class that shows its boxes.
        """
        contents, ids = self.decode_contents(), self.ids
        class_ids = _compose_mappings(ids.classes, class_targets)
        names = {
            key: name if name == current.names.get(ids.classes.get(key, 0)) else UNKNOWN_NAME
            for key, name in contents.names.items()
        }
        labels = {
            key: labels
            if labels.remap_classes(class_ids) == current.labels.get(ids.images.get(key, 0))
            else UNKNOWN_LABELS
            for key, labels in contents.labels.items()
        }
        content = _encode_payload(self.ancestors, replace(contents, names=names, labels=labels))
        return replace(self.row, content=content)


def read_snapshots(store: Store) -> dict[str, LabelSnapshot]:
    """Return the snapshots in `store` by name, oldest first.

    One whose ancestor is gone was created after a merge that is now undone. It is left out, or the
    undo would count as the removal of everything that the merge had brought.
    """
    snapshots = {row.name: LabelSnapshot(row) for row in read_snapshot_rows(store.database)}
    return {
        name: snapshot
        for name, snapshot in snapshots.items()
        if snapshot.ancestors <= snapshots.keys()
    }


def read_contents(store: Store, progress: Progress = SILENT) -> ProjectContents:
    classes, ids = store.get_classes(), store.get_image_ids()
    names = {label_class.id: label_class.name for label_class in classes}
    colors = {label_class.id: label_class.color for label_class in classes}
    contents = ProjectContents(names, colors)
    for image, boxes in progress.iterate("Reading labels", store.iter_labels(ids), len(ids)):
        content = tuple(sorted(map(BoxContent.from_box, boxes)))
        contents.labels[image.id] = LabelState(image.state, image.pinned, content)
        contents.splits[image.id] = image.split
    for image_id, review in read_reviews(store.database, ids).items():
        reviewed = [ReviewedClass(key, False) for key in review.classes if key in names]
        reviewed += (ReviewedClass(key, True) for key in review.checked if key in names)
        if reviewed:
            contents.reviews[image_id] = frozenset(reviewed)
    return contents


def create_snapshot(
    contents: ProjectContents, ancestors: Mapping[str, LabelSnapshot]
) -> LabelSnapshot:
    """Return a new snapshot of `contents` that descends from all of `ancestors`."""
    identity_map = IdMap(*({key: key for key in ids} for ids in (contents.names, contents.labels)))
    content = _encode_payload(frozenset(ancestors), contents)
    return LabelSnapshot(
        SnapshotRow(uuid.uuid4().hex, content, msgspec.msgpack.encode(identity_map))
    )


def find_current_snapshot(
    contents: ProjectContents, history: Mapping[str, LabelSnapshot]
) -> LabelSnapshot | None:
    """Return the snapshot that descends from all others in `history`, if it equals `contents`."""
    for snapshot in history.values():
        if snapshot.lineage >= history.keys():
            ids = snapshot.ids
            if snapshot.decode_contents().remap_ids(ids, ids.classes) == contents:
                return snapshot
    return None


def save_snapshot(store: Store, snapshot: LabelSnapshot) -> None:
    store.apply_edit(Edit("pack", [Insert("snapshots", [vars(snapshot.row)])]))


def _encode_payload(ancestors: frozenset[str], contents: ProjectContents) -> bytes:
    compressed = zlib.compress(msgspec.msgpack.encode(contents), 1)
    return msgspec.msgpack.encode(_SnapshotPayload(ancestors, compressed))


def _compose_mappings(first: Mapping[int, int], second: Mapping[int, int]) -> dict[int, int]:
    return {key: second[value] for key, value in first.items() if value in second}


def _remap_keys[Value](values: Mapping[int, Value], ids: Mapping[int, int]) -> dict[int, Value]:
    return {ids[key]: value for key, value in values.items() if key in ids}

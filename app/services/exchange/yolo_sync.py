"""Synchronization of a YOLO directory into the project inside it, keeping the project's edits.

The project stores a baseline for each image: the label hashes of both sides at the last sync. The
side that changed since then wins, and a change on both sides is a conflict.
"""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec

from app.domain.datasets import ImageRecord, ImportOptions, NamedBox, Problem
from app.domain.edits import Change, Delete, Edit, Update
from app.domain.labels import Box, ImageState, Origin, ProjectImage, Split
from app.domain.progress import SILENT, Progress
from app.formats.common.directories import get_label_directory
from app.services.exchange.comparison import are_same_boxes
from app.services.exchange.dataset_import import read_source
from app.services.exchange.preview import ImportPreview, collect_notes
from app.services.exchange.questions import require_resolved
from app.services.project.projects import Project, is_project, open_project
from app.storage.bulk_insert import insert_records, to_file_columns
from yolocore.files import write_atomically
from yolocore.language import tr, tr_n

_STATE_FILE_NAME = "folder_labels.json"
_DELETED = "gone"  # replaces the hash of an image whose file was deleted


@dataclass
class SyncedProject:
    """A project directory, with the notes and problems from synchronizing it."""

    directory: Path
    notes: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)  # conflicts first


class _Baseline(msgspec.Struct, array_like=True):
    source_hash: str  # a hash of the labels
    project_hash: str
    split: Split | None  # in the YOLO directory


class _SyncState(msgspec.Struct):
    class_ids: dict[str, int] = {}  # by source name, so that a renamed class is found
    images: dict[str, _Baseline] = {}


def resolve_project(directory: Path, progress: Progress = SILENT) -> SyncedProject:
    """Return the synchronized project inside a YOLO `directory`, or else `directory` itself."""
    if is_project(directory) or not (directory / "data.yaml").is_file():
        return SyncedProject(directory)
    with open_project(directory / "boxwright", create=True) as project:
        preview, records = read_source(project, directory / "data.yaml", ImportOptions(), progress)
        require_resolved(preview, "Fix that, or import it into a project")
        return _Synchronizer(project, preview).sync_records(records, progress)


class _Synchronizer:
    """Applies the current content of the YOLO directory to the project."""

    def __init__(self, project: Project, preview: ImportPreview) -> None:
        self._project, self._preview, self._state = project, preview, _SyncState()
        with suppress(OSError, msgspec.DecodeError):  # without it, each difference is a conflict
            stored = (project.directory / _STATE_FILE_NAME).read_bytes()
            self._state = msgspec.json.decode(stored, type=_SyncState)
        store = project.store
        self._names = {label_class.id: label_class.name for label_class in store.get_classes()}
        merged = {
            old: name
            for class_id, name in self._names.items()
            for old in store.get_member_ids(class_id)
        }
        self._renames = {n: merged[i] for n, i in self._state.class_ids.items() if i in merged}
        self._unread_stems = {file.stem for file in preview.unread}
        self._accepted: list[ImageRecord] = []
        self._changes: list[Change] = []
        self._new_baselines: dict[Path, tuple[str, Split | None]] = {}
        self._conflicts: list[Problem] = []
        self._updated_count = self._retained_count = 0

    def sync_records(self, records: Iterable[ImageRecord], progress: Progress) -> SyncedProject:
        store, by_path = self._project.store, {record.file.path: record for record in records}
        present, is_first = set(store.get_image_ids()), not store.get_file_ids()
        for image, boxes in progress.iterate(
            "Comparing", store.iter_labels(list(store.get_file_ids().values()))
        ):
            record, baseline = (
                by_path.pop(image.path, None),
                self._state.images.get(self._get_image_key(image.path)),
            )
            if image.id not in present:  # removed by the user, or its file was missing
                if record and baseline and baseline.source_hash == _DELETED:
                    self._accept_record(record, image, boxes)
            elif record:
                self._sync_image(record, image, boxes, baseline)
            elif baseline and self._is_deleted(image.path):
                self._remove_image(image, boxes, baseline)
        for record in by_path.values():
            self._accept_record(record, None, [])
        self._write_changes(progress)
        sentences = [
            *collect_notes(self._preview),
            *([] if is_first else self._summarize_changes()),
        ]
        return SyncedProject(
            self._project.directory, sentences, self._conflicts + self._preview.problems
        )

    def _sync_image(
        self, record: ImageRecord, image: ProjectImage, boxes: list[Box], baseline: _Baseline | None
    ) -> None:
        is_unlabelled = record.state is ImageState.UNLABELLED
        if baseline and record.split != baseline.split:
            if image.split == baseline.split or baseline.split is None:
                self._changes.append(
                    Update("images", [image.id], {"split": record.split and record.split.value})
                )
            baseline.split = record.split
        is_edited = _hash_project_labels(image, boxes) != (
            baseline.project_hash if baseline else _hash_content([False, []])
        )
        if not is_edited and not record.file.fingerprint.startswith(image.fingerprint):
            self._changes.append(Update("images", [image.id], to_file_columns(record.file)))
        if baseline and baseline.source_hash == _hash_source_labels(record):
            self._retained_count += is_edited
        elif is_unlabelled and (
            image.path.stem in self._unread_stems
            or self._is_unlisted(get_label_directory(image.path.parent))
        ):
            pass  # its label file was reported as unread, and is not deleted
        elif not is_edited:
            self._accept_record(record, image, boxes)
        elif self._has_same_boxes(record, boxes):
            self._new_baselines[image.path] = _hash_source_labels(record), record.split
        elif is_unlabelled and not baseline and _are_all_drawn(boxes):
            self._retained_count += 1
        else:
            message = tr(
                "Its labels changed in the folder and in the project. The project's were kept."
            )
            self._conflicts.append(Problem(image.path, message))

    def _is_unlisted(self, path: Path) -> bool:
        return any(map(path.is_relative_to, self._preview.unreadable_directories))

    def _is_deleted(self, image: Path) -> bool:
        return not self._is_unlisted(image) and not image.exists()

    def _accept_record(
        self, record: ImageRecord, image: ProjectImage | None, boxes: list[Box]
    ) -> None:
        self._new_baselines[record.file.path] = _hash_source_labels(record), record.split
        if image and record.state is ImageState.UNLABELLED:
            self._changes.append(Delete("boxes", [box.id for box in boxes]))
            values = {"state": ImageState.UNLABELLED.value, "pinned": False}
            self._changes.append(Update("images", [image.id], values))
        self._accepted.append(replace(record, boxes=self._rename_classes(record)))
        self._updated_count += 1

    def _remove_image(self, image: ProjectImage, boxes: list[Box], baseline: _Baseline) -> None:
        if baseline.project_hash == _hash_project_labels(image, boxes):
            self._changes.append(Update("images", [image.id], {"removed": True}))
            baseline.source_hash = _DELETED
            self._updated_count += 1
        else:
            message = tr(
                "It is gone from the folder, but was edited in the project, which keeps it."
            )
            self._conflicts.append(Problem(image.path, message))

    def _write_changes(self, progress: Progress) -> None:
        store, state = self._project.store, self._state
        new = [name for name in self._preview.classes if name not in state.class_ids]
        used = (box.name for record in self._accepted for box in record.boxes)
        insert_records(store, self._accepted, list(dict.fromkeys([*new, *used])), progress)
        store.apply_edit(Edit("follow the folder", self._changes))
        ids = {label_class.name: label_class.id for label_class in store.get_classes()}
        state.class_ids |= {
            name: ids[project_name]
            for name in self._preview.classes
            if (project_name := self._renames.get(name, name)) in ids
        }
        id_by_path = store.get_file_ids()
        for image, boxes in store.iter_labels([id_by_path[path] for path in self._new_baselines]):
            source_hash, split = self._new_baselines[image.path]
            state.images[self._get_image_key(image.path)] = _Baseline(
                source_hash, _hash_project_labels(image, boxes), split
            )
        write_atomically(self._project.directory / _STATE_FILE_NAME, msgspec.json.encode(state))

    def _summarize_changes(self) -> list[str]:
        updated = tr_n(
            "{count:,} image changed in the folder, and was updated in the project.",
            "{count:,} images changed in the folder, and were updated in the project.",
            self._updated_count,
        )
        retained = tr_n(
            "{count:,} image keeps the edits that were made in the project.",
            "{count:,} images keep the edits that were made in the project.",
            self._retained_count,
        )
        advice = tr(
            "To take the folder's labels wherever the two differ, run: boxwright import "
            '"{project}" "{source}" --replace',
            project=self._project.directory,
            source=self._preview.source,
        )
        counted = (
            (updated, self._updated_count),
            (retained, self._retained_count),
            (advice, len(self._conflicts)),
        )
        return [sentence for sentence, count in counted if count]

    def _rename_classes(self, record: ImageRecord) -> list[NamedBox]:
        if all(old == new for old, new in self._renames.items()):
            return record.boxes
        return [box._replace(name=self._renames.get(box.name, box.name)) for box in record.boxes]

    def _has_same_boxes(self, record: ImageRecord, boxes: list[Box]) -> bool:
        project_boxes = [NamedBox(self._names[box.class_id], box.xyxy) for box in boxes]
        return are_same_boxes(project_boxes, self._rename_classes(record))

    def _get_image_key(self, image: Path) -> str:
        """Return the path of `image` relative to the YOLO directory, which survives a move."""
        root = self._project.directory.parent
        return (image.relative_to(root) if image.is_relative_to(root) else image).as_posix()


def _are_all_drawn(boxes: list[Box]) -> bool:
    return all(box.origin is not Origin.IMPORTED for box in boxes)


def _hash_source_labels(record: ImageRecord) -> str:
    return _hash_content([record.state, sorted(record.boxes)])


def _hash_project_labels(image: ProjectImage, boxes: list[Box]) -> str:
    is_empty = image.state is ImageState.LABELLED and not boxes
    return _hash_content(
        [is_empty, sorted((box.class_id, box.xyxy, box.crowd, box.difficult) for box in boxes)]
    )


def _hash_content(content: object) -> str:
    return hashlib.sha256(msgspec.json.encode(content)).hexdigest()[:16]

"""The record of the images that a model and its ancestors trained on.

A run records content keys, so the record outlives a deleted parent run and moved files.
"""

from collections.abc import Collection, Sequence
from pathlib import Path

import msgspec

from app.services.datasets.image_files import get_content_key
from app.services.project.projects import Project
from yolocore.errors import InputError
from yolocore.files import write_atomically
from yolocore.training.run_directory import RunDirectory

_RECORD_NAME = "seen.json"


def write_seen_keys(
    project: Project, run_directory: Path, train_ids: Sequence[int], ancestor_keys: Collection[str]
) -> None:
    """Write the content keys of `train_ids`, and `ancestor_keys`, to `run_directory`."""
    keys = {*ancestor_keys, *map(get_content_key, project.store.iter_images(train_ids))}
    write_atomically(run_directory / _RECORD_NAME, msgspec.json.encode(sorted(keys)))


def read_seen_keys(project: Project, model_path: Path | None) -> frozenset[str]:
    """Return the content keys of a run's training images, or none for an external model."""
    if (
        model_path is None
        or model_path != (run_directory := RunDirectory(model_path.parent)).model_path
    ):
        return frozenset()
    try:
        return msgspec.json.decode(
            (run_directory.path / _RECORD_NAME).read_bytes(), type=frozenset[str]
        )
    except (OSError, msgspec.DecodeError):
        return _read_snapshot_keys(project, run_directory)


def _read_snapshot_keys(project: Project, run_directory: RunDirectory) -> frozenset[str]:
    """Return the content keys from the run's label snapshot, as format 1 runs have no record."""
    try:
        train_samples, _ = run_directory.load_samples()
    except InputError:
        return frozenset()
    ids_by_path = project.store.get_file_ids()
    ids = [ids_by_path[sample.path] for sample in train_samples if sample.path in ids_by_path]
    return frozenset(map(get_content_key, project.store.iter_images(ids)))

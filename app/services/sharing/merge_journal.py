"""A journal of the files that a merge copies, so that an interrupted merge leaves none behind."""

import contextlib
import json
import shutil
from collections.abc import Iterable
from pathlib import Path

from app.storage.store import Store
from yolocore.files import write_atomically

EXTRACTION_PREFIX = ".merging-"  # of the directory in a project that holds an extracted pack
_JOURNAL_NAME = ".merge-journal.json"


def write_merge_journal(store: Store, paths: Iterable[Path]) -> None:
    """Record `paths`, which are in the project's directory and do not exist yet."""
    finish_merge(store)
    root = store.database.path.parent
    if names := [path.relative_to(root).as_posix() for path in paths]:
        write_atomically(root / _JOURNAL_NAME, json.dumps(names).encode())


def finish_merge(store: Store) -> None:
    """Delete the journal, and each file in it that has not become an image of the project."""
    root = store.database.path.parent
    if not (journal_path := root / _JOURNAL_NAME).exists():
        return
    paths = {root / name for name in json.loads(journal_path.read_bytes())}
    # A project's directory may come from someone else, journal included.
    paths = {path for path in paths if path.resolve().is_relative_to(root.resolve())}
    orphans = paths - store.get_file_ids(include_removed=False).keys()
    with contextlib.suppress(PermissionError):  # a file is open elsewhere: the next call retries
        for path in orphans:
            path.unlink(missing_ok=True)
        for directory in {path.parent for path in paths}:
            for temporary_path in directory.glob(f".{'[0-9a-f]' * 8}.partial.*"):
                temporary_path.unlink()
        for directory in {path.parent for path in orphans}:
            with contextlib.suppress(OSError):  # it is not empty
                directory.rmdir()
                directory.parent.rmdir()
        journal_path.unlink()


def recover_from_killed_merge(store: Store) -> None:
    """Delete what a killed merge left. The caller holds the project's lock, and is not merging."""
    finish_merge(store)
    for directory in store.database.path.parent.glob(f"{EXTRACTION_PREFIX}*"):
        shutil.rmtree(directory, ignore_errors=True)

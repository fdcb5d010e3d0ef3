"""Finding the stored correction of an image file, also after it was moved or copied."""

import functools
import shutil
from collections import defaultdict
from pathlib import Path

from app.domain.errors import DamagedStoreError
from app.domain.results import Correction, FileStat, require_unchanged
from app.services.system.paths import find_unused_path, get_data_directory, to_absolute_path
from app.storage import backups
from app.storage.correction_store import CorrectionStore, StoredCorrection
from yolocore.errors import InputError
from yolocore.files import compute_sha256, move_path, replace_atomically
from yolocore.language import tr

_EMPTY = Correction()


class CorrectionIndex:
    def __init__(self) -> None:
        self.store, stored_corrections = _open_store()
        self._candidates: defaultdict[tuple[str, int], list[StoredCorrection]] = defaultdict(list)
        for stored in stored_corrections:
            self._add_candidate(stored)

    def find(self, path: Path, stat: FileStat) -> Correction:
        """Return the latest correction of this file or of an exact copy. It may be empty."""
        candidates = self._candidates.get((path.name.lower(), stat.size), ())
        for stored in sorted(candidates, key=lambda stored: stored.path != to_absolute_path(path)):
            is_unchanged = (stored.path, stored.stat) == (to_absolute_path(path), stat)
            if is_unchanged or stored.digest == compute_digest(path, stat):
                return stored.correction
        return _EMPTY

    def put(self, path: Path, stat: FileStat, correction: Correction) -> None:
        """Store `correction`. An empty one is stored too, so that it overrides that of a copy."""
        require_unchanged(path, stat)
        stored = StoredCorrection(
            to_absolute_path(path), stat, compute_digest(path, stat), correction
        )
        self.store.put(stored)
        self._add_candidate(stored)

    def _add_candidate(self, stored: StoredCorrection) -> None:
        self._candidates[stored.path.name.lower(), stored.stat.size].insert(0, stored)


@functools.lru_cache(16)
def compute_digest(path: Path, stat: FileStat) -> str:
    """Return the file's SHA-256, or "" if it cannot be read or no longer has `stat`."""
    try:
        require_unchanged(path, stat)
        return compute_sha256(path)
    except (OSError, InputError):
        return ""


def _open_store() -> tuple[CorrectionStore, list[StoredCorrection]]:
    """Open and read the store, and back it up. A damaged one is replaced by its newest backup."""
    path, store = get_data_directory() / "corrections.sqlite", None
    format_2_paths = sorted(path.parent.glob("results*.sqlite"))  # damaged ones sort first
    try:
        store = CorrectionStore(path, format_2_paths)
        if stored_corrections := store.read_all():
            store.create_backup()
        return store, stored_corrections
    except DamagedStoreError as error:
        if store:
            store.close()
        move_path(path, damaged_path := find_unused_path(path.with_stem("corrections damaged")))
        sound = (b for b in backups.list_backups(path) if backups.is_intact(b, "corrections"))
        outcome = tr("There is no backup, so your fixes start empty.")
        if backup := next(sound, None):
            with replace_atomically(path) as temporary_path:
                shutil.copyfile(backup, temporary_path)
            time = f"{backups.parse_name(backup)[0]:%Y-%m-%d %H:%M}"
            outcome = tr("Your fixes were restored from the backup of {time}.", time=time)
        raise InputError(
            tr(
                "The file of fixes was damaged, and is now {path}. {outcome} Try again.",
                path=damaged_path,
                outcome=outcome,
            )
        ) from error

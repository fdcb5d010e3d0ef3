"""Creation, opening and restoration of projects."""

import shutil
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path
from typing import Self

import filelock

from app.services.system.paths import to_absolute_path
from app.storage import backups
from app.storage.store import Store
from app.storage.upgrade import create_store
from yolocore.errors import InputError
from yolocore.files import remove_directory, replace_atomically
from yolocore.language import tr

STORE_NAME = "project.sqlite"
_LOCK_NAME = ".lock"


@dataclass(frozen=True)
class Project:
    """An open project: its directory, its store, and the lock if it may be edited."""

    directory: Path
    store: Store
    _lock: filelock.BaseFileLock | None

    @property
    def name(self) -> str:
        return self.directory.name

    @property
    def runs_directory(self) -> Path:
        return self.directory / "runs"

    @property
    def is_empty(self) -> bool:
        """Whether it has no image, no class, and no file but its store."""
        files = (path for path in self.directory.rglob("*") if not path.is_dir())
        return not (
            self.store.count_images()
            or self.store.get_classes()
            or any(path.name not in (STORE_NAME, _LOCK_NAME) for path in files)
        )

    def create_backup(self, reason: str) -> None:
        backups.make_backup(self.store.database, reason)

    def close(self) -> None:
        self.store.database.on_commit = lambda: None
        self.store.database.close()
        if self._lock:
            self._lock.release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


@dataclass(frozen=True)
class Backup:
    path: Path
    created: datetime
    reason: str


def is_project(directory: Path) -> bool:
    return (directory / STORE_NAME).is_file()


def open_project(directory: Path, *, create: bool = False, edit: bool = True) -> Project:
    """Open the project in `directory`. Only one process may `edit`; any may read and train."""
    directory = to_absolute_path(directory.parent if directory.name == STORE_NAME else directory)
    if not is_project(directory) and not create:
        raise InputError(
            tr(
                "{folder} is not a Boxwright project: it has no {store_name}.",
                folder=directory,
                store_name=STORE_NAME,
            )
        )
    lock = _acquire_lock(directory) if edit else None
    try:
        if not is_project(directory):
            create_store(directory / STORE_NAME)
        return Project(directory, Store(directory / STORE_NAME), lock)
    except BaseException:
        if lock:
            lock.release()
        raise


def discard_if_empty(directory: Path) -> None:
    """Delete the closed project in `directory` if it is empty."""
    with open_project(directory) as project:
        is_empty = project.is_empty
    if is_empty:
        remove_directory(directory)


def create_daily_backup(project: Project) -> None:
    times = (item.created for item in list_backups(project.directory) if item.reason == "daily")
    if next(times, datetime.min).date() != date.today() and project.store.count_images():
        project.create_backup("daily")


def list_backups(directory: Path) -> list[Backup]:
    """Return a project's backups, newest first."""
    return [
        Backup(path, *backups.parse_name(path))
        for path in backups.list_backups(directory / STORE_NAME)
    ]


def find_good_backup(directory: Path) -> Backup | None:
    return next((item for item in list_backups(directory) if backups.is_intact(item.path)), None)


def restore_backup(directory: Path, backup: Backup) -> None:
    """Replace a closed project's store with `backup`. The old store is kept as a backup."""
    if not backups.is_intact(backup.path):
        raise InputError(tr("The backup {path} is damaged. Choose another.", path=backup.path))
    store, lock = directory / STORE_NAME, _acquire_lock(directory)
    try:
        backups.is_intact(store)  # opening it rolls back any journal left by a crash
        shutil.copyfile(store, backups.make_backup_path(store, "replaced by a restore"))
        with replace_atomically(store) as temporary_path:
            shutil.copyfile(backup.path, temporary_path)
    finally:
        lock.release()


def _acquire_lock(directory: Path) -> filelock.BaseFileLock:
    # The OS releases this lock when its process ends, so a crash leaves no stale lock.
    lock = filelock.FileLock(directory / _LOCK_NAME, timeout=0, thread_local=False)
    try:
        directory.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except filelock.Timeout:
        raise InputError(
            tr(
                "{folder} is open in another Boxwright window. Close it there first.",
                folder=directory,
            )
        ) from None
    except OSError as error:
        raise InputError(
            tr(
                "{folder} cannot be written to: {strerror}.",
                folder=directory,
                strerror=error.strerror,
            )
        ) from error
    return lock

"""Copies of the store, in the project's `backups` directory."""

import sqlite3
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path

from app.storage.database import Database
from yolocore.files import replace_atomically

MAX_PER_REASON = 7
_TIME_FORMAT = "%Y-%m-%d %H.%M.%S.%f"


def list_backups(store: Path) -> list[Path]:
    """Return the paths of a store's backups, newest first."""
    return sorted(
        (store.parent / "backups").glob("????-??-?? ??.??.??.?????? - *.sqlite"), reverse=True
    )


def parse_name(backup: Path) -> tuple[datetime, str]:
    """Return the creation time and the reason in the file name of `backup`."""
    timestamp, _, reason = backup.stem.partition(" - ")
    return datetime.strptime(timestamp, _TIME_FORMAT), reason


def make_backup_path(store: Path, reason: str) -> Path:
    return store.parent / "backups" / f"{datetime.now():{_TIME_FORMAT}} - {reason}.sqlite"


def copy_store(database: Database, path: Path) -> None:
    """Write a consistent copy of `database` to `path`, even while another process edits it."""
    with database.open_connection() as connection, closing(sqlite3.connect(path)) as copy:
        source = connection.connection.driver_connection
        assert source is not None
        source.backup(copy)


def make_backup(database: Database, reason: str) -> Path:
    path = make_backup_path(database.path, reason)
    with replace_atomically(path) as temporary_path:
        copy_store(database, temporary_path)
    similar = [old for old in list_backups(database.path) if old.stem.endswith(f" - {reason}")]
    for old in similar[MAX_PER_REASON:]:
        with suppress(PermissionError):  # it is locked, so the next backup prunes it
            old.unlink()
    return path


def is_intact(path: Path, table: str = "alembic_version") -> bool:
    """Return whether `path` has `table` and passes SQLite's integrity check."""
    try:
        with closing(sqlite3.connect(path)) as connection:
            connection.execute(f"SELECT * FROM {table}")
            return bool(connection.execute("PRAGMA integrity_check").fetchone()[0] == "ok")
    except sqlite3.DatabaseError:
        return False

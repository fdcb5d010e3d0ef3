"""The SQLite files beside the settings, which belong to no project."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

import sqlalchemy as sa

from app.storage.backups import make_backup
from app.storage.database import Database
from yolocore.errors import InputError
from yolocore.language import tr

Migration = Callable[[sa.Connection], object]


def open_versioned(
    path: Path, migrations: Sequence[Migration], needs_backup: bool = True
) -> Database:
    """Open or create `path`, and run the `migrations` after its `user_version`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if not path.exists():
        path.touch()
    database = Database(path)
    try:
        with database.open_connection() as connection:
            version = _read_version(connection)
        if version > len(migrations):
            raise InputError(
                tr("{path} was made by a newer Boxwright. Update to open it.", path=path)
            )
        if version < len(migrations):
            if version and needs_backup:
                make_backup(database, "before upgrade")
            with database.open_transaction() as connection:
                # Another process may have migrated it meanwhile.
                for migration in migrations[_read_version(connection) :]:
                    migration(connection)
                connection.exec_driver_sql(f"PRAGMA user_version = {len(migrations)}")
    except BaseException:
        database.close()
        raise
    return database


def encode_path(path: Path) -> bytes:
    """Return `path` as a key. It is bytes, since not every file name is valid text."""
    return os.fsencode(os.path.normcase(os.path.abspath(path)))  # noqa: PTH100


def _read_version(connection: sa.Connection) -> int:
    return int(connection.exec_driver_sql("PRAGMA user_version").scalar_one())

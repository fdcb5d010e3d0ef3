"""The user's corrections of images that are in no project."""

import os
import weakref
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import msgspec
import sqlalchemy as sa

from app.domain.errors import DamagedStoreError
from app.domain.results import Correction, FileStat
from app.storage import backups
from app.storage.database import Database
from app.storage.user_database import encode_path, open_versioned

_metadata = sa.MetaData()
_corrections = sa.Table(
    "corrections",
    _metadata,
    sa.Column("path", sa.LargeBinary, primary_key=True),
    sa.Column("digest", sa.Text, primary_key=True),
    *(sa.Column(name, sa.Integer) for name in FileStat._fields),
    sa.Column("correction", sa.LargeBinary, nullable=False),  # JSON
)
_OLDEST_FIRST = _corrections.select().order_by(sa.text("rowid"))


@dataclass(frozen=True)
class StoredCorrection:
    """A correction, and the file that it was made on. `digest` is the SHA-256 of that file."""

    path: Path
    stat: FileStat
    digest: str
    correction: Correction


class CorrectionStore:
    def __init__(self, path: Path, format_2_paths: list[Path]) -> None:
        """Open `path`. If it is new, copy the corrections out of the files `format_2_paths`."""

        def create_tables(connection: sa.Connection) -> None:
            _metadata.create_all(connection)
            for source in format_2_paths:
                _copy_corrections(source, connection)

        self._database = open_versioned(path, [create_tables])
        weakref.finalize(self, self._database.close)

    def close(self) -> None:
        """Release the file. Any later call opens it again."""
        self._database.close()

    def read_all(self) -> list[StoredCorrection]:
        """Return every correction, oldest first."""
        with self._database.open_connection() as connection:
            rows = connection.execute(_OLDEST_FIRST).all()
        return [
            StoredCorrection(
                Path(os.fsdecode(row.path)),
                FileStat(row.size, row.mtime_ns, row.ctime_ns),
                row.digest,
                msgspec.json.decode(row.correction, type=Correction),
            )
            for row in rows
        ]

    def put(self, stored: StoredCorrection) -> None:
        values = {
            "path": encode_path(stored.path),
            "digest": stored.digest,
            "correction": msgspec.json.encode(stored.correction),
            **stored.stat._asdict(),
        }
        with self._database.open_transaction() as connection:
            connection.execute(_corrections.insert().prefix_with("OR REPLACE"), values)

    def create_backup(self) -> None:
        """Copy the store, if it has changed since its newest backup. One copy is kept per day."""
        path = self._database.path
        newest = next(iter(backups.list_backups(path)), None)
        if newest and newest.stat().st_mtime_ns > path.stat().st_mtime_ns:
            return
        backups.make_backup(self._database, "daily")
        if newest and backups.parse_name(newest)[0].date() == date.today():
            newest.unlink(missing_ok=True)


def _copy_corrections(source: Path, destination: sa.Connection) -> None:
    """Copy the rows of a format 2 `results.sqlite`, as far as they can be read."""
    with (
        suppress(DamagedStoreError),
        closing(Database(source)) as database,
        database.open_connection() as connection,
    ):
        if sa.inspect(connection).has_table(_corrections.name):
            for row in connection.execute(_OLDEST_FIRST).mappings():
                destination.execute(_corrections.insert().prefix_with("OR REPLACE"), dict(row))

"""Connections to one SQLite file, with its errors translated to user messages."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

import sqlalchemy as sa

from app.domain.errors import DamagedStoreError
from yolocore.errors import InputError
from yolocore.language import tr, tr_noop

_CAUSES = {
    sqlite3.SQLITE_FULL: tr_noop("the disk is full. Free some space and try again."),
    sqlite3.SQLITE_READONLY: tr_noop("it is read-only, or it was moved while open."),
    sqlite3.SQLITE_CANTOPEN: tr_noop("its folder is read-only or gone. Is the drive connected?"),
    sqlite3.SQLITE_IOERR: tr_noop("the drive did not answer, or is full. Is it connected?"),
    sqlite3.SQLITE_BUSY: tr_noop("another program is writing to it. Try again in a moment."),
}


class Database:
    """A pool of connections to one SQLite file.

    It keeps SQLite's rollback journal: WAL is unsafe on network drives and in synced directories.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.on_commit: Callable[[], object] = lambda: None  # called on the writing thread
        self._engine = sa.create_engine(
            "sqlite://", creator=self._connect, poolclass=sa.QueuePool, max_overflow=-1
        )

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def open_connection(self) -> Iterator[sa.Connection]:
        """Yield a connection in autocommit mode."""
        try:
            with self._engine.connect() as connection:
                yield connection
        except (sa.exc.DBAPIError, sqlite3.Error) as wrapped:
            error = getattr(wrapped, "orig", wrapped)
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                raise DamagedStoreError(
                    tr("{path} is damaged: {error}.", path=self.path, error=error)
                ) from wrapped
            if code not in _CAUSES:
                raise
            raise InputError(
                tr("{path} cannot be used: {cause}", path=self.path, cause=tr(_CAUSES[code]))
            ) from wrapped

    @contextmanager
    def open_transaction(self, connection: sa.Connection | None = None) -> Iterator[sa.Connection]:
        """Yield a transaction, on `connection` if given. Every write passes through here."""
        with nullcontext(connection) if connection else self.open_connection() as writer:
            writer.exec_driver_sql("BEGIN IMMEDIATE")
            try:
                yield writer
                writer.commit()
            except BaseException:
                writer.rollback()
                raise
        self.on_commit()

    def _connect(self) -> sqlite3.Connection:
        if not self.path.exists():  # SQLite would silently create an empty one
            raise InputError(tr("{path} is gone. Is its drive connected?", path=self.path))
        connection = sqlite3.connect(
            self.path, timeout=15, isolation_level=None, check_same_thread=False
        )
        try:
            connection.execute("PRAGMA foreign_keys = ON")
            connection.execute("PRAGMA cache_size = -32000")
        except BaseException:
            connection.close()  # Windows would not let a backup replace the damaged file
            raise
        return connection

"""A cache of image descriptors, so that comparing images decodes each only once.

It is a separate file beside the store. Backups exclude it, and it may be deleted.
"""

import contextlib
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

CACHE_NAME = "appearances.cache"


class AppearanceCache:
    """Bytes by image id, each valid for one cache key. Any SQLite error is a cache miss."""

    def __init__(self, project_directory: Path) -> None:
        self._path = project_directory / CACHE_NAME

    def read_entries(self, cache_keys: Mapping[int, str]) -> dict[int, bytes]:
        """Return the entries whose key equals that in `cache_keys`, a few hundred at most."""
        contents = {}
        with contextlib.suppress(sqlite3.Error), self._open_connection() as connection:
            query = f"SELECT * FROM appearances WHERE id IN ({','.join('?' * len(cache_keys))})"
            for image_id, cache_key, content in connection.execute(query, list(cache_keys)):
                if cache_key == cache_keys[image_id]:
                    contents[image_id] = content
        return contents

    def write_entries(self, entries: Sequence[tuple[int, str, bytes]]) -> None:
        """Store rows of image id, cache key and content."""
        with contextlib.suppress(sqlite3.Error), self._open_connection() as connection:
            connection.executemany("REPLACE INTO appearances VALUES (?, ?, ?)", entries)

    @contextlib.contextmanager
    def _open_connection(self) -> Iterator[sqlite3.Connection]:
        try:
            with contextlib.closing(sqlite3.connect(self._path)) as connection, connection:
                connection.execute("PRAGMA page_size = 16384")  # wastes less around each entry
                connection.execute(
                    "CREATE TABLE IF NOT EXISTS appearances(id INTEGER PRIMARY KEY, stamp, content)"
                )
                yield connection
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                with contextlib.suppress(OSError):
                    self._path.unlink()
            raise

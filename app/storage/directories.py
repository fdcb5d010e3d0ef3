"""The directories that contain a project's images."""

import functools
from collections.abc import Iterable, Mapping
from pathlib import Path

import sqlalchemy as sa

from app.storage.database import Database
from app.storage.schema import folders, images
from yolocore.locations import Location


class DirectoryTable:
    """The `folders` table. `get_path(directory_id)` returns a directory's current path."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._project = database.path.parent
        self.get_path = functools.cache(self._resolve_path)

    def read_ids(self) -> dict[Path, int]:
        with self._database.open_connection() as connection:
            ids = connection.scalars(sa.select(folders.c.id)).all()
        return {self.get_path(directory_id): directory_id for directory_id in ids}

    def list_watched(self) -> list[Path]:
        with self._database.open_connection() as connection:
            ids = connection.scalars(sa.select(folders.c.id).where(folders.c.watched)).all()
        return [self.get_path(directory_id) for directory_id in ids]

    def watch_path(self, path: Path) -> None:
        """Include `path` and its subdirectories in rescans."""
        known = self.read_ids()
        with self._database.open_transaction() as connection:
            directory_id = self.ensure_rows(connection, [path], known)[path]
            connection.execute(
                folders.update().where(folders.c.id == directory_id).values(watched=True)
            )

    def ensure_rows(
        self, connection: sa.Connection, paths: Iterable[Path], known: Mapping[Path, int]
    ) -> dict[Path, int]:
        """Insert rows for new `paths`, and return all ids. `known` is an earlier `read_ids()`."""
        ids = dict(known)
        for path in paths:
            if path not in ids:
                row = folders.insert().values(vars(Location.from_directory(path, self._project)))
                ids[path] = connection.execute(row.returning(folders.c.id)).scalar_one()
        return ids

    def update_paths(self, new_paths: Mapping[int, Path]) -> None:
        with self._database.open_transaction() as connection:
            for directory_id, path in new_paths.items():
                location = vars(Location.from_directory(path, self._project))
                connection.execute(
                    folders.update().where(folders.c.id == directory_id).values(location)
                )
            self.get_path.cache_clear()  # for listeners to the commit
        self.get_path.cache_clear()  # for threads that cached old paths just before it

    def _resolve_path(self, directory_id: int) -> Path:
        example = sa.select(images.c.name).where(images.c.folder_id == directory_id).limit(1)
        query = sa.select(folders.c.relative, folders.c.absolute, example.scalar_subquery())
        with self._database.open_connection() as connection:
            relative, absolute, name = connection.execute(
                query.where(folders.c.id == directory_id)
            ).one()
        return Location(relative, absolute).resolve_path(self._project, name or ".")

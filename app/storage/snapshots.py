"""The rows that a merge needs: snapshots, merged classes and the columns of image files.

Snapshots are in the store, so that undoing a merge or restoring a backup reverts them too.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import sqlalchemy as sa

from app.domain.edits import Row
from app.domain.file_names import make_sort_key
from app.domain.labels import ImageState
from app.storage.database import Database
from app.storage.schema import classes, images, snapshots
from app.storage.store import Store
from app.storage.views import image_is_present, resolved_class

_FILE_COLUMNS = (
    *("width", "height", "orientation", "orientation_unchecked", "fingerprint"),
    *("intensity_low", "intensity_high", "clip", "seconds"),
)


@dataclass(frozen=True)
class SnapshotRow:
    name: str  # the same in every project that has the snapshot
    content: bytes
    ids: bytes  # from the ids in `content` to this project's


@dataclass(frozen=True, slots=True)
class ImageDetails:
    """The columns of an image that a merge copies without comparing them."""

    included_state: ImageState  # which an excluded image has when it is included again
    file_values: tuple[object, ...]  # of `_FILE_COLUMNS`


def read_snapshot_rows(database: Database) -> list[SnapshotRow]:
    """Return all snapshots, oldest first."""
    query = sa.select(*snapshots.c["name", "content", "ids"]).order_by(snapshots.c.id)
    with database.open_connection() as connection:
        return [SnapshotRow(*row) for row in connection.execute(query)]


def read_snapshot_ids(database: Database) -> dict[str, int]:
    with database.open_connection() as connection:
        return dict(connection.execute(sa.select(snapshots.c.name, snapshots.c.id)).all())


def read_class_targets(database: Database) -> dict[int, int]:
    """Map each class that is not deleted to itself, or to the class that it was merged into."""
    query = sa.select(classes.c.id, resolved_class).where(~classes.c.removed)
    with database.open_connection() as connection:
        return dict(connection.execute(query).all())


def read_image_details(database: Database) -> dict[int, ImageDetails]:
    query = sa.select(*images.c["id", "state", *_FILE_COLUMNS]).where(image_is_present)
    with database.open_connection() as connection:
        rows = connection.execute(query).all()
    return {row[0]: ImageDetails(ImageState(row[1]), row[2:]) for row in rows}


def insert_hidden_images(store: Store, details: Mapping[Path, ImageDetails]) -> list[int]:
    """Add an unlabelled image that is marked as removed for each path, and return their ids."""
    if not details:
        return []
    known_directories = store.directories.read_ids()
    with store.database.open_transaction() as connection:
        directories = dict.fromkeys(path.parent for path in details)
        directory_ids = store.directories.ensure_rows(connection, directories, known_directories)
        rows: list[Row] = [
            {
                "folder_id": directory_ids[path.parent],
                "name": path.name,
                "sort_key": make_sort_key("/".join(path.parts[-4:])),
                "state": ImageState.UNLABELLED.value,
                "removed": True,
                **dict(zip(_FILE_COLUMNS, image.file_values, strict=True)),
            }
            for path, image in details.items()
        ]
        statement = images.insert().returning(images.c.id, sort_by_parameter_order=True)
        return list(connection.scalars(statement, rows))

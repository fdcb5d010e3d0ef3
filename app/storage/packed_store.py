"""The copy of a store that goes into a pack."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import msgspec
import sqlalchemy as sa

from app.domain.labels import ImageReview
from app.storage.database import Database
from app.storage.schema import boxes, classes, folders, images, snapshots, suggestions
from app.storage.snapshots import SnapshotRow


def purge_removed_rows(database: Database, snapshot_rows: Sequence[SnapshotRow]) -> None:
    """Delete all that the store keeps only for undo, and replace its snapshots.

    A merged class keeps a row without a name, which tells a merge where its boxes went.
    """
    removed_images = sa.select(images.c.id).where(images.c.removed)
    removed_classes = sa.select(classes.c.id).where(classes.c.removed)
    with database.open_transaction() as connection:
        for table in (boxes, suggestions):
            is_removed = table.c.image_id.in_(removed_images) | table.c.class_id.in_(
                removed_classes
            )
            connection.execute(table.delete().where(is_removed))
        connection.execute(images.delete().where(images.c.removed))
        connection.execute(
            folders.delete().where(folders.c.id.not_in(sa.select(images.c.folder_id)))
        )
        connection.execute(classes.delete().where(classes.c.removed))
        is_merged = classes.c.merged_into.is_not(None)
        connection.execute(classes.update().where(is_merged).values(name=""))
        _filter_reviews(
            connection, set(connection.scalars(sa.select(classes.c.id).where(~is_merged)))
        )
        connection.execute(snapshots.delete())
        connection.execute(snapshots.insert(), [vars(row) for row in snapshot_rows])


def _filter_reviews(connection: sa.Connection, class_ids: set[int]) -> None:
    query = sa.select(images.c.review).where(images.c.review.is_not(None)).distinct()
    for content in connection.scalars(query).all():
        review = msgspec.json.decode(content, type=ImageReview)
        review = replace(
            review, classes=review.classes & class_ids, checked=review.checked & class_ids
        )
        rows = images.update().where(images.c.review == content)
        connection.execute(rows.values(review=msgspec.json.encode(review)))


def read_directory_ids(database: Database) -> list[int]:
    with database.open_connection() as connection:
        return list(connection.scalars(sa.select(folders.c.id)))


def write_archive_paths(
    database: Database, directory_paths: Mapping[int, str], image_names: Mapping[int, str]
) -> None:
    """Give directories and images their names in the pack, by id, so that no local path remains."""
    with database.open_transaction() as connection:
        for directory_id, path in directory_paths.items():
            row = folders.update().where(folders.c.id == directory_id)
            connection.execute(row.values(relative=path, absolute=path))
        # A sort key holds the end of the image's path. Its rank keeps the order without that.
        rank = sa.func.row_number().over(order_by=(images.c.sort_key, images.c.id))
        ranks = sa.select(images.c.id, rank.label("rank")).subquery()
        ranked = images.update().where(images.c.id == ranks.c.id)
        connection.execute(ranked.values(sort_key=sa.func.printf("%09d", ranks.c.rank)))
        # In two steps, since one image's new name may be another's old name.
        for prefix in ("/", ""):
            for image_id, name in image_names.items():
                row = images.update().where(images.c.id == image_id)
                connection.execute(row.values(name=prefix + name))
    with database.open_connection() as connection:
        connection.exec_driver_sql("VACUUM")  # or free pages would still hold the old rows


def anchor_archive_paths(database: Database) -> None:
    """Make the paths of an extracted store absolute, and create those that had no file to pack.

    Such a path would otherwise resolve against the working directory.
    """
    root = database.path.parent
    with database.open_transaction() as connection:
        for directory_id, path in connection.execute(sa.select(*folders.c["id", "relative"])).all():
            if (root / path).resolve().is_relative_to(root.resolve()):
                (root / path).mkdir(parents=True, exist_ok=True)
                row = folders.update().where(folders.c.id == directory_id)
                connection.execute(row.values(absolute=(root / path).as_posix()))

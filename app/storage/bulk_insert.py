"""Atomic insertion of images and their labels into the store.

The boxes are first staged in a temporary database. The store is then locked only while SQLite
copies them, and a crash before that leaves it unchanged.
"""

import itertools
from collections.abc import Mapping, Sequence
from pathlib import Path

import sqlalchemy as sa
from sqlalchemy.dialects.sqlite import insert

from app.domain.colors import iter_class_colors
from app.domain.datasets import ImageRecord
from app.domain.file_names import make_sort_key
from app.domain.labels import ImageFile, ImageState, Origin
from app.domain.progress import SILENT, Progress
from app.storage.schema import boxes, classes, images, is_in
from app.storage.store import Store
from yolocore.files import get_interned_parent

_STAGED = sa.table(
    "staged_boxes",
    *map(sa.column, ("image", "class", "x1", "y1", "x2", "y2", "crowd", "difficult")),
    schema="staging",
)
_ROWS_PER_INSERT = 1000  # SQLite takes 32,766 parameters


def insert_records(
    store: Store,
    records: Sequence[ImageRecord],
    class_names: Sequence[str] = (),
    progress: Progress = SILENT,
) -> list[int]:
    """Insert `records` and return their ids. A known image gets its record's labels, if any."""
    known_directories, known_classes = store.directories.read_ids(), store.get_classes()
    last_position = store.get_last_position()
    class_indices = {name: index for index, name in enumerate(class_names)}
    directories = [get_interned_parent(item.file.path) for item in records]
    with store.database.open_connection() as connection:
        # With no file name, SQLite keeps it in a temporary file that it deletes by itself.
        connection.exec_driver_sql("ATTACH DATABASE '' AS staging")
        try:
            _stage_boxes(connection, records, class_indices, progress)
            progress.report("Saving")
            with store.database.open_transaction(connection):
                directory_ids = store.directories.ensure_rows(
                    connection, dict.fromkeys(directories), known_directories
                )
                class_ids = {item.name: item.id for item in known_classes}
                colors = iter_class_colors({item.color for item in known_classes})
                for position, name in enumerate(class_names, last_position + 1):
                    if name not in class_ids:
                        row = classes.insert().values(
                            name=name, colour=next(colors), position=position
                        )
                        class_ids[name] = connection.execute(
                            row.returning(classes.c.id)
                        ).scalar_one()
                image_ids = _upsert_images(connection, records, directories, directory_ids)
                _insert_boxes(
                    connection, records, image_ids, [class_ids[name] for name in class_names]
                )
        finally:
            connection.rollback()
            connection.exec_driver_sql("DETACH DATABASE staging")
    return image_ids


def to_file_columns(file: ImageFile) -> dict[str, object]:
    low, high = file.intensity or (None, None)
    return {
        "width": file.width,
        "height": file.height,
        "orientation": file.orientation,
        "fingerprint": file.fingerprint,
        "intensity_low": low,
        "intensity_high": high,
    }


def _stage_boxes(
    connection: sa.Connection,
    records: Sequence[ImageRecord],
    class_indices: Mapping[str, int],
    progress: Progress,
) -> None:
    connection.exec_driver_sql("BEGIN")
    columns = ", ".join(_STAGED.c.keys())
    connection.exec_driver_sql(f"CREATE TABLE staging.staged_boxes ({columns})")
    for table in ("image_ids", "class_ids"):
        connection.exec_driver_sql(f"CREATE TABLE staging.{table} (place INTEGER PRIMARY KEY, id)")
    # The driver binds an int in half the time of a bool, and many rows at once in half again.
    rows = (
        (index, class_indices[name], *xyxy, int(crowd), int(difficult))
        for index, record in enumerate(progress.iterate("Preparing", records))
        for name, xyxy, crowd, difficult in record.boxes
    )
    while chunk := list(itertools.islice(rows, _ROWS_PER_INSERT)):
        placeholders = ",".join(["(?,?,?,?,?,?,?,?)"] * len(chunk))
        connection.exec_driver_sql(
            f"INSERT INTO staging.staged_boxes VALUES {placeholders}",
            tuple(itertools.chain.from_iterable(chunk)),
        )
    connection.commit()


def _upsert_images(
    connection: sa.Connection,
    records: Sequence[ImageRecord],
    directories: Sequence[Path],
    directory_ids: Mapping[Path, int],
) -> list[int]:
    sort_keys = {
        directory: make_sort_key("/".join(directory.parts[-3:]) + "/")
        for directory in directory_ids
    }
    rows = [
        {
            "folder_id": directory_ids[directory],
            "name": record.file.path.name,
            "sort_key": sort_keys[directory] + make_sort_key(record.file.path.name),
            "clip": record.file.clip,
            "seconds": record.file.seconds,
            "state": record.state.value,
            "pinned": record.state is ImageState.UNFINISHED,
            "split": record.split and record.split.value,
            **to_file_columns(record.file),
        }
        for record, directory in zip(records, directories, strict=True)
    ]
    if not rows:
        return []
    statement = insert(images)
    new = statement.excluded
    changes = {
        "state": sa.case(
            (new.state == ImageState.UNLABELLED.value, images.c.state), else_=new.state
        ),
        "split": sa.func.coalesce(images.c.split, new.split),
        "seconds": sa.func.coalesce(images.c.seconds, new.seconds),
        "removed": False,
    }
    upsert = statement.on_conflict_do_update(index_elements=["folder_id", "name"], set_=changes)
    written = connection.execute(upsert.returning(*images.c["folder_id", "name", "id"]), rows)
    ids = {(directory_id, name): image_id for directory_id, name, image_id in written}
    return [ids[row["folder_id"], row["name"]] for row in rows]


def _insert_boxes(
    connection: sa.Connection,
    records: Sequence[ImageRecord],
    image_ids: list[int],
    class_ids: list[int],
) -> None:
    has_labels = (record.state is not ImageState.UNLABELLED for record in records)
    relabelled = itertools.compress(image_ids, has_labels)
    connection.execute(boxes.delete().where(is_in(boxes.c.image_id, relabelled)))
    if not any(record.boxes for record in records):
        return
    lookups = []
    for name, ids, column in (("image_ids", image_ids, "image"), ("class_ids", class_ids, "class")):
        connection.exec_driver_sql(
            f"INSERT INTO staging.{name} VALUES (?, ?)", list(enumerate(ids))
        )
        table = sa.table(name, sa.column("place"), sa.column("id"), schema="staging")
        lookups.append(
            sa.select(table.c.id).where(table.c.place == _STAGED.c[column]).scalar_subquery()
        )
    copied = ("x1", "y1", "x2", "y2", "crowd", "difficult")
    source = sa.select(*lookups, *_STAGED.c[copied], sa.literal(Origin.IMPORTED.value))
    connection.execute(
        boxes.insert().from_select(["image_id", "class_id", *copied, "origin"], source)
    )

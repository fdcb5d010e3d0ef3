"""The tables. A change here needs a migration, and a new `REVISION`."""

import json
from collections.abc import Iterable
from typing import Any

import sqlalchemy as sa

REVISION = "0004"
metadata = sa.MetaData()


def _make_id() -> sa.Column[int]:
    return sa.Column("id", sa.Integer, primary_key=True)


def _make_flag(name: str) -> sa.Column[bool]:
    return sa.Column(name, sa.Boolean, nullable=False, server_default=sa.false())


def _make_box_columns() -> list[sa.Column[Any]]:
    return [
        sa.Column("image_id", sa.Integer, sa.ForeignKey("images.id"), nullable=False),
        sa.Column("class_id", sa.Integer, sa.ForeignKey("classes.id"), nullable=False),
        *(sa.Column(name, sa.Float, nullable=False) for name in ("x1", "y1", "x2", "y2")),
        sa.Column("track", sa.Integer),
    ]


def _make_partial_index(name: str, *columns: str) -> sa.Index:
    """Return an index of the rows in which the first of `columns` is not null."""
    return sa.Index(name, *columns, sqlite_where=sa.text(f"{columns[0]} IS NOT NULL"))


# The images' directories. See `yolocore.locations.Location`.
folders = sa.Table(
    "folders",
    metadata,
    _make_id(),
    sa.Column("relative", sa.Text, nullable=False),
    sa.Column("absolute", sa.Text, nullable=False),
    _make_flag("watched"),  # the user added the directory itself, so a rescan includes its tree
)

images = sa.Table(
    "images",
    metadata,
    _make_id(),
    sa.Column("folder_id", sa.Integer, sa.ForeignKey("folders.id"), nullable=False),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("sort_key", sa.Text, nullable=False),
    sa.Column("width", sa.Integer, nullable=False),
    sa.Column("height", sa.Integer, nullable=False),
    sa.Column("orientation", sa.Integer, nullable=False),
    sa.Column("fingerprint", sa.Text, nullable=False),
    sa.Column("intensity_low", sa.Float),
    sa.Column("intensity_high", sa.Float),
    sa.Column("clip", sa.Text),
    sa.Column("seconds", sa.Float),
    sa.Column("state", sa.Text, nullable=False),
    sa.Column("split", sa.Text),
    _make_flag("pinned"),
    _make_flag("excluded"),  # beside `state`, which comes back when the image is included again
    _make_flag("removed"),  # hidden everywhere, and kept for undo
    _make_flag("orientation_unchecked"),  # see `app.storage.orientations`
    sa.Column("review", sa.LargeBinary),  # an `ImageReview` as JSON
    sa.UniqueConstraint("folder_id", "name"),
    sa.Index("images_in_order", "removed", "sort_key"),
    _make_partial_index("images_by_clip", "clip", "seconds"),
    sqlite_autoincrement=True,
)

# Merging or deleting a class changes its row alone, so both take no time and are undone exactly.
classes = sa.Table(
    "classes",
    metadata,
    _make_id(),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("colour", sa.Text, nullable=False),
    sa.Column("position", sa.Integer, nullable=False),
    sa.Column("merged_into", sa.Integer, sa.ForeignKey("classes.id")),
    _make_flag("removed"),
    sqlite_autoincrement=True,
)

boxes = sa.Table(
    "boxes",
    metadata,
    _make_id(),
    *_make_box_columns(),
    _make_flag("crowd"),
    _make_flag("difficult"),
    sa.Column("origin", sa.Text, nullable=False),
    sa.CheckConstraint("x2 > x1 AND y2 > y1", name="box_has_area"),
    sa.Index("boxes_by_image", "image_id", "class_id"),
    sa.Index("boxes_by_class", "class_id", "image_id"),
    _make_partial_index("boxes_by_track", "track"),
    sqlite_autoincrement=True,
)

suggestions = sa.Table(
    "suggestions",
    metadata,
    _make_id(),
    *_make_box_columns(),
    sa.Column("score", sa.Float, nullable=False),
    sa.Column("verdict", sa.Text, nullable=False),
    sa.Column("source", sa.Text, nullable=False, server_default="model"),
    sa.Index("suggestions_by_image", "image_id"),
    _make_partial_index("suggestions_by_track", "track"),
    sqlite_autoincrement=True,
)

# The project's content at each pack or merge. See `app.storage.snapshots`.
snapshots = sa.Table(
    "snapshots",
    metadata,
    _make_id(),
    sa.Column("name", sa.Text, nullable=False, unique=True),
    sa.Column("content", sa.LargeBinary, nullable=False),
    sa.Column("ids", sa.LargeBinary, nullable=False),
)


def is_in(column: sa.ColumnElement[Any], ids: Iterable[int]) -> sa.ColumnElement[bool]:
    """Return `column IN ids`. The ids are one JSON parameter, since SQLite limits parameters."""
    listed = sa.func.json_each(json.dumps(list(ids))).table_valued("value")
    return column.in_(sa.select(listed.c.value))

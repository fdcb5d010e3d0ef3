"""The first schema."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def _required(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def _flags(*names: str) -> list[sa.Column[Any]]:
    return [
        sa.Column(name, sa.Boolean, nullable=False, server_default=sa.false()) for name in names
    ]


def _link(name: str, table: str, nullable: bool = False) -> sa.Column[Any]:
    return sa.Column(name, sa.Integer, sa.ForeignKey(f"{table}.id"), nullable=nullable)


def _create(name: str, *parts: Any) -> None:
    key = sa.Column("id", sa.Integer, primary_key=True)
    op.create_table(name, key, *parts, sqlite_autoincrement=name != "folders")


def upgrade() -> None:
    _create("folders", *_required(sa.Text, "relative", "absolute"), *_flags("watched"))
    _create(
        "images",
        _link("folder_id", "folders"),
        *_required(sa.Text, "name", "sort_key", "fingerprint", "state"),
        *_required(sa.Integer, "width", "height", "orientation"),
        *(sa.Column(name, sa.Float) for name in ("intensity_low", "intensity_high")),
        *(sa.Column(name, sa.Text) for name in ("clip", "split")),
        *_flags("pinned", "excluded", "removed"),
        sa.UniqueConstraint("folder_id", "name"),
    )
    _create(
        "classes",
        *_required(sa.Text, "name", "colour"),
        *_required(sa.Integer, "position"),
        _link("merged_into", "classes", nullable=True),
        *_flags("removed"),
    )
    _create(
        "boxes",
        _link("image_id", "images"),
        _link("class_id", "classes"),
        *_required(sa.Float, "x1", "y1", "x2", "y2"),
        *_flags("crowd", "difficult"),
        *_required(sa.Text, "origin"),
        sa.CheckConstraint("x2 > x1 AND y2 > y1", name="box_has_area"),
    )
    _create(
        "suggestions",
        _link("image_id", "images"),
        _link("class_id", "classes"),
        *_required(sa.Float, "x1", "y1", "x2", "y2", "score"),
        *_required(sa.Text, "verdict"),
    )
    op.create_index("images_in_order", "images", ["removed", "sort_key"])
    op.create_index("boxes_by_image", "boxes", ["image_id", "class_id"])
    op.create_index("boxes_by_class", "boxes", ["class_id", "image_id"])
    op.create_index("suggestions_by_image", "suggestions", ["image_id"])

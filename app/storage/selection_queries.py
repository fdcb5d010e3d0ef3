"""A `Selection` as SQL."""

from typing import Any

import sqlalchemy as sa

from app.domain.selection import Order, Selection
from app.storage.database import Database
from app.storage.schema import boxes, classes, images, is_in
from app.storage.views import (
    box_area,
    box_is_present,
    has_class,
    image_is_present,
    join_classes,
    resolved_state,
)

_on_image = boxes.c.image_id == images.c.id
_box_count = sa.select(sa.func.count()).where(_on_image, box_is_present).scalar_subquery()
_ORDERS: dict[Order, sa.ColumnElement[Any]] = {
    Order.STATE: resolved_state,
    Order.SPLIT: images.c.split,
    Order.BOX_COUNT: _box_count,
    Order.BOX_SIZE: sa.select(sa.func.min(box_area))
    .where(_on_image, box_is_present)
    .scalar_subquery(),
    Order.CLASS: sa.select(sa.func.min(classes.c.position))
    .select_from(join_classes(boxes))
    .where(_on_image)
    .scalar_subquery(),
}


def select_image_ids(database: Database, selection: Selection) -> list[int]:
    """Return the ids of the images that match `selection`, in its order."""
    query = sa.select(images.c.id).where(*_match_images(selection))
    if box_conditions := _match_boxes(selection):
        query = query.where(images.c.id.in_(sa.select(boxes.c.image_id).where(*box_conditions)))
    keys = [images.c.sort_key, images.c.id]
    if selection.order is not Order.NAME:
        keys.insert(0, _ORDERS[selection.order])  # type: ignore[arg-type]
    ids = _fetch_ids(
        database, query.order_by(*(key.desc() if selection.descending else key for key in keys))
    )
    if selection.only is None:
        return ids
    matches = set(ids)
    return [image_id for image_id in selection.only if image_id in matches]


def select_box_ids(database: Database, selection: Selection) -> list[int]:
    """Return the ids of the boxes that match `selection`, sorted by area or else by image."""
    on_images = boxes.c.image_id.in_(sa.select(images.c.id).where(*_match_images(selection)))
    query = sa.select(boxes.c.id).where(on_images, box_is_present, *_match_boxes(selection))
    key = box_area if selection.order is Order.BOX_SIZE else boxes.c.image_id
    return _fetch_ids(database, query.order_by(key.desc() if selection.descending else key))


def _fetch_ids(database: Database, query: sa.Select[Any]) -> list[int]:
    with database.open_connection() as connection:
        # In chunks, since building all rows in one call would hold the GIL and stall the GUI.
        return [id_ for chunk in connection.scalars(query).partitions(2000) for id_ in chunk]


def _match_images(selection: Selection) -> list[sa.ColumnElement[bool]]:
    conditions = [image_is_present]
    if selection.state:
        conditions.append(resolved_state == selection.state.value)
    if selection.split:
        conditions.append(images.c.split == selection.split.value)
    if selection.name:
        conditions.append(images.c.name.contains(selection.name, autoescape=True))
    if selection.box_count:
        conditions.append(_box_count.between(*selection.box_count))
    if selection.only is not None:
        conditions.append(is_in(images.c.id, selection.only))
    return conditions


def _match_boxes(selection: Selection) -> list[sa.ColumnElement[bool]]:
    conditions = []
    if selection.class_id is not None:
        conditions.append(has_class(selection.class_id))
    if selection.box_side:
        min_side, max_side = selection.box_side
        conditions += [box_area.between(min_side**2, max_side**2), box_is_present]
    return conditions

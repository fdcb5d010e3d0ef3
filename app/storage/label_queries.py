"""Columnar queries for the labels that are used in a count."""

from collections.abc import Iterable, Sequence

import msgspec
import numpy as np
import sqlalchemy as sa

from app.domain.labels import ImageReview
from app.storage.database import Database
from app.storage.schema import boxes, images, is_in
from app.storage.views import join_classes, resolved_class
from yolocore.boxes import Floats


def read_reviews(database: Database, image_ids: Iterable[int]) -> dict[int, ImageReview]:
    query = sa.select(images.c.id, images.c.review).where(
        images.c.review.is_not(None), is_in(images.c.id, image_ids)
    )
    with database.open_connection() as connection:
        rows = connection.execute(query).all()
    return {image_id: msgspec.json.decode(review, type=ImageReview) for image_id, review in rows}


def read_box_rows(database: Database, image_ids: Sequence[int]) -> Floats:
    """Return image id, box id, class id, crowd flag and corners, ordered by both ids: [n, 8]."""
    columns = boxes.c["image_id", "id"], boxes.c["crowd", "x1", "y1", "x2", "y2"]
    query = sa.select(*columns[0], resolved_class, *columns[1]).select_from(join_classes(boxes))
    query = query.where(is_in(boxes.c.image_id, image_ids)).order_by(*columns[0])
    with database.open_connection() as connection:
        return np.array(list(map(tuple, connection.execute(query))), float).reshape(-1, 8)

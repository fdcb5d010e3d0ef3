"""SQL expressions that resolve merged classes and exclude removed rows."""

import sqlalchemy as sa

from app.domain.labels import ImageState
from app.storage.schema import boxes, classes, images

resolved_class = sa.func.coalesce(classes.c.merged_into, classes.c.id)
resolved_state = sa.case((images.c.excluded, ImageState.EXCLUDED.value), else_=images.c.state)
image_is_present = images.c.removed == sa.false()
box_area = (boxes.c.x2 - boxes.c.x1) * (boxes.c.y2 - boxes.c.y1)
box_is_present = boxes.c.class_id.not_in(sa.select(classes.c.id).where(classes.c.removed))


def join_classes(table: sa.Table) -> sa.Join:
    """Join `table`, of boxes or suggestions, to the classes, as `resolved_class` requires."""
    return table.join(classes, (classes.c.id == table.c.class_id) & ~classes.c.removed)


def has_class(class_id: int) -> sa.ColumnElement[bool]:
    members = sa.select(classes.c.id).where(resolved_class == class_id, ~classes.c.removed)
    return boxes.c.class_id.in_(members.correlate(None))

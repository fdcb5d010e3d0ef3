"""Rotation of labels that were stored before their image's XMP orientation was applied.

In a format 1 project, that depended on the installed Pillow. The migration marks the images that
may be affected. Each is checked once, as soon as its file is accessible.
"""

import sqlalchemy as sa

from app.storage.database import Database
from app.storage.directories import DirectoryTable
from app.storage.schema import boxes, images, is_in, suggestions
from yolocore.errors import InputError
from yolocore.images import ImageHeader, apply_orientation_to_box, read_header


def check_orientations(database: Database, directories: DirectoryTable) -> None:
    """Update each marked image's size and boxes to match its file's orientation."""
    query = sa.select(*images.c["id", "folder_id", "name", "width", "height"])
    with database.open_connection() as connection:
        rows = connection.execute(query.where(images.c.orientation_unchecked)).all()
    reachable = {i for i in {row.folder_id for row in rows} if directories.get_path(i).is_dir()}
    checked, rotated = [], {}
    for row in rows:
        if row.folder_id not in reachable:
            continue
        try:
            header = read_header(directories.get_path(row.folder_id) / row.name)
        except InputError:
            continue
        checked.append(row.id)
        if header.xmp_only and {header.width, header.height} == {row.width, row.height}:
            rotated[row.id] = header
    if not checked:
        return
    with database.open_transaction() as connection:
        # Another process may have opened the project meanwhile, and boxes must rotate only once.
        claim = images.update().where(is_in(images.c.id, checked), images.c.orientation_unchecked)
        claimed = connection.scalars(
            claim.values(orientation_unchecked=False).returning(images.c.id)
        ).all()
        for image_id in rotated.keys() & claimed:
            _rotate_labels(connection, image_id, rotated[image_id])


def _rotate_labels(connection: sa.Connection, image_id: int, header: ImageHeader) -> None:
    width, height, orientation = header.width, header.height, header.orientation
    connection.execute(
        images.update()
        .where(images.c.id == image_id)
        .values(width=width, height=height, orientation=orientation)
    )
    for table in (boxes, suggestions):
        xyxy = table.c["x1", "y1", "x2", "y2"]
        for row in connection.execute(
            sa.select(table.c.id, *xyxy).where(table.c.image_id == image_id)
        ).all():
            upright = apply_orientation_to_box(tuple(row[1:]), orientation, (width, height))
            connection.execute(
                table.update()
                .where(table.c.id == row.id)
                .values(dict(zip(xyxy, upright, strict=True)))
            )

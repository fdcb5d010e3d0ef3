"""Queries for a clip's frames, and for the boxes and ends of its tracks.

A track is the boxes that share a `track` number. It ends at a rejected suggestion of that number.
"""

import sqlalchemy as sa

from app.domain.labels import Corners, Verdict
from app.storage.schema import boxes, images, suggestions
from app.storage.store import Store
from app.storage.views import image_is_present


def read_frame_ids(store: Store, clip: str) -> list[int]:
    """Return the ids of the images of `clip` that have a timestamp, in time order."""
    query = sa.select(images.c.id).where(
        images.c.clip == clip, images.c.seconds.is_not(None), image_is_present
    )
    with store.database.open_connection() as connection:
        return list(connection.scalars(query.order_by(images.c.seconds, images.c.id)))


def read_track_ends(store: Store) -> list[tuple[int, int]]:
    """Return the track id and image id of every track end that the user set."""
    query = sa.select(suggestions.c.track, suggestions.c.image_id).where(
        suggestions.c.track.is_not(None), suggestions.c.verdict == Verdict.REJECTED.value
    )
    with store.database.open_connection() as connection:
        return [(track, image_id) for track, image_id in connection.execute(query)]


def read_rejected_boxes(store: Store, clip: str) -> list[Corners]:
    """Return the corners of the model's rejected suggestions on all frames of `clip`."""
    query = (
        sa.select(suggestions.c.x1, suggestions.c.y1, suggestions.c.x2, suggestions.c.y2)
        .join(images, images.c.id == suggestions.c.image_id)
        .where(images.c.clip == clip, suggestions.c.track.is_(None))
        .where(suggestions.c.verdict == Verdict.REJECTED.value)
    )
    with store.database.open_connection() as connection:
        return [(x1, y1, x2, y2) for x1, y1, x2, y2 in connection.execute(query)]


def get_next_track_id(store: Store) -> int:
    """Return a track id greater than all ids in use."""
    with store.database.open_connection() as connection:
        return 1 + max(
            connection.scalar(sa.select(sa.func.max(column)).where(column.is_not(None))) or 0
            for column in (boxes.c.track, suggestions.c.track)
        )

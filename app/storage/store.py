"""Queries on a project's store. They are thread-safe, and hold the file lock only briefly."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from app.domain.edits import Edit, EditResult
from app.domain.labels import (
    Box,
    ImageState,
    LabelClass,
    Origin,
    ProjectImage,
    Split,
    Suggestion,
    SuggestionSource,
    Verdict,
)
from app.domain.selection import Selection
from app.storage import selection_queries
from app.storage.database import Database
from app.storage.directories import DirectoryTable
from app.storage.edit_transaction import apply_edit
from app.storage.orientations import check_orientations
from app.storage.schema import boxes, classes, images, is_in, suggestions
from app.storage.upgrade import upgrade_store
from app.storage.views import (
    box_is_present,
    has_class,
    image_is_present,
    join_classes,
    resolved_class,
    resolved_state,
)

_IMAGES_PER_READ = 500  # a reader blocks the writer, so long reads are chunked
_RECENT_BOX_COUNT = 500
_ORIGINS = {origin.value: origin for origin in Origin}


class Store:
    """A project's images, classes, boxes and suggestions."""

    def __init__(self, path: Path) -> None:
        self.database = Database(path)
        self.directories = DirectoryTable(self.database)
        try:
            upgrade_store(self.database)
            check_orientations(self.database, self.directories)
        except BaseException:
            self.database.close()
            raise

    def apply_edit(self, edit: Edit) -> EditResult:
        return apply_edit(self.database, edit)

    def get_classes(self) -> list[LabelClass]:
        query = sa.select(*classes.c["id", "name", "colour"]).order_by(
            classes.c.position, classes.c.id
        )
        visible = query.where(~classes.c.removed, classes.c.merged_into.is_(None))
        return [LabelClass(*row) for row in self._fetch(visible)]

    def get_last_position(self) -> int:
        return self._fetch(sa.select(sa.func.max(classes.c.position)))[0][0] or 0

    def get_member_ids(self, class_id: int) -> list[int]:
        """Return `class_id` and the ids of the classes that were merged into it."""
        return [
            row.id for row in self._fetch(sa.select(classes.c.id).where(resolved_class == class_id))
        ]

    def get_image_ids(self, selection: Selection | None = None) -> list[int]:
        return selection_queries.select_image_ids(self.database, selection or Selection())

    def get_box_ids(self, selection: Selection) -> list[int]:
        return selection_queries.select_box_ids(self.database, selection)

    def get_image(self, image_id: int) -> ProjectImage:
        return next(self.iter_images([image_id]))

    def iter_images(self, ids: Sequence[int]) -> Iterator[ProjectImage]:
        """Yield the images with `ids`, in that order."""
        query = sa.select(
            *images.c["id", "folder_id", "name", "width", "height", "orientation", "fingerprint"],
            resolved_state,
            *images.c["pinned", "split", "clip", "seconds"],
        )
        for chunk in _iter_chunks(ids):
            rows = {row[0]: row for row in self._fetch(query.where(is_in(images.c.id, chunk)))}
            for image_id in chunk:
                _, directory, name, *file, state, pinned, split, clip, seconds = rows[image_id]
                width, height, orientation, fingerprint = file
                path = self.directories.get_path(directory) / name
                yield ProjectImage(
                    *(image_id, path, width, height, orientation),
                    *(fingerprint, ImageState(state), pinned, split and Split(split)),
                    *(clip, seconds),
                )

    def iter_labels(self, ids: Sequence[int]) -> Iterator[tuple[ProjectImage, list[Box]]]:
        """Yield each image with its boxes, in the order of `ids`."""
        for chunk in _iter_chunks(ids):
            by_image: dict[int, list[Box]] = {image_id: [] for image_id in chunk}
            for box in self._fetch_boxes(is_in(boxes.c.image_id, chunk)):
                by_image[box.image_id].append(box)
            yield from ((image, by_image[image.id]) for image in self.iter_images(chunk))

    def get_image_boxes(self, image_id: int) -> list[Box]:
        return self._fetch_boxes(boxes.c.image_id == image_id)

    def get_boxes(self, ids: Iterable[int]) -> list[Box]:
        return self._fetch_boxes(is_in(boxes.c.id, ids))

    def get_recent_image_ids(self, class_id: int, limit: int) -> list[int]:
        """Return the images with the newest boxes of `class_id`, but none checked in a count."""
        is_usable = sa.exists().where(
            images.c.id == boxes.c.image_id,
            image_is_present,
            ~images.c.excluded,
            images.c.review.is_(None),
        )
        query = sa.select(boxes.c.image_id).where(has_class(class_id), ~boxes.c.crowd, is_usable)
        rows = self._fetch(query.order_by(boxes.c.id.desc()).limit(_RECENT_BOX_COUNT))
        return list(dict.fromkeys(image_id for (image_id,) in rows))[:limit]

    def count_class_boxes(self, class_id: int) -> int:
        present = boxes.c.image_id.not_in(sa.select(images.c.id).where(images.c.removed))
        return int(
            self._fetch(sa.select(sa.func.count()).where(has_class(class_id), present))[0][0]
        )

    def count_image_boxes(self, image_ids: Iterable[int]) -> Counter[int]:
        query = sa.select(boxes.c.image_id, sa.func.count()).group_by(boxes.c.image_id)
        rows = self._fetch(query.where(is_in(boxes.c.image_id, image_ids), box_is_present))
        return Counter({image_id: count for image_id, count in rows})  # noqa: C416

    def find_by_origin(self, origin: Origin) -> set[int]:
        """Return the ids of the images that have a box of `origin`."""
        query = sa.select(boxes.c.image_id).where(boxes.c.origin == origin.value, box_is_present)
        return {image_id for (image_id,) in self._fetch(query.distinct())}

    def get_suggestions(self, image_id: int) -> list[Suggestion]:
        """Return the suggestions on `image_id`, including decided ones."""
        query = sa.select(
            *suggestions.c["x1", "y1", "x2", "y2", "score", "verdict", "id", "track", "source"],
            resolved_class.label("label_class"),
        ).select_from(join_classes(suggestions))
        return [
            Suggestion(
                *(image_id, r.label_class, r[:4], r.score, Verdict(r.verdict), r.id, r.track),
                source=SuggestionSource(r.source),
            )
            for r in self._fetch(query.where(suggestions.c.image_id == image_id))
        ]

    def count_images(self) -> Counter[tuple[ImageState, Split | None]]:
        query = sa.select(resolved_state, images.c.split, sa.func.count()).where(image_is_present)
        rows = self._fetch(query.group_by(resolved_state, images.c.split))
        return Counter({(ImageState(state), split and Split(split)): n for state, split, n in rows})

    def count_labelled(
        self, splits: Sequence[Split | None] | None, limit: int, without: Origin | None = None
    ) -> int:
        """Count the labelled images, in `splits` if given, that have no box of origin `without`."""
        query = sa.select(images.c.id).where(
            image_is_present, resolved_state == ImageState.LABELLED.value
        )
        if splits is not None:
            query = query.where(sa.func.coalesce(images.c.split, "").in_([s or "" for s in splits]))
        if without:
            on_image = boxes.c.image_id == images.c.id, box_is_present
            query = query.where(~sa.exists().where(*on_image, boxes.c.origin == without.value))
        return len(self._fetch(query.limit(limit)))

    def count_boxes(self) -> Counter[tuple[int, Split | None]]:
        """Return the box counts by class id and split."""
        counts: Counter[tuple[int, Split | None]] = Counter()
        query = sa.select(images.c.split, sa.func.count()).group_by(images.c.split)
        # "+ 0" makes SQLite start from the class's boxes, where it might walk every image.
        joined = boxes.join(images, images.c.id == boxes.c.image_id + 0)
        query = query.select_from(joined).where(image_is_present)
        for label_class in self.get_classes():
            for split, count in self._fetch(query.where(has_class(label_class.id))):
                counts[label_class.id, split and Split(split)] = count
        return counts

    def sample_box_shapes(self, limit: int) -> list[tuple[float, float, float, float]]:
        """Return the center and size of about `limit` boxes, as fractions of their image's size."""
        step = 1 + (self._fetch(sa.select(sa.func.count()).select_from(boxes))[0][0] // limit)
        box, image = boxes.c, images.c
        query = sa.select(
            (box.x1 + box.x2) / 2 / image.width,
            (box.y1 + box.y2) / 2 / image.height,
            (box.x2 - box.x1) / image.width,
            (box.y2 - box.y1) / image.height,
        ).join_from(boxes, images)
        return [
            tuple(row)
            for row in self._fetch(query.where(box.id % step == 0, box_is_present, ~image.removed))
        ]

    def get_intensity(self) -> tuple[float, float] | None:
        """Return the intensity range that scales all of the project's images above 8 bits."""
        span = sa.select(sa.func.min(images.c.intensity_low), sa.func.max(images.c.intensity_high))
        low, high = self._fetch(span.where(~images.c.removed))[0]
        return None if low is None else (low, high)

    def get_file_ids(self, include_removed: bool = True) -> dict[Path, int]:
        """Return the id of every file that the project knows."""
        query = sa.select(*images.c["folder_id", "name", "id"])
        rows = self._fetch(query if include_removed else query.where(image_is_present))
        return {self.directories.get_path(parent) / name: id_ for parent, name, id_ in rows}

    def _fetch_boxes(self, condition: sa.ColumnElement[bool]) -> list[Box]:
        columns = boxes.c["x1", "y1", "x2", "y2", "crowd", "difficult", "origin", "id", "track"]
        query = sa.select(boxes.c.image_id, resolved_class, *columns).select_from(
            join_classes(boxes)
        )
        rows = self._fetch(query.where(condition).order_by(boxes.c.id))
        return [
            Box(image, class_id, (x1, y1, x2, y2), crowd, difficult, _ORIGINS[origin], id_, track)
            for image, class_id, x1, y1, x2, y2, crowd, difficult, origin, id_, track in rows
        ]

    def _fetch(self, query: sa.Executable) -> Sequence[Any]:
        with self.database.open_connection() as connection:
            return connection.execute(query).all()


def _iter_chunks(ids: Sequence[int]) -> Iterator[Sequence[int]]:
    return (ids[start : start + _IMAGES_PER_READ] for start in range(0, len(ids), _IMAGES_PER_READ))

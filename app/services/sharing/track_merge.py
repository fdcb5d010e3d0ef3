"""Merge another copy's tracks. Each copy allocates its own track ids, so they may collide."""

import itertools
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from app.domain.edits import Change, Update
from app.domain.labels import Box, Corners, Suggestion
from app.services.labelling.edits import mark_ends
from app.services.sharing.snapshots import IdMap
from app.storage.store import Store
from app.storage.tracks import get_next_track_id, read_track_ends

BoxKey = tuple[int, Corners]  # an image's id and a box's corners


@dataclass(frozen=True)
class ProjectTracks:
    track_ids: dict[BoxKey, int] = field(default_factory=dict)
    ends: Sequence[Suggestion] = ()

    def remap_ids(self, ids: IdMap) -> "ProjectTracks":
        """Return a copy with ids mapped through `ids`. Unmapped items are dropped."""
        images, classes = ids.images, ids.classes
        return ProjectTracks(
            {
                (images[key], xyxy): track
                for (key, xyxy), track in self.track_ids.items()
                if key in images
            },
            [
                replace(end, image_id=images[end.image_id], class_id=classes[end.class_id])
                for end in self.ends
                if end.image_id in images and end.class_id in classes
            ],
        )


def read_tracks(store: Store, frame_ids: Collection[int]) -> ProjectTracks:
    end_image_ids = sorted({image_id for _, image_id in read_track_ends(store)})
    return ProjectTracks(
        _get_track_ids(_read_boxes_by_key(store, frame_ids)),
        [
            end
            for key in end_image_ids
            for end in store.get_suggestions(key)
            if end.track is not None
        ],
    )


def merge_tracks(
    store: Store, theirs: ProjectTracks, incoming_image_ids: Collection[int]
) -> tuple[dict[BoxKey, int], list[Change]]:
    """Return our track ids for the boxes of `theirs`, and the changes that start and end tracks.

    `incoming_image_ids` are the images that receive their boxes. A track that shares a box with one
    of ours continues it.
    """
    boxes = _read_boxes_by_key(store, {image_id for image_id, _ in theirs.track_ids})
    retained = {
        box_key: track
        for box_key, track in theirs.track_ids.items()
        if box_key in boxes or box_key[0] in incoming_image_ids
    }
    ours = _get_track_ids(boxes)
    # Where they split one of ours in two, only one part may keep its id.
    continued = {
        ours[box_key]: track for box_key, track in reversed(retained.items()) if box_key in ours
    }
    track_id_map: dict[int | None, int] = {
        track: our_track for our_track, track in continued.items()
    }
    new_tracks = sorted(set(retained.values()) - track_id_map.keys())
    track_id_map.update(zip(new_tracks, itertools.count(get_next_track_id(store))))

    track_ids = {box_key: track_id_map[track] for box_key, track in retained.items()}
    starts = [
        Update("boxes", [box.id], {"track": track_ids[box_key]})
        for box_key, box in boxes.items()
        if box.track is None and box_key in track_ids
    ]
    existing_ends = set(read_track_ends(store))
    ends = (replace(end, track=track_id_map.get(end.track)) for end in theirs.ends)
    return track_ids, [
        *starts,
        *mark_ends(end for end in ends if (end.track, end.image_id) not in existing_ends),
    ]


def _read_boxes_by_key(store: Store, image_ids: Collection[int]) -> dict[BoxKey, Box]:
    labelled = store.iter_labels(sorted(image_ids))
    return {(image.id, box.xyxy): box for image, boxes in labelled for box in boxes}


def _get_track_ids(boxes: Mapping[BoxKey, Box]) -> dict[BoxKey, int]:
    return {box_key: box.track for box_key, box in boxes.items() if box.track is not None}

"""Edits of entire tracks, and of many frames of a clip at once. Each is one undo step."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from app.domain.edits import Edit, Insert, Update
from app.domain.labels import Box, ImageState, Suggestion
from app.services.clips.clip import LabelledClip
from app.services.labelling import edits
from app.storage.store import Store
from app.storage.tracks import get_next_track_id
from yolocore.language import tr_noop


def assign_track_ids[Item: (Box, Suggestion)](store: Store, items: Sequence[Item]) -> list[Item]:
    """Return `items`, with a new track id on each that has none."""
    track_ids = _iter_unused_ids(store)
    return [replace(item, track=next(track_ids)) if item.track is None else item for item in items]


def start_tracks(store: Store, boxes: Sequence[Box]) -> Edit:
    """Return an edit that starts a track at each of `boxes` that has none."""
    changes = [
        Update("boxes", [box.id], {"track": track_id})
        for box, track_id in zip(
            (box for box in boxes if box.track is None), _iter_unused_ids(store), strict=False
        )
    ]
    return Edit(tr_noop("follow boxes"), changes, boxes[0].image_id if boxes else None)


def end_tracks(clip: LabelledClip, frame: int, items: Sequence[Box | Suggestion]) -> Edit:
    """Return an edit that ends the tracks of `items` before `frame`, deleting later labels."""
    tracked = [item for item in items if item.track is not None]
    later_box_ids = [box.id for index, box in _iter_labels(clip, tracked) if index >= frame]
    changes = (
        [*edits.delete_boxes(later_box_ids).changes, *edits.mark_ends(tracked)] if tracked else []
    )
    return Edit(tr_noop("end a track"), changes, clip.frames[frame].id)


def get_track_labels(clip: LabelledClip, items: Sequence[Box | Suggestion]) -> list[Box]:
    """Return the labels, on any frame, of the tracks of `items`."""
    return [box for _, box in _iter_labels(clip, items)]


def accept_frames_until(
    clip: LabelledClip,
    last_frame: int,
    has_new_objects: Callable[[int], bool] = lambda frame: False,
) -> tuple[Edit, int, int]:
    """Return an edit that accepts the propagated boxes up to `last_frame` and finishes the frames.

    Also return the counts of frames that change, and that stay unfinished since `has_new_objects`
    reports an object that would be learned as background. Frames with no track are unchanged.
    """
    rows, finished_ids, started_ids, changed_count, unfinished_count = [], [], [], 0, 0
    for frame, image in enumerate(clip.frames[: last_frame + 1]):
        suggestions = clip.get_tracked_suggestions(frame)
        is_touched = suggestions or any(box.track is not None for box in clip.get_boxes(frame))
        if not is_touched or image.state is ImageState.EXCLUDED:
            continue
        is_finishing = image.state is not ImageState.LABELLED and not image.pinned
        if is_finishing and has_new_objects(frame):
            is_finishing, unfinished_count = False, unfinished_count + 1
            started_ids += [image.id] * (image.state is ImageState.UNLABELLED)
        rows += edits.to_box_rows(image, map(edits.to_accepted_box, suggestions))
        finished_ids += [image.id] * is_finishing
        changed_count += bool(suggestions or is_finishing)
    changes = [
        Insert("boxes", rows),
        *edits.mark_labelled(finished_ids).changes,
        Update("images", started_ids, {"state": ImageState.UNFINISHED.value}),
    ]
    edit = Edit(
        tr_noop("accept up to here"), changes if changed_count else [], clip.frames[last_frame].id
    )
    return edit, changed_count, unfinished_count


def _iter_labels(
    clip: LabelledClip, items: Iterable[Box | Suggestion]
) -> Iterator[tuple[int, Box]]:
    for track_id in clip.tracks.keys() & {item.track for item in items}:
        yield from clip.tracks[track_id].labels.items()


def _iter_unused_ids(store: Store) -> Iterator[int]:
    return itertools.count(get_next_track_id(store))

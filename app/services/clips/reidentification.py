"""Re-identification: assigning a new box to a recently lost track of the same object."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from app.domain.labels import Box, Corners, ProjectImage, Suggestion
from app.services.clips.clip import LabelledClip
from yolocore.boxes import Floats
from yolocore.errors import InputError
from yolocore.images import read_image
from yolocore.tracking.appearance import compute_histograms, embed_histograms

_MAX_LOST_SECONDS = 3.0
_SEARCH_RADIUS, _RADIUS_PER_SECOND = 1.0, 1.5  # in box sizes
_MAX_SIZE_RATIO = 1.6
_MIN_COLOR_SIMILARITY = 0.92  # strict, since a wrong track is worse than a new one
_DECODED_SIDE = 640


def reidentify_tracks[Item: (Box, Suggestion)](
    clip: LabelledClip, frame: int, items: Sequence[Item]
) -> list[Item]:
    """Return `items`, where each that is on a lost object has that object's track.

    An item must match one lost track in class, position, size and color, and be the only match.
    """
    lost = _find_lost_tracks(clip, frame)
    matches = [
        [
            track_id
            for track_id, last in lost.items()
            if item.track is None and _is_same_object(clip, track_id, last, frame, item)
        ]
        for item in items
    ]
    return [
        replace(item, track=track_ids[0])
        if len(track_ids) == matches.count(track_ids) == 1
        else item
        for item, track_ids in zip(items, matches, strict=True)
    ]


def _find_lost_tracks(clip: LabelledClip, frame: int) -> dict[int, tuple[int, Corners]]:
    """Return the last frame and box of each track that was lost shortly before `frame`."""
    return {
        track_id: (propagation.next_frame - 1, propagation.boxes[-1].xyxy)
        for track_id, fills in clip.gap_fills.items()
        for gap, propagation in fills
        if propagation.is_done
        and propagation.next_frame <= frame < min(gap.stop, propagation.stop)
        and clip.times[frame] - clip.times[propagation.next_frame - 1] <= _MAX_LOST_SECONDS
    }


def _is_same_object(
    clip: LabelledClip, track_id: int, last: tuple[int, Corners], frame: int, item: Box | Suggestion
) -> bool:
    track = clip.tracks[track_id]
    # Boxes that were propagated just before the loss may hold only background.
    keyframe = max((index for index in track.keyframes if index < frame), default=track.frames[0])
    label = track.labels[keyframe]
    size = _compute_size(item.xyxy)
    ratio = min(
        (size / _compute_size(xyxy) for xyxy in (label.xyxy, last[1])), key=lambda r: max(r, 1 / r)
    )
    distance = math.hypot(*np.subtract(item.xyxy, last[1]).reshape(2, 2).mean(0))
    radius = _SEARCH_RADIUS + _RADIUS_PER_SECOND * (clip.times[frame] - clip.times[last[0]])
    if (
        label.class_id != item.class_id
        or distance > radius * size
        or max(ratio, 1 / ratio) > _MAX_SIZE_RATIO
    ):
        return False
    try:
        label_colors = _embed_colors(clip.frames[keyframe], label.xyxy)
        item_colors = _embed_colors(clip.frames[frame], item.xyxy)
    except InputError:
        return False
    return bool(label_colors @ item_colors >= _MIN_COLOR_SIMILARITY)


def _compute_size(xyxy: Corners) -> float:
    return math.sqrt(max(1, (xyxy[2] - xyxy[0]) * (xyxy[3] - xyxy[1])))


def _embed_colors(image: ProjectImage, xyxy: Corners) -> Floats:
    array = read_image(image.path, None, _DECODED_SIDE)
    return np.asarray(
        embed_histograms(
            compute_histograms(array, np.array([xyxy]) * array.shape[1] / image.width)
        )[0]
    )

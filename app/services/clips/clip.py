"""A clip that is being labelled: its frames, its tracks, and the boxes propagated from them.

Only labels and track ends are stored. Propagated boxes are derived from those, so an edit or an
undo changes only its own rows.
"""

import bisect
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np

from app.domain.edits import EditResult
from app.domain.labels import Box, ProjectImage, Suggestion
from app.domain.progress import SILENT, Progress
from app.domain.tracks import LabelTrack, TrackedSuggestion, TrackGap, is_frame_withheld
from app.services.clips.propagation import Observe, Propagation
from app.services.labelling.suggestions import MATCH_IOU, to_xyxy
from app.storage.store import Store
from app.storage.tracks import read_frame_ids, read_rejected_boxes, read_track_ends
from yolocore.boxes import Floats, compute_iou

_MAX_TRACKING_INTERVAL_SECONDS = 0.5  # frames further apart are treated as stills
_CUT_SECONDS = 2.0  # no box is propagated over a longer interval between frames
_VELOCITY_SECONDS = 0.6
_UNDO_CACHE_SIZE = 4
_CROSSING_IOU = 0.25
_DEBOUNCE_SECONDS = 0.5
_TRACKED_IOU = 0.3  # low, since a propagated box may fit its object loosely


class GapFill(NamedTuple):
    """A gap, and the propagation whose boxes fill it."""

    gap: TrackGap
    propagation: Propagation

    @property
    def tracked_frames(self) -> range:
        """The frames of the gap that have a box so far."""
        return range(self.gap.start + 1, min(self.gap.stop, self.propagation.next_frame))

    def is_pending(self, frame: int) -> bool:
        """Return whether a box may still be computed for `frame`."""
        return not self.propagation.is_done and self.propagation.next_frame <= frame < self.gap.stop


class LabelledClip:
    """A frame is an index into `frames`, which holds only those extracted from the video."""

    def __init__(self, store: Store, name: str) -> None:
        self.name, self._store = name, store
        self.frames: list[ProjectImage] = list(store.iter_images(read_frame_ids(store, name)))
        self.frame_of = {image.id: frame for frame, image in enumerate(self.frames)}
        self.times: Floats = np.array([image.seconds for image in self.frames], float)
        self.tracks: dict[int, LabelTrack] = {}
        self.gap_fills: dict[int, list[GapFill]] = {}  # by track
        self._boxes: dict[int, Box] = {}
        self._boxes_on: defaultdict[int, dict[int, Box]] = defaultdict(dict)  # by frame and id
        self._labels: defaultdict[int, dict[int, Box]] = defaultdict(dict)  # by track and frame
        self._ends: set[tuple[int, int]] = set()  # track and frame
        self._uncertain_tracks: dict[int, frozenset[int]] = {}  # by frame
        self._rejected: Floats = np.empty((0, 4))
        self._propagations: dict[int, list[Propagation]] = {}
        intervals = np.diff(self.times)
        median_interval = np.median(intervals) if len(intervals) else np.inf
        is_cut = intervals > max(_CUT_SECONDS, 3 * median_interval)
        self._cuts: list[int] = [*(np.flatnonzero(is_cut) + 1).tolist(), len(self.frames)]
        self.read_labels()
        self.is_tracking = bool(self.tracks or median_interval <= _MAX_TRACKING_INTERVAL_SECONDS)

    def read_labels(self) -> None:
        labelled = self._store.iter_labels(list(self.frame_of))
        self._replace_boxes(list(self._boxes), [box for _, boxes in labelled for box in boxes])

    def apply_changes(self, applied: EditResult) -> None:
        """Update the clip after an edit, reading only the rows that `applied` touched."""
        image_ids = applied.get_changed_ids("images") & self.frame_of.keys()
        for image in self._store.iter_images(list(image_ids)):
            self.frames[self.frame_of[image.id]] = image
        if applied.tables & {"boxes", "suggestions"}:
            box_ids = applied.get_changed_ids("boxes")
            self._replace_boxes(box_ids, self._store.get_boxes(box_ids))

    def reuse_propagations(self, previous: Self) -> None:
        """Keep the boxes that `previous`, a clip of the same frames, has propagated."""
        self._propagations = previous._propagations
        self._replace_boxes((), (), self.tracks)

    def get_boxes(self, frame: int) -> list[Box]:
        return list(self._boxes_on[frame].values())

    def get_tracked_suggestions(self, frame: int) -> list[TrackedSuggestion]:
        """Return the propagated boxes of `frame`, except those on a label with no track."""
        suggestions = [
            TrackedSuggestion(
                self.frames[frame].id,
                gap.label.class_id,
                tracked_box.xyxy,
                1,
                track=track,
                origin=tracked_box.origin,
                is_uncertain=tracked_box.is_uncertain,
            )
            for track, fills in self.gap_fills.items()
            for gap, propagation in fills
            if gap.start < frame < gap.stop and (tracked_box := propagation.get_box(frame))
        ]
        untracked = [box for box in self.get_boxes(frame) if box.track is None]
        if not (suggestions and untracked):
            return suggestions
        is_labelled = (compute_iou(to_xyxy(suggestions), to_xyxy(untracked)) > MATCH_IOU).any(1)
        return [suggestions[index] for index in np.flatnonzero(~is_labelled)]

    def is_ready(self, frame: int) -> bool:
        """Return whether every propagated box of `frame` has been computed."""
        return not any(fill.is_pending(frame) for fill in self.get_pending_fills(frame))

    def filter_new_objects(self, frame: int, pending: Sequence[Suggestion]) -> list[Suggestion]:
        """Return the `pending` suggestions of `frame` that are on objects with no track.

        A rejected suggestion is not offered again at the same position on other frames.
        """
        if not pending or is_frame_withheld(self.frames, frame) or not self.is_ready(frame):
            return []
        tracked = [box for box in self.get_boxes(frame) if box.track is not None]
        pending_xyxy = to_xyxy(pending)
        tracked_xyxy = to_xyxy([*tracked, *self.get_tracked_suggestions(frame)])
        is_known = (compute_iou(pending_xyxy, tracked_xyxy) > _TRACKED_IOU).any(1)
        is_known |= (compute_iou(pending_xyxy, self._rejected) > MATCH_IOU).any(1)
        return [pending[index] for index in np.flatnonzero(~is_known).tolist()]

    def get_uncertain_tracks(self, frame: int) -> frozenset[int]:
        """Return the tracks whose box on `frame` is a weak match, or crosses another box."""
        if frame in self._uncertain_tracks:
            return self._uncertain_tracks[frame]
        suggestions = self.get_tracked_suggestions(frame)
        boxes = to_xyxy([*suggestions, *self.get_boxes(frame)])
        crossing_mask = (compute_iou(boxes[: len(suggestions)], boxes) > _CROSSING_IOU).sum(1) > 1
        track_ids = frozenset(
            suggestion.track
            for suggestion, is_crossing in zip(suggestions, crossing_mask, strict=True)
            if suggestion.track is not None and (is_crossing or suggestion.is_uncertain)
        )
        if self.is_ready(frame):
            self._uncertain_tracks[frame] = track_ids
        return track_ids

    def get_newly_uncertain_tracks(self, frame: int) -> frozenset[int]:
        """Return the tracks that are uncertain on `frame`, and were not shortly before."""
        start = min(frame - 1, np.searchsorted(self.times, self.times[frame] - _DEBOUNCE_SECONDS))
        recent = map(self.get_uncertain_tracks, range(max(0, start), frame))
        return self.get_uncertain_tracks(frame).difference(*recent)

    def get_lost_tracks(self, frame: int) -> list[int]:
        """Return the tracks whose last propagated box is on the frame before `frame`."""
        return [
            track_id
            for track_id, fills in self.gap_fills.items()
            if any(
                propagation.is_done and propagation.next_frame == frame < gap.stop
                for gap, propagation in fills
            )
        ]

    def get_pending_fills(self, last_frame: int) -> list[GapFill]:
        """Return the fills that still lack boxes on frames up to `last_frame`."""
        return [
            fill
            for fills in self.gap_fills.values()
            for fill in fills
            if fill.is_pending(min(last_frame, fill.gap.stop - 1))
        ]

    def _replace_boxes(
        self, box_ids: Iterable[int], boxes: Iterable[Box], also_changed: Iterable[int] = ()
    ) -> None:
        changed = set(also_changed)
        for box in filter(None, (self._boxes.pop(box_id, None) for box_id in box_ids)):
            frame = self.frame_of[box.image_id]
            del self._boxes_on[frame][box.id]
            self._uncertain_tracks.pop(frame, None)
            if box.track is not None:
                self._labels[box.track].pop(frame, None)
                changed.add(box.track)
        for box in boxes:
            if box.image_id in self.frame_of:
                frame = self.frame_of[box.image_id]
                self._boxes[box.id] = self._boxes_on[frame][box.id] = box
                self._uncertain_tracks.pop(frame, None)
                if box.track is not None:
                    self._labels[box.track][frame] = box
                    changed.add(box.track)
        ends = {
            (track, self.frame_of[image_id])
            for track, image_id in read_track_ends(self._store)
            if image_id in self.frame_of
        }
        changed.update(track for track, _ in ends ^ self._ends)
        self._ends = ends
        self._rejected = np.array(read_rejected_boxes(self._store, self.name), float).reshape(-1, 4)
        ends_by_track = defaultdict(list)
        for track_id, frame in sorted(ends):
            ends_by_track[track_id].append(frame)
        for track_id in changed:
            previous = self._get_frame_propagations(track_id)
            self._plan_fills(
                track_id,
                LabelTrack(dict(self._labels[track_id]), ends_by_track[track_id], len(self.frames)),
            )
            for frame, _ in previous ^ self._get_frame_propagations(track_id):
                self._uncertain_tracks.pop(frame, None)

    def _get_frame_propagations(self, track_id: int) -> set[tuple[int, Propagation]]:
        fills = self.gap_fills.get(track_id, ())
        return {
            (frame, propagation)
            for gap, propagation in fills
            for frame in range(gap.start + 1, gap.stop)
        }

    def _plan_fills(self, track_id: int, track: LabelTrack) -> None:
        """Assign a propagation to each gap of `track`, reusing a cached one where it fits."""
        if not track.labels:
            self.tracks.pop(track_id, None)
            self.gap_fills.pop(track_id, None)
            return
        cached, fills = self._propagations.get(track_id, []), []
        for gap in track.gaps:
            next_cut = self._cuts[bisect.bisect_right(self._cuts, gap.start)]
            propagation = next((candidate for candidate in cached if candidate.can_fill(gap)), None)
            if propagation is None:
                velocity = self._estimate_velocity(track, gap.start)
                propagation = Propagation(gap, gap.stop if gap.target else next_cut, velocity)
            fills.append(GapFill(gap, propagation))
        used = [fill.propagation for fill in fills]
        unused = [propagation for propagation in cached if propagation not in used]
        self._propagations[track_id] = [*dict.fromkeys(used), *unused[:_UNDO_CACHE_SIZE]]
        self.tracks[track_id], self.gap_fills[track_id] = track, fills

    def _estimate_velocity(self, track: LabelTrack, frame: int) -> Floats | None:
        """Return the object's velocity at its label on `frame`, if it has a recent label."""
        now = self.times[frame]
        first_frame = int(np.searchsorted(self.times, now - _CUT_SECONDS))
        previous_frames = [
            index
            for index in range(first_frame, frame)
            if index in track.labels and self.times[index] < now
        ]
        if not previous_frames:
            return None
        ages = now - self.times[previous_frames]
        best = int(np.abs(ages - _VELOCITY_SECONDS).argmin())
        shift = np.subtract(track.labels[frame].xyxy, track.labels[previous_frames[best]].xyxy)
        return np.asarray((shift[:2] + shift[2:]) / 2 / ages[best])


def fill_gaps(
    fills: Iterable[GapFill],
    observe: Observe,
    frame: int,
    last_frame: int,
    progress: Progress = SILENT,
) -> None:
    """Compute the boxes up to `last_frame`, starting with those that `frame` needs.

    Tracks advance in lockstep, so that each image is decoded once for all of them.
    """

    def get_priority(fill: GapFill) -> tuple[bool, int]:
        return fill.gap.stop <= frame, fill.propagation.next_frame

    pending = list(fills)
    while pending := [
        fill for fill in pending if fill.is_pending(min(last_frame, fill.gap.stop - 1))
    ]:
        if progress.should_stop():
            return
        min(pending, key=get_priority).propagation.process_frame(observe)

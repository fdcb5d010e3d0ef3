"""The final tracks of a finished recording: linked, filtered, interpolated and smoothed."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from yolocore.boxes import Floats, clip_boxes, get_areas
from yolocore.tracking.borders import find_border_point
from yolocore.tracking.linking import get_majority_class, link_tracklets
from yolocore.tracking.motion import compute_centers
from yolocore.tracking.poses import IDENTITY, Poses, invert_poses, transform_boxes
from yolocore.tracking.tracks import (
    MAX_STATIC_DISTANCE,
    MIN_STATIC_SCORE_FRACTION,
    Recording,
    Track,
    Tracklet,
)

MIN_SECONDS, MIN_DETECTIONS = 0.3, 3  # of confident detections, or it is spurious
MIN_CONFIDENT_FRACTION = 0.25  # of its whole span
MIN_STATIC_SECONDS = 0.7
STEADY_FRACTION = 0.75  # a static track that is confident for less must match the best class
DUPLICATE_COVERAGE, DUPLICATE_FRACTION = 0.6, 0.8  # of its area, for this fraction of its span
SMOOTHING_SECONDS, MAX_SMOOTHING_DISTANCE = 0.12, 0.3  # the distance is in sizes
VELOCITY_TOLERANCE = 0.15  # of the speed, between tracks that corroborate each other
_DUPLICATE_SAMPLE_COUNT = 50


def refine(recording: Recording, times: Floats, size_wh: tuple[int, int]) -> list[Track]:
    """Return complete tracks from a `Tracker`'s `recording`. `times` has every frame's seconds."""
    if len(times) < 2:
        return []
    tracklets, poses = recording.tracklets, recording.poses
    if poses is not None:
        tracklets = [replace(t, xyxy=transform_boxes(t.xyxy, poses[t.frames])) for t in tracklets]
    linked = _remove_spurious_tracklets(link_tracklets(tracklets, times, size_wh), times)
    linked.sort(key=lambda tracklet: -tracklet.scores.sum())
    tracks = _remove_duplicate_tracks([_interpolate_track(tracklet, times) for tracklet in linked])
    tracks.sort(key=lambda track: track.frames[0])
    return [
        _finalize_track(replace(track, id=track_id), len(times), size_wh, poses)
        for track_id, track in enumerate(tracks, 1)
    ]


def _finalize_track(
    track: Track, frame_count: int, size_wh: tuple[int, int], poses: Poses | None
) -> Track:
    """Convert `track` from scene to image coordinates, and extrapolate it to the image border."""
    scene_xyxy, frames = track.xyxy, track.frames
    own_poses = np.tile(IDENTITY, (len(frames), 1)) if poses is None else poses[frames]
    xyxy = transform_boxes(scene_xyxy, invert_poses(own_poses))
    entry_point = find_border_point(scene_xyxy[::-1], size_wh, own_poses[0])
    exit_point = find_border_point(scene_xyxy, size_wh, own_poses[-1])
    return replace(
        track,
        xyxy=clip_boxes(xyxy, (0, 0, *size_wh)).astype(np.float32),
        scene_xyxy=None if poses is None else scene_xyxy.astype(np.float32),
        entry_point=entry_point if frames.start > 0 else None,
        exit_point=exit_point if frames.stop < frame_count else None,
    )


def _remove_spurious_tracklets(tracklets: list[Tracklet], times: Floats) -> list[Tracklet]:
    """Return the `tracklets` that have enough evidence of an object."""
    durations = np.gradient(times)
    velocities = np.array([_compute_mean_velocity(t, times) for t in tracklets]).reshape(-1, 2)
    scores_by_class = defaultdict(list)
    for tracklet in tracklets:
        scores_by_class[get_majority_class(tracklet)].append(tracklet.scores)
    typical = {
        key: float(np.quantile(np.concatenate(scores), 0.75))
        for key, scores in scores_by_class.items()
    }
    min_static_seconds = min(MIN_STATIC_SECONDS, float(durations.sum()) / 2)

    def is_real(tracklet: Tracklet) -> bool:
        confident = durations[tracklet.frames[tracklet.confident]]
        span = float(durations[tracklet.frames[0] : tracklet.frames[-1] + 1].sum())
        if confident.sum() < MIN_CONFIDENT_FRACTION * span:
            return False
        has_lasted = confident.sum() >= MIN_SECONDS
        if not _is_static(tracklet):
            if len(confident) >= MIN_DETECTIONS and has_lasted:
                return True
            # A fast object is briefly in view. It needs a high score, and if it has only two
            # boxes at a high frame rate, another track with the same velocity.
            velocity = _compute_mean_velocity(tracklet, times)
            differences = np.linalg.norm(velocities - velocity, axis=1)
            is_common = (differences < VELOCITY_TOLERANCE * np.linalg.norm(velocity)).sum() > 1
            min_score = MIN_STATIC_SCORE_FRACTION * typical[get_majority_class(tracklet)]
            return bool(
                len(confident) >= (2 if is_common or has_lasted else MIN_DETECTIONS)
                and np.median(tracklet.scores) >= min_score
            )
        if len(confident) < MIN_DETECTIONS or not has_lasted:
            return False
        is_steady = confident.sum() >= STEADY_FRACTION * span
        typical_score = (
            typical[get_majority_class(tracklet)] if is_steady else max(typical.values())
        )
        has_low_score = (
            np.quantile(tracklet.scores, 0.75) < MIN_STATIC_SCORE_FRACTION * typical_score
        )
        return bool(confident.sum() >= min_static_seconds and not has_low_score)

    return list(filter(is_real, tracklets))


def _compute_mean_velocity(tracklet: Tracklet, times: Floats) -> Floats:
    start, end = compute_centers(tracklet.xyxy[[0, -1]])
    return np.asarray((end - start) / max(np.ptp(times[tracklet.frames]), 1e-6))


def _is_static(tracklet: Tracklet) -> bool:
    travelled = np.hypot(*np.ptp(compute_centers(tracklet.xyxy), axis=0))
    return bool(travelled < MAX_STATIC_DISTANCE * np.sqrt(np.median(get_areas(tracklet.xyxy))))


def _interpolate_track(tracklet: Tracklet, times: Floats) -> Track:
    first = int(tracklet.frames[0])
    seconds, detection_times = times[first : tracklet.frames[-1] + 1], times[tracklet.frames]
    *edges, scores = (
        np.interp(seconds, detection_times, values)
        for values in (*tracklet.xyxy.T, tracklet.scores)
    )
    sigma = SMOOTHING_SECONDS * (len(seconds) - 1) / max(float(np.ptp(seconds)), 1e-6)
    distance = float(np.hypot(*np.ptp(compute_centers(tracklet.xyxy), axis=0)))
    size = float(np.sqrt(np.median(get_areas(tracklet.xyxy)).clip(min=1)))
    sigma = min(sigma, MAX_SMOOTHING_DISTANCE * size * (len(seconds) - 1) / max(distance, 1.0))
    # An odd reflection carries the motion on, so that the ends are not pulled inwards.
    margin = int(4 * sigma) + 1
    padded = np.pad(np.array(edges), ((0, 0), (margin, margin)), "reflect", reflect_type="odd")
    xyxy = gaussian_filter1d(padded, sigma)[:, margin:-margin].T
    return Track(0, get_majority_class(tracklet), first, seconds, xyxy, scores.astype(np.float32))


def _remove_duplicate_tracks(sorted_tracks: list[Track]) -> list[Track]:
    """Drop each track that mostly lies inside earlier ones of `sorted_tracks`, strongest first."""
    spans = np.array([(t.frames[0], t.frames[-1], t.class_index) for t in sorted_tracks])
    keep_mask = np.zeros(len(spans), bool)
    for index, track in enumerate(sorted_tracks):
        first, last, class_index = spans[index]
        is_concurrent = (
            keep_mask
            & (spans[:, 0] <= last)
            & (spans[:, 1] >= first)
            & (spans[:, 2] == class_index)
        )
        frames = np.linspace(first, last, _DUPLICATE_SAMPLE_COUNT).round().astype(int)
        coverage = np.zeros(len(frames))
        for other in (sorted_tracks[other_index] for other_index in np.flatnonzero(is_concurrent)):
            shared = (frames >= other.frames.start) & (frames < other.frames.stop)
            track_xyxy = track.xyxy[frames[shared] - first]
            other_xyxy = other.xyxy[frames[shared] - other.first_frame]
            overlap_wh = np.minimum(track_xyxy[:, 2:], other_xyxy[:, 2:]) - np.maximum(
                track_xyxy[:, :2], other_xyxy[:, :2]
            )
            inside = overlap_wh.clip(min=0).prod(1) / get_areas(track_xyxy).clip(min=1)
            coverage[shared] = np.maximum(coverage[shared], inside)
        keep_mask[index] = (coverage > DUPLICATE_COVERAGE).mean() < DUPLICATE_FRACTION
    return [track for track, keep in zip(sorted_tracks, keep_mask, strict=True) if keep]

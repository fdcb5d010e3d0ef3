"""Joining tracklets across gaps, by motion, size, color and class.

Short gaps are closed first, so that each later round compares longer tracklets, whose velocity and
colors are better estimated (Huang, Wu and Nevatia, 2008).
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from yolocore.boxes import Flags, Floats, Ints
from yolocore.tracking import appearance, motion
from yolocore.tracking.motion import MIN_SPEED, MotionState
from yolocore.tracking.tracks import Tracklet

# Each round's longest gap in seconds, and the cost that a link must stay below in it.
ROUNDS = ((0.5, -3.0), (1.0, -2.0), (2.0, -1.0), (4.0, 0.0), (8.0, 0.0))
# A tracklet gives a motion estimate once it spans this time, or this distance in sizes.
MIN_SECONDS, MIN_DISTANCE, MIN_DETECTIONS = 0.15, 1.0, 2
FIT_SECONDS = 0.8  # the window at each end from which position and velocity are taken
MIN_FIT_DETECTIONS = 3
EXIT_DISTANCE = 1.0  # sizes outside the image, from where an object does not return
OVERLAP_SECONDS = 0.3  # a second box may appear on an object just before the first is lost
MAX_JUMP_DISTANCE = 1.0  # sizes
END_NOISE = 0.15  # sizes: a tracklet ends where its boxes have begun to go wrong
# Costs are negative log likelihood ratios, as in the tracker.
LINK_REWARD = 9.0
APPEARANCE_COST = 6.0
TYPICAL_COLOR_DISTANCE = 0.08  # between two views of one object
END_COLOR_SECONDS = 3
OTHER_CLASS_COST = 4.0
COST_PER_OCCLUDED_SECOND = 0.3
BORDER_COST = 3.0  # for each end at the image border, where objects enter and exit


def link_tracklets(
    tracklets: Sequence[Tracklet], times: Floats, size_wh: tuple[int, int]
) -> list[Tracklet]:
    linked = [
        tracklet
        for tracklet in tracklets
        if len(tracklet.frames) >= MIN_DETECTIONS
        and (
            np.ptp(times[tracklet.frames]) >= MIN_SECONDS
            or _compute_extent(tracklet) >= MIN_DISTANCE
        )
    ]
    step = float(np.median(np.diff(times)))
    for round_index, (max_gap_seconds, max_cost) in enumerate(ROUNDS):
        max_gap_seconds = max(max_gap_seconds, (round_index + 1.5) * step)
        linked.sort(key=lambda tracklet: tracklet.frames[0])
        sources, targets, gaps = _find_candidates(linked, times, max_gap_seconds)
        if len(gaps):
            costs = _compute_link_costs(linked, times, size_wh, sources, targets, gaps) - max_cost
            linked = _merge_chains(linked, _select_links(len(linked), sources, targets, costs))
    return linked


def _compute_extent(tracklet: Tracklet) -> float:
    """Return the distance between the first and last box of `tracklet`, in sizes."""
    ends = tracklet.xyxy[[0, -1]]
    size = np.exp(motion.compute_log_sizes(ends).mean(1)).max()
    return float(np.linalg.norm(np.diff(motion.compute_centers(ends), axis=0)) / size)


def _find_candidates(
    tracklets: list[Tracklet], times: Floats, max_gap_seconds: float
) -> tuple[Ints, Ints, Floats]:
    """Return the index pairs whose second starts about when the first ends, and their gaps."""
    starts, ends = (times[[tracklet.frames[end] for tracklet in tracklets]] for end in (0, -1))
    first = np.searchsorted(starts, np.maximum(ends - OVERLAP_SECONDS, starts), side="right")
    counts = (np.searchsorted(starts, ends + max_gap_seconds, side="right") - first).clip(min=0)
    sources = np.repeat(np.arange(len(tracklets)), counts)
    targets = np.arange(counts.sum()) + np.repeat(first - (np.cumsum(counts) - counts), counts)
    ends_later = ends[targets] > ends[sources]
    sources, targets = sources[ends_later], targets[ends_later]
    return sources, targets, starts[targets] - ends[sources]


def _compute_link_costs(
    tracklets: list[Tracklet],
    times: Floats,
    size_wh: tuple[int, int],
    sources: Ints,
    targets: Ints,
    gaps: Floats,
) -> Floats:
    tails = MotionState.concatenate_states(
        [_fit_end_state(tracklet, times, -1, size_wh) for tracklet in tracklets]
    )[sources]
    heads = MotionState.concatenate_states(
        [_fit_end_state(tracklet, times, 0, size_wh) for tracklet in tracklets]
    )[targets]
    occluded_seconds = gaps.clip(min=0)
    costs = (_compute_motion_nll(tails, heads, gaps) + _compute_motion_nll(heads, tails, gaps)) / 2
    tails_truncated, heads_truncated = (
        motion.is_truncated(state.center, state.log_wh, size_wh) for state in (tails, heads)
    )
    costs += motion.compute_shape_nll(
        heads.log_wh - tails.log_wh, occluded_seconds, tails_truncated | heads_truncated
    )
    classes = np.array([get_majority_class(tracklet) for tracklet in tracklets])
    costs += OTHER_CLASS_COST * (classes[sources] != classes[targets])
    at_border = _is_leaving(tails, size_wh) + _is_leaving(heads, size_wh)
    costs += BORDER_COST * at_border * occluded_seconds.clip(max=1)
    costs[_has_exited(tails, gaps, size_wh) | _has_exited(heads, gaps, size_wh)] = np.inf
    costs[_is_jump(tails, heads, gaps)] = np.inf
    costs += COST_PER_OCCLUDED_SECOND * occluded_seconds - LINK_REWARD
    is_feasible = costs < 0  # colours take the most memory to compare, and can only add to a cost
    distances = _compute_color_distances(tracklets, sources[is_feasible], targets[is_feasible])
    costs[is_feasible] += APPEARANCE_COST * np.log1p(distances / TYPICAL_COLOR_DISTANCE)
    return costs


def _compute_color_distances(tracklets: list[Tracklet], sources: Ints, targets: Ints) -> Floats:
    """Return each pair's color distance, from 0 to 1: in full, or at the ends that would meet.

    The smaller of the two counts, since an object's colors change as it turns or enters shade.
    """
    full, head, tail = (
        appearance.embed_histograms(
            np.array([tracklet.histograms[part].sum(0) for tracklet in tracklets])
        )
        for part in (slice(None), slice(END_COLOR_SECONDS), slice(-END_COLOR_SECONDS, None))
    )
    similarities = (
        np.einsum("ij,ij->i", a[sources], b[targets]) for a, b in ((full, full), (tail, head))
    )
    return np.asarray(1 - np.maximum(*similarities))


def get_majority_class(tracklet: Tracklet) -> int:
    return int(np.bincount(tracklet.classes, tracklet.scores).argmax())


def _fit_end_state(
    tracklet: Tracklet, times: Floats, end: int, size_wh: tuple[int, int]
) -> MotionState:
    """Return the motion at the tail (`end` -1), or backwards in time at the head (`end` 0)."""
    offsets = -np.abs(times[tracklet.frames] - times[tracklet.frames[end]])
    is_in_window = offsets >= min(-FIT_SECONDS, np.sort(offsets)[-MIN_FIT_DETECTIONS:][0])
    offsets = offsets[is_in_window]
    boxes = MotionState.from_boxes(tracklet.xyxy[is_in_window].astype(np.float64), size_wh)
    boxes = boxes.complete_state(replace(boxes, log_wh=boxes.log_wh.max(0)))
    log_wh = np.median(boxes.log_wh, axis=0)
    distance = np.hypot(*np.ptp(boxes.center, axis=0)) / np.exp(log_wh.mean())
    # A detector's errors are correlated until time passes or the object moves.
    sample_count = 1 + max(-8 * offsets.min(), 2 * distance)
    weight = min(1.0, sample_count / len(offsets)) / motion.POSITION_NOISE**2
    design = np.column_stack([np.ones(len(offsets)), offsets])
    speed_sigma = max(motion.INITIAL_SPEED_SIGMA, distance / max(-offsets.min(), 1e-6))
    covariance = np.linalg.inv(weight * design.T @ design + np.diag([0, speed_sigma**-2]))
    center, velocity = covariance @ (weight * design.T @ boxes.center)
    variances = [covariance[0, 0] + END_NOISE**2, covariance[0, 1], covariance[1, 1]]
    return MotionState(
        center[None], velocity[None], log_wh[None], np.array([variances]), np.zeros((1, 2))
    )


def _has_exited(states: MotionState, gaps: Floats, size_wh: tuple[int, int]) -> Flags:
    """Return whether each state's own velocity takes it far out of the image within its gap."""
    center = states.center + states.velocity * gaps.clip(min=0)[:, None]
    distances = np.maximum(-center, center - size_wh).max(1)
    return np.asarray(distances > EXIT_DISTANCE * states.size)


def _is_jump(tails: MotionState, heads: MotionState, gaps: Floats) -> Flags:
    """Return whether each pair is in two positions at once, or jumps against its own direction.

    The motion cost has heavy tails, and would accept the next object in a row for this one.
    """
    size = np.maximum(tails.size, heads.size)[:, None]
    offsets = (heads.center - tails.center - tails.velocity * gaps.clip(max=0)[:, None]) / size
    velocities = np.stack([tails.velocity, -heads.velocity]) / size
    speeds = np.linalg.norm(velocities, axis=2)
    is_backward = (speeds > MIN_SPEED) & (
        (offsets * velocities).sum(2) < -MAX_JUMP_DISTANCE * speeds
    )
    is_apart = (gaps <= 0) & (np.linalg.norm(offsets, axis=1) > MAX_JUMP_DISTANCE)
    return np.asarray(is_apart | is_backward.all(0))


def _compute_motion_nll(start: MotionState, end: MotionState, gaps: Floats) -> Floats:
    """Return the negative log likelihood of the state `end`, given `start` and `gaps`."""
    predicted = start.predict_state(gaps.clip(min=0))
    size = np.sqrt(start.size * end.size)[:, None]
    # `end` runs the other way in time, which negates its velocity.
    position, cross, velocity = (predicted.covariance + end.covariance * [1, -1, 1]).T
    offset = (end.center - start.center - start.velocity * gaps[:, None]) / size
    velocity_error = (-end.velocity - start.velocity) / size - (cross / position)[:, None] * offset
    return motion.compute_nll((offset**2).sum(1), position) + motion.compute_nll(
        (velocity_error**2).sum(1), velocity - cross**2 / position
    )


def _is_leaving(states: MotionState, size_wh: tuple[int, int]) -> Floats:
    """Return 1 for each box that touches the image border and moves outwards, else 0."""
    half = np.exp(states.log_wh) / 2
    outward = states.velocity / states.size[:, None]
    low = (states.center < 1.5 * half) & (outward < -MIN_SPEED)
    high = (size_wh - states.center < 1.5 * half) & (outward > MIN_SPEED)
    return np.asarray((low | high).any(1), np.float64)


def _select_links(count: int, sources: Ints, targets: Ints, costs: Floats) -> dict[int, int]:
    """Return the successor of each tracklet that has one, at the minimum total cost."""
    is_feasible, indices = costs < 0, np.arange(count)
    # Each tracklet may also take a column of its own, which means no link. The shift keeps every
    # weight from zero, which a sparse matrix would read as no edge.
    weights = np.concatenate([costs[is_feasible], np.zeros(count)]) - 1
    rows = np.concatenate([sources[is_feasible], indices]).astype(np.int32)
    columns = np.concatenate([targets[is_feasible], count + indices]).astype(np.int32)
    graph = coo_array((weights, (rows, columns)), (count, 2 * count)).tocsr()
    pairs = zip(*min_weight_full_bipartite_matching(graph), strict=True)
    return {int(row): int(column) for row, column in pairs if column < count}


def _merge_chains(tracklets: list[Tracklet], successors: dict[int, int]) -> list[Tracklet]:
    chains = []
    for index in sorted(set(range(len(tracklets))) - set(successors.values())):
        chain = [tracklets[index]]
        while index in successors:
            chain.append(tracklets[index := successors[index]])
        chains.append(_merge_tracklets(chain))
    return chains


def _merge_tracklets(tracklets: Sequence[Tracklet]) -> Tracklet:
    """Concatenate `tracklets`. Where two share a frame, the first takes precedence."""
    if len(tracklets) == 1:
        return tracklets[0]
    frames, indices = np.unique(
        np.concatenate([tracklet.frames for tracklet in tracklets]), return_index=True
    )
    return Tracklet(
        frames,
        np.concatenate([tracklet.xyxy for tracklet in tracklets])[indices],
        np.concatenate([tracklet.scores for tracklet in tracklets])[indices],
        np.concatenate([tracklet.classes for tracklet in tracklets])[indices],
        np.concatenate([tracklet.confident for tracklet in tracklets])[indices],
        np.concatenate([tracklet.histograms for tracklet in tracklets]),
    )

"""Matching one frame's detections to the tracker's targets, by motion, size, color and class.

Each target has several motion hypotheses, and a pair costs what its best hypothesis does.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from yolocore.boxes import Flags, Floats, Ints
from yolocore.tracking import appearance, motion
from yolocore.tracking.flow import MIN_STEP, FlowField, match_nearest_neighbors
from yolocore.tracking.motion import MotionState
from yolocore.tracking.poses import Poses

# Costs are negative log likelihood ratios: a pair can match if its sum is below 0.
MATCH_REWARD = 6.0
APPEARANCE_COST = 30.0  # for histograms with nothing in common
OTHER_CLASS_COST = 2.5
WEAK_COST = 1.5
TENTATIVE_COST = 2.0
AGAINST_FLOW_COST = 2.0  # for a new object that does not move as all those near it do
NEIGHBOR_COST = 2.0  # for a new object that jumps to its nearest neighbor
# For a missed target to take a box that has followed the flow from the previous frame. Otherwise
# a row that moves half its spacing looks like static objects that show in every second frame.
ALIAS_COST = 8.0
MANEUVER_COST = 4.0  # for an abrupt start or stop
AMBIGUITY_MARGIN = 4.0  # a match is ambiguous if a competing one comes this near in cost
AMBIGUITY_DISTANCE = 1.0  # sizes, between the competing targets
MIN_FLOW_SAMPLES, FULL_FLOW_SAMPLES = 2, 7
FLOW_SPEED_NOISE = 0.1  # of the flow's speed
MIN_STEP_SECONDS = 1e-3
_MAX_SAMPLE_SHAPE_ERROR = 0.4  # in log width or height, between two boxes of one object


@dataclass(frozen=True, eq=False)
class TargetBatch:
    states: MotionState  # as of each target's last detection
    unmatched_seconds: Floats
    histograms: Floats
    classes: Ints
    is_confirmed: Flags
    is_new: Flags  # has one detection, and so no velocity of its own


@dataclass(frozen=True, eq=False)
class DetectionBatch:
    states: MotionState
    histograms: Floats
    classes: Ints
    is_confident: Flags


@dataclass(frozen=True, eq=False)
class Matches:
    rows: Ints  # into the targets
    columns: Ints  # into the detections
    states: MotionState  # corrected
    is_ambiguous: Flags
    follows_flow: Flags


@dataclass(frozen=True, eq=False)
class _Hypotheses:
    rows: Ints  # into the targets
    states: MotionState
    costs: Floats
    is_flow: bool = False


class Associator:
    def __init__(self) -> None:
        self._flow = FlowField()
        self._previous = MotionState.from_boxes(np.zeros((0, 4)), (0, 0))

    def reset_previous_frame(self) -> None:
        self._previous = self._previous[np.zeros(0, np.int64)]

    def transform_previous_frame(self, pose: Poses) -> None:
        self._previous = self._previous.transform_state(pose)

    def match(
        self,
        targets: TargetBatch,
        detections: DetectionBatch,
        step: float,
        size_wh: tuple[int, int],
    ) -> Matches:
        """Return the best matches in a frame that comes `step` seconds after the previous one."""
        step = max(step, MIN_STEP_SECONDS)
        confident = np.flatnonzero(detections.is_confident)
        origins, velocities, ends = self._sample_flow(detections.states[confident], step)
        has_predecessor = np.zeros(len(detections.classes), bool)
        if len(ends) and (targets.unmatched_seconds > 1.5 * step).any():
            ends = confident[ends]
            flow, counts = self._flow.predict_velocities(detections.states[ends], step)
            errors = np.linalg.norm(velocities - flow, axis=1) / np.linalg.norm(velocities, axis=1)
            has_predecessor[ends] = (counts >= MIN_FLOW_SAMPLES) & (errors < 2 * FLOW_SPEED_NOISE)
        groups = self._make_hypotheses(targets, origins, velocities, step)
        owners = np.concatenate([group.rows for group in groups])
        prior_costs = np.concatenate([group.costs for group in groups]) - MATCH_REWARD
        is_flow = np.concatenate([np.full(len(group.rows), group.is_flow) for group in groups])
        states = MotionState.concatenate_states([group.states for group in groups])
        states = states.predict_state(targets.unmatched_seconds[owners], step)

        indices, columns = _find_candidate_pairs(states, prior_costs, detections.states)
        rows, seconds = owners[indices], targets.unmatched_seconds[owners[indices]]
        predicted, observed = states[indices], detections.states[columns]
        predicted, observed = predicted.complete_state(observed), observed.complete_state(predicted)
        is_truncated = motion.is_truncated(
            predicted.center, predicted.log_wh, size_wh
        ) | motion.is_truncated(observed.center, observed.log_wh, size_wh)
        similarity = (
            appearance.embed_histograms(targets.histograms)
            @ appearance.embed_histograms(detections.histograms).T
        )
        pair_costs = (
            prior_costs[indices]
            + motion.compute_nll(
                ((predicted.center - observed.center) ** 2).sum(1) / predicted.size**2,
                predicted.covariance[:, 0] + motion.POSITION_NOISE**2,
            )
            + motion.compute_shape_nll(observed.log_wh - predicted.log_wh, seconds, is_truncated)
            + APPEARANCE_COST * (1 - similarity[rows, columns])
            + OTHER_CLASS_COST * (targets.classes[rows] != detections.classes[columns])
            + TENTATIVE_COST * ~targets.is_confirmed[rows]
            + ALIAS_COST * ((seconds > 1.5 * step) & has_predecessor[columns])
            + WEAK_COST * ~detections.is_confident[columns]
        )
        costs, best_pairs = np.zeros(similarity.shape), np.zeros(similarity.shape, np.int64)
        np.minimum.at(costs, (rows, columns), pair_costs)
        is_best = pair_costs == costs[rows, columns]
        best_pairs[rows[is_best], columns[is_best]] = np.flatnonzero(is_best)
        rows, columns, regrets = _solve_assignment(costs)
        own = states[np.arange(len(costs))]
        # Hindsight only helps where objects meet. Elsewhere this frame's evidence is all there is.
        is_near = cdist(own.center, own.center[rows]) < AMBIGUITY_DISTANCE * own.size[:, None]
        is_ambiguous = ((regrets < AMBIGUITY_MARGIN) & is_near).any(0)
        pairs = best_pairs[rows, columns]
        corrected = predicted[pairs].correct_state(observed[pairs], seconds[pairs])
        return Matches(rows, columns, corrected, is_ambiguous, is_flow[indices[pairs]])

    def _sample_flow(self, current: MotionState, step: float) -> tuple[Floats, Floats, Ints]:
        """Record the fast objects, and return their previous centers, velocities and indices."""
        previous, self._previous = self._previous, current
        rows, columns = match_nearest_neighbors(previous, current)
        start, end = previous[rows], current[columns]
        start, end = start.complete_state(end), end.complete_state(start)
        shifts = end.center - start.center
        is_sample = (np.linalg.norm(shifts, axis=1) > MIN_STEP * end.size) & (
            np.abs(end.log_wh - start.log_wh).max(1) < _MAX_SAMPLE_SHAPE_ERROR
        )
        origins, velocities = previous.center[rows[is_sample]], shifts[is_sample] / step
        self._flow.add_samples(origins, velocities)
        return origins, velocities, columns[is_sample]

    def _make_hypotheses(
        self, targets: TargetBatch, origins: Floats, velocities: Floats, step: float
    ) -> list[_Hypotheses]:
        """Return each target's own motion, and its alternatives."""
        states, own_costs = targets.states, np.zeros(len(targets.is_new))
        groups = [_Hypotheses(np.arange(len(own_costs)), states, own_costs)]
        if targets.is_new.any():
            groups.append(flowing := self._make_flow_hypotheses(states, targets.is_new, step))
            own_costs[flowing.rows] = AGAINST_FLOW_COST - flowing.costs
            # Without a flow, a new object has most likely moved to its nearest neighbor.
            rows = np.flatnonzero(targets.is_new & (targets.unmatched_seconds < 1.5 * step))
            indices, samples = np.nonzero(cdist(states.center[rows], origins) < 1e-6)
            rows = rows[indices]
            moved = states[rows].with_velocity(velocities[samples], np.full(len(rows), 0.3 / step))
            groups.append(_Hypotheses(rows, moved, own_costs[rows] + NEIGHBOR_COST))
        # A conveyor stops, and starts again, within one frame.
        is_recent = targets.is_confirmed & (targets.unmatched_seconds < 2.5 * step)
        is_fast = np.linalg.norm(states.velocity, axis=1) * step > MIN_STEP * states.size
        if len(rows := np.flatnonzero(is_recent & is_fast)):
            sigma = np.full(len(rows), 2 * motion.POSITION_NOISE / step)
            stopped = states[rows].with_velocity(np.zeros((len(rows), 2)), sigma)
            groups.append(_Hypotheses(rows, stopped, np.full(len(rows), MANEUVER_COST)))
        if len(origins):
            started = self._make_flow_hypotheses(states, is_recent & ~is_fast, step)
            groups.append(replace(started, costs=started.costs + MANEUVER_COST))
        return groups

    def _make_flow_hypotheses(self, states: MotionState, mask: Flags, step: float) -> _Hypotheses:
        """Return the hypotheses that the targets in `mask` follow the flow, where it is known."""
        rows = np.flatnonzero(mask)
        flow, counts = self._flow.predict_velocities(states[rows], step)
        has_flow = counts >= MIN_FLOW_SAMPLES
        rows, flow, counts = rows[has_flow], flow[has_flow], counts[has_flow]
        speeds = np.linalg.norm(flow, axis=1) / states.size[rows]
        sigma = np.hypot(FLOW_SPEED_NOISE * speeds, motion.POSITION_NOISE / step)
        costs = AGAINST_FLOW_COST * (1 - (counts / FULL_FLOW_SAMPLES).clip(max=1) ** 2)
        return _Hypotheses(rows, states[rows].with_velocity(flow, sigma), costs, is_flow=True)


def _find_candidate_pairs(
    predicted: MotionState, prior_costs: Floats, observed: MotionState
) -> tuple[Ints, Ints]:
    """Return the index pairs that are near enough to match, whatever their truncation."""
    size = np.maximum(predicted.size[:, None], observed.size)
    is_truncated = predicted.truncation.any(1)[:, None] | observed.truncation.any(1)
    distances = (cdist(predicted.center, observed.center) / size - is_truncated).clip(min=0)
    variance = predicted.covariance[:, :1] + motion.POSITION_NOISE**2
    rows, columns = np.nonzero(motion.compute_nll(distances**2, variance) < -prior_costs[:, None])
    return rows, columns


def _solve_assignment(costs: Floats) -> tuple[Ints, Ints, Floats]:
    """Return the minimum-cost rows and columns, and the regret [rows, pairs] of each swap."""
    costs = costs.clip(max=0)
    rows, columns = linear_sum_assignment(costs)
    matched = costs[rows, columns] < 0
    rows, columns = rows[matched], columns[matched]
    match_costs = costs[rows, columns]
    # A competitor is another target that could take this detection and release its own match.
    row_costs = np.zeros(len(costs))
    row_costs[rows] = match_costs
    swapped = np.zeros((len(costs), len(rows)))
    swapped[rows] = costs[np.ix_(rows, columns)].T
    regret = costs[:, columns] + swapped - row_costs[:, None] - match_costs
    regret[costs[:, columns] == 0] = np.inf
    regret[rows, np.arange(len(rows))] = np.inf
    return rows, columns, regret

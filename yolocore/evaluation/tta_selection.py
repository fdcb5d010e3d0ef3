"""Selection of the test-time augmentation (TTA) passes whose gain justifies their cost."""

from collections.abc import Mapping, Sequence

import numpy as np

from yolocore.boxes import Detections
from yolocore.data.sample import Sample
from yolocore.evaluation.matching import Matches, match_detections
from yolocore.evaluation.scores import SCORING_IOU, compute_scores
from yolocore.inference.fusion import PassResult, fuse_passes
from yolocore.inference.postprocess import apply_class_nms
from yolocore.weights.calibration import LARGEST_PASS, TtaTransform

MIN_TRIAL_IMAGES = 20  # fewer cannot show a significant gain
# In descending order of expected gain, since a short run has time for only some.
_CANDIDATES = (
    TtaTransform(1.3, flip=True),
    TtaTransform(0.8),
    TtaTransform(1.0, flip=True),
    TtaTransform(0.6, flip=True),
    LARGEST_PASS,
)
_DEFAULT_BUDGET = 5  # excludes the largest pass, which has the lowest gain for its cost
_MIN_GAIN = 0.002  # of mAP50-95, for each additional pass
_MIN_STANDARD_ERRORS = 1.3
_JACKKNIFE_GROUPS = 8


def select_affordable_passes(budget: float, may_flip: bool) -> list[TtaTransform]:
    """Return the passes to try within `budget`, in units of the time of one plain pass.

    Those nearest the trained size come first: the others help only once these stabilize the boxes.
    """
    candidates = dict.fromkeys(
        TtaTransform(transform.scale, transform.flip and may_flip) for transform in _CANDIDATES
    )
    affordable = []
    for transform in candidates:
        cost = transform.scale**2 + 0.3  # the constant covers fusion and scoring
        if transform != TtaTransform() and cost <= budget:
            affordable.append(transform)
            budget -= cost
    return sorted(affordable, key=lambda transform: abs(np.log(transform.scale)))


def select_default_passes(may_flip: bool, budget: float = _DEFAULT_BUDGET) -> list[TtaTransform]:
    """Return the passes to add where too few images allow a choice. Small datasets gain most."""
    return select_affordable_passes(min(budget, _DEFAULT_BUDGET), may_flip)


def fuse_for_scoring(passes: Sequence[PassResult]) -> Detections:
    """Fuse `passes` into the detections that a detector would return for scoring."""
    return apply_class_nms(fuse_passes(passes), SCORING_IOU)


def choose_passes(trial_results: Mapping[Sample, Sequence[PassResult]]) -> list[int]:
    """Return the indices of the passes to add. `trial_results` has the plain pass, then index 0.

    Each must add `_MIN_GAIN`. Only their joint gain must be significant, since several small gains
    can be real where none is significant alone.
    """
    selected: list[int] = []
    baseline = best = [
        match_detections(plain.detections, sample) for sample, (plain, *_) in trial_results.items()
    ]
    for index in range(min(map(len, trial_results.values()), default=0) - 1):
        candidate = [
            match_detections(
                fuse_for_scoring(
                    [plain, *(others[pass_index] for pass_index in (*selected, index))]
                ),
                sample,
            )
            for sample, (plain, *others) in trial_results.items()
        ]
        if _compute_gain(candidate, best) >= _MIN_GAIN:
            selected, best = [*selected, index], candidate
    return selected if selected and _is_gain_significant(best, baseline) else []


def _compute_gain(
    new: Sequence[Matches], old: Sequence[Matches], excluded_group: int | None = None
) -> float:
    indices = [index for index in range(len(new)) if index % _JACKKNIFE_GROUPS != excluded_group]
    after, before = (
        compute_scores([matches[index] for index in indices]) for matches in (new, old)
    )
    return after.map50_95 - before.map50_95 if after and before else 0.0


def _is_gain_significant(new: Sequence[Matches], old: Sequence[Matches]) -> bool:
    """Return whether the mAP gain of `new` over `old` is significant by its jackknife error."""
    jackknife_gains = [_compute_gain(new, old, group) for group in range(_JACKKNIFE_GROUPS)]
    error = np.std(jackknife_gains) * np.sqrt(_JACKKNIFE_GROUPS - 1)
    return bool(_compute_gain(new, old) >= _MIN_STANDARD_ERRORS * error)

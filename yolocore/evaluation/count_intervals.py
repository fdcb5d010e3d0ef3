"""Total counts with 95% confidence intervals, from validation errors or a verified sample."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from yolocore.boxes import Floats, Ints
from yolocore.evaluation.domain_shift import find_shifts
from yolocore.language import tr, tr_n
from yolocore.weights.calibration import Calibration, CountErrors

MIN_IMAGES = 5  # validated or verified images that an interval requires
MIN_OBJECTS = 5
# Student's t at 97.5%, by degrees of freedom.
_T_QUANTILES = {2: 4.303, 3: 3.182, 4: 2.776, 6: 2.447, 10: 2.228, 20: 2.086, 60: 2.0, 1000: 1.962}


@dataclass(frozen=True)
class CountEstimate:
    """An object count and its 95% confidence interval."""

    count: int
    low: int | None = None
    high: int | None = None
    reason: str | None = None  # the translated reason for the absence of an interval

    @property
    def interval(self) -> tuple[int, int] | None:
        return None if self.low is None or self.high is None else (self.low, self.high)


def check_calibration(
    calibration: Calibration | None, descriptors: Floats, as_validated: bool = True
) -> str | None:
    """Return why `calibration` gives no interval for the images with `descriptors`, or None.

    `as_validated` is false if the thresholds or settings differ from those of `calibration`.
    """
    if calibration is None:
        return tr("How well this model counts has not been measured.")
    if not as_validated:
        return tr("The model's errors were measured with its own settings, and these differ.")
    if calibration.images < MIN_IMAGES:
        return tr_n(
            "The model was checked on only {count:,} image.",
            "The model was checked on only {count:,} images.",
            calibration.images,
        )
    if not calibration.descriptors:
        return tr(
            "This model's file does not say what its validation images looked like, so these "
            "photos cannot be compared with them. A newly trained model's does."
        )
    if shifts := find_shifts(np.array(calibration.descriptors, float), descriptors):
        return tr(
            "These photos differ from those that the model was checked on: {differences}.",
            differences=", ".join(shifts),
        )
    return None


def estimate_from_validation(
    calibration: Calibration, class_index: int, count: int, image_count: int
) -> CountEstimate:
    """Return the interval of `count` in `image_count` images that pass `check_calibration`."""
    estimate = estimate_from_errors(calibration.count_errors[class_index], count)
    if estimate.high is None:
        return estimate
    # The ratio's error is proportional to `count`, but an image without boxes may hide objects too.
    unseen_misses = math.ceil(3 * image_count / calibration.images)  # the rule of three
    return replace(estimate, high=max(estimate.high, count + unseen_misses))


def estimate_from_errors(errors: CountErrors, count: int) -> CountEstimate:
    """Return the interval of `count`, on images like those on which `errors` was measured."""
    if errors.labelled < MIN_OBJECTS or errors.degrees_of_freedom < min(_T_QUANTILES):
        reason = tr("The model was checked on too few images that hold these.")
        return CountEstimate(count, reason=reason)
    if errors.found < max(MIN_OBJECTS, errors.labelled / 3):
        reason = tr("The model found too few of these in the images that it was checked on.")
        return CountEstimate(count, reason=reason)
    expected = count * errors.labelled / errors.found
    low, high = _compute_interval(expected, errors, (count + 1) / errors.found)
    return CountEstimate(count, min(low, count), max(high, count))


def compute_relative_margin(errors: CountErrors) -> float | None:
    """Return the relative error bound of a large total, or None if `errors` gives no interval."""
    total = estimate_from_errors(errors, 10**6)
    if total.low is None or total.high is None:
        return None
    return max(total.count - total.low, total.high - total.count) / total.count


def estimate_from_sample(
    predicted: ArrayLike, actual: ArrayLike, count: int, image_count: int
) -> CountEstimate:
    """Estimate one class's total over `image_count` images from those that the user verified.

    `predicted` and `actual` are its counts in each verified image, before and after correction.
    `count` is the model's uncorrected total over all images. The verified images must be a simple
    random sample. This is a ratio estimator with finite-population correction (Cochran, Sampling
    Techniques, ch. 6).
    """
    before, after = np.asarray(predicted, np.int64), np.asarray(actual, np.int64)
    checked_count, verified_total = len(before), int(after.sum())
    unchecked_count = count - int(before.sum())
    if checked_count >= image_count:
        return CountEstimate(verified_total, verified_total, verified_total)
    if checked_count < MIN_IMAGES:
        reason = tr_n(
            "Check {count:,} more photo to get a range.",
            "Check {count:,} more photos to get a range.",
            min(MIN_IMAGES, image_count) - checked_count,
        )
        return CountEstimate(verified_total + unchecked_count, reason=reason)
    # The ratio does not apply to images without detections, so those are scaled by image count.
    ratio = (after[before > 0].sum() + 1) / (before.sum() + 1)
    image_factor = (image_count - checked_count) / checked_count
    expected = float(ratio * unchecked_count + after[before == 0].sum() * image_factor)
    if unchecked_count > MIN_OBJECTS and not before.any():
        reason = tr("The model found none of these in the checked photos. Check more photos.")
        return CountEstimate(verified_total + round(expected), reason=reason)
    errors = _summarize_residuals(before, after, after - ratio * before)
    factor = max(image_factor, unchecked_count / max(errors.found, 1))
    low, high = _compute_interval(expected, errors, factor)
    high = max(high, round(expected) + 1)  # an image that was not checked may hide an object
    return CountEstimate(
        verified_total + round(expected), verified_total + low, verified_total + high
    )


def compute_count_errors(predicted: Ints, labelled: Ints) -> CountErrors:
    """Summarize the differences of one class's `predicted` and `labelled` counts per image."""
    is_informative = (predicted > 0) | (labelled > 0)  # the rest do not measure its error
    predicted, labelled = predicted[is_informative], labelled[is_informative]
    expected: Floats = predicted * labelled.sum() / max(int(predicted.sum()), 1)
    return _summarize_residuals(predicted, labelled, labelled - expected)


def _summarize_residuals(predicted: Ints, labelled: Ints, residuals: Floats) -> CountErrors:
    # Satterthwaite's approximation, from the residuals' kurtosis: outliers reduce the result.
    squares, image_count = np.square(residuals), len(residuals)
    degrees_of_freedom = (
        2 * squares.sum() ** 2 / max(image_count * squares.var(), 1e-9)
        if squares.any()
        else image_count
    )
    return CountErrors(
        labelled=int(labelled.sum()),
        found=int(predicted.sum()),
        squared_error=round(float(squares.sum() * image_count / max(image_count - 1, 1)), 2),
        degrees_of_freedom=round(float(max(0, min(degrees_of_freedom, image_count - 1))), 1),
    )


def _compute_interval(expected: float, errors: CountErrors, factor: float) -> tuple[int, int]:
    """Return the interval of a total over `factor` times the data that `errors` was measured on."""
    # Sampling variance plus the ratio's error. The 1 keeps it positive in an error-free sample.
    variance = (errors.squared_error + 1) * (factor + factor**2)
    quantile = np.interp(errors.degrees_of_freedom, list(_T_QUANTILES), list(_T_QUANTILES.values()))
    margin = float(quantile) * math.sqrt(variance)
    return max(0, round(expected - margin)), round(expected + margin)

"""The count of each class in each image, and the totals with their 95% ranges."""

import functools
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.domain.progress import SILENT, Progress
from app.domain.results import DetectionFilter, Provenance
from app.services.analysis.result_table import PENDING, UNREADABLE, ResultTable
from yolocore.boxes import Flags, Floats, Ints
from yolocore.evaluation.count_intervals import (
    MIN_IMAGES,
    CountEstimate,
    check_calibration,
    estimate_from_sample,
    estimate_from_validation,
)
from yolocore.evaluation.domain_shift import FEATURE_COUNT
from yolocore.inference.thresholds import logit, sigmoid
from yolocore.language import tr

_BORDERLINE_LOG_ODDS = 0.4  # either side of its threshold, within which a box is borderline


@dataclass(frozen=True, eq=False)
class CountSummary:
    """The counts of `table` under `filter`. Each array has a row for each image."""

    table: ResultTable
    filter: DetectionFilter
    counts: Ints  # [images, classes], with a person's boxes; unselected classes are counted too
    is_counted: Flags  # the other images are in no figure, and are never taken for empty
    is_checked: Flags  # a person's boxes are complete for every selected class
    provenance: Ints  # `Provenance.MODEL` unless a person has a say in a selected class
    borderline_counts: Ints  # boxes of the selected classes with a score near their threshold
    capture_times: NDArray[np.datetime64]
    sample_order: Ints  # the images that a sample may draw, in the order in which it does
    sample_predictions: Mapping[int, Ints]  # the model's counts in each image that was drawn
    tiled_count: int  # images that the predictor chose to tile
    no_range_reason: str | None  # why the model's validation errors do not apply to these images

    @property
    def class_names(self) -> tuple[str, ...]:
        return self.table.info.classes

    @functools.cached_property
    def class_counts(self) -> Ints:
        return np.asarray(self.counts.sum(0))

    @functools.cached_property
    def object_counts(self) -> Ints:
        """Each image's count over the selected classes."""
        present = [index for index in self.filter.classes if self.class_counts[index]]
        return np.asarray(self.counts[:, present].sum(1))

    @functools.cached_property
    def image_count(self) -> int:
        return int(self.is_counted.sum())

    @functools.cached_property
    def checked_count(self) -> int:
        return int(self.is_checked.sum())

    @property
    def edited_count(self) -> int:
        """The number of images with a person's boxes that are not complete."""
        return int(np.count_nonzero(self.provenance)) - self.checked_count

    @property
    def empty_count(self) -> int:
        return int((self.is_counted & (self.object_counts == 0)).sum())

    @property
    def pending_count(self) -> int:
        return int((self.table.result_ids == PENDING).sum())

    @property
    def unlabelled_count(self) -> int:
        """The number of images that are left out, as there is neither a model nor a label."""
        return int((self.table.result_ids > 0).sum()) - self.image_count

    @property
    def unreadable_indices(self) -> Ints:
        return np.flatnonzero(self.table.result_ids == UNREADABLE)

    @functools.cached_property
    def sample(self) -> Ints:
        """The checked sample: the drawn images up to the first that is not checked."""
        unchecked = np.flatnonzero(~self.is_checked[self.sample_order])
        return self.sample_order[: unchecked[0]] if len(unchecked) else self.sample_order

    @property
    def uses_sample(self) -> bool:
        return len(self.sample) >= MIN_IMAGES

    @property
    def is_estimated(self) -> bool:
        return self.uses_sample and self.checked_count < self.image_count

    @functools.cached_property
    def totals(self) -> dict[int, CountEstimate]:
        """Each selected class's total over all images."""
        return {index: self._compute_total(index) for index in self.filter.classes}

    def estimate_total(self, class_index: int, count: int, image_count: int) -> CountEstimate:
        """Estimate the true number in `image_count` unchecked images, which have `count` boxes."""
        if not image_count:
            return CountEstimate(0, 0, 0)
        if self.uses_sample:
            predicted, true = (counts[:, class_index] for counts in self._sample_counts)
            total = estimate_from_sample(
                predicted, true, count + int(predicted.sum()), image_count + len(predicted)
            )
            return _add_exact_count(total, -int(true.sum()))
        calibration = self.table.info.calibration
        if self.no_range_reason or calibration is None:
            return CountEstimate(count, reason=self.no_range_reason)
        return estimate_from_validation(calibration, class_index, count, image_count)

    @functools.cached_property
    def _sample_counts(self) -> tuple[Ints, Ints]:
        predicted = [self.sample_predictions[index] for index in self.sample.tolist()]
        return np.array(predicted), self.counts[self.sample]

    def _compute_total(self, class_index: int) -> CountEstimate:
        if not self.image_count:
            return CountEstimate(0, reason=tr("No photo has been counted yet."))
        exact_count = int(self.counts[self.is_checked, class_index].sum())
        unchecked_count = int(self.class_counts[class_index]) - exact_count
        total = self.estimate_total(
            class_index, unchecked_count, self.image_count - self.checked_count
        )
        return _add_exact_count(total, exact_count)


def summarize_counts(
    table: ResultTable, detection_filter: DetectionFilter, progress: Progress = SILENT
) -> CountSummary:
    """Count the objects of `table` that pass `detection_filter`. It runs no model."""
    counts, borderline_counts, capture_times, descriptors, is_tiled, is_cached = _count_predictions(
        table, detection_filter, progress
    )
    # Another process may have evicted some results from the cache.
    result_ids = np.where((table.result_ids > 0) & ~is_cached, PENDING, table.result_ids)
    selected = frozenset(detection_filter.classes)
    labels = {i: item for i, item in table.manual_labels.items() if is_cached[i]}
    sample_predictions = {i: counts[i].copy() for i, item in labels.items() if item.in_sample}
    is_checked, provenance = np.zeros(len(table), bool), np.zeros(len(table), np.int8)
    groups = defaultdict(list)
    for index, item in labels.items():
        groups[item.classes, item.checked, item.provenance].append(index)
    for (classes, checked, origin), indices in groups.items():
        objects = [labels[index].detections.classes for index in indices]
        counts[np.ix_(indices, list(classes))] = 0
        np.add.at(counts, (np.repeat(indices, list(map(len, objects))), np.concatenate(objects)), 1)
        is_checked[indices] = bool(selected) and selected <= checked
        provenance[indices] = origin if selected & classes else Provenance.MODEL
    borderline_counts[is_checked] = 0
    is_counted = is_cached if table.info.architecture else is_checked
    counts[~is_counted & is_cached], provenance[~is_counted] = 0, Provenance.MODEL
    # An image that a person selected is no random draw, so it leaves the sampled population.
    is_drawable = is_counted & ~is_checked
    is_drawable[list(sample_predictions)] = True
    drawable = np.flatnonzero(is_drawable & is_counted)
    info, is_predicted = table.info, is_counted & ~is_checked
    as_validated = detection_filter.is_default and info.has_validated_settings
    return CountSummary(
        replace(table, result_ids=result_ids),
        detection_filter,
        counts=counts,
        is_counted=is_counted,
        is_checked=is_checked,
        provenance=provenance,
        borderline_counts=borderline_counts,
        capture_times=np.where(is_counted, capture_times, np.datetime64("NaT", "s")),
        sample_order=drawable[np.argsort(table.sample_keys[drawable], kind="stable")],
        sample_predictions=sample_predictions,
        tiled_count=int((is_tiled & is_predicted).sum()),
        no_range_reason=check_calibration(
            info.calibration, descriptors[is_predicted], as_validated
        ),
    )


class _Predictions(NamedTuple):
    """The model's output, with a row for each image."""

    counts: Ints
    borderline_counts: Ints
    capture_times: NDArray[np.datetime64]
    descriptors: Floats
    is_tiled: Flags
    is_cached: Flags


def _count_predictions(
    table: ResultTable, detection_filter: DetectionFilter, progress: Progress
) -> _Predictions:
    thresholds = detection_filter.thresholds
    # Column-major, so that the classes that never occur take no physical memory.
    counts = np.zeros((len(table), len(thresholds)), np.int32, order="F")
    borderline_counts, is_cached = np.zeros(len(table), np.int32), np.zeros(len(table), bool)
    capture_times = np.full(len(table), "NaT", "datetime64[s]")
    descriptors = np.zeros((len(table), FEATURE_COUNT), np.float32)
    is_tiled = np.zeros(len(table), bool)
    low, high = (sigmoid(logit(thresholds) + sign * _BORDERLINE_LOG_ODDS) for sign in (-1, 1))
    low[~np.isin(np.arange(len(thresholds)), detection_filter.classes)] = np.inf
    for indices, objects in table.iter_scores():
        progress.report("", int(indices[0]), len(table))
        images, classes, scores = indices[objects.result_indices], objects.classes, objects.scores
        passes = scores >= thresholds[classes]
        np.add.at(counts, (images[passes], classes[passes]), 1)
        np.add.at(borderline_counts, images[(scores >= low[classes]) & (scores < high[classes])], 1)
        capture_times[indices], is_cached[indices] = objects.capture_times, objects.is_cached
        descriptors[indices], is_tiled[indices] = objects.descriptors, objects.is_tiled
    return _Predictions(counts, borderline_counts, capture_times, descriptors, is_tiled, is_cached)


def _add_exact_count(total: CountEstimate, count: int) -> CountEstimate:
    if total.low is None or total.high is None:
        return replace(total, count=total.count + count)
    return CountEstimate(total.count + count, total.low + count, total.high + count)

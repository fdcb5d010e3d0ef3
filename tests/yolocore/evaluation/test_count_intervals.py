"""Thresholds and confidence intervals, on simulated detections with known ground truth."""

from pathlib import Path

import numpy as np
import pytest

from yolocore.boxes import Detections
from yolocore.data.sample import Sample
from yolocore.evaluation.calibration import measure_calibration
from yolocore.evaluation.count_intervals import (
    CountEstimate,
    check_calibration,
    compute_count_errors,
    estimate_from_errors,
    estimate_from_sample,
    estimate_from_validation,
)
from yolocore.evaluation.domain_shift import FEATURE_COUNT
from yolocore.inference.detector import describe_model
from yolocore.inference.thresholds import filter_by_score
from yolocore.weights.model_file import ModelCard

CARD = ModelCard("v7", "n", ("confident", "low-scoring", "rare", "absent"))


def simulate_detections(image_count, rng):
    """Simulate a model with high scores for class 0, and low ones for 1 and the rare class 2."""
    detections_by_sample = {}
    for _ in range(image_count):
        labelled = np.repeat([0, 1, 2], rng.poisson((4, 4, 0.03)))
        false_positives = rng.integers(2, size=rng.poisson(3))
        classes = np.append(labelled, false_positives)
        scores = np.append(rng.beta(5, 2, len(labelled)), rng.beta(2, 4, len(false_positives)))
        xyxy = np.arange(len(classes))[:, None] * 20.0 + (0, 0, 10, 10)
        sample = Sample.of(Path(), xyxy[: len(labelled)], labelled, size_wh=(999, 999))
        detections_by_sample[sample] = Detections(
            xyxy, scores * np.array([1, 0.4, 0.15])[classes], classes
        )
    return detections_by_sample


def count_totals(detections_by_sample, thresholds):
    counted = np.concatenate(
        [
            filter_by_score(detections, thresholds).classes
            for detections in detections_by_sample.values()
        ]
    )
    labelled = np.concatenate([sample.classes for sample in detections_by_sample])
    return np.bincount(counted, minlength=4), np.bincount(labelled, minlength=4)


@pytest.fixture(scope="module")
def card():
    return CARD.with_calibration(
        measure_calibration(simulate_detections(150, np.random.default_rng(0)), 4)[1]
    )


def test_class_thresholds_give_unbiased_counts_where_a_common_one_does_not(card):
    unseen = simulate_detections(600, np.random.default_rng(1))
    counted, labelled = count_totals(unseen, describe_model(card).get_thresholds())
    assert counted[:2] == pytest.approx(labelled[:2], rel=0.04)
    assert count_totals(unseen, np.full(4, card.confidence))[0][1] < 0.8 * labelled[1]


def test_a_class_with_few_labels_stays_near_the_common_threshold(card):
    _, low_scoring, rare, absent = describe_model(card).get_thresholds()
    assert low_scoring < card.confidence == absent
    assert 0.7 * card.confidence < rare < card.confidence


def test_the_slider_moves_every_threshold_and_older_models_have_one(card):
    positions = [0.05, card.confidence, 0.6, 0.95]
    thresholds = np.array([describe_model(card).get_thresholds(position) for position in positions])
    assert (np.diff(thresholds, axis=0) > 0).all()
    assert thresholds[:, 3] == pytest.approx(positions)
    assert thresholds.min() == 0.05
    assert describe_model(CARD).get_thresholds().tolist() == [0.25] * 4
    assert describe_model(CARD).get_thresholds(0.6).tolist() == [0.6] * 4


def test_validation_intervals_cover_the_true_count_and_are_narrow():
    rng, is_covered, widths = np.random.default_rng(2), [], []
    for _ in range(25):
        card = CARD.with_calibration(measure_calibration(simulate_detections(30, rng), 4)[1])
        counted, labelled = count_totals(
            simulate_detections(100, rng), describe_model(card).get_thresholds()
        )
        for class_index in (0, 1):
            total = estimate_from_validation(
                card.calibration, class_index, int(counted[class_index]), 100
            )
            is_covered.append(total.low <= labelled[class_index] <= total.high)
            widths.append((total.high - total.low) / labelled[class_index])
    assert np.mean(is_covered) >= 0.9
    assert np.median(widths) < 0.4


def test_insufficient_data_gives_a_reason_and_no_interval(card):
    few = CARD.with_calibration(
        measure_calibration(simulate_detections(3, np.random.default_rng(0)), 4)[1]
    )
    descriptors = np.zeros((70, FEATURE_COUNT))
    assert "has not been measured" in check_calibration(CARD.calibration, descriptors)
    assert "own settings" in check_calibration(card.calibration, descriptors, as_validated=False)
    assert "only 3 images" in check_calibration(few.calibration, descriptors)
    assert "cannot be compared" in check_calibration(card.calibration, descriptors)
    for total, message in (
        (estimate_from_validation(card.calibration, 3, 70, 50), "too few"),
        (estimate_from_sample([1, 2], [1, 2], 70, 50), "Check 3 more photos"),
        (estimate_from_sample([0] * 9, [0] * 9, 70, 50), "found none"),
    ):
        assert total.count == 70
        assert total.low is None
        assert total.high is None
        assert message in total.reason


@pytest.mark.parametrize(("mean", "recall"), [(12, 0.6), (12, 1), (0.4, 0.7), (2, 0)])
def test_a_verified_sample_removes_bias_and_its_interval_narrows_with_size(mean, recall):
    rng = np.random.default_rng(3)
    true = rng.negative_binomial(3, 3 / (3 + mean), 400)
    predicted = rng.binomial(true, recall) + rng.poisson(0.05 * mean * recall, 400)
    widths = []
    for size in (40, 200):
        draws = (rng.choice(400, size, replace=False) for _ in range(200))
        estimates = [
            estimate_from_sample(predicted[indices], true[indices], predicted.sum(), 400)
            for indices in draws
        ]
        assert (
            np.mean([estimate.low <= true.sum() <= estimate.high for estimate in estimates]) >= 0.9
        )
        assert np.median([estimate.count for estimate in estimates]) == pytest.approx(
            true.sum(), rel=0.05
        )
        widths.append(np.median([estimate.high - estimate.low for estimate in estimates]))
    assert widths[1] < widths[0] / 2
    assert estimate_from_sample(predicted, true, predicted.sum(), 400) == CountEstimate(
        *[true.sum()] * 3
    )


def test_many_objects_in_two_images_give_no_interval():
    herds = np.array([40, 30, *[0] * 20])
    assert estimate_from_errors(compute_count_errors(herds, herds), 500).low is None
    herds[2:8] = 5
    assert estimate_from_errors(compute_count_errors(herds, herds), 500).low < 500


def test_an_error_free_sample_still_has_a_nonzero_margin():
    total = estimate_from_sample([2] * 30, [2] * 30, 2000, 1000)
    assert total.count == 2000
    assert 1850 < total.low < 1950 < 2050 < total.high < 2150

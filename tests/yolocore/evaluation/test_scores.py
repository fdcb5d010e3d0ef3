import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.coco_reference import (
    average_over_classes,
    compute_reference_map,
    load_coco_samples,
)
from tests.yolocore.doubles import memoize_runtime
from yolocore.boxes import Detections
from yolocore.data.sample import Sample
from yolocore.devices import Device
from yolocore.evaluation.evaluate import detect_samples
from yolocore.evaluation.matching import match_detections
from yolocore.evaluation.scores import compute_scores
from yolocore.inference.detector import Detector
from yolocore.inference.torch_runtime import TorchRuntime
from yolocore.weights.transfer import build_network


def make_random_case(rng, max_objects, classes):
    def make_boxes(count):
        corner = rng.integers(0, 60, (count, 2)) * 5.0  # a coarse grid makes ties
        return np.hstack([corner, corner + rng.integers(1, 20, (count, 2)) * 5])

    count = rng.integers(max_objects + 1)
    xyxy, class_indices = make_boxes(count), rng.integers(classes, size=count)
    sample = Sample.of(Path(), xyxy, class_indices, rng.random(count) < 0.15, (400, 400))
    picks = rng.integers(count, size=rng.integers(2 * count + 1)) if count else np.zeros(0, int)
    near = xyxy[picks] + rng.integers(-2, 3, (len(picks), 4)) * rng.choice([0, 1])
    detected_xyxy = np.vstack([near, make_boxes(3)])
    detected_classes = np.append(class_indices[picks], rng.integers(classes + 1, size=3))
    return sample, Detections(
        detected_xyxy, rng.integers(1, 50, len(detected_xyxy)) / 50, detected_classes
    )


def assert_matches_pycocotools(samples, detections, class_count):
    actual = compute_scores(list(map(match_detections, detections, samples)))
    expected = compute_reference_map(samples, detections, class_count)
    if not expected:
        assert actual is None
        return
    assert {
        class_score.index: pytest.approx((class_score.map50, class_score.map50_95), abs=1e-9)
        for class_score in actual.classes
    } == expected
    assert (actual.map50, actual.map50_95) == pytest.approx(
        average_over_classes(expected), abs=1e-9
    )


@given(st.integers(0, 2**32), st.integers(1, 6), st.integers(0, 12), st.integers(1, 4))
def test_agrees_with_pycocotools(seed, images, max_objects, classes):
    rng = np.random.default_rng(seed)
    assert_matches_pycocotools(
        *zip(*(make_random_case(rng, max_objects, classes) for _ in range(images)), strict=True),
        classes + 1,
    )


@pytest.mark.slow
def test_detections_in_dense_images_are_not_capped():
    corners = np.array(
        [(x, y, x + 8, y + 8) for x in range(0, 280, 10) for y in range(0, 250, 10)], float
    )
    sample = Sample.of(Path(), corners, np.zeros(700), size_wh=(400, 400))
    detections = Detections(corners, np.linspace(0.9, 0.5, 700), np.zeros(700, int))
    assert compute_scores([match_detections(detections, sample)]).map50_95 == 1
    assert_matches_pycocotools([sample], [detections], 1)


def test_the_best_confidence_separates_true_from_false_positives():
    sample = Sample.of(Path(), [(0, 0, 9, 9), (20, 20, 29, 29)], [0, 0], size_wh=(99, 99))
    detections = Detections(
        np.vstack([sample.xyxy, [50, 50, 59, 59]]), np.array([0.9, 0.7, 0.5]), np.zeros(3, int)
    )
    scores = compute_scores([match_detections(detections, sample)])
    assert scores.best_confidence == pytest.approx(0.6, abs=0.011)
    assert scores.best_f1 == 1
    assert scores.interpolate_f1(0.3) == pytest.approx(0.8)


@pytest.fixture(scope="module")
def coco(shared, published_model):
    return load_coco_samples(shared / "data/coco", published_model.card.classes)


@pytest.fixture(scope="module")
def reference(shared):
    return json.loads((shared / "reference/yolov5n.json").read_text())


@pytest.fixture(scope="module")
def torch_detections(coco, published_model):
    """Detections for scoring, and by file name at confidence 0.25, from one forward pass."""
    runtime = TorchRuntime(build_network(published_model), Device("cpu", "", "float32"))
    detector = Detector.from_card(published_model.card, memoize_runtime(runtime, 1))
    for_scoring, confident = [], {}
    for sample in coco:
        for_scoring += dict(detect_samples(detector, [sample])).values()
        confident[sample.path.name] = replace(detector, confidence=0.25).detect_file(sample.path)
    return for_scoring, confident


def assert_reference_scores(samples, detections, reference):
    scores, expected = (
        compute_scores(list(map(match_detections, detections, samples))),
        reference["pycocotools"],
    )
    assert scores.map50 == pytest.approx(expected["map50"], abs=0.005)
    assert scores.map50_95 == pytest.approx(expected["map50_95"], abs=0.005)
    assert_matches_pycocotools(samples, detections, 80)


@pytest.mark.slow
def test_published_weights_match_reference_scores_in_torch(coco, torch_detections, reference):
    assert_reference_scores(coco, torch_detections[0], reference)


@pytest.mark.slow
def test_published_weights_match_reference_scores_by_default(coco, published_weights, reference):
    detections = dict(detect_samples(Detector.load(published_weights), coco))
    assert_reference_scores(coco, list(detections.values()), reference)


@pytest.mark.slow
def test_published_weights_match_reference_detections(published_model, torch_detections, reference):
    for name, expected in reference["detections at conf 0.25, iou 0.45"].items():
        detections = torch_detections[1][name]
        class_names = [published_model.card.classes[index] for index in detections.classes]
        assert class_names == [box["class"] for box in expected]
        assert detections.scores == pytest.approx([box["score"] for box in expected], abs=2e-3)
        # Where the padding is odd, the reference subtracts half a pixel more than it added.
        expected_xyxy = np.ravel([box["xyxy"] for box in expected])
        assert detections.xyxy.ravel() == pytest.approx(expected_xyxy, abs=0.6)

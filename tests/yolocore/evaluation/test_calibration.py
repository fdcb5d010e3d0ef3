"""Calibration on real images, with the published weights at too small an image size."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from tests.support.coco_reference import load_coco_samples
from tests.yolocore.doubles import memoize_runtime
from yolocore import boxes
from yolocore.boxes import Detections
from yolocore.data.sample import Sample
from yolocore.devices import Device
from yolocore.errors import InputError, Stopped
from yolocore.evaluation.calibration import calibrate_model, measure_calibration
from yolocore.evaluation.evaluate import detect_samples, evaluate
from yolocore.evaluation.tta_selection import choose_passes, select_affordable_passes
from yolocore.inference.detector import Detector
from yolocore.inference.fusion import PassResult, fuse_passes
from yolocore.inference.thresholds import filter_by_score
from yolocore.inference.torch_runtime import TorchRuntime
from yolocore.weights.calibration import ONE_PASS, TtaTransform
from yolocore.weights.model_file import Model, ModelCard, load_model, save_model, write_tensors
from yolocore.weights.transfer import build_network


@pytest.fixture(scope="module")
def detector(published_model):
    """A float32 torch detector, whose results do not change when an input shape recurs."""
    runtime = TorchRuntime(build_network(published_model), Device("cpu", "CPU", "float32"))
    return Detector.from_card(
        replace(published_model.card, image_size=160), memoize_runtime(runtime, 256)
    )


@pytest.fixture(scope="module")
def samples(shared, detector):
    all_samples = load_coco_samples(shared / "data/coco", detector.card.classes)
    return [sample for sample in all_samples if not sample.crowd.any()][:24]


@pytest.fixture(scope="module")
def calibrated(detector, samples):
    return calibrate_model(detector, samples, may_flip=True)


@pytest.fixture(scope="module")
def tta_detector(detector, calibrated):
    return Detector.from_card(calibrated.card, detector.runtime)


@pytest.mark.slow
def test_passes_that_help_are_chosen_and_each_score_is_of_its_own_passes(
    calibrated, tta_detector, samples
):
    assert calibrated.scores.map50_95 > calibrated.one_pass_scores.map50_95 + 0.03
    assert len(tta_detector.card.passes) > 1
    assert tta_detector.one_pass().card.passes == ONE_PASS
    for variant in (tta_detector, tta_detector.one_pass()):
        stored = variant.card.calibration
        assert evaluate(variant, samples).map50_95 == pytest.approx(stored.map50_95, abs=1e-6)
        people = sum((variant.detect_file(sample.path).classes == 0).sum() for sample in samples)
        assert people == pytest.approx(stored.count_errors[0].found, rel=0.08)


@pytest.mark.slow
def test_filtering_afterwards_equals_detecting_at_that_threshold(tta_detector, samples):
    for sample in samples[:4]:
        image = tta_detector.read(sample.path)
        low_threshold = replace(tta_detector, confidence=0.05)(*image)
        assert np.array_equal(
            filter_by_score(low_threshold, tta_detector.thresholds).xyxy, tta_detector(*image).xyxy
        )
        high_threshold = replace(tta_detector, confidence=0.3)(*image)
        assert np.array_equal(low_threshold[low_threshold.scores >= 0.3].xyxy, high_threshold.xyxy)


def test_one_object_gets_one_class_unless_the_labels_give_it_two():
    def compute_logits(image):
        """Return logits in which neighboring cells predict one box with different classes."""
        levels = [np.full((1, 64 // side, 64 // side, 3, 7), -20.0) for side in (8, 16, 32)]
        levels[0][0, 3, 3, 2] = (1.0986, 0, 0, 0, 2, 9, -9)
        levels[0][0, 3, 4, 2] = (-1.0986, 0, 0, 0, 1, -9, 9)
        return levels

    plain = Detector.from_card(ModelCard("v7", "n", ("fish", "shark"), 64), compute_logits)
    both = plain(image := np.zeros((64, 64, 3), np.uint8))
    assert both.classes.tolist() == [0, 1]
    for labelled in ([0], [0, 1]):
        sample = Sample.of("", both.xyxy[: len(labelled)], labelled, size_wh=(64, 64))
        calibration = measure_calibration({sample: both}, 2)[1]
        detector = replace(plain, card=plain.card.with_calibration(calibration))
        assert detector(image).classes.tolist() == labelled
        assert replace(detector, confidence=0.05)(image).classes.tolist() == labelled
        assert calibration.count_errors[1].found == len(labelled) - 1
        assert len(replace(detector, confidence=0.001)(image)) == 2


def test_a_flipped_pass_maps_its_boxes_to_source_coordinates(detector, samples):
    image, _ = detector.read(samples[0].path)
    image = image[:, : image.shape[0] // 2 + 1]  # so that the input is padded at the sides
    size_wh = image.shape[1::-1]
    [(plain, flipped)] = detector.detect_passes(
        [(image, size_wh)], [TtaTransform(2), TtaTransform(2, True)]
    )
    assert boxes.compute_iou(plain.detections.xyxy[:1], flipped.detections.xyxy[:5]).max() > 0.8


def make_pass_results(*passes):
    return [PassResult(detections, zoom=1) for detections in passes]


def test_fusion_weights_boxes_by_score_and_includes_empty_passes():
    first = Detections(
        np.array([(0, 0, 100, 100), (200, 0, 250, 50)], float),
        np.array([0.9, 0.8]),
        np.zeros(2, int),
    )
    second = Detections(
        np.array([(4, 0, 108, 100), (0, 0, 100, 100)], float), np.array([0.3, 0.2]), np.arange(2)
    )
    fused = fuse_passes(make_pass_results(first, second))
    assert fused.xyxy[0] == pytest.approx((1, 0, 102, 100))
    assert fused.scores.round(3).tolist() == [0.6, 0.4, 0.1]
    assert fused.classes.tolist() == [0, 0, 1]
    assert len(fuse_passes(make_pass_results(Detections(), Detections()))) == 0


@pytest.mark.parametrize("source_pixels", [1, 8])
@pytest.mark.parametrize(("side", "preferred"), [(10, 1), (160, 0)])
def test_fusion_prefers_high_zoom_for_small_objects_and_low_zoom_for_large(
    side, preferred, source_pixels
):
    corners = np.array([[0, 0, 1, 1], [0, 0, 1, 1.2]]) * side * source_pixels
    detections = Detections(corners, np.array([0.6, 0.5]), np.zeros(2, int))
    fused = fuse_passes(
        [
            PassResult(detections[:1], 1 / source_pixels),
            PassResult(detections[1:], 2 / source_pixels),
        ]
    )
    assert fused.xyxy[0] == pytest.approx(corners[preferred], rel=0.05)
    assert fused.scores[0] == pytest.approx(detections.scores[preferred], abs=0.025)


def test_pass_zoom_is_relative_to_the_source_or_the_tile(detector):
    reduced, full = (np.zeros((side, 2 * side, 3), np.uint8) for side in (160, 320))
    passes = [TtaTransform(), TtaTransform(2)]
    [untiled] = detector.detect_passes([(reduced, (640, 320))], passes)
    [tiled] = replace(detector, tile_size=320).detect_passes([(full, (640, 320))], passes)
    assert [result.zoom for result in (*untiled, *tiled)] == [0.25, 0.5, 0.5, 1]


def test_a_pass_that_adds_nothing_is_not_chosen(detector, samples):
    plain = dict(detect_samples(detector, samples))
    trial_results = {
        sample: make_pass_results(detections, detections, Detections())
        for sample, detections in plain.items()
    }
    assert choose_passes(trial_results) == []


def test_passes_are_chosen_for_a_joint_gain_and_not_for_one_outlier():
    rng, truth = np.random.default_rng(0), np.array([[0.0, 0, 100, 100]])
    samples = [Sample.of(f"{n}.jpg", truth, [0], size_wh=(200, 200)) for n in range(64)]

    def make_detections(error):
        return Detections(truth + rng.normal(0, error, 4), np.array([0.9]), np.array([0]))

    noisy = {
        sample: make_pass_results(*(make_detections(5) for _ in range(4))) for sample in samples
    }
    assert choose_passes(noisy) == [0, 1, 2]
    exact = {
        sample: make_pass_results(make_detections(0), make_detections(0)) for sample in samples
    }
    assert (
        choose_passes(exact | {samples[0]: make_pass_results(Detections(), make_detections(0))})
        == []
    )


def test_passes_respect_the_time_budget_and_may_flip(detector, samples):
    assert (
        calibrate_model(detector, samples, may_flip=True, budget_seconds=0).card.passes == ONE_PASS
    )
    assert select_affordable_passes(2, may_flip=True) == [TtaTransform(1.3, flip=True)]
    assert [transform.scale for transform in select_affordable_passes(99, may_flip=True)] == [
        1,
        0.8,
        1.3,
        1.6,
        0.6,
    ]
    assert not any(
        transform.flip or transform == TtaTransform()
        for transform in select_affordable_passes(99, may_flip=False)
    )
    with pytest.raises(Stopped):
        calibrate_model(detector, samples, may_flip=True, should_stop=lambda: True)


def test_few_images_select_the_default_passes_and_are_scored_with_them(detector, samples):
    result = calibrate_model(detector, samples[:4], may_flip=False)
    assert result.card.passes == (
        TtaTransform(),
        TtaTransform(0.8),
        TtaTransform(1.3),
        TtaTransform(0.6),
    )
    scores = evaluate(replace(detector, card=result.card), samples[:4])
    assert scores.map50_95 == pytest.approx(result.scores.map50_95, abs=1e-6)


def test_a_corrupt_image_is_skipped_and_reported(detector, samples, tmp_path):
    damaged = replace(samples[0], path=shutil.copy(__file__, tmp_path / "damaged.jpg"))
    result = calibrate_model(detector, [damaged, *samples[:5]], may_flip=True)
    assert list(result.unreadable) == [damaged]
    assert result.card.calibration.images == 5
    assert result.scores.map50 == evaluate(replace(detector, card=result.card), samples[:5]).map50
    with pytest.raises(InputError, match=r"damaged\.jpg"):
        evaluate(detector, [damaged])


@pytest.mark.slow
def test_a_model_file_stores_its_calibration(calibrated, published_model, tmp_path):
    save_model(path := tmp_path / "m.safetensors", Model(calibrated.card, published_model.tensors))
    assert load_model(path).card == calibrated.card


def test_an_older_file_keeps_its_threshold_and_its_zero_shot_score(tmp_path):
    card = {"network": "v7", "size": "n", "classes": ["a"], "confidence": 0.4, "familiarity": 0.3}
    write_tensors(tmp_path / "old.safetensors", {"a": np.ones(1)}, card=json.dumps(card))
    old = Detector.from_card(load_model(tmp_path / "old.safetensors").card, None)
    assert old.thresholds.tolist() == [0.4]
    assert old.one_pass() == old
    assert old.card.zero_shot_map50 == 0.3

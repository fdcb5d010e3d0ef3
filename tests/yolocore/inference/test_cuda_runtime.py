"""The CUDA detection path against the numpy one, on the CPU and on a GPU if there is one."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from tests.yolocore.doubles import capture_stale, capture_unsupported
from yolocore import boxes, cuda_graphs
from yolocore.devices import find_device
from yolocore.inference.cuda_runtime import CudaRuntime
from yolocore.inference.detector import Detector
from yolocore.inference.torch_runtime import TorchRuntime
from yolocore.model.network import YOLOv5
from yolocore.weights.transfer import build_network

DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)]


@pytest.fixture(scope="module")
def detector_factory(published_model):
    network = build_network(published_model)

    def make_detector(runtime_type, device="cpu", *recorder, vote=False):
        device = replace(find_device(device), precision="float32")
        runtime = runtime_type(network, device, *recorder)
        return Detector.from_card(
            replace(published_model.card, image_size=160, box_voting=vote), runtime
        )

    return make_detector


@pytest.fixture(scope="module")
def images(shared, detector_factory):
    """Images of several shapes, and a blank one."""
    read = detector_factory(TorchRuntime).read
    decoded = [read(path) for path in sorted((shared / "data/coco/images").iterdir())[:7]]
    return [*decoded, (np.zeros((50, 80, 3), np.uint8), (80, 50))]


def assert_same_detections(actual, expected, confidence):
    """Compare both ways, except for boxes that rounding may move across `confidence`."""
    assert sum(map(len, expected)) > 10
    for first, second in (*zip(actual, expected, strict=True), *zip(expected, actual, strict=True)):
        confident = first[first.scores > 1.05 * confidence]
        is_match = (boxes.compute_iou(confident.xyxy, second.xyxy) > 0.97) & (
            (confident.classes[:, None] == second.classes)
            & (abs(confident.scores[:, None] - second.scores) < 0.01)
        )
        assert is_match.any(1).all()


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    ("settings", "vote"), [({}, False), ({"tile_size": 400}, False), ({"iou": 0.7}, True)], ids=str
)
def test_device_postprocessing_matches_numpy(detector_factory, images, device, settings, vote):
    images = [(image, image.shape[1::-1]) for image, _ in images]
    reference, batched = (
        replace(item, confidence=0.1, **settings)
        for item in (
            detector_factory(TorchRuntime, vote=vote),
            detector_factory(CudaRuntime, device, vote=vote),
        )
    )
    assert_same_detections(batched.detect_batch(images), [reference(*item) for item in images], 0.1)


def test_a_batch_that_does_not_fit_shrinks(detector_factory, images):
    detector = replace(detector_factory(CudaRuntime), confidence=0.05)
    expected = detector.detect_batch(images[:1] * 7)

    def limit_batch_size(module, inputs):
        if isinstance(module, YOLOv5) and len(inputs[0]) > 2:
            raise torch.OutOfMemoryError

    with torch.nn.modules.module.register_module_forward_pre_hook(limit_batch_size):
        assert_same_detections(detector.detect_batch(images[:1] * 7), expected, 0.05)
    assert detector.batch_size <= 2


def capture_eager(function):
    function()
    return function


@pytest.mark.parametrize(
    ("device", "recorder", "replays"),
    [
        ("cpu", capture_eager, True),
        ("cpu", capture_stale, False),
        ("cpu", capture_unsupported, False),
        pytest.param("cuda", cuda_graphs.capture_graph, True, marks=pytest.mark.cuda),
    ],
)
def test_only_a_verified_graph_is_replayed(detector_factory, images, device, recorder, replays):
    reference, graphed = (
        replace(item, confidence=0.1)
        for item in (
            detector_factory(TorchRuntime),
            detector_factory(CudaRuntime, device, recorder),
        )
    )
    repeated = images[:3] * 3
    assert_same_detections(
        [graphed(*item) for item in repeated], [reference(*item) for item in repeated], 0.1
    )
    assert graphed.runtime.is_replaying == replays

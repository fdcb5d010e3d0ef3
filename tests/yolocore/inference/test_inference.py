import ast
import functools
import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from tests.support.projects import ROOT
from tests.support.synthetic_images import bind_color, draw_dataset, draw_disc, draw_square
from yolocore import boxes
from yolocore.boxes import Detections
from yolocore.errors import InputError
from yolocore.evaluation.evaluate import evaluate
from yolocore.inference import onnx_export
from yolocore.inference.detector import Detector
from yolocore.inference.postprocess import apply_box_voting, apply_class_nms
from yolocore.inference.tile_merge import merge_tiles
from yolocore.letterbox import Letterbox
from yolocore.model.head import decode_predictions
from yolocore.model.network import YOLOv5
from yolocore.tiles import compute_tile_regions
from yolocore.weights.model_file import Model, ModelCard
from yolocore.weights.transfer import build_network, to_arrays


@functools.cache
def make_random_model(network):
    classes = ("猫", "it's")
    torch.manual_seed(0)
    module = YOLOv5(network, "n", len(classes))
    with torch.no_grad():
        for _ in range(20):
            module(torch.rand(2, 3, 64, 64))
    return Model(ModelCard(network, "n", classes, image_size=96), to_arrays(module.state_dict()))


@given(st.integers(1, 5000), st.integers(1, 5000), st.sampled_from([64, 320, 640]))
def test_letterbox_round_trip(width, height, side):
    letterbox = Letterbox.from_size((width, height), side)
    xyxy = np.array([[0.1, 0.2, 0.7, 1]]) * (width, height, width, height)
    assert max(letterbox.input_wh) == side
    assert not np.mod(letterbox.input_wh, 32).any()
    assert letterbox.to_source(letterbox.to_input(xyxy)) == pytest.approx(xyxy)


@given(st.integers(0, 10**6), st.integers(0, 60))
def test_suppression_is_the_greedy_rule_within_each_class(seed, count):
    rng = np.random.default_rng(seed)
    corner = rng.uniform(0, 50, (count, 2))
    detections = Detections(
        np.hstack([corner, corner + rng.uniform(5, 40, (count, 2))]),
        rng.random(count),
        rng.integers(2, size=count),
    )
    is_overlapping = (boxes.compute_iou(detections.xyxy, detections.xyxy) > 0.45) & np.equal.outer(
        detections.classes, detections.classes
    )
    kept_indices = []
    for index in np.argsort(-detections.scores):
        kept_indices += [index] * (not is_overlapping[index, kept_indices].any())
    assert (
        apply_class_nms(detections, 0.45).scores.tolist()
        == detections.scores[kept_indices].tolist()
    )


def test_box_voting_averages_the_overlapping_boxes_of_the_same_class():
    xyxy = [(0, 0, 100, 100), (8, 0, 108, 100), (0, 9, 99, 99), (50, 0, 150, 100), (0, 5, 99, 99)]
    scores, classes = np.array([0.9, 0.3, 0.8, 0.8, 0.01]), np.array([0, 0, 1, 0, 0])
    candidates = Detections(np.array(xyxy, float), scores, classes)
    voted = apply_box_voting(candidates[np.array([0, 4])], candidates)
    assert voted.xyxy.ravel() == pytest.approx([2, 0, 102, 100, *xyxy[4]])


def test_counts_are_not_capped():
    grid = np.array(
        [(x, y, x + 5, y + 5) for x in range(0, 600, 10) for y in range(0, 600, 10)], float
    )
    assert (
        len(apply_class_nms(Detections(grid, np.full(3600, 0.5), np.zeros(3600, int)), 0.45))
        == 3600
    )


def test_objects_on_tile_edges_are_merged_into_one_box():
    objects = np.array(
        [
            (70, 10, 90, 30),
            (90, 60, 108, 78),
            (20, 120, 230, 150),
            (5, 5, 20, 20),
            (170, 85, 185, 100),
        ],
        float,
    )
    regions, detections = compute_tile_regions((260, 180), 100), []
    for region in regions:
        visible = boxes.clip_boxes(objects, region) - region[:2] * 2
        visible = visible[(boxes.get_sizes(visible) > 2).all(1)]
        detections.append(
            Detections(visible, np.full(len(visible), 0.9), np.zeros(len(visible), int))
        )
    assert sorted(merge_tiles(detections, regions, (260, 180), 0.45).xyxy.tolist()) == sorted(
        objects.tolist()
    )


@pytest.mark.slow
def test_a_model_trained_without_tiles_supports_tiled_inference(shapes_model, tmp_path):
    painters = [bind_color(draw_disc, (240, 80, 60)), bind_color(draw_square, (90, 200, 250))]
    large = draw_dataset(tmp_path, 2, painters, (900, 600), object_count_range=(20, 20))
    detector = Detector.load(shapes_model)
    assert evaluate(detector, large).map50 < 0.2
    assert evaluate(replace(detector, tile_size=128), large).map50 > 0.8


@pytest.mark.slow
def test_a_cached_graph_loads_without_torch(shapes_model, shapes, tmp_path):
    script = (
        "import sys; from pathlib import Path; from yolocore.inference.detector import Detector\n"
        "boxes = Detector.load(sys.argv[1], 'cpu', Path(sys.argv[2])).detect_file(sys.argv[3])\n"
        "print(len(boxes), 'torch' in sys.modules, any('telemetry' in n and m for n, m in "
        "sys.modules.items()))"
    )
    arguments = [sys.executable, "-c", script, shapes_model, tmp_path, shapes[1][0].path]
    count = len(Detector.load(shapes_model, "cpu", tmp_path).detect_file(shapes[1][0].path))
    assert subprocess.check_output(arguments, cwd=ROOT, text=True).split() == [
        str(count),
        "False",
        "False",
    ]


@pytest.mark.slow
@pytest.mark.parametrize("network", ["v7", "classic"])
def test_an_export_has_the_stock_layout_and_runs_elsewhere(tmp_path, network):
    model, images = make_random_model(network), torch.rand(1, 3, 96, 96)
    onnx_export.export_onnx(model, path := tmp_path / "model.onnx")
    onnx.checker.check_model(path, full_check=True)
    expected = decode_predictions(build_network(model)(images), model.card.anchors).detach().numpy()
    session = onnxruntime.InferenceSession(path)
    assert [
        (tensor.name, tensor.shape) for tensor in (*session.get_inputs(), *session.get_outputs())
    ] == [("images", [1, 3, 96, 96]), ("output0", [1, 567, 7])]
    assert ast.literal_eval(session.get_modelmeta().custom_metadata_map["names"]) == {
        0: "猫",
        1: "it's",
    }
    opencv = cv2.dnn.readNetFromONNX(str(path))
    opencv.setInput(images.numpy())
    for actual in (session.run(None, {"images": images.numpy()})[0], opencv.forward()):
        assert np.allclose(actual, expected, rtol=1e-2, atol=1e-3)


def test_a_fixed_size_export_avoids_what_opencv_4_6_cannot_load():
    """That version has no Identity of a constant, and broadcasts only scalars."""
    exported = onnx_export.build_stock_graph(make_random_model("v7"), 96, dynamic=False)
    graph = onnx.shape_inference.infer_shapes(exported).graph
    constant_shapes = {tensor.name: list(tensor.dims) for tensor in graph.initializer}
    shapes = {
        value.name: [axis.dim_value for axis in value.type.tensor_type.shape.dim]
        for value in graph.value_info
    }
    for node in graph.node:
        assert node.input[0] not in constant_shapes
        if node.op_type in ("Add", "Sub", "Mul", "Pow"):
            assert (shapes | constant_shapes)[node.input[1]] in ([], shapes[node.input[0]])


def test_a_dynamic_export_takes_any_shape(tmp_path):
    model, images = make_random_model("v7"), torch.rand(3, 3, 64, 160)
    onnx_export.export_onnx(model, tmp_path / "model.onnx", dynamic=True)
    actual = onnxruntime.InferenceSession(tmp_path / "model.onnx").run(
        None, {"images": images.numpy()}
    )[0]
    assert np.allclose(
        actual,
        decode_predictions(build_network(model)(images), model.card.anchors).detach(),
        rtol=1e-2,
        atol=1e-3,
    )


def test_an_export_that_differs_is_not_written(tmp_path, monkeypatch):
    cells = onnx_export._make_grid
    monkeypatch.setattr(onnx_export, "_make_grid", lambda side: cells(side)[..., ::-1])
    with pytest.raises(InputError, match="differs"):
        onnx_export.export_onnx(make_random_model("v7"), tmp_path / "model.onnx")
    assert not list(tmp_path.iterdir())

"""ONNX conversion: the stock YOLOv5 layout for export, and a minimal one for the CPU runtime."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import TensorProto
from onnx.helper import make_tensor_value_info
from torch import nn

from yolocore.errors import InputError
from yolocore.files import replace_atomically
from yolocore.inference.onnx_graph import GraphBuilder, SymbolicTensor
from yolocore.inference.openvino_runtime import run_in_float32
from yolocore.language import tr
from yolocore.model.blocks import fold_batch_norm
from yolocore.model.head import decode_predictions
from yolocore.model.network import YOLOv5
from yolocore.model.spec import ANCHORS_PER_LEVEL, FIRST_CLASS, OBJECTNESS, STRIDES, decode_box
from yolocore.weights.model_file import Model
from yolocore.weights.transfer import build_network

TOLERANCE = 0.01


def export_onnx(
    model: Model, path: Path, image_size: int | None = None, dynamic: bool = False
) -> float:
    """Write `model` to `path` if the graph's output matches, and return the maximum difference."""
    input_size = image_size or model.card.image_size
    with replace_atomically(path) as temporary_path:
        temporary_path.write_bytes(
            build_stock_graph(model, input_size, dynamic).SerializeToString()
        )
        shape = (
            (2, 3, input_size, input_size + STRIDES[-1])
            if dynamic
            else (1, 3, input_size, input_size)
        )
        images = torch.rand(shape, generator=torch.Generator().manual_seed(0))
        with torch.inference_mode():
            expected = decode_predictions(build_network(model)(images), model.card.anchors).numpy()
        actual = run_in_float32(temporary_path.read_bytes(), images.numpy())
        difference = float((np.abs(actual - expected) / (np.abs(expected) + 0.1)).max())
        if not difference <= TOLERANCE:
            raise InputError(
                tr(
                    "The export differs from the model by {difference:.1%}, over the tolerance of "
                    "{tolerance:.0%}, so {path} was not written.",
                    tolerance=TOLERANCE,
                    difference=difference,
                    path=path,
                )
            )
    return difference


def build_stock_graph(model: Model, image_size: int, dynamic: bool) -> onnx.ModelProto:
    """Build the graph from `images`, RGB in 0..1, to `output0`, [batch, boxes, 5 + classes]."""
    graph, card = GraphBuilder(), model.card
    columns, decoded = FIRST_CLASS + len(card.classes), []
    levels = _trace_head_outputs(build_network(model), SymbolicTensor(graph, "images"))
    for logits, anchors, stride in zip(levels, card.anchors, STRIDES, strict=True):
        by_anchor = logits.apply_operator("Reshape", [0, ANCHORS_PER_LEVEL, columns, -1])
        by_cell = by_anchor.apply_operator(
            "Transpose", perm=[0, 1, 3, 2]
        )  # [batch, anchor, cell, column]
        sigmoid = by_cell.apply_operator("Sigmoid")
        anchor_wh: Any = np.array(anchors, float)[None, :, None]
        grid: Any = _make_dynamic_grid(logits) if dynamic else _make_grid(image_size // stride)
        if not dynamic:  # OpenCV 4.6 cannot broadcast
            anchor_wh, grid = np.broadcast_arrays(anchor_wh, grid)
        offset_xy, size_wh = decode_box(sigmoid[..., :OBJECTNESS], anchor_wh)
        center = (offset_xy + grid) * stride
        joined = graph.add_node("Concat", center, size_wh, sigmoid[..., OBJECTNESS:], axis=3)
        decoded.append(joined.apply_operator("Reshape", [0, -1, columns]))
    box_count = sum(ANCHORS_PER_LEVEL * (image_size // stride) ** 2 for stride in STRIDES)
    source = make_tensor_value_info(
        "images",
        TensorProto.FLOAT,
        ["batch", 3, "height", "width"] if dynamic else [1, 3, image_size, image_size],
    )
    output = make_tensor_value_info(
        "output0",
        TensorProto.FLOAT,
        ["batch", "boxes", columns] if dynamic else [1, box_count, columns],
    )
    exported = graph.build_model(source, [(graph.add_node("Concat", *decoded, axis=1), output)])
    one_pass = card.to_one_pass()
    metadata = {
        "names": dict(enumerate(card.classes)),
        "stride": STRIDES[-1],
        "confidence": one_pass.confidence,
        "class_confidences": list(one_pass.calibration.class_confidences)
        if one_pass.calibration
        else [one_pass.confidence] * len(card.classes),
        "exclusive_classes": one_pass.exclusive_classes,
    }
    onnx.helper.set_model_props(exported, {key: repr(value) for key, value in metadata.items()})
    return exported


def build_runtime_graph(model: Model) -> onnx.ModelProto:
    """Build the graph from uint8 images to channels-last logits. Few of those need decoding."""
    graph, network = GraphBuilder(), build_network(model)
    first_conv = next(module for module in network.modules() if isinstance(module, nn.Conv2d))
    first_conv.weight.data /= 255
    images = (
        SymbolicTensor(graph, "pixels")
        .apply_operator("Cast", to=TensorProto.FLOAT)
        .apply_operator("Transpose", perm=[0, 3, 1, 2])
    )
    outputs = [
        (
            level.apply_operator("Transpose", perm=[0, 2, 3, 1]),
            make_tensor_value_info(f"stride{stride}", TensorProto.FLOAT, None),
        )
        for level, stride in zip(_trace_head_outputs(network, images), STRIDES, strict=True)
    ]
    return graph.build_model(
        make_tensor_value_info("pixels", TensorProto.UINT8, [1, "height", "width", 3]), outputs
    )


def _trace_head_outputs(network: YOLOv5, images: SymbolicTensor) -> list[SymbolicTensor]:
    fold_batch_norm(network)
    features = network.neck(*network.backbone(images))
    return [conv(level) for conv, level in zip(network.head.convs, features, strict=True)]


def _make_grid(side: int) -> np.ndarray:
    rows, columns = np.divmod(np.arange(side * side), side)
    return np.column_stack([columns, rows]).astype(float)[None, None]


def _make_dynamic_grid(logits: SymbolicTensor) -> SymbolicTensor:
    """Return the result of `_make_grid` for `logits` whose size is known only at run time."""
    rows, columns = (
        logits.apply_operator("Shape").apply_operator("Gather", axis) for axis in (2, 3)
    )
    indices = logits.graph.add_node("Range", 0, rows * columns, 1).apply_operator(
        "Reshape", [1, 1, -1, 1]
    )
    cells = logits.graph.add_node(
        "Concat",
        indices.apply_operator("Mod", columns),
        indices.apply_operator("Div", columns),
        axis=3,
    )
    return cells.apply_operator("Cast", to=TensorProto.FLOAT)

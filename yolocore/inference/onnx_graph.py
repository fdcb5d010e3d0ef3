"""Tracing of a network to an ONNX graph, by passing a symbolic tensor through its `forward`.

torch's exporters take seconds, and patch torch globally while they run, which breaks a concurrent
training thread. This takes milliseconds and has no global effects.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper

OPSET = 12  # what stock YOLOv5 advises for OpenCV and older runtimes
_IR_VERSION = 7
_MAX_SLICE_END = 2**31 - 1


class GraphBuilder:
    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def add_node(self, operator: str, *inputs: Any, **attributes: Any) -> SymbolicTensor:
        """Add a node. Each of `inputs` is a `SymbolicTensor`, a constant, or None if omitted."""
        names = [self._register_input(operand) for operand in inputs]
        output = f"{operator}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], output, **attributes))
        return SymbolicTensor(self, output)

    def build_model(
        self,
        source: onnx.ValueInfoProto,
        outputs: Sequence[tuple[SymbolicTensor, onnx.ValueInfoProto]],
    ) -> onnx.ModelProto:
        renamed = {value.name: value_info.name for value, value_info in outputs}
        for node in self._nodes:
            node.output[0] = renamed.get(node.output[0], node.output[0])
        graph = helper.make_graph(
            self._nodes,
            "yolov5",
            [source],
            [value_info for _, value_info in outputs],
            self._constants,
        )
        versions = [helper.make_opsetid("", OPSET)]
        return helper.make_model(
            graph, opset_imports=versions, ir_version=_IR_VERSION, producer_name="Boxwright"
        )

    def _register_input(self, operand: Any) -> str:
        if operand is None or isinstance(operand, SymbolicTensor):
            return operand.name if operand else ""
        array = (
            operand.detach().numpy() if isinstance(operand, torch.Tensor) else np.asarray(operand)
        )
        array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        self._constants.append(numpy_helper.from_array(array, f"constant_{len(self._constants)}"))
        return self._constants[-1].name


@dataclass(frozen=True)
class SymbolicTensor:
    """A placeholder for a tensor, with only YOLOv5's operations. Slicing assumes four axes."""

    graph: GraphBuilder
    name: str
    requires_grad = False

    def apply_operator(self, operator: str, *inputs: Any, **attributes: Any) -> SymbolicTensor:
        return self.graph.add_node(operator, self, *inputs, **attributes)

    def dim(self) -> int:
        return 4

    def __add__(self, other: Any) -> SymbolicTensor:
        return self.apply_operator("Add", other)

    def __sub__(self, other: float) -> SymbolicTensor:
        return self.apply_operator("Sub", float(other))

    def __mul__(self, other: Any) -> SymbolicTensor:
        return self.apply_operator("Mul", float(other) if isinstance(other, int) else other)

    def __pow__(self, exponent: int) -> SymbolicTensor:
        return self.apply_operator("Pow", float(exponent))

    def __getitem__(self, index: tuple[Any, ...]) -> SymbolicTensor:
        value = self
        for axis, part in enumerate(index, 4 - len(index)):
            if isinstance(part, slice) and part != slice(None):
                value = value.apply_operator(
                    "Slice",
                    [part.start or 0],
                    [part.stop or _MAX_SLICE_END],
                    [axis],
                    [part.step or 1],
                )
        return value

    @classmethod
    def __torch_function__(
        cls,
        function: Callable[..., Any],
        types: Any,
        args: tuple[Any, ...] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> SymbolicTensor:
        return _TRACERS[function.__name__](*args, **(kwargs or {}))


def _trace_conv(
    x: SymbolicTensor, weight: torch.Tensor, bias: Any, stride: Any, padding: Any, *_: Any
) -> SymbolicTensor:
    parameters = (weight,) if bias is None else (weight, bias)
    return x.apply_operator(
        "Conv", *parameters, kernel_shape=weight.shape[2:], strides=stride, pads=padding * 2
    )


def _trace_batch_norm(
    x: SymbolicTensor, mean: Any, variance: Any, weight: Any, bias: Any, eps: float, **_: Any
) -> SymbolicTensor:
    return x.apply_operator("BatchNormalization", weight, bias, mean, variance, epsilon=eps)


def _trace_max_pool(
    x: SymbolicTensor, size: int, stride: int, padding: int, **_: Any
) -> SymbolicTensor:
    return x.apply_operator(
        "MaxPool", kernel_shape=[size] * 2, strides=[stride] * 2, pads=[padding] * 4
    )


def _trace_upsample(x: SymbolicTensor, scale_factor: float, **_: Any) -> SymbolicTensor:
    no_region, scales = np.zeros(0), [1.0, 1.0, scale_factor, scale_factor]
    return x.apply_operator(
        "Resize",
        no_region,
        scales,
        mode="nearest",
        nearest_mode="floor",
        coordinate_transformation_mode="asymmetric",
    )


_TRACERS: dict[str, Callable[..., SymbolicTensor]] = {
    "conv2d": _trace_conv,
    "batch_norm": _trace_batch_norm,
    "max_pool2d": _trace_max_pool,
    "interpolate": _trace_upsample,
    "silu": lambda x, **_: x * x.apply_operator("Sigmoid"),
    "leaky_relu": lambda x, negative_slope, **_: x.apply_operator(
        "LeakyRelu", alpha=negative_slope
    ),
    "cat": lambda parts, dim: parts[0].apply_operator("Concat", *parts[1:], axis=dim),
}

"""A run's checkpoint: its `TrainState` and its learner's tensors."""

import msgspec
import numpy as np
import safetensors.numpy

from yolocore.devices import Device
from yolocore.model.network import YOLOv5
from yolocore.training.context import RunContext
from yolocore.training.learner import EMA_KEY, Learner, Render
from yolocore.training.run_directory import RunDirectory
from yolocore.training.state import TrainState
from yolocore.weights.model_file import Model, Tensors
from yolocore.weights.transfer import build_network, to_arrays, to_tensors

_EMA_PREFIX = f"{EMA_KEY}."


class DivergedError(Exception):
    """A loss or a weight is NaN or infinite."""


def save_initial_checkpoint(
    run_directory: RunDirectory, network: YOLOv5, state: TrainState
) -> None:
    """Save a round's initial weights. There is no optimizer state before the first step."""
    weights = to_arrays(network.state_dict(prefix=_EMA_PREFIX))
    run_directory.save_checkpoint(weights, msgspec.json.encode(state))


def save_checkpoint(run_directory: RunDirectory, learner: Learner, state: TrainState) -> None:
    tensors = to_arrays(learner.state_dict())
    if not all(np.isfinite(array).all() for array in tensors.values()):
        raise DivergedError
    run_directory.save_checkpoint(tensors, msgspec.json.encode(state))


def load_checkpoint(context: RunContext) -> tuple[Tensors, TrainState]:
    """Read the checkpoint on rank 0, and return it on every rank."""
    distributed = context.distributed
    tensors, state = context.run_directory.load_checkpoint() if distributed.is_main else ({}, b"")
    if distributed.world_size > 1:
        packed = safetensors.numpy.save(dict(tensors))
        tensors = safetensors.numpy.load(distributed.broadcast_bytes(packed))
    return tensors, msgspec.json.decode(distributed.broadcast_bytes(state), type=TrainState)


def extract_model(tensors: Tensors, context: RunContext) -> Model:
    """Return the EMA in a checkpoint's `tensors`."""
    weights = {
        name.removeprefix(_EMA_PREFIX): array
        for name, array in tensors.items()
        if name.startswith(_EMA_PREFIX)
    }
    return Model(context.plan.card, weights)


def restore_learner(
    tensors: Tensors, context: RunContext, device: Device, render: Render
) -> Learner:
    model = extract_model(tensors, context)
    network = build_network(model)
    learner = Learner(network, context.plan, device, context.distributed.world_size, render)
    if len(tensors) > len(model.tensors):
        learner.load_state_dict(to_tensors(tensors))
    return learner

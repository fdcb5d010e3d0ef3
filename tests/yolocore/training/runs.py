"""Helpers that start and compare short training runs."""

import numpy as np

from tests.support.synthetic_images import SHAPES
from yolocore.training.events import Step
from yolocore.training.run_directory import RunDirectory
from yolocore.training.settings import TrainOptions
from yolocore.training.trainer import train
from yolocore.weights.model_file import load_model

# On the `small_shapes` fixture this takes seven steps, the fewest that cross an epoch boundary,
# validate before the end, freeze batch norm and turn mosaics off.
SHORT_OPTIONS = TrainOptions(image_size=64, epochs=2, batch=4, device="cpu")


def filter_events(events, event_type):
    return [event for event in events if isinstance(event, event_type)]


def run_training(splits, directory, options=SHORT_OPTIONS, **train_arguments):
    events = []
    train(*splits, SHAPES, directory, options, on_event=events.append, **train_arguments)
    return events


def assert_same_run(first, second):
    first_tensors, second_tensors = (
        load_model(RunDirectory(directory).model_path).tensors for directory in (first, second)
    )
    assert all(np.array_equal(first_tensors[name], second_tensors[name]) for name in first_tensors)
    losses = [
        [(step.step, step.lbox, step.lobj) for step in RunDirectory(directory).load_curve(Step)]
        for directory in (first, second)
    ]
    assert losses[0] == losses[1]

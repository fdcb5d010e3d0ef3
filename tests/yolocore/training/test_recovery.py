"""Recovery from out-of-memory errors, NaN losses, corrupt images and locked files."""

import itertools
import threading
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from tests.support.synthetic_images import SHAPES
from tests.yolocore.training.runs import SHORT_OPTIONS, assert_same_run, filter_events, run_training
from yolocore import devices, files
from yolocore.errors import InputError
from yolocore.evaluation.evaluate import evaluate
from yolocore.inference.detector import Detector
from yolocore.loss.loss import Loss
from yolocore.model.network import YOLOv5
from yolocore.training.events import Notice, RunStarted, Step, Validation
from yolocore.training.run_directory import RunDirectory
from yolocore.training.trainer import resume, train


def make_raiser(error):
    def raise_error():
        raise error

    return raise_error


@pytest.mark.slow
@pytest.mark.parametrize(
    "exhaust_memory",
    [
        lambda: torch.empty(2**60, dtype=torch.uint8),
        lambda: np.empty(2**60, np.uint8),
        make_raiser(torch.OutOfMemoryError()),
        make_raiser(RuntimeError("MPS backend out of memory (MPS allocated: 8.97 GB)")),
    ],
    ids=["cpu", "numpy", "cuda", "mps"],
)
def test_out_of_memory_halves_the_batch_size_and_continues(
    shapes, tmp_path, monkeypatch, exhaust_memory
):
    forward = YOLOv5.forward
    monkeypatch.setattr(
        YOLOv5,
        "forward",
        lambda self, args: exhaust_memory() if len(args) > 2 else forward(self, args),
    )
    events = run_training(
        (shapes[0][:4], shapes[1][:4]), tmp_path, replace(SHORT_OPTIONS, epochs=1, batch=8)
    )
    assert [notice.message[-3:] for notice in filter_events(events, Notice)[:2]] == [" 4.", " 2."]
    assert filter_events(events, Step)[-1].progress == 1
    assert events[-1].map50 is not None


def test_other_runtime_errors_are_not_treated_as_out_of_memory(shapes, tmp_path, monkeypatch):
    monkeypatch.setattr(YOLOv5, "forward", lambda *_: torch.ones(2) @ torch.ones(3))
    with pytest.raises(RuntimeError, match="size"):
        run_training(shapes, tmp_path)


@pytest.mark.slow
def test_a_nan_loss_rolls_back_to_float32(small_shapes, tmp_path, monkeypatch):
    forward, calls = Loss.forward, itertools.count()

    def forward_with_overflow(self, levels, targets):
        total, parts = forward(self, levels, targets)
        fails = levels[0].dtype == torch.bfloat16 and next(calls) >= 2
        return (total * np.nan, parts * np.nan) if fails else (total, parts)

    options = replace(SHORT_OPTIONS, epochs=1)
    run_training(small_shapes, tmp_path / "float32", replace(options, float32=True))
    monkeypatch.setattr(devices, "_choose_cpu_precision", lambda: "bfloat16")
    monkeypatch.setattr(Loss, "forward", forward_with_overflow)
    events = run_training(small_shapes, tmp_path / "mixed", options)
    assert [item.precision for item in filter_events(events, RunStarted)] == ["bfloat16", "float32"]
    assert_same_run(tmp_path / "float32", tmp_path / "mixed")

    monkeypatch.setattr(
        Loss, "forward", lambda *args: tuple(item * np.nan for item in forward(*args))
    )
    with pytest.raises(InputError, match="even in float32"):
        run_training(small_shapes, tmp_path / "diverged")


@pytest.mark.slow
def test_corrupt_images_are_skipped_and_reported_once(shapes, shapes_model, tmp_path):
    def truncate_file(sample):
        (path := tmp_path / sample.path.name).write_bytes(sample.path.read_bytes()[:700])
        return replace(sample, path=path)

    damaged = [truncate_file(shapes[0][0]), truncate_file(shapes[1][0])]
    samples = [damaged[0], *shapes[0][1:]], [damaged[1], *shapes[1][1:]]
    options = replace(SHORT_OPTIONS, weights=shapes_model, image_size=96, epochs=1, batch=8)
    events = run_training(samples, tmp_path / "run", options)
    messages = [notice.message for notice in filter_events(events, Notice)]
    assert [sum(sample.path.name in message for message in messages) for sample in damaged] == [
        1,
        1,
    ]
    expected = evaluate(Detector.load(events[-1].model), shapes[1][1:])
    assert events[-1].map50 == pytest.approx(expected.map50, abs=0.02)
    assert filter_events(events, Validation)[0].map50 == pytest.approx(
        evaluate(Detector.load(shapes_model), shapes[1][1:]).map50, abs=0.02
    )


@pytest.mark.slow
@pytest.mark.parametrize("validated", [True, False])
def test_a_model_without_detections_emits_a_warning(
    small_shapes, shapes_model, tmp_path, validated
):
    def has_warning(name, **changes):
        samples = small_shapes[0][:4], small_shapes[1] if validated else []
        events = run_training(samples, tmp_path / name, replace(SHORT_OPTIONS, epochs=1, **changes))
        return any("finds nothing" in notice.message for notice in filter_events(events, Notice))

    assert has_warning("untrained")
    assert not has_warning("trained", weights=shapes_model, image_size=96)


@pytest.fixture
def locked_names(monkeypatch):
    """The names of files that, as on Windows, are readable but not writable once they exist."""
    names = set()

    def patch_method(method, get_target):
        original = getattr(Path, method)

        def call_unless_locked(*args, **kwargs):
            target = get_target(*args, **kwargs)
            if target and Path(target).name in names and Path(target).exists():
                raise PermissionError(13, "The file is open in another program", str(target))
            return original(*args, **kwargs)

        monkeypatch.setattr(Path, method, call_unless_locked)

    patch_method("open", lambda path, mode="r", *_, **__: "r" not in mode and path)
    patch_method("replace", lambda source, target: target)
    patch_method("unlink", lambda path, **_: path)
    monkeypatch.setattr(files.time, "sleep", lambda seconds: None)
    return names


@pytest.mark.slow
@pytest.mark.parametrize("released", [True, False])
def test_locked_files_lose_no_data(small_shapes, reference_run, tmp_path, locked_names, released):
    locked_names |= {"steps.csv", "validations.csv", "result.json"}
    locked_names |= {"model.safetensors", "checkpoint.safetensors"}
    events, directory = [], tmp_path / "locked"

    def should_stop():
        return len(filter_events(events, Step)) >= 5

    train(
        *small_shapes,
        SHAPES,
        directory,
        SHORT_OPTIONS,
        on_event=events.append,
        should_stop=should_stop,
    )
    assert filter_events(events, Validation)
    assert any("steps-new.csv" in notice.message for notice in filter_events(events, Notice))
    if released:
        locked_names.clear()
    assert resume(directory).model == RunDirectory(directory).model_path
    assert_same_run(reference_run.path, directory)
    assert RunDirectory(directory).load_result().complete
    assert bool(list(directory.glob("*-new.*"))) != released
    with pytest.raises(InputError, match="no checkpoint"):
        resume(directory)


@pytest.mark.slow
def test_should_stop_is_called_on_the_training_thread_only(reference_run):
    assert reference_run.thread_ids == {threading.get_ident()}

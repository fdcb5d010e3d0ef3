import gc
import itertools
import shutil
import weakref
from dataclasses import replace

import pytest

from tests.support.synthetic_images import (
    SHAPES,
    bind_color,
    draw_dataset,
    draw_disc,
    draw_shapes,
    draw_square,
)
from tests.yolocore.training.runs import SHORT_OPTIONS, assert_same_run, filter_events, run_training
from yolocore.data.sample import Sample
from yolocore.devices import find_device
from yolocore.errors import InputError
from yolocore.evaluation.evaluate import evaluate
from yolocore.inference.detector import Detector
from yolocore.training import loop
from yolocore.training.events import ImagePreview, RunFinished, RunStarted, Step, Validation
from yolocore.training.learner import Learner
from yolocore.training.planner import make_plan
from yolocore.training.run_directory import RunDirectory
from yolocore.training.state import TrainState
from yolocore.training.trainer import resume, train


@pytest.mark.slow
def test_it_learns_from_random_weights(shapes_model, tmp_path):
    detector = Detector.load(shapes_model)
    scores = evaluate(detector, draw_shapes(tmp_path, 20, seed=1))
    assert scores.map50 > 0.85
    assert scores.interpolate_f1(detector.card.confidence) > 0.75
    assert RunDirectory(shapes_model.parent).load_result().complete


@pytest.mark.slow
def test_a_run_emits_its_events_and_saves_its_files(small_shapes, tmp_path):
    # With this many objects, `update_best` applies no noise margin.
    painters = [bind_color(draw_disc, (240, 80, 60)), bind_color(draw_square, (90, 200, 250))]
    crowded = draw_dataset(tmp_path / "val", 3, painters, (256, 192), (14, 20), (40, 40))
    events = run_training((small_shapes[0], crowded), tmp_path)
    steps, directory = filter_events(events, Step), RunDirectory(tmp_path)
    assert isinstance(events[0], RunStarted)
    assert isinstance(events[-1], RunFinished)
    assert [step.step for step in steps] == list(range(1, 8))
    assert steps[-1].progress == 1
    assert steps[-1].epoch == 2
    assert steps[-1].seconds_left == 0
    assert {preview.is_validation for preview in filter_events(events, ImagePreview)} == {
        False,
        True,
    }
    assert [step.lbox for step in directory.load_curve(Step)] == pytest.approx(
        [step.lbox for step in steps], abs=1e-6
    )
    best = max(validation.map50_95 for validation in filter_events(events, Validation))
    assert (events[-1].one_pass_map50_95 or events[-1].map50_95) == best
    assert [sample.xyxy.tolist() for sample in directory.load_samples()[0]] == [
        sample.xyxy.tolist() for sample in small_shapes[0]
    ]
    assert not directory.checkpoint_path.exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"network": "classic"},
        {"preset": "stock", "batch": 2, "epochs": 1, "loss": {"autobalance": True}},
        {"weights": True},
    ],
    ids=["default", "classic", "stock", "frozen layers"],
)
def test_a_resumed_run_equals_an_uninterrupted_one(
    small_shapes, reference_run, request, tmp_path, changes
):
    options, expected_path = replace(SHORT_OPTIONS, **changes), reference_run.path
    if options.weights:
        options = replace(options, weights=request.getfixturevalue("shapes_model"))
    if changes:
        run_training(small_shapes, expected_path := tmp_path / "uninterrupted", options)
    steps, poll_counter = [], itertools.count()

    def should_stop():  # a few layers into the fourth step
        return len(filter_events(steps, Step)) >= 3 and next(poll_counter) > 6

    stopped = train(
        *small_shapes,
        SHAPES,
        tmp_path / "stopped",
        options,
        on_event=steps.append,
        should_stop=should_stop,
    )
    assert stopped.stopped
    assert stopped.model.exists()
    assert not resume(tmp_path / "stopped").stopped
    assert_same_run(expected_path, tmp_path / "stopped")


@pytest.mark.slow
def test_a_crashed_run_resumes_from_its_checkpoint_after_a_move(
    small_shapes, reference_run, tmp_path, monkeypatch
):
    def interrupt_run(event):
        if isinstance(event, Step):
            monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0 if event.step == 3 else 999)
            if event.step == 5:
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(*small_shapes, SHAPES, tmp_path / "crashed", SHORT_OPTIONS, on_event=interrupt_run)
    (tmp_path / "parent").mkdir()
    moved, events = shutil.move(tmp_path / "crashed", tmp_path / "parent" / "moved"), []
    resume(moved, on_event=events.append)
    assert filter_events(events, Step)[0].step == 4
    assert_same_run(reference_run.path, moved)


@pytest.mark.slow
def test_a_short_incremental_run_gets_tta_passes(shapes, shapes_model, tmp_path):
    options = replace(SHORT_OPTIONS, weights=shapes_model, image_size=96, epochs=1)
    for is_new, passes in ((False, 1), (True, 5)):
        samples = [replace(shapes[0][0], is_new=is_new), *shapes[0][1:4]]
        finished = train(samples, shapes[1], SHAPES, tmp_path / str(is_new), options)
        assert len(Detector.load(finished.model).card.passes) == passes


@pytest.mark.slow
def test_without_validation_there_is_a_model_and_no_score(shapes, tmp_path):
    finished = train(shapes[0][:2], [], SHAPES, tmp_path, SHORT_OPTIONS)
    assert finished.model.exists()
    assert finished.map50 is None
    assert not finished.stopped
    detector = Detector.load(finished.model)
    assert len(detector.card.passes) == 5
    assert len(detector.one_pass().card.passes) == 1
    with pytest.raises(InputError, match="already holds a run"):
        train(shapes[0], [], SHAPES, tmp_path, SHORT_OPTIONS)


@pytest.mark.slow
def test_a_model_trained_on_tiles_stores_its_tile_size(tmp_path):
    samples = draw_dataset(tmp_path, 3, [bind_color(draw_square, "white")], (1400, 300), (13, 13))
    finished = train(
        samples[:2],
        samples[2:],
        ["speck"],
        tmp_path / "run",
        replace(SHORT_OPTIONS, image_size=128, epochs=1, batch=8),
    )
    assert 128 <= Detector.load(finished.model).tile_size <= 140
    assert finished.map50 is not None


@pytest.mark.slow
def test_high_zero_shot_accuracy_lowers_the_learning_rate(
    shared, published_weights, shapes, tmp_path
):
    detector = replace(Detector.load(published_weights), confidence=0.4)
    samples = []
    for path in sorted((shared / "data/coco/images").iterdir())[:16]:
        people = (detections := detector.detect_file(path))[detections.classes == 0]
        samples.append(Sample.of(path, people.xyxy, people.classes))
    options = replace(SHORT_OPTIONS, weights=published_weights, image_size=256, epochs=1, batch=8)
    familiar = train(samples, samples, ["visitor", "other"], tmp_path / "coco", options)
    # Only its plan is needed, so this run stops as soon as that is written.
    unfamiliar = RunDirectory(tmp_path / "shapes")
    options = replace(options, image_size=64)
    train(*shapes, SHAPES, unfamiliar.path, options, should_stop=unfamiliar.plan_path.exists)
    familiar_plan, unfamiliar_plan = (
        RunDirectory(tmp_path / name).load_plan() for name in ("coco", "shapes")
    )
    assert familiar_plan.recipe.lr < unfamiliar_plan.recipe.lr / 2
    assert RunDirectory(tmp_path / "coco").load_curve(Validation)[0].step == 0
    assert familiar.map50 > 0.6


def test_a_timed_run_ends_on_time_and_excludes_system_suspend(plan):
    plan = replace(plan, total_images=None, total_seconds=600)
    state = TrainState(8, False)
    state.record_step(plan, 8, seconds=8 * 3600, reserved_seconds=10)
    assert state.progress < 0.25
    while state.progress < 1:
        state.record_step(plan, 8, seconds=0.5, reserved_seconds=10)
    assert state.seconds == pytest.approx(590, abs=0.5)


@pytest.fixture
def plan(shapes):
    return make_plan(shapes[0], SHAPES, SHORT_OPTIONS, None, find_device("cpu"))


def test_a_short_timed_run_validates_once_before_its_end(plan):
    state = TrainState(8, False, step=2, images=16, progress=0.5)
    timed = replace(plan, total_images=None, total_seconds=20)
    assert not state.is_validation_due(plan, 100)
    assert state.is_validation_due(timed, 100)
    state.record_validation()
    assert not state.is_validation_due(timed, 100)


def test_a_slow_validation_postpones_the_next(plan):
    state = TrainState(8, False, step=1250, images=10_000, progress=0.5, seconds=20)
    assert state.is_validation_due(plan, 100)
    state.postpone_validation(validation_seconds=2)
    state.add_elapsed_time(18)
    assert not state.is_validation_due(plan, 100)
    state.add_elapsed_time(18)
    assert state.is_validation_due(plan, 100)


@pytest.mark.parametrize(
    ("first_step", "objects", "later", "replaces"),
    [
        (5, 1000, (0.9, 0.61), True),
        (5, 1000, (0.9, 0.58), False),
        (5, 10, (0.9, 0.58), True),
        (0, 1000, (0.9, 0.5), True),
        (0, 1000, (0.7, 0.5), False),
    ],
    ids=[
        "better",
        "worse",
        "worse within noise",
        "matches the start's mAP50",
        "worse than the start",
    ],
)
def test_best_model_selection(first_step, objects, later, replaces):
    state = TrainState(8, False, step=first_step)
    assert state.update_best(0.8, 0.6, objects, 100)
    state.step += 10
    assert state.update_best(*later, objects, 100) == replaces


@pytest.mark.parametrize(("image_count", "replaces"), [(4, True), (100, False)])
def test_the_first_round_is_kept_if_it_validates_clearly_better(image_count, replaces):
    state = TrainState(8, False, step=5)
    assert state.update_best(0.8, 0.6, 1000, image_count)
    state.round_index = 1
    assert state.update_best(0.8, 0.55, 1000, image_count) == replaces


def test_a_run_frees_its_network_without_the_garbage_collector(shapes, tmp_path, monkeypatch):
    run_step, weights = Learner.run_step, []

    def record_references(self, *args):
        weights[:] = [
            weakref.ref(self.network.head.convs[0].weight),
            weakref.ref(self.ema.network),
        ]
        return run_step(self, *args)

    monkeypatch.setattr(Learner, "run_step", record_references)
    gc.disable()
    try:
        run_training((shapes[0][:4], shapes[1][:2]), tmp_path)
        assert [reference() for reference in weights] == [None, None]
    finally:
        gc.enable()

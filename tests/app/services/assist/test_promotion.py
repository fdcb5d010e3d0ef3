"""The model in use, and learning while labelling."""

import os
import shutil
from dataclasses import replace

import pytest

from app.domain.labels import Split
from app.domain.progress import Progress
from app.services.assist import auto_retrain, promotion
from app.services.assist.promotion import PromotionOutcome, promote_if_no_worse
from app.services.project.model_in_use import get_run_in_use, use_run
from app.services.project.runs import IN_PROGRESS_FILE, delete_run, list_runs, read_run, rename_run
from app.services.training.train import train_project
from tests.support.projects import fill_project
from yolocore.training import planner
from yolocore.training.events import Validation
from yolocore.training.settings import TrainOptions

DEGRADING_OPTIONS = TrainOptions(image_size=416, loss={"box_gain": 0, "obj_gain": 0})


@pytest.fixture(autouse=True)
def short_runs(monkeypatch):
    monkeypatch.setattr(planner, "compute_total_images", lambda *_: 64)


@pytest.fixture
def trained(project, shapes, shapes_model, tmp_path):
    validation = [replace(sample, path=tmp_path / sample.path.name) for sample in shapes[1]]
    for source, copy in zip(shapes[1], validation, strict=True):
        shutil.copy(source.path, copy.path)
    fill_project(project, shapes[0], split=Split.TRAIN)
    fill_project(project, validation, split=Split.VAL)
    shutil.copytree(shapes_model.parent, project.runs_directory / "run-1")
    assert get_run_in_use(project).name == "Run 1"
    return project


def copy_run(project, name, **result):
    run = read_run(shutil.copytree(project.runs_directory / "run-1", project.runs_directory / name))
    os.utime(run.directory.plan_path)
    run.directory.save_result(replace(run.result, **result))
    return read_run(run.directory.path)


def test_a_stopped_run_and_a_copied_one_are_not_promoted(trained):
    stopped = copy_run(trained, "run-2", complete=False)
    assert promote_if_no_worse(trained, stopped).outcome is PromotionOutcome.UNFINISHED
    copied = copy_run(trained, "from the server")
    assert get_run_in_use(trained).name == "Run 1"
    use_run(trained, copied)
    assert get_run_in_use(trained).name == "from the server"
    delete_run(copied)
    assert get_run_in_use(trained).name == "Run 1"


def test_an_equal_run_is_promoted_and_a_worse_one_is_not(trained):
    assert promote_if_no_worse(trained, copy_run(trained, "run-2")).message == ""
    poor = read_run(train_project(trained, TrainOptions(image_size=64)).model.parent)
    verdict = promote_if_no_worse(trained, poor)
    assert verdict.outcome == PromotionOutcome.WORSE
    assert get_run_in_use(trained).name == "Run 2"
    assert "“Run 2” stays in use" in verdict.message


def test_a_corrupt_validation_image_does_not_promote_a_worse_model(trained, tmp_path):
    damaged = next(tmp_path.glob("picture*.jpg"))
    damaged.write_bytes(damaged.read_bytes()[:700])
    assert auto_retrain.get_last_run_image_count(trained) == 32
    assert auto_retrain.retrain_model(trained, DEGRADING_OPTIONS).outcome is PromotionOutcome.WORSE
    assert [run.name for run in list_runs(trained)] == ["Run 1"]


def test_a_failed_comparison_deletes_nothing(trained, tmp_path, monkeypatch):
    def train_then_corrupt_images(*args, **kwargs):
        finished = train_project(*args, **kwargs)
        for path in tmp_path.glob("picture*.jpg"):
            path.write_bytes(path.read_bytes()[:700])
        return finished

    monkeypatch.setattr(auto_retrain, "train_project", train_then_corrupt_images)
    assert (
        auto_retrain.retrain_model(trained, TrainOptions()).outcome is PromotionOutcome.NOT_COMPARED
    )
    assert len(list_runs(trained)) == 2
    assert get_run_in_use(trained).name == "Run 1"


@pytest.mark.parametrize(
    ("last_count", "threshold"), [(0, 8), (8, 12), (30, 35), (100, 110), (10_000, 10_100)]
)
def test_the_retraining_interval_grows_with_the_labels(last_count, threshold):
    assert auto_retrain.get_next_run_image_count(last_count) == threshold


def test_retraining_favors_the_images_that_the_model_has_not_seen(project, shapes):
    fill_project(project, shapes[0][:12], split=Split.TRAIN)
    fill_project(project, shapes[1], split=Split.VAL)
    auto_retrain.retrain_model(project, TrainOptions(image_size=64))
    assert not any(sample.is_new for sample in get_run_in_use(project).directory.load_samples()[0])
    fill_project(project, shapes[0][12:16], split=Split.TRAIN)
    auto_retrain.retrain_model(project, TrainOptions(image_size=64))
    trained_on = get_run_in_use(project).directory.load_samples()[0]
    assert len(trained_on) == 16
    assert [point.step for point in get_run_in_use(project).directory.load_curve(Validation)] == [8]
    assert {sample.path for sample in trained_on if sample.is_new} == {
        sample.path for sample in shapes[0][12:16]
    }


@pytest.mark.parametrize(
    ("is_learned", "image_count", "outcome"),
    [
        (True, 9, PromotionOutcome.PROMOTED),
        (True, 100, PromotionOutcome.WORSE),
        (False, 9, PromotionOutcome.WORSE),
    ],
)
def test_a_chance_loss_on_few_images_does_not_keep_a_stale_learned_model(
    project, shapes, monkeypatch, is_learned, image_count, outcome
):
    fill_project(project, shapes[1])
    auto_retrain.retrain_model(project, TrainOptions(image_size=64))
    if not is_learned:
        rename_run(get_run_in_use(project), "Keeper")
    monkeypatch.setattr(promotion, "_compare_runs", lambda *_: (-0.03, image_count))
    assert auto_retrain.retrain_model(project, TrainOptions(image_size=64)).outcome is outcome


def test_a_run_is_not_listed_while_it_learns_in_the_background(project, shapes):
    fill_project(project, shapes[0][:12], split=Split.TRAIN)
    fill_project(project, shapes[1], split=Split.VAL)
    crashed, listed = project.runs_directory / "run-7", []
    crashed.mkdir(parents=True)
    (crashed / IN_PROGRESS_FILE).touch()

    def record_run_count(stage, *_):
        if stage == "Learning from your labels":
            listed.append(len(list_runs(project)))

    auto_retrain.retrain_model(project, TrainOptions(image_size=64), Progress(record_run_count))
    assert set(listed) == {0}
    assert not crashed.exists()
    assert [run.result.scored_images for run in list_runs(project)] == [len(shapes[1])]


def test_each_learned_model_replaces_the_last_unless_it_was_renamed(project, shapes):
    fill_project(project, shapes[1])
    for name in (None, "Keeper", None):
        assert (
            auto_retrain.retrain_model(project, TrainOptions(image_size=64)).outcome
            is PromotionOutcome.PROMOTED
        )
        if name:
            rename_run(get_run_in_use(project), name)
    assert [run.name for run in list_runs(project)] == ["Learned while labelling", "Keeper"]
    assert get_run_in_use(project).plan.started_from == "model.safetensors"

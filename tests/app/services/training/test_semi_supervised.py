import shutil
from dataclasses import replace

import numpy as np
from PIL import Image

from app.domain.labels import ImageState, Split
from app.domain.progress import Progress
from app.domain.selection import Selection
from app.services.datasets.unlabelled_pool import select_pool_ids
from app.services.project.runs import list_runs
from app.services.training.preflight import forecast_run
from app.services.training.train import resume_run, train_project
from tests.support.projects import fill_project
from yolocore.boxes import compute_iou
from yolocore.few_shot import teacher
from yolocore.training.events import PseudoLabelling, Step
from yolocore.training.pseudo_labels import load_pseudo_labels
from yolocore.training.settings import TrainOptions


def test_the_pool_excludes_held_out_images_and_their_copies(project, shapes, tmp_path):
    train, (validation, test, unlabelled_val, *others) = shapes
    fill_project(project, train[:8], split=Split.TRAIN)
    validation_ids = fill_project(project, [validation], split=Split.VAL)
    fill_project(project, [test], split=Split.TEST)
    fill_project(project, [unlabelled_val], split=Split.VAL, state=ImageState.UNLABELLED)
    copies = [replace(test, path=shutil.copy(test.path, tmp_path / "copy.jpg"))]
    Image.open(validation.path).resize((256, 192)).save(tmp_path / "resized.png")
    copies.append(replace(validation, path=tmp_path / "resized.png"))
    fill_project(project, copies, state=ImageState.UNLABELLED)
    expected = fill_project(project, others, state=ImageState.UNLABELLED)
    assert select_pool_ids(project, validation_ids) == expected


def test_the_forecast_offers_the_foundation_models_where_they_would_help(project, shapes):
    fill_project(project, shapes[1])
    assert not forecast_run(project, TrainOptions(), published=True).lacks_foundation
    fill_project(project, shapes[0], state=ImageState.UNLABELLED)
    forecast = forecast_run(project, TrainOptions(), published=True)
    assert forecast.lacks_foundation
    assert "unlabelled" not in forecast.summary


def test_a_run_pseudo_labels_its_pool_and_resumes_between_rounds(
    foundation, project, shapes, shapes_model, monkeypatch
):
    monkeypatch.setattr(teacher, "_DINOV2_SIDE", 168)
    monkeypatch.setattr(teacher, "_SAM_SIDE", 128)
    fill_project(project, shapes[0][:6], split=Split.TRAIN)
    fill_project(project, shapes[1][:3], split=Split.VAL)
    pool = shapes[0][6:12]
    fill_project(project, pool, state=ImageState.UNLABELLED)
    options, events = TrainOptions(shapes_model, image_size=96, epochs=16, device="cpu"), []
    assert "up to 6 unlabelled images" in forecast_run(project, options, published=False).summary

    def is_labelling():
        return any(isinstance(event, PseudoLabelling) and event.done for event in events)

    assert train_project(
        project, options, events.append, Progress(should_stop=is_labelling)
    ).stopped
    (run,) = list_runs(project)
    finished = resume_run(run, events.append)
    assert not finished.stopped
    assert finished.map50 > 0.8
    steps = [event.step for event in events if isinstance(event, Step)]
    assert steps == list(range(1, len(steps) + 1))
    path = run.directory.get_pseudo_label_path(1)
    labelled = {s.path: s for s in load_pseudo_labels(path, run.directory.load_unlabelled())}
    for sample in pool:
        xyxy, classes = labelled[sample.path].objects
        overlaps = compute_iou(sample.xyxy, xyxy)
        assert overlaps.max(1).min() > 0.7
        assert np.array_equal(classes[overlaps.argmax(1)], sample.classes)
    assert len(project.store.get_image_ids(Selection(state=ImageState.UNLABELLED))) == len(pool)

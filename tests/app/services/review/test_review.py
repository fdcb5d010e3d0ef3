import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from app.domain.labels import Box, Origin, Split
from app.domain.mistakes import ClassBox, Mistake, MistakeKind
from app.services.datasets.samples import get_labelled_ids
from app.services.datasets.splitting import assign_splits
from app.services.inference.predictors import open_detector
from app.services.labelling import edits
from app.services.project.runs import list_runs
from app.services.review.advice import build_advice
from app.services.review.evaluation import NothingToScoreError, evaluate_model
from app.services.review.mistakes import accept_model_version, compare_detections
from app.services.review.summary import (
    compute_bootstrap_interval,
    has_different_validation,
    review_run,
)
from app.services.review.verdict import Performance, build_verdict
from app.services.training.train import train_project
from tests.support.projects import fill_project, read_labels
from tests.support.synthetic_images import draw_shapes
from yolocore.boxes import Detections
from yolocore.data.sample import Sample
from yolocore.errors import InputError
from yolocore.evaluation.matching import match_detections
from yolocore.training import planner
from yolocore.training.settings import TrainOptions


def make_detections(*rows):
    table = np.array(rows, float).reshape(-1, 6)
    return Detections(table[:, :4], table[:, 4], table[:, 5].astype(int))


@pytest.fixture
def trained(project, shapes, shapes_model):
    fill_project(project, shapes[0], split=Split.TRAIN)
    fill_project(project, shapes[1], split=Split.VAL)
    shutil.copytree(shapes_model.parent, project.runs_directory / "run-1")
    return project


def test_each_kind_of_mistake_and_taking_the_models_version(project, shapes):
    truth = [(0, 0, 20, 20), (30, 0, 50, 20), (60, 0, 80, 20), (90, 0, 110, 20)]
    sample = Sample.of(shapes[0][0].path, truth, [0] * 4)
    (image_id,) = fill_project(project, [sample])
    detections = make_detections(
        (*truth[0], 0.9, 0),
        (*truth[1], 0.9, 1),
        (60, 0, 80, 60, 0.9, 0),
        (0, 50, 20, 70, 0.9, 1),
        (90, 0, 110, 20, 0.1, 0),
    )
    comparison = compare_detections(image_id, sample, detections, {0: 1, 1: 2}, np.full(2, 0.5))
    assert comparison.matched_class_ids == [1]
    assert [mistake.kind for mistake in comparison.mistakes] == [
        "wrong-class",
        "loose",
        "missing",
        "spurious",
    ]
    for mistake in comparison.mistakes:
        project.store.apply_edit(accept_model_version(project.store, mistake))
    assert list(read_labels(project).values()) == [
        [
            ("disc", *truth[0]),
            ("square", *truth[1]),
            ("disc", 60, 0, 80, 60),
            ("square", 0, 50, 20, 70),
        ]
    ]
    with pytest.raises(InputError, match="changed"):
        accept_model_version(project.store, comparison.mistakes[2])


def test_few_images_give_a_wide_interval_even_without_a_mistake():
    sample = Sample.of(Path(), [(0, 0, 9, 9)], [0], size_wh=(99, 99))
    hit, miss = (
        match_detections(make_detections((0, 0, 9, 9, 0.9, 0)), sample),
        match_detections(make_detections(), sample),
    )
    few, many = (
        compute_bootstrap_interval([hit, hit, hit, hit, miss] * times) for times in (2, 40)
    )
    assert few[0] < many[0] < 0.8 < many[1] < few[1]
    assert compute_bootstrap_interval([hit] * 10) == (0.7, 1)
    assert compute_bootstrap_interval([hit] * 2) is None


def test_label_errors_are_suggested_only_for_unlabelled_objects_and_a_finished_run(trained):
    (run,) = list_runs(trained)
    review = review_run(trained, run, None)
    sample = review.evaluation.labelled.samples[0]

    def has_label_advice(xyxy):
        false_positive = Mistake(
            MistakeKind.FALSE_POSITIVE,
            1,
            sample.path,
            sample.size_wh,
            None,
            ClassBox(1, xyxy),
            0.99,
        )
        return "have no label" in " ".join(
            build_advice(review.evaluation, [false_positive] * 3, None)
        )

    assert has_label_advice((0, 0, 3, 3))
    assert not has_label_advice(tuple(sample.xyxy[0]))
    run.directory.checkpoint_path.touch()
    stopped = review_run(trained, replace(run, result=replace(run.result, complete=False)), None)
    assert "has not finished" in stopped.advice[0]
    assert stopped.advice[1:] == review.advice


def test_a_models_classes_match_the_projects_by_name(project, shapes, shapes_model):
    swapped = [replace(sample, classes=2 - sample.classes) for sample in shapes[1]]
    fill_project(project, swapped, ["emu", "Square", "disc"], Split.VAL)
    result = evaluate_model(project, open_detector(shapes_model))
    assert result.scores.map50 > 0.85
    assert result.unmatched == ["emu"]


def test_a_review_finds_swapped_labels_and_says_why_train_differs(trained):
    (run,) = list_runs(trained)
    before = review_run(trained, run, None)
    assert before.map50 == run.result.map50
    assert before.map50_95 == run.result.map50_95
    assert before.map50 == pytest.approx(before.evaluation.scores.map50, abs=0.01)
    assert before.caveats == []
    assert before.verdict[0].startswith("Finds ")
    assert before.advice[0] == (
        "Only 8 images check the model, so its score is rough. Boxwright keeps back one in five "
        "of the images that you label."
    )

    held_out = trained.store.iter_labels(get_labelled_ids(trained, Split.VAL))
    discs = [box.id for _, boxes in held_out for box in boxes if box.class_id == 1]
    trained.store.apply_edit(edits.reclass_boxes(discs[:4], 2))
    review = review_run(trained, run, None)
    assert review.confusion[2, 1] == 4
    assert "“disc” and “square” were confused 4 times" in " ".join(review.advice)
    assert review.map50 == review.evaluation.scores.map50 < before.map50
    assert "from other images or labels" in review.caveats[0]


def test_images_that_the_model_trained_on_are_not_scored(trained, monkeypatch):
    trained.store.apply_edit(edits.move_to_split([1, 2], Split.VAL))
    review = review_run(trained, list_runs(trained)[0], None)
    assert review.evaluation.labelled.image_ids == list(range(25, 33))
    assert review.caveats == [
        "2 images are not scored, since the model trained on them or on related ones."
    ]

    monkeypatch.setattr(planner, "compute_total_images", lambda *_: 8)
    train_project(trained, TrainOptions(image_size=64))
    new, old = list_runs(trained)
    assert has_different_validation(new, old)
    assert not has_different_validation(old, old)
    assert review_run(
        trained, new, None, compared_runs=[old]
    ).evaluation.labelled.image_ids == list(range(25, 33))


def test_a_score_on_accepted_boxes_is_not_the_headline(trained):
    store, (run,) = trained.store, list_runs(trained)

    def accept_boxes(image_ids):
        for image, boxes in list(store.iter_labels(image_ids)):
            store.apply_edit(edits.delete_boxes([box.id for box in boxes]))
            accepted = [
                Box(image.id, box.class_id, box.xyxy, origin=Origin.ACCEPTED) for box in boxes
            ]
            store.apply_edit(edits.add_boxes(image, accepted))
        return review_run(trained, run, None)

    partly = accept_boxes([25, 26])
    assert len(partly.evaluation.matches) == 6
    assert not partly.evaluation.possibly_inflated
    assert "2 images are not scored, since a model suggested" in partly.caveats[0]
    wholly = accept_boxes(range(27, 33))
    assert wholly.verdict == ["No fair score yet."]
    assert wholly.evaluation.possibly_inflated
    assert "Label about 25 more" in wholly.advice[0]


@pytest.mark.parametrize("split", [None, Split.TRAIN, Split.VAL])
def test_scoring_leaves_the_store_unchanged(project, shapes, shapes_model, split):
    fill_project(project, [*shapes[0], *shapes[1]])
    detector = open_detector(shapes_model)

    def dump_store():
        with closing(sqlite3.connect(project.directory / "project.sqlite")) as connection:
            return list(connection.iterdump())

    original_dump = dump_store()
    result = evaluate_model(project, detector, split)
    assert dump_store() == original_dump
    assign_splits(project)
    assert dump_store() != original_dump
    assert result.labelled.image_ids == get_labelled_ids(project, split or Split.VAL)


def test_with_too_few_images_it_says_how_many_more_to_label(project, shapes, shapes_model):
    fill_project(project, shapes[0][:11])
    with pytest.raises(NothingToScoreError, match="Label 4 more"):
        evaluate_model(project, open_detector(shapes_model))


def test_images_that_cannot_be_read_are_left_out_and_named(project, shapes_model, tmp_path):
    samples = draw_shapes(tmp_path / "set", 8, seed=4)
    ids, detector = fill_project(project, samples, split=Split.VAL), open_detector(shapes_model)
    expected = evaluate_model(project, detector, image_ids=ids[2:])
    samples[0].path.write_bytes(samples[0].path.read_bytes()[:300])
    samples[1].path.unlink()
    result = evaluate_model(project, detector, image_ids=ids)
    assert result.scores.map50_95 == expected.scores.map50_95
    assert {problem.file for problem in result.skipped} == {samples[0].path, samples[1].path}
    assert all(str(sample.path) in " ".join(result.notes) for sample in samples[:2])


@pytest.mark.parametrize(
    ("classes", "expected"),
    [
        (
            {"deer": (200, 190, 180, 0.052)},
            "Finds 9 of 10 “deer”. 1 in 19 of its finds is wrong. Counts are within 6%.",
        ),
        ({"deer": (9, 9, 9)}, "Finds all “deer”. None of its finds is wrong."),
        ({"deer": (999, 999, 998)}, "Finds 99 of 100 “deer”. 1 in 999 of its finds is wrong."),
        ({"deer": (2, 1, 1)}, "Finds 1 of 2 “deer”. None of its finds is wrong."),
        ({"deer": (50, 0, 0)}, "Finds nothing yet."),
        ({"deer": (50, 9, 0)}, "Finds almost no “deer”. Nearly all of its finds are wrong."),
        (
            {"a": (50, 50, 30, 0.1), "b": (50, 50, 30, 0.3), "c": (0, 1, 0)},
            "Finds 6 of 10 objects. 4 in 10 of its finds are wrong. Counts are within 10% for “a”, "
            "and within 30% for “b”.",
        ),
    ],
)
def test_the_verdict_is_in_plain_sentences(classes, expected):
    assert (
        " ".join(build_verdict({name: Performance(*counts) for name, counts in classes.items()}))
        == expected
    )

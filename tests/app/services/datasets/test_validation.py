"""Validation images are independent of the model."""

import shutil

import pytest

from app.domain.labels import Box, ImageState, Split, Suggestion
from app.services.datasets.lineage import read_seen_keys, write_seen_keys
from app.services.datasets.splitting import assign_splits, plan_run_split, reassign_splits
from app.services.datasets.validation import select_scoring_images, should_withhold_suggestions
from app.services.labelling import edits
from tests.app.services.datasets.related_sets import RelatedSet
from tests.support.projects import fill_project
from tests.support.synthetic_images import draw_shapes


@pytest.fixture
def ids(project, tmp_path):
    return fill_project(project, draw_shapes(tmp_path / "set", 80), state=ImageState.UNLABELLED)


def draw_boxes(project, ids):
    for image in project.store.iter_images(ids):
        project.store.apply_edit(edits.add_boxes(image, [Box(image.id, 1, (5, 5, 30, 30))]))
    project.store.apply_edit(edits.mark_labelled(ids))


def accept_boxes(project, ids):
    for image in project.store.iter_images(ids):
        suggested = [Suggestion(image.id, 1, (5, 5, 30, 30), 0.9)]
        project.store.apply_edit(edits.accept_suggestions(image, suggested, finish=True))


def begin_run(project, name, parent=None):
    """Do what training does before its first step. Return the model's path and the run's split."""
    assign_splits(project)
    seen_keys, directory = read_seen_keys(project, parent), project.runs_directory / name
    run_split = plan_run_split(project, seen_keys=seen_keys)
    directory.mkdir(parents=True)
    write_seen_keys(project, directory, run_split.train, seen_keys)
    return directory / "model.safetensors", run_split


def test_a_fresh_run_validates_on_drawn_images_only(project, ids):
    draw_boxes(project, ids[:12])
    first, _ = begin_run(project, "run-1")
    accept_boxes(project, ids[12:28])
    second, run_split = begin_run(project, "run-2")
    assert len(run_split.validation) in (5, 6)
    assert set(run_split.validation) < set(ids[:12])
    assert select_scoring_images(project, [second]).independent == run_split.validation
    assert select_scoring_images(project, [first, second]).independent == []


def test_what_an_ancestor_trained_on_never_validates_even_once_it_is_deleted(project, ids):
    draw_boxes(project, ids[:12])
    first, _ = begin_run(project, "run-1")
    accept_boxes(project, ids[12:28])
    project.store.apply_edit(edits.exclude_images(ids[:6], True))
    second, run_split = begin_run(project, "run-2", first)
    assert len(run_split.train) == 22
    assert run_split.validation == []
    assert "without suggestions" in run_split.notes[0]

    shutil.rmtree(first.parent)
    project.store.apply_edit(edits.exclude_images(ids[:6], False))
    project.store.apply_edit(edits.move_to_split(ids[:6], Split.VAL))
    draw_boxes(project, ids[28:30])
    assert (
        plan_run_split(project, seen_keys=read_seen_keys(project, second)).validation == ids[28:30]
    )
    assert "6 images are not scored" in select_scoring_images(project, [second]).notes[0]


def test_accepted_images_in_val_are_excluded_from_the_main_score(project, ids):
    draw_boxes(project, ids[:40])
    accept_boxes(project, ids[40:44])
    project.store.apply_edit(edits.move_to_split(ids[:30], Split.TRAIN))
    project.store.apply_edit(edits.move_to_split(ids[30:44], Split.VAL))
    model, run_split = begin_run(project, "run-1")
    scored = select_scoring_images(project, [model])
    assert run_split.validation == ids[30:40]
    assert scored.independent == ids[30:40]
    assert scored.accepted == ids[40:44]
    assert select_scoring_images(project, [model], Split.TRAIN).independent == ids[:30]


def test_after_reassignment_an_old_run_is_not_scored_on_copies_of_its_images(project, tmp_path):
    dataset = RelatedSet(tmp_path / "copies")
    for _ in range(20):
        dataset.draw_resaved_copies()
    dataset.add_to_project(project)
    ids_by_path = project.store.get_file_ids()
    originals, copies = (
        [ids_by_path[path] for path in paths] for paths in zip(*dataset.groups, strict=True)
    )
    project.store.apply_edit(edits.move_to_split(originals, Split.TRAIN))
    project.store.apply_edit(edits.move_to_split(copies, Split.VAL))
    model, _ = begin_run(project, "run-1")
    project.store.apply_edit(reassign_splits(project))
    assert len(plan_run_split(project).validation) == 8
    assert select_scoring_images(project, [model]).independent == []


def test_withheld_suggestions_gather_a_validation_split(project, ids):
    draw_boxes(project, ids[:12])
    model, withheld = begin_run(project, "run-0")[0], []
    for image_id in ids[12:]:
        withheld += [image_id] * should_withhold_suggestions(
            project, project.store.get_image(image_id)
        )
        (draw_boxes if image_id in withheld else accept_boxes)(project, [image_id])
        if image_id % 16 == 0:
            model, run_split = begin_run(project, f"run-{image_id}", model)
    assert run_split.validation == withheld
    assert 0.15 <= len(withheld) / len(ids) <= 0.25


def test_validation_does_not_fill_up_with_the_images_on_which_nothing_was_suggested(project, ids):
    accept_boxes(project, ids[:50])
    project.store.apply_edit(edits.mark_labelled(ids[50:70]))
    draw_boxes(project, ids[70:])
    validation = set(plan_run_split(project).validation)
    assert len(validation) == 15
    assert len(validation & set(ids[50:70])) == 5


def test_nothing_is_withheld_where_validation_has_enough(project, ids):
    draw_boxes(project, ids[:40])
    assert not any(
        should_withhold_suggestions(project, image) for image in project.store.iter_images(ids)
    )

import shutil
from dataclasses import replace

import pytest

from app.domain.labels import ImageState
from app.domain.selection import Selection
from app.services.project.runs import list_runs
from app.ui.shell import Page
from tests.support.driver import wait_until
from tests.support.projects import fill_project
from tests.support.synthetic_images import bind_color, draw_dataset, draw_disc, draw_square
from yolocore.training import planner


@pytest.fixture
def suggested(trained, tmp_path):
    """The window on the first of two new images, each with three suggestions."""
    painters = [bind_color(draw_disc, (240, 80, 60)), bind_color(draw_square, (90, 200, 250))]
    ids = fill_project(
        trained.session.project,
        draw_dataset(
            tmp_path / "new", 2, painters, object_count_range=(3, 3), side_range=(24, 28), seed=3
        ),
        state=ImageState.UNLABELLED,
    )
    trained.session.set_selection(Selection(only=tuple(ids)))
    wait_until(lambda: len(trained.session.suggestions) >= 3 and trained.canvas.image)
    return trained


def test_one_key_accepts_all_and_moves_on(suggested):
    session = suggested.session
    first, count = session.image, len(session.suggestions)
    assert suggested.read_boxes() == []
    assert all(mark.dashed for mark in suggested.canvas.marks.values())
    suggested.press_keys("Return")
    assert session.row == 1
    assert session.store.get_image(first.id).state == "labelled"
    assert len(session.store.get_image_boxes(first.id)) == count
    suggested.press_keys("Ctrl+Z")
    assert session.image.state == "unlabelled"
    assert suggested.read_boxes() == []
    assert len(session.suggestions) == count


def test_single_suggestions_are_accepted_adjusted_and_rejected(suggested):
    session = suggested.session
    first, count = session.image, len(session.suggestions)
    suggested.press_keys("Tab", "E", "D")
    assert session.store.get_image(first.id).state == "unfinished"
    suggested.press_keys("A", "Esc", "Shift+Tab", "X", "Shift+Tab", "Right")
    assert len(suggested.read_boxes()) == 2
    assert len(session.suggestions) == count - 3
    suggested.window.get_page(Page.LABEL).assist.amount.setValue(5)
    assert session.suggestions == []
    suggested.press_keys("D")
    assert session.store.get_image(first.id).state == "labelled"


def test_best_next_ranks_a_copy_of_a_labelled_image_last(suggested, shapes, tmp_path):
    known = shapes[0][0]
    copy = replace(known, path=shutil.copy(known.path, tmp_path / "a twin.jpg"))
    (copy_id,) = fill_project(suggested.session.project, [copy], state=ImageState.UNLABELLED)
    suggested.window.get_page(Page.LABEL).assist.best_next.trigger()
    wait_until(lambda: len(suggested.session.image_ids) == 3)
    assert suggested.session.image_ids[-1] == copy_id
    assert suggested.session.row == 0


def test_the_published_model_suggests_for_names_that_it_knows(has_published, app, shared):
    app.open_path(shared / "data/coco/images")
    app.session.add_class("Person")
    wait_until(lambda: len(app.session.suggestions) > 5)
    assert {mark.text.split("?")[0] for mark in app.canvas.marks.values()} == {"Person"}


def test_learning_starts_with_the_eighth_label_and_its_model_is_swapped_in(fresh, monkeypatch):
    monkeypatch.setattr(planner, "compute_total_images", lambda *_: 16)
    assistant = fresh.window.project.assistant
    fresh.window.get_page(Page.LABEL).assist.learn.trigger()
    fresh.answer_message("Start from random weights")
    for _ in range(8):
        fresh.wait_until_idle()
        assert assistant.model is None
        fresh.drag_mouse((10, 10), (40, 40))
        fresh.press_keys("D")
    assert wait_until(lambda: assistant.model) == list_runs(fresh.session.project)[0].model

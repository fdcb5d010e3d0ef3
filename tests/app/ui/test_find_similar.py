import numpy as np
import pytest

from app.domain.labels import ImageState, SuggestionSource
from app.services.labelling import edits
from app.services.labelling.suggestions import to_xyxy
from app.services.project.projects import open_project
from app.ui.label import editor
from app.ui.shell import Page
from tests.support.driver import wait_until
from tests.support.projects import fill_project
from yolocore.boxes import compute_iou


def assert_suggested(app, expected):
    app.wait_until_idle()
    suggested = app.session.suggestions
    assert len(suggested) == len(expected)
    assert compute_iou(expected, to_xyxy(suggested)).max(1).min() > 0.7
    assert {item.source for item in suggested} == {SuggestionSource.SIMILAR}


def test_the_first_box_leads_to_suggestions_and_to_a_count(
    app, crowds, foundation_directory, tmp_path, monkeypatch
):
    monkeypatch.setattr(editor, "_REACTION_SECONDS", 0)
    with open_project(tmp_path / "project", create=True) as project:
        fill_project(project, crowds, state=ImageState.UNLABELLED)
    app.open_path(project.directory)
    assist, (first, second) = app.window.get_page(Page.LABEL).assist, crowds
    discs, squares = (first.xyxy[first.classes == index] for index in (0, 1))
    assert not assist.offer.isVisible()
    app.drag_mouse(discs[0, :2], discs[0, 2:])
    app.click_widget(assist.offer.accept_button)
    assert "244 MB" in app.answer_message("Choose a folder…")
    app.select_path(foundation_directory)
    app.answer_message("Start from random weights")
    assert_suggested(app, discs[1:])
    assert "learns after 8 more images" in assist.status.text()

    app.canvas.setFocus()
    app.press_keys("Esc", "2")
    app.drag_mouse(squares[0, :2], squares[0, 2:])
    assert not assist.offer.isVisible()
    assert_suggested(app, np.vstack([discs[1:], squares[1:]]))
    app.press_keys("Return")
    assert_suggested(app, second.xyxy)

    page = app.go_to_page(Page.DETECT)
    app.click_widget(page.button)
    summary = wait_until(lambda: (s := page.images.results.summary) and s.image_count == 2 and s)
    expected = np.bincount(np.concatenate([first.classes, second.classes]))
    assert summary.class_counts.tolist() == expected.tolist()


def test_a_declined_offer_does_not_return(fresh):
    offer = fresh.window.get_page(Page.LABEL).assist.offer
    fresh.drag_mouse((10, 10), (40, 40))
    fresh.click_widget(offer.decline_button)
    fresh.drag_mouse((50, 50), (80, 80))
    assert not offer.isVisible()
    assert not fresh.find_dialogs()


@pytest.mark.parametrize("start", [(30, 30), (40, 40)])
def test_a_drag_from_the_last_box_draws_another(fresh, start):
    fresh.drag_mouse((10, 10), (40, 40))
    fresh.drag_mouse(start, (70, 70))
    assert fresh.read_boxes() == [("disc", 10, 10, 40, 40), ("disc", *start, 70, 70)]
    fresh.click_point((60, 60))
    fresh.drag_mouse((60, 60), (65, 60))
    assert fresh.read_boxes()[1] == ("disc", start[0] + 5, start[1], 75, 70)


def test_a_mislabelled_box_leads_the_data_page(foundation, app, crowds, tmp_path):
    with open_project(tmp_path / "project", create=True) as project:
        image_ids = fill_project(project, crowds)
        box = project.store.get_image_boxes(image_ids[1])[3]
        (other,) = (item for item in project.store.get_classes() if item.id != box.class_id)
        project.store.apply_edit(edits.reclass_boxes([box.id], other.id))
    app.open_path(project.directory)
    page = app.go_to_page(Page.DATA)
    page.views.buttons["boxes"].click()
    app.select_option(page.browser.box_order, "disagreement")
    app.wait_until_idle()
    assert page.browser._ids[0] == box.id
    app.select_option(page.browser.box_order, "similarity")
    app.wait_until_idle()
    classes = np.concatenate([sample.classes for sample in crowds])[np.array(page.browser._ids) - 1]
    assert np.count_nonzero(np.diff(classes)) == 1

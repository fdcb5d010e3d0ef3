import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageEnhance
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QHelpEvent, QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMessageBox, QToolTip

from app.services.analysis.groups import ImageCategory
from app.services.inference import directory_watcher
from app.ui.detect.filter_panel import FilterPanel
from app.ui.shell import Page
from tests.support.batches import copy_images, make_detections, record_inputs
from tests.support.driver import LEFT_BUTTON, NO_MODIFIER, wait_until
from yolocore.inference.predictor import PredictorInfo
from yolocore.weights.model_file import load_model, save_model


@pytest.fixture
def directory(shapes, tmp_path):
    return copy_images(shapes[1], tmp_path / "photos")


def count_images(app, *paths):
    """Drop `paths` on the Detect page, and return its batch view once they are counted."""
    view = app.go_to_page(Page.DETECT).images
    for path in paths:
        app.drop_paths(path)
    wait_until(lambda: view.results.summary)
    app.wait_until_idle()
    return view


@pytest.fixture
def view(app, shapes_model, directory):
    return count_images(app, shapes_model, directory)


def read_totals(view):
    table = view.browser.summary.totals
    items = map(table.topLevelItem, range(table.topLevelItemCount() - 1))
    return {item.text(0): int(item.text(1)) for item in items}


def draw_box(view):
    canvas = view.viewer.canvas
    wait_until(lambda: canvas.image)
    start, end = (canvas.to_screen.map(QPointF(*point)).toPoint() for point in ((2, 2), (14, 14)))
    QTest.mousePress(canvas, LEFT_BUTTON, NO_MODIFIER, start)
    QTest.mouseRelease(canvas, LEFT_BUTTON, NO_MODIFIER, end)


def test_the_filter_changes_the_totals_without_inference(app, view, shapes):
    expected = np.bincount(np.concatenate([sample.classes for sample in shapes[1]]))
    totals, calls = read_totals(view), record_inputs(view.results.batch)
    assert [totals["disc"], totals["square"]] == pytest.approx(expected, abs=1)
    assert not view.header.stop.isVisible()
    view.filter_panel.classes.topLevelItem(0).setCheckState(0, Qt.CheckState.Unchecked)
    app.wait_until_idle()
    assert read_totals(view) == {"square": totals["square"]}
    view.filter_panel.confidence.setValue(95)
    app.wait_until_idle()
    assert read_totals(view)["square"] < totals["square"]
    assert calls == []


def test_unchecking_a_class_also_excludes_hidden_classes(prepared, qtbot):
    panel = FilterPanel()
    qtbot.addWidget(panel)
    panel.set_predictor(PredictorInfo(tuple(map(str, range(80)))), ["#000000"] * 80)
    panel.show_counts(np.bincount([0, 1], minlength=80))
    panel.classes.topLevelItem(1).setCheckState(0, Qt.CheckState.Unchecked)
    assert panel.filter.apply(make_detections((0, 0.9), (1, 0.9), (57, 0.9))).classes.tolist() == [
        0
    ]
    panel.classes.topLevelItem(1).setCheckState(0, Qt.CheckState.Checked)
    assert len(panel.filter.classes) == 80
    panel.classes.itemDoubleClicked.emit(panel.classes.topLevelItem(1), 0)
    assert panel.filter.classes == (1,)


def test_the_grids_and_the_table_list_what_the_filter_passes(app, view):
    browser, summary = view.browser, view.results.summary
    browser.tabs.setCurrentIndex(1)
    app.select_option(browser.filters.class_box, 1)
    assert browser.images.count == np.count_nonzero(summary.counts[:, 1])
    browser.tabs.setCurrentIndex(2)
    assert browser.crops.count == summary.counts[:, 1].sum()
    QTest.mouseClick(
        browser.crops.viewport(), LEFT_BUTTON, pos=browser.crops.get_tile_rect(1).center()
    )
    assert [view.viewer.document.boxes[key].class_index for key in view.viewer.canvas.selected] == [
        1
    ]
    app.press_keys("Esc", "Esc")
    browser.tabs.setCurrentIndex(3)
    app.select_option(browser.filters.category, ImageCategory.EMPTY)
    assert browser.table.rows.indices.tolist() == np.flatnonzero(summary.counts[:, 1] == 0).tolist()


def test_a_tile_tooltip_has_the_full_caption(view):
    view.browser.tabs.setCurrentIndex(1)
    grid = view.browser.images
    point = grid.get_tile_rect(0).center()
    QApplication.sendEvent(grid.viewport(), QHelpEvent(QEvent.Type.ToolTip, point, point))
    assert view.results.summary.table.paths[0].name in QToolTip.text()
    QToolTip.hideText()


def test_a_correction_updates_totals_and_its_undo_keeps_project_edits(trained, directory):
    trained.session.add_class("spare")
    view = count_images(trained, directory)
    before = int(view.results.summary.object_counts.sum())
    trained.press_keys("D", "Right", "Right", "Left")
    assert view.viewer.document.index == 1
    draw_box(view)
    wait_until(lambda: view.results.summary.object_counts.sum() == before + 1)
    trained.press_keys("2")
    assert view.viewer.document.boxes[-1].class_index == 1
    trained.press_keys("Ctrl+Z", "Ctrl+Z")
    wait_until(lambda: view.results.summary.object_counts.sum() == before)
    assert view.viewer.document.labels is None
    assert len(trained.session.classes) == 3


def test_a_checked_sample_sets_totals_and_is_added_to_the_project(trained, directory):
    view = count_images(trained, directory)
    before, images = read_totals(view)["disc"], len(trained.session.image_ids)
    trained.click_widget(view.sample_button)
    for _ in range(8):
        first = view.viewer.document.index
        trained.press_keys("D")
        assert view.viewer.document.index == first  # a sampled image cannot be skipped
        draw_box(view)
        trained.press_keys("Return")
    trained.wait_until_idle()
    total = view.results.summary.totals[0]
    assert (read_totals(view)["disc"], total.low, total.high) == (before + 8,) * 3
    trained.click_widget(view.add_button)
    assert "8 photos joined" in trained.answer_message()
    trained.wait_until_idle()
    assert len(trained.session.image_ids) == images + 8


def test_saving_reports_unreadable_images(app, shapes_model, directory, tmp_path):
    (directory / "broken.jpg").write_text("no picture")
    view = count_images(app, shapes_model, directory)
    app.click_widget(view.header.details)
    assert "broken.jpg" in app.answer_message()
    app.click_widget(view.save_button)
    app.wait_for_dialog().sort.setChecked(True)
    app.wait_for_dialog().files.tables.setChecked(True)
    app.wait_for_dialog().accept()
    app.select_path(tmp_path)
    assert "Open the folder" in [
        button.text() for button in app.wait_for_dialog(QMessageBox).buttons()
    ]
    assert "1 photo could not be read" in app.answer_message()
    output = tmp_path / "photos results"
    totals = json.loads((output / "summary.json").read_text())["totals"]
    assert {name: total["count"] for name, total in totals.items()} == read_totals(view)
    assert len({path.name for path in (output / "sorted").rglob("*.jpg")}) == 8
    assert {"report.html", "results.xlsx", "photos.csv"} < {path.name for path in output.iterdir()}


def test_another_model_never_shows_the_first_ones_results(app, view, shapes_model, tmp_path):
    model, other = load_model(shapes_model), tmp_path / "other.safetensors"
    save_model(other, replace(model, card=replace(model.card, classes=("a", "b"))))
    app.window.get_page(Page.DETECT).model.use_model(other)
    assert not view.save_button.isVisible()
    assert set(read_totals(count_images(app))) == {"a", "b"}


def test_a_stopped_batch_can_be_resumed(app, shapes_model, directory):
    view = app.go_to_page(Page.DETECT).images
    view.results.opened.connect(view.results.stop_detection)
    count_images(app, shapes_model, directory)
    assert view.results.summary.pending_count > 0
    assert not view.header.stop.isVisible()
    app.click_widget(view.header.resume)
    wait_until(lambda: view.results.summary.image_count == 8)


def test_watching_counts_new_images_and_persists(app, view, directory, shapes, monkeypatch):
    monkeypatch.setattr(directory_watcher, "POLL_SECONDS", 0.02)
    app.click_widget(view.watch)
    shutil.copy(shapes[0][0].path, directory / "new.jpg")
    wait_until(lambda: view.results.summary.image_count == 9)
    previous = view.results.batch
    app.drop_paths(directory)
    wait_until(lambda: view.results.summary and view.results.batch is not previous)
    assert view.watch.isChecked()
    assert view.results.summary.image_count == 9


def test_a_pasted_image_opens_in_the_viewer_and_p_adds_it_to_the_project(trained, shapes):
    trained.go_to_page(Page.DETECT)
    QApplication.clipboard().setImage(QImage(str(shapes[1][0].path)))
    trained.press_keys("Ctrl+V")
    view = count_images(trained)
    QApplication.clipboard().clear()
    assert view.viewer.isVisible()
    assert not view.viewer.back.isVisible()
    assert len(view.viewer.canvas.marks) == len(shapes[1][0].classes)
    trained.press_keys("P")
    wait_until(lambda: len(trained.session.image_ids) == 33)
    assert trained.session.store.get_suggestions(33)


def test_correcting_a_project_image_is_an_undoable_label_edit(trained):
    store, page = trained.session.store, trained.go_to_page(Page.DETECT)
    trained.click_widget(page.button)
    view, box_count = count_images(trained), sum(store.count_boxes().values())
    assert view.results.summary.checked_count == 32
    assert view.results.summary.object_counts.sum() == box_count
    trained.press_keys("D")
    draw_box(view)
    assert sum(store.count_boxes().values()) == box_count + 1
    wait_until(lambda: view.results.summary.object_counts.sum() == box_count + 1)
    trained.go_to_page(Page.LABEL)
    trained.press_keys("Ctrl+Z")
    assert sum(store.count_boxes().values()) == box_count
    trained.press_keys("Ctrl+A", "Del")
    trained.go_to_page(Page.DETECT)
    remaining_count = sum(store.count_boxes().values())
    assert remaining_count < box_count
    wait_until(lambda: view.results.summary.object_counts.sum() == remaining_count)


def test_a_project_without_a_model_counts_its_labels(labelled):
    labelled.click_widget(labelled.go_to_page(Page.DETECT).button)
    view = count_images(labelled)
    assert sum(read_totals(view).values()) == sum(labelled.session.store.count_boxes().values())
    assert view.save_button.isEnabled()


def test_dark_images_get_no_range_and_lead_to_a_sample(app, shapes_model, directory):
    for path in directory.iterdir():
        ImageEnhance.Brightness(Image.open(path)).enhance(0.1).save(path)
    summary = count_images(app, shapes_model, directory).browser.summary
    assert "they are darker" in summary.basis.text()
    assert "Check a sample" in summary.basis.text()
    assert summary.totals.topLevelItem(0).text(2).strip() in ("–", "")

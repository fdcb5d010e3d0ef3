import csv

import numpy as np
import pytest
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QInputDialog

from app.services.project.runs import list_runs
from app.services.system.weights import find_local_weights
from app.ui.shell import Page
from app.ui.train.series import PointSeries
from tests.support.driver import wait_until
from tests.support.servers import make_static_handler, run_http_server
from yolocore.weights import published
from yolocore.weights.model_file import load_model


def open_train_page(app, epochs=2):
    page = app.go_to_page(Page.TRAIN)
    page.launcher.settings.image_size.set_options({64: "64"})
    page.launcher.settings.epochs.setValue(epochs)
    wait_until(page.launcher.button.isEnabled)
    return page


def count_plotted_steps(page, loss_name="lbox"):
    return page.curves.panels[loss_name].series[0].count


def wait_for_run(app):
    training = app.window.project.training
    wait_until(lambda: not training.is_running and list_runs(app.session.project))
    return list_runs(app.session.project)[0]


def test_train_button_is_disabled_with_a_reason_without_labels(fresh):
    fresh.drag_mouse((10, 10), (30, 30))
    launcher = fresh.go_to_page(Page.TRAIN).launcher
    wait_until(lambda: launcher.forecast)
    assert not launcher.button.isEnabled()
    assert "Nothing is labelled" in launcher.button.toolTip()
    assert "1 unfinished" in launcher.warnings.text()
    fresh.click_widget(launcher.include_unfinished_button)
    wait_until(launcher.button.isEnabled)


def test_the_first_run_offers_the_download_and_never_falls_back(
    labelled, published_weights, monkeypatch
):
    button = open_train_page(labelled).launcher.button
    labelled.click_widget(button)
    assert "GPL" in labelled.answer_message("Cancel")
    with run_http_server(make_static_handler(b"a login page")) as address:
        monkeypatch.setattr(published, "RELEASE_URL", address)
        labelled.click_widget(button)
        labelled.answer_message("Download")
        assert "SHA-256" in labelled.answer_message()
    assert find_local_weights("n") is None
    assert list_runs(labelled.session.project) == []
    with run_http_server(make_static_handler(published_weights.read_bytes())) as address:
        monkeypatch.setattr(published, "RELEASE_URL", address)
        labelled.click_widget(button)
        labelled.answer_message("Download")
        assert wait_for_run(labelled).plan.started_from == "yolov5n.pt"


def test_the_first_run_accepts_a_weights_file(labelled, published_weights):
    labelled.click_widget(open_train_page(labelled).launcher.button)
    labelled.answer_message("Choose a file…")
    labelled.select_path(published_weights)
    assert wait_for_run(labelled).plan.started_from == "yolov5n.pt"
    assert find_local_weights("n")


def test_classic_and_every_loss_option_reach_the_run(labelled):
    launcher = open_train_page(labelled).launcher
    settings = launcher.settings
    labelled.select_option(settings.network, "classic")
    wait_until(lambda: "starts from nothing" in launcher.warnings.text())
    loss_values = {
        "box_gain": 0.1,
        "obj_gain": 0.7,
        "cls_gain": 0.3,
        "gr": 0.5,
        "label_smoothing": 0.1,
        "anchor_ratio_limit": 3,
    }
    for name, value in (loss_values | {"balance1": 2}).items():
        settings.loss[name].setValue(value)
    for name in ("autobalance", "sort_obj_iou"):
        settings.loss[name].toggle()
    labelled.click_widget(launcher.button)
    plan = wait_for_run(labelled).plan
    expected = loss_values | {"balance": (4, 2, 0.4), "autobalance": True, "sort_obj_iou": False}
    assert plan.card.network == "classic"
    assert expected.items() <= vars(plan.recipe.loss).items()


def test_a_stopped_run_resumes_while_labels_are_edited(labelled):
    page = open_train_page(labelled, epochs=25)
    labelled.click_widget(page.launcher.button)
    labelled.answer_message("Start from random weights")
    wait_until(lambda: count_plotted_steps(page) >= 3)
    labelled.click_widget(page.launcher.button)
    run = wait_for_run(labelled)
    assert run.can_resume
    assert load_model(run.model).card.interim_map50 == run.result.map50
    assert count_plotted_steps(page) < 75
    labelled.click_widget(page.runs.resume_button)
    labelled.go_to_page(Page.LABEL)
    box_count = len(labelled.read_boxes())
    labelled.press_keys("Ctrl+A", "Del")
    run = wait_for_run(labelled)
    assert run.result.complete
    assert count_plotted_steps(page) == 75
    assert labelled.read_boxes() == []
    assert len(run.directory.load_samples()[0][0].xyxy) == box_count
    assert page.batch.items
    assert page.previews.items


def test_closing_the_window_leaves_the_run_resumable(labelled):
    page, project = open_train_page(labelled, epochs=10_000), labelled.session.project
    labelled.click_widget(page.launcher.button)
    labelled.answer_message("Start from random weights")
    wait_until(lambda: count_plotted_steps(page) >= 2)
    assert labelled.window.close()
    assert not any(job.isRunning() for job in labelled.window.shell.jobs.running)
    (run,) = list_runs(project)
    assert run.can_resume
    assert run.model


def test_a_run_is_renamed_saved_continued_and_deleted(trained, tmp_path):
    page = open_train_page(trained)
    menu = page.runs.menu
    wait_until(lambda: count_plotted_steps(page, "lcls") == 270)
    trained.trigger_menu_entry(menu, "Rename")
    (dialog := trained.wait_for_dialog(QInputDialog)).setTextValue("<i>mine</i>")
    dialog.accept()
    wait_until(lambda: page.runs.run.name == "<i>mine</i>")
    for file_format in ("CSV", "PNG"):
        trained.trigger_menu_entry(menu, f"Save the curves as {file_format}")
        trained.select_path(tmp_path / f"curves.{file_format.lower()}")
    trained.wait_until_idle()
    rows = list(csv.DictReader((tmp_path / "curves.csv").read_text().splitlines()))
    assert len(rows) == 270
    assert float(rows[-1]["map50"]) > 0.8
    assert QImage(str(tmp_path / "curves.png")).width() > 500
    trained.trigger_menu_entry(menu, "Continue")
    assert wait_for_run(trained).plan.started_from == "model.safetensors"
    trained.trigger_menu_entry(menu, "Delete")
    trained.answer_message("Delete")
    wait_until(lambda: [run.name for run in list_runs(trained.session.project)] == ["<i>mine</i>"])


def test_downsampling_a_million_points_preserves_a_spike():
    series, values = PointSeries(), np.ones(1_000_000)
    values[123_456] = 50
    series.extend(np.arange(1_000_000), values)
    raw, smoothed = series.downsample_for_plot()
    assert raw.shape[1] <= 1000
    assert raw[1].max() == 50
    assert series.find_nearest(123_456.2) == (123_456, 50)
    assert smoothed[1] == pytest.approx(1, abs=0.01)

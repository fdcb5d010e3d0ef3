"""A new user's path, from the Start page to boxes on the screen."""

import shutil
import socket
from pathlib import Path

import numpy as np
import psutil
import pytest

from app.services.datasets.sample_images import draw_meadow
from app.services.project.projects import open_project
from app.services.project.runs import list_runs
from app.ui.data.import_dialog import ImportDialog
from app.ui.shell import Page
from tests.support.driver import wait_until
from tests.support.processes import run_until_killed
from tests.support.projects import read_labels
from yolocore.boxes import compute_iou

EDIT_THEN_HANG = """
import pathlib, sys
from PySide6.QtWidgets import QApplication
application = QApplication([])
from app.ui.window import MainWindow
from tests.support.driver import WindowDriver
app = WindowDriver(MainWindow())
app.open_path(pathlib.Path(sys.argv[1]))
x1, y1, x2, y2 = app.session.boxes[0].xyxy
app.press_keys("Tab")
app.drag_mouse((x2, y2), (x2 - 4, y2 - 4))
app.press_keys("W")
app.drag_mouse((2, 2), (12, 14))
print(app.read_boxes(), flush=True)
input()
"""


def train(app, epochs, image_size=None):
    page = app.go_to_page(Page.TRAIN)
    page.launcher.settings.epochs.setValue(epochs)
    app.select_option(page.launcher.settings.image_size, image_size)
    wait_until(page.launcher.button.isEnabled)
    app.click_widget(page.launcher.button)
    return page


def wait_for_the_run(app):
    wait_until(lambda: not app.window.project.training.is_running, timeout=400)
    return list_runs(app.session.project)[0]


def detect_first_image(app, train_page, paths):
    """Count the project with the new model, and then open the first of `paths`."""
    app.click_widget(train_page.runs.detect_button)
    view = app.window.get_page(Page.DETECT).images
    wait_until(lambda: view.results.summary)
    assert len(view.results.batch) == len(app.session.image_ids)
    app.window.get_page(Page.DETECT).open_paths(paths)
    wait_until(lambda: (summary := view.results.summary) and summary.image_count == len(paths))
    app.wait_until_idle()
    app.press_keys("D")
    marks = wait_until(lambda: list(view.viewer.canvas.marks.values()))
    return view, view.results.batch.paths[view.viewer.document.index], marks


def test_blood_cells_are_imported_trained_on_and_detected(has_published, app, shared, tmp_path):
    app.drop_paths(shared / "data/bccd")
    dialog = app.wait_for_dialog(ImportDialog)
    wait_until(dialog.confirm_button.isEnabled)
    assert (
        dialog.summary.text()
        == "364 images and 4,886 boxes  ·  Training 205  ·  Validation 87  ·  Test 72"
    )
    assert [line.split(".xml")[0][-5:] for line in dialog.problems.toPlainText().splitlines()] == [
        "00338",
        "00343",
    ]
    app.click_widget(dialog.confirm_button)
    wait_until(lambda: not app.find_dialogs())
    app.activate_window()

    page = train(app, epochs=6)
    run = wait_for_the_run(app)
    assert run.plan.card.image_size == 448
    assert run.result.map50 > 0.85
    for name in ("lbox", "lobj", "lcls"):
        values = page.curves.panels[name].series[0].points[1]
        assert values[-30:].mean() < values[:10].mean()

    # These are copies, since the project's own images would count by their labels.
    stems = sorted((shared / "data/bccd/ImageSets/Main/test.txt").read_text().split())
    copies = [Path(shutil.copy(shared / f"data/bccd/JPEGImages/{s}.jpg", tmp_path)) for s in stems]
    view, path, _ = detect_first_image(app, page, copies)
    batch = view.results.batch.take_snapshot()
    assert not batch.manual_labels
    assert view.filter_panel.confidence.value() == round(100 * batch.info.confidence)
    truths = {
        name: np.array([box[1:] for box in boxes])
        for name, boxes in read_labels(app.session.project).items()
    }
    is_found = np.concatenate(
        [
            compute_iou(truths[batch.paths[index].name], result.detections.xyxy).max(1, initial=0)
            > 0.5
            for index, result in batch.read(np.arange(len(batch)), view.filter_panel.filter)
        ]
    )
    assert is_found.mean() > 0.7
    assert view.results.summary.counts.sum() == pytest.approx(len(is_found), rel=0.15)

    # The first photo is crowded, and its overlapping cells show only at a lower confidence.
    view.filter_panel.confidence.setValue(10)
    app.wait_until_idle()
    truth = truths[path.name]
    drawn = np.array([mark.xyxy for mark in view.viewer.canvas.marks.values()])
    assert (compute_iou(truth, drawn).max(1) > 0.5).mean() > 0.7
    assert len(drawn) < 3 * len(truth)


def test_edits_outlive_a_killed_process(labelled_directory, shapes):
    with run_until_killed(EDIT_THEN_HANG, labelled_directory) as shown:
        assert shown
    with open_project(labelled_directory) as project:
        fixed, *_, drawn = read_labels(project)["picture0.jpg"]
    assert fixed[1:] == pytest.approx(shapes[0][0].xyxy[0] - (0, 0, 4, 4), abs=0.3)
    assert drawn[1:] == pytest.approx((2, 2, 12, 14), abs=0.3)


def test_people_are_boxed_on_live_frames(has_published, app, shared):
    app.click_widget(app.window.get_page(Page.START).detect_button)
    page = app.window.get_page(Page.DETECT).video
    app.drop_paths(shared / "data/videos/one-by-one-person-detection.mp4")
    wait_until(lambda: page.displayed)
    page.player.position.setValue(100)
    wait_until(
        lambda: (
            page.displayed.frame.index > 103
            and any("person" in mark.text for mark in page.canvas.layer.marks)
        )
    )
    assert "frames a second" in wait_until(
        lambda: "latency" in page.player.throughput.text() and page.player.throughput.text()
    )


def test_the_sample_trains_with_no_weights_and_opens_no_connection(app, monkeypatch):
    attempts = []
    for name in ("connect", "connect_ex", "sendto"):
        monkeypatch.setattr(socket.socket, name, lambda *arguments: attempts.append(arguments))
    monkeypatch.setattr(socket, "getaddrinfo", lambda *arguments, **_: attempts.append(arguments))
    held_before = set(psutil.Process().net_connections("inet"))
    app.click_widget(app.window.get_page(Page.START).sample_button)
    wait_until(lambda: app.window.project and app.session.image)
    app.press_keys("G")
    wait_until(lambda: app.session.row == 40)
    for _, (x1, y1, x2, y2), *_ in draw_meadow(41)[1][:1]:
        app.drag_mouse((x1, y1), (x2, y2))
    page = train(app, epochs=80, image_size=192)
    app.answer_message("Start from random weights")
    assert wait_for_the_run(app).result.map50 > 0.8

    unlabelled = app.session.store.iter_images(app.session.image_ids[41:])
    _, path, marks = detect_first_image(app, page, [image.path for image in unlabelled])
    assert (path.name, {mark.text.split()[0] for mark in marks}) == (
        "meadow-42.jpg",
        {box.name for box in draw_meadow(42)[1]},
    )
    assert attempts == []
    assert set(psutil.Process().net_connections("inet")) <= held_before

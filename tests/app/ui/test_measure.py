import shutil

import numpy as np
import openpyxl
import pytest
from PySide6.QtWidgets import QInputDialog

from app.domain.measurement import Grouping
from app.services.analysis.grouping import iter_name_parts
from app.services.inference.sources import find_media
from app.ui.canvas.region_tools import Shape
from app.ui.detect.measure.region_dialog import RegionDialog
from app.ui.detect.measure.view import Topic
from app.ui.shell import Page
from tests.support.batches import record_inputs
from tests.support.driver import drag_on_canvas, wait_until
from tests.support.videos import draw_crossing_shapes, write_video


def open_measure_tab(app, *paths):
    view = app.go_to_page(Page.DETECT).images
    for path in paths:
        app.drop_paths(path)
    app.wait_until_idle()
    wait_until(lambda: view.results.summary and not view.results.is_running)
    view.browser.tabs.setCurrentIndex(4)
    wait_until(lambda: view.measure.measurements)
    app.wait_until_idle()
    return view, view.browser.measure


def answer_text(app, text):
    dialog = app.wait_for_dialog(QInputDialog)
    dialog.setTextValue(text)
    dialog.accept()


def test_groups_a_region_and_a_ruler_reach_every_file(app, shapes_model, shapes, tmp_path):
    (source := tmp_path / "plates").mkdir()
    for index, sample in enumerate(shapes[1]):
        shutil.copy(sample.path, source / f"{('control', 'drug')[index % 2]}_{index}.jpg")
    view, tab = open_measure_tab(app, shapes_model, source)
    calls = record_inputs(view.results.batch)
    app.select_option(
        tab.settings.groups, Grouping(dict(iter_name_parts("control_0.jpg"))["control"])
    )
    app.click_widget(tab.settings.regions_button)
    dialog = app.wait_for_dialog(RegionDialog)
    wait_until(lambda: dialog.canvas.image)
    app.click_widget(dialog.buttons[Shape.ELLIPSE])
    drag_on_canvas(dialog.canvas, (2, 2), (92, 92))
    app.click_widget(dialog.buttons[Shape.LINE])
    drag_on_canvas(dialog.canvas, (10, 90), (110, 90))
    answer_text(app, "50 um")
    dialog.accept()
    app.wait_until_idle()
    assert view.measure.settings.pixel_size.value == pytest.approx(0.5, rel=0.01)
    centers = np.vstack([sample.xyxy.reshape(-1, 2, 2).mean(1) for sample in shapes[1]])
    inside_count = (np.linalg.norm(centers - 47, axis=1) < 45).sum()
    assert view.measure.measurements.is_included.sum() == inside_count < len(centers)
    assert [tab.table.topLevelItem(row).text(0) for row in range(2)] == ["control", "drug"]
    tab.topic.buttons[Topic.SIZES].click()
    assert "Diameter (µm)" in tab.plot.title.text()
    assert calls == []

    app.click_widget(view.save_button)
    app.wait_for_dialog().accept()
    app.select_path(tmp_path)
    app.answer_message()
    workbook = openpyxl.load_workbook(tmp_path / "plates results/results.xlsx")
    assert sum(row[3] for row in list(workbook["Regions"].values)[1:]) == inside_count
    assert (tmp_path / "plates results/report.pdf").read_bytes().count(b"/Subtype /Image") > 6

    settings = view.measure.settings
    open_measure_tab(app, shapes[1][0].path.parent)
    assert view.measure.settings.regions == ()
    open_measure_tab(app, source)
    assert view.measure.settings == settings


def test_clips_share_one_chart_at_the_chosen_interval(trained, tmp_path):
    (source := tmp_path / "road").mkdir()
    for name in ("20260503_100010.avi", "20260503_100200.avi"):
        write_video(source / name, draw_crossing_shapes(), rate=10)
    page = trained.go_to_page(Page.DETECT)
    page.open_source(find_media([source])[1])
    view = page.video
    wait_until(lambda: view.displayed)
    trained.click_widget(view.drawing.buttons[Shape.LINE])
    drag_on_canvas(view.canvas, (64, 2), (64, 94))
    wait_until(lambda: view.counter.is_complete)
    chart = view.bottom_panel.chart

    def read_labels():
        return [label for _, label in chart.plot.getAxis("bottom")._tickLevels[0]]

    trained.select_option(chart.interval, 60)
    assert chart.plot.title.text() == "Line 1: crossings every minute"
    assert read_labels() == ["10:00", "10:01", "10:02"]
    trained.click_widget(chart.start_button)
    answer_text(trained, "2026-05-03 07:30")
    assert read_labels() == ["07:30", "07:31"]


def test_a_model_chosen_for_a_video_does_not_recount_the_photos(labelled, shapes_model, tmp_path):
    write_video(tmp_path / "road.avi", draw_crossing_shapes(), rate=10)
    page = labelled.go_to_page(Page.DETECT)
    labelled.click_widget(page.button)
    wait_until(lambda: page.images.results.summary and not page.images.results.is_running)
    batch = page.images.results.batch
    labelled.drop_paths(tmp_path / "road.avi")
    labelled.answer_message("Choose a file…")
    labelled.select_path(shapes_model)
    wait_until(page.video.isVisible)
    assert page.images.results.batch is batch

import json
import shutil
import threading
import time

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QApplication

from app.services.inference import clip_tracking
from app.services.inference.sources import find_media
from app.services.media.video import Camera, parse_stream
from app.state import tracking
from app.ui.actions import ActionId
from app.ui.canvas.region_tools import Shape
from app.ui.shell import Page
from tests.support.driver import drag_on_canvas, wait_until
from tests.support.servers import create_certificate, make_mjpeg_handler, run_http_server
from tests.support.videos import draw_crossing_shapes, write_video
from yolocore.images import read_image


@pytest.fixture
def clip(tmp_path):
    return write_video(tmp_path / "door.avi", draw_crossing_shapes(), rate=10)


def open_video(app, source):
    page = app.go_to_page(Page.DETECT)
    page.open_source(source if hasattr(source, "origin") else find_media([source])[1])
    wait_until(lambda: page.video.displayed)
    return page.video


def draw_line(app, view):
    app.click_widget(view.drawing.buttons[Shape.LINE])
    drag_on_canvas(view.canvas, (64, 2), (64, 94))


def read_table(table):
    items = map(table.topLevelItem, range(table.topLevelItemCount()))
    return [[" ".join(item.text(n).split()) for n in range(table.columnCount())] for item in items]


def read_first_caption(view):
    return read_table(view.side_panel.regions.list)[0][1]


def test_drawing_a_line_counts_the_clip_and_saving_gives_every_file(trained, clip, tmp_path):
    view = open_video(trained, clip)
    assert view.side_panel.button.text() == "Count the whole clip"
    draw_line(trained, view)
    assert view.side_panel.button.text() == "Counting…"
    assert not view.side_panel.button.isEnabled()
    assert view.side_panel.stop_button.isVisible()
    wait_until(lambda: read_first_caption(view) and not view.side_panel.button.isVisible())
    assert sorted(read_table(view.side_panel.regions.list)) == [
        ["Line 1", "→ 1 ← 1"],
        ["disc", "→ 1 ← 0"],
        ["square", "→ 0 ← 1"],
    ]
    assert view.bottom_panel.chart.isVisible()
    view.side_panel.filter_panel.classes.topLevelItem(1).setCheckState(0, Qt.CheckState.Unchecked)
    wait_until(lambda: read_first_caption(view) == "→ 1 ← 0")
    trained.click_widget(view.side_panel.save_button)
    trained.wait_for_dialog().accept()
    trained.select_path(tmp_path)
    assert "detections" in trained.answer_message()
    output = tmp_path / "detections"
    assert json.loads((output / "summary.json").read_text())["lines"] == [{"disc": [1, 0]}]
    assert {"door.mp4", "results.xlsx", "report.html"} <= {path.name for path in output.iterdir()}


def test_lines_and_tracks_are_remembered_and_moving_one_needs_no_model(trained, clip, monkeypatch):
    view = open_video(trained, clip)
    draw_line(trained, view)
    wait_until(lambda: view.counter.is_complete and not view.counter.is_tracking)
    trained.click_widget(view.side_panel.regions.rename_button)
    trained.wait_for_dialog().setTextValue("<b>Door")
    trained.wait_for_dialog().accept()
    trained.activate_window()
    monkeypatch.setattr(clip_tracking, "track_clip", None)
    open_video(trained, write_video(clip.with_stem("other"), draw_crossing_shapes(5)))
    assert (view.canvas.regions, view.counts) == ((), None)
    open_video(trained, clip)
    wait_until(lambda: read_table(view.side_panel.regions.list)[:1] == [["<b>Door", "→ 1 ← 1"]])
    drag_on_canvas(view.canvas, (64, 94), (64, 50))
    wait_until(lambda: read_first_caption(view) == "→ 1 ← 0")
    trained.press_keys("Del")
    open_video(trained, clip)
    assert view.canvas.regions == ()


def test_a_zone_is_drawn_corner_by_corner_and_escape_gives_up(trained, clip):
    view = open_video(trained, clip)
    for corners in ([(10, 10), (50, 50)], [(40, 2), (90, 2), (90, 45), (40, 45), (40, 2)]):
        trained.click_widget(view.drawing.buttons[Shape.ZONE])
        for corner in corners:
            drag_on_canvas(view.canvas, corner, corner)
        trained.press_keys("Esc")
    assert [len(region.points) for region in view.canvas.regions] == [4]
    wait_until(lambda: read_first_caption(view).startswith("1 entered, total stay 0:0"))


def test_other_settings_never_show_the_old_counts(trained, clip):
    view = open_video(trained, clip)
    trained.click_widget(view.side_panel.button)
    wait_until(lambda: view.counts and not view.counter.is_tracking)
    slider = view.side_panel.filter_panel.confidence
    slider.setValue(slider.value() + 1)
    assert (view.counts, view.side_panel.button.text()) == (None, "Count the whole clip")
    slider.setValue(slider.value() - 1)
    assert len(wait_until(lambda: view.counts).appearances) == 2


def test_a_folder_has_a_row_for_each_clip(trained, tmp_path):
    (source_directory := tmp_path / "clips").mkdir()
    write_video(source_directory / "a.avi", draw_crossing_shapes(), rate=10)
    write_video(source_directory / "c.avi", draw_crossing_shapes()[:12], rate=10)
    (source_directory / "b.mp4").write_bytes(b"no video")
    view = open_video(trained, source_directory)
    draw_line(trained, view)
    wait_until(lambda: view.counter.is_complete)
    assert read_table(view.bottom_panel.clips.table) == [
        ["a.avi", "2", "→ 1 ← 1"],
        ["b.mp4", "unreadable", ""],
        ["c.avi", "2", "→ 0 ← 0"],
        ["All clips", "4", "→ 1 ← 1"],
    ]
    view.bottom_panel.clips.table.setCurrentItem(view.bottom_panel.clips.table.topLevelItem(2))
    wait_until(lambda: view.displayed and view.displayed.frame.source.name == "c.avi")
    assert read_first_caption(view) == "→ 0 ← 0"


def test_a_stream_is_counted_live_and_saved_without_its_secret(trained, tmp_path, home):
    with run_http_server(make_mjpeg_handler(draw_crossing_shapes(60), seen := [])) as address:
        view = open_video(trained, parse_stream(address + "/?pw=hunter2"))
        try:
            draw_line(trained, view)
            view.feed.frame_ready.connect(seen.append)
            wait_until(lambda: read_first_caption(view) == "→ 1 ← 1")
        finally:
            trained.click_widget(view.side_panel.button)
    assert (view.side_panel.button.text(), read_first_caption(view)) == ("Start", "→ 1 ← 1")
    trained.click_widget(view.side_panel.save_button)
    trained.wait_for_dialog().accept()
    trained.select_path(tmp_path)
    trained.answer_message()
    output = tmp_path / "detections"
    assert json.loads((output / "summary.json").read_text())["objects"] == {"disc": 1, "square": 1}
    files = [
        path
        for source_directory in (output, home)
        for path in source_directory.rglob("*")
        if path.is_file()
    ]
    assert not any(b"hunter2" in path.read_bytes() for path in files)


def test_boxes_belong_to_their_frame_arrows_step_and_one_key_sends_it(trained, shapes, tmp_path):
    seen = []
    trained.go_to_page(Page.DETECT).video.feed.frame_ready.connect(
        lambda shown: seen.append(shown.result)
    )
    images = [read_image(sample.path) for sample in shapes[0]]
    view = open_video(trained, write_video(tmp_path / "a.avi", images * 9))
    wait_until(lambda: len(seen) >= 8)
    trained.press_keys("Space")
    assert view.feed.capture.paused
    for result in seen:
        truth = shapes[0][result.frame_index % 24].xyxy
        assert abs(truth - result.detections.xyxy[0]).max(1).min() < 10
    view.player.position.setValue(3)
    trained.press_keys("Right", "Right", "Right", "Left")
    wait_until(lambda: view.displayed.frame.index == 5)
    trained.press_keys("P")
    wait_until(lambda: len(trained.session.image_ids) == 33)
    trained.go_to_page(Page.LABEL)
    wait_until(lambda: "capture" not in [thread.name for thread in threading.enumerate()])
    trained.session.show_image(33)
    assert (trained.read_boxes(), bool(trained.session.suggestions)) == ([], True)


@pytest.mark.parametrize("way", ["quit", "title bar", "close project", "open another"])
def test_a_running_count_is_only_stopped_with_the_users_consent(
    trained, clip, tmp_path, monkeypatch, way
):
    def iter_forever(detector, paths, thresholds, skip, progress, **_):
        for _ in progress.iterate("", range(10**9)):
            time.sleep(0.01)

    monkeypatch.setattr(tracking, "track_clips", iter_forever)
    window, project = trained.window, trained.window.project
    leave = {
        "quit": window.shell.actions[ActionId.QUIT].trigger,
        "title bar": lambda: QApplication.sendEvent(window.windowHandle(), QCloseEvent()),
        "close project": window.shell.actions[ActionId.CLOSE_PROJECT].trigger,
        "open another": lambda: window.project_opener.open_project(tmp_path / "other", create=True),
    }[way]
    view = open_video(trained, clip)
    draw_line(trained, view)
    leave()
    assert trained.wait_for_dialog().defaultButton() is trained.wait_for_dialog().escapeButton()
    assert "still being counted" in trained.answer_message("Cancel")
    assert window.project is project
    assert view.counter.is_tracking
    assert not (tmp_path / "other").exists()
    leave()
    trained.wait_for_dialog().buttons()[0].click()  # the window may be gone, so not `answer`
    assert window.project is not project
    assert (tmp_path / "other").exists() == (way == "open another")
    assert window.isVisible() == (way in ("close project", "open another"))


def test_a_missing_camera_gets_a_clear_message(trained):
    page = trained.go_to_page(Page.DETECT)
    page.open_source(Camera(97, "Desk camera"))
    wait_until(lambda: "no picture from Desk camera" in page.video.canvas.message)
    assert page.video.side_panel.button.text() == "Start"


def test_notes_on_clips_and_their_directory_are_shown_and_saved(trained, shared, tmp_path):
    (directory := tmp_path / "clips").mkdir()
    write_video(directory / "a.avi", draw_crossing_shapes(10), rate=1)
    large_frames = [frame.repeat(2, 0).repeat(2, 1) for frame in draw_crossing_shapes(20)]
    write_video(directory / "b.avi", large_frames, rate=10)
    shutil.copy(shared / "cases/discs-in-bad-clips/data/hole.mkv", directory)
    (directory / "c.xyz").write_bytes(bytes(range(256)) * 64)
    view = open_video(trained, directory)
    assert ".xyz" in view.status.text()
    draw_line(trained, view)
    wait_until(lambda: view.counter.is_complete)
    table, notes = (
        view.bottom_panel.clips.table,
        ["low frame rate", "is 256×192", "0:06.0 – 0:14.0"],
    )
    assert [row[2] for row in read_table(table)[:2]] == ["→ 1 ← 1"] * 2
    for index, note in enumerate(notes):
        assert note in table.topLevelItem(index).toolTip(0)
        assert not table.topLevelItem(index).icon(0).isNull()
        table.setCurrentItem(table.topLevelItem(index))
        wait_until(lambda note=note: view.displayed and view.status.text().count(note) == 1)
        assert view.status.isVisible()
    trained.click_widget(view.side_panel.save_button)
    trained.wait_for_dialog().accept()
    trained.select_path(tmp_path)
    trained.answer_message()
    for name in ("notes.csv", "report.html"):
        content = (tmp_path / "detections" / name).read_text("utf-8")
        assert [note for note in [".xyz", *notes] if note not in content] == []


def test_damage_is_shown_before_a_clip_is_counted(trained, shared):
    view = open_video(trained, shared / "cases/discs-in-bad-clips/data/hole.mkv")
    wait_until(lambda: "damaged at 0:06.0" in view.status.text())


@pytest.mark.parametrize(
    ("name", "expected"), [("fps1.mp4", "→ 10 ← 0"), ("panning.mp4", "→ 0 ← 0")]
)
def test_a_poor_recording_invents_no_crossing(trained, shared, name, expected):
    view = open_video(trained, shared / "cases/discs-in-bad-clips/data" / name)
    trained.click_widget(view.drawing.buttons[Shape.LINE])
    drag_on_canvas(view.canvas, (128, 2), (128, 254))
    assert wait_until(lambda: read_first_caption(view)) == expected
    assert name in view.status.text()


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs the openssl command")
def test_a_self_signed_camera_is_shown_once_it_is_trusted(trained, tmp_path):
    handler = make_mjpeg_handler(draw_crossing_shapes(2), [])
    with run_http_server(handler, create_certificate(tmp_path / "camera.pem")) as address:
        page = trained.go_to_page(Page.DETECT)
        page.open_source(parse_stream(address))
        assert "self-signed" in trained.answer_message("Cancel")
        trained.click_widget(page.video.side_panel.button)
        assert "self-signed" in trained.answer_message("Trust this camera")
        try:
            wait_until(lambda: page.video.displayed)
        finally:
            page.video.feed.stop()

import functools
import shutil
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from app.services.clips import observer
from app.services.datasets.frames import add_video
from app.services.datasets.validation import WITHHELD_REASON
from app.services.inference.stream import predict_frame
from app.services.labelling.suggestions import find_finishable
from app.services.project.projects import open_project
from app.state.clip_propagator import ClipPropagator
from app.ui.common import dialogs
from app.ui.data.frames_dialog import FramesDialog
from app.ui.label import editor
from app.ui.label.hints import get_hint
from app.ui.label.timeline import UNCERTAIN_COLOR
from app.ui.shell import Page
from tests.app.services.clips.scenes import make_square, write_scene
from tests.support.driver import wait_until
from tests.support.projects import fill_project, read_images
from yolocore.boxes import Detections
from yolocore.weights.model_file import ModelCard

FRAMES = 24


def get_true_box(frame):
    return make_square(10 + 4 * frame, 30)


@pytest.fixture
def video(tmp_path):
    return write_scene(tmp_path / "walk.avi", [[get_true_box(frame)] for frame in range(FRAMES)])


@pytest.fixture
def clip(app, video, tmp_path):
    """The window on the first frame of a clip, where a box was drawn on the moving square."""
    with open_project(tmp_path / "project", create=True) as project:
        fill_project(project, [])
        add_video(project, video, 0.1, skip_duplicates=False)
    app.open_path(project.directory)
    app.drag_mouse(get_true_box(0)[:2], get_true_box(0)[2:])
    app.wait_until_idle()
    return app


def get_bar(app):
    return app.window.get_page(Page.LABEL).clip_bar


def go_to(app, frame):
    timeline = get_bar(app).timeline
    point = QPoint(round(timeline.to_x(frame + 0.5)), 20)
    QTest.mouseClick(timeline, Qt.MouseButton.LeftButton, pos=point)
    app.wait_until_idle()
    assert app.session.frame == frame


def step_to(app, frame):
    for index in range(app.session.frame + 1, frame + 1):
        go_to(app, index)


def open_scene(app, directory, scenes):
    """Open a synthetic clip of `scenes`, and draw the boxes of its first frame."""
    app.open_path(write_scene(directory / "scene.avi", scenes))
    app.click_widget(app.wait_for_dialog(FramesDialog).confirm_button)
    app.wait_until_idle()
    app.activate_window()
    app.session.add_class("square")
    for box in filter(None, scenes[0]):
        app.drag_mouse(box[:2], box[2:])
    app.wait_until_idle()


def get_notice(app):
    return app.window.status.currentMessage()


def get_tracked(app, frame):
    return [item.xyxy for item in app.session.clip.get_tracked_suggestions(frame)]


def list_labelled(app):
    return [
        n
        for n, image in enumerate(read_images(app.session.project).values())
        if image.state == "labelled"
    ]


def test_a_tracked_box_is_a_suggestion_until_enter_accepts_it(clip):
    go_to(clip, 10)
    (mark,) = clip.canvas.marks.values()
    assert mark.text == "disc #1?"
    assert mark.dashed
    assert mark.xyxy == pytest.approx(get_true_box(10), abs=3)
    assert clip.read_boxes() == []
    assert list_labelled(clip) == []
    assert find_finishable(clip.session.store, 0.5) == []
    go_to(clip, 0)
    for _ in range(3):
        clip.press_keys("Return")
        clip.wait_until_idle()
    assert list_labelled(clip) == [0, 1, 2]
    assert clip.session.store.count_boxes().total() == 3


def test_a_correction_propagates_both_ways_in_one_undo_step(clip):
    go_to(clip, 10)
    before = [get_tracked(clip, frame) for frame in range(FRAMES)]
    clip.press_keys("Tab")
    x2, y2 = before[10][0][2:]
    clip.drag_mouse((x2, y2), (x2, y2 + 12))
    clip.wait_until_idle()
    for frame in (9, 11):
        assert get_tracked(clip, frame)[0][3] > before[frame][0][3] + 8
    assert get_tracked(clip, 1)[0] == pytest.approx(get_true_box(1), abs=3)
    clip.press_keys("Ctrl+Z")
    assert [get_tracked(clip, frame) for frame in range(FRAMES)] == before


@pytest.mark.parametrize("key", ["T", "X"])
def test_one_key_ends_a_track_and_the_end_persists(clip, key):
    go_to(clip, 12)
    clip.press_keys("Tab", key)
    directory = clip.session.project.directory
    clip.window.set_project(None)
    clip.open_path(directory)
    assert [len(get_tracked(clip, frame)) for frame in range(FRAMES)] == [0] + [1] * 11 + [0] * 12


def test_accepting_up_to_here_is_one_step_and_ending_a_track_deletes_its_later_labels(clip):
    step_to(clip, 15)
    clip.press_keys("Shift+Return")
    store = clip.session.store
    assert list_labelled(clip) == list(range(16))
    assert store.count_boxes().total() == 16
    go_to(clip, 10)
    clip.press_keys("Tab", "T")
    assert store.count_boxes().total() == 10
    assert get_tracked(clip, 16) == []
    clip.press_keys("Ctrl+Z", "Ctrl+Z")
    clip.wait_until_idle()
    assert list_labelled(clip) == []
    assert store.count_boxes().total() == 1
    assert len(get_tracked(clip, 16)) == 1


def test_a_class_is_given_to_the_whole_track_and_survives_a_merge(clip):
    step_to(clip, 5)
    clip.press_keys("Shift+Return", "D", "Tab", "2")
    assert dict(clip.session.store.count_boxes()) == {(2, None): 6}
    clip.trigger_menu_entry(clip.window.get_page(Page.LABEL).classes.menu, "Merge into", "disc")
    assert [mark.text for mark in clip.canvas.marks.values()] == ["disc #1?"]


def test_space_plays_to_the_end_and_finishes_nothing(clip):
    QTest.keyClick(clip.canvas, Qt.Key.Key_Space)
    wait_until(lambda: clip.session.frame == FRAMES - 1, timeout=20)
    assert list_labelled(clip) == []
    assert len(clip.canvas.marks) == 1


def test_playback_pauses_with_a_hint_where_a_track_is_lost(app, tmp_path):
    scenes = [[make_square(90 + 4 * frame, 40)] for frame in range(FRAMES)]
    open_scene(app, tmp_path, scenes)
    app.click_widget(get_bar(app).play)
    wait_until(lambda: app.session.frame and not get_bar(app).is_playing, timeout=20)
    assert 12 <= app.session.frame <= 18
    assert get_hint(app.session, app.canvas).startswith("Lost sight of #1")


def test_each_frame_is_predicted_once_under_a_device_lease(clip, shapes_model, monkeypatch):
    calls, queue = [], clip.window.shell.jobs.queue

    def record_call(detector, frame):
        calls.append((frame.source, queue.holder is not None))
        return predict_frame(detector, frame)

    monkeypatch.setattr(observer, "predict_frame", record_call)
    shutil.copytree(shapes_model.parent, clip.session.project.directory / "runs/run-1")
    clip.window.project.assistant.find_model()
    clip.wait_until_idle()
    for _ in range(3):  # the first of these starts loading the model
        clip.press_keys("Right")
        clip.wait_until_idle()
    assert 10 < len(calls) == len(set(calls))
    assert all(has_lease for _, has_lease in calls)


def test_without_tracking_frames_are_labelled_like_still_images(clip):
    clip.press_keys("Ctrl+Z")
    clip.click_widget(get_bar(clip).track_box)
    clip.drag_mouse((10, 10), (30, 30))
    clip.press_keys("D")
    clip.wait_until_idle()
    assert list_labelled(clip) == [0]
    assert clip.canvas.marks == {}


def test_the_dialog_counts_the_frames_of_a_span_beforehand_and_names_a_damaged_video(
    fresh, video, tmp_path
):
    (damaged := tmp_path / "damaged.mp4").write_bytes(b"no video")
    dialog = FramesDialog(fresh.window.shell, fresh.session, [video, damaged], fresh.window)
    dialogs.open_dialog(dialog)
    fresh.wait_until_idle()
    assert dialog.count_label.text()[:9] == "24 frames"
    assert "damaged.mp4" in dialog.problem_label.text()
    dialog.start.seconds.setValue(0.5)
    dialog.end.seconds.setValue(1.2)
    assert dialog.count_label.text().startswith("8 frames")
    fresh.click_widget(dialog.confirm_button)
    fresh.wait_until_idle()
    assert fresh.session.clip.times == pytest.approx(np.arange(5, 13) / 10)
    assert fresh.session.frame == 0
    assert get_bar(fresh).isVisible()


def test_accepting_up_to_here_stops_at_the_first_frame_that_was_not_shown(clip):
    step_to(clip, 3)
    go_to(clip, 15)
    clip.press_keys("Shift+Return")
    assert list_labelled(clip) == [0, 1, 2, 3]
    assert clip.session.frame == 4
    assert get_notice(clip).startswith("Accepted 4 frames. You had not seen")


NEW_OBJECT = make_square(100, 80)


@pytest.fixture
def assisted(clip, monkeypatch):
    """`clip` with a model that sees the square, and from frame 3 on a second object."""

    def detect(assistant, request):
        frame = clip.session.clip.frame_of[request.image_id]
        xyxy = np.array([get_true_box(frame), *[NEW_OBJECT] * (frame >= 3)], float)
        return Detections(xyxy, np.full(len(xyxy), 0.9), np.zeros(len(xyxy), int))

    assistant = clip.window.project.assistant
    monkeypatch.setattr(assistant._detections, "_load", functools.partial(detect, assistant))
    monkeypatch.setattr(ClipPropagator, "_get_loaded_detector", lambda self: None)
    assistant._set_model((Path("model"), ModelCard("v7", "n", ("disc",))))
    clip.wait_until_idle()
    return clip


def test_enter_accepts_a_new_object_only_after_the_reaction_time(assisted, monkeypatch):
    monkeypatch.setattr(editor, "_REACTION_SECONDS", 1000)
    step_to(assisted, 3)
    assert [mark.text for mark in assisted.canvas.marks.values()] == ["disc #1?", "disc? 0.90"]
    assisted.press_keys("Return")
    assert assisted.session.frame == 3
    assert assisted.read_boxes() == []
    monkeypatch.setattr(editor, "_REACTION_SECONDS", 0)
    assisted.press_keys("Return")
    assisted.wait_until_idle()
    assert sorted(mark.text for mark in assisted.canvas.marks.values()) == ["disc #1?", "disc #2?"]


def test_playing_pauses_at_a_new_object_and_accepting_up_to_here_leaves_it_open(assisted):
    step_to(assisted, 2)
    assisted.click_widget(get_bar(assisted).play)
    wait_until(lambda: not get_bar(assisted).is_playing)
    assisted.press_keys("Shift+Return")
    assert list_labelled(assisted) == [0, 1, 2]
    assert list(assisted.session.clip.tracks) == [1]
    assert assisted.session.frame == 3
    assert assisted.session.image.state == "unfinished"


def test_a_rejected_object_is_not_offered_on_the_next_frames(assisted):
    go_to(assisted, 3)
    assisted.press_keys("Tab", "Tab", "X")
    go_to(assisted, 4)
    assert [mark.text for mark in assisted.canvas.marks.values()] == ["disc #1?"]


def test_withheld_frames_show_the_reason_and_no_suggestions(assisted):
    go_to(assisted, FRAMES - 2)
    text = assisted.window.get_page(Page.LABEL).assist.text
    assert assisted.session.model_suggestions == []
    assert text.isVisible()
    assert text.text() == WITHHELD_REASON


@pytest.mark.parametrize(
    ("later_boxes", "track"),
    [([make_square(70, 40)], 1), ([None, make_square(70, 40)], 2), ([make_square(130, 90, 12)], 2)],
    ids=["the same", "another colour", "elsewhere"],
)
def test_a_redrawn_lost_object_continues_its_track(app, tmp_path, later_boxes, track):
    open_scene(app, tmp_path, [[make_square(60, 40)]] * 3 + [[None]] * 20 + [later_boxes] * 3)
    go_to(app, 23)
    app.drag_mouse(later_boxes[-1][:2], later_boxes[-1][2:])
    assert [box.track for box in app.session.boxes] == [track]


def test_playing_pauses_once_where_two_objects_cross_and_the_timeline_marks_it(app, tmp_path):
    open_scene(
        app, tmp_path, [[get_true_box(n), make_square(106 - 4 * n, 36)] for n in range(FRAMES)]
    )
    app.click_widget(get_bar(app).play)
    wait_until(lambda: not get_bar(app).is_playing)
    assert 8 <= app.session.frame <= 11
    assert get_hint(app.session, app.canvas).startswith("Check #")
    timeline = get_bar(app).timeline
    image = timeline.grab().toImage()

    def is_marked(frame):
        x = round(timeline.to_x(frame + 0.5))
        return UNCERTAIN_COLOR in {image.pixelColor(x, y).name() for y in range(image.height())}

    assert not is_marked(3)
    assert is_marked(13)
    go_to(app, 12)
    app.click_widget(get_bar(app).play)
    wait_until(lambda: not get_bar(app).is_playing)
    assert app.session.frame == FRAMES - 1


def test_ending_a_track_undo_and_redo_show_notices(clip):
    go_to(clip, 5)
    clip.press_keys("Tab")
    notices = []
    for key in ("T", "Ctrl+Z", "Ctrl+Shift+Z"):
        clip.press_keys(key)
        notices.append(get_notice(clip))
    assert notices == [
        "Ended #1 here. Undo takes it back.",
        "Undone: end a track.",
        "Redone: end a track.",
    ]


def test_a_track_has_the_same_color_on_the_canvas_and_the_timeline(clip):
    clip.drag_mouse(NEW_OBJECT[:2], NEW_OBJECT[2:])
    colors = {mark.color for mark in clip.canvas.marks.values()}
    image = get_bar(clip).timeline.grab().toImage()
    x = round(get_bar(clip).timeline.to_x(0)) - 2  # through the names
    assert len(colors) == 2
    assert colors <= {image.pixelColor(x, y).name() for y in range(image.height())}


def test_the_class_name_prompt_does_not_cover_the_box(app, video):
    app.open_path(video)
    app.click_widget(app.wait_for_dialog(FramesDialog).confirm_button)
    app.wait_until_idle()
    app.activate_window()
    app.drag_mouse((70, 45), (90, 95))
    box = app.window.get_page(Page.LABEL).editor.selection_on_screen
    assert box.isValid()
    assert not app.wait_for_dialog().frameGeometry().intersects(box)


def test_the_dialog_shows_the_actual_interval_where_it_differs(fresh, video):
    dialog = FramesDialog(fresh.window.shell, fresh.session, [video], fresh.window)
    dialogs.open_dialog(dialog)
    fresh.wait_until_idle()
    assert not dialog.actual_interval_label.isVisible()
    dialog.interval_box.setValue(0.23)
    assert dialog.actual_interval_label.isVisible()
    assert "0.20 s" in dialog.actual_interval_label.text()

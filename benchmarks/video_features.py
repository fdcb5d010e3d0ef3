"""Counting in a clip and labelling one, on 400 frames of passers-by and on ten times as many.

The window parts need a display, such as Xvfb.
"""

import itertools
import os
import shutil
from dataclasses import replace

import av
from PySide6.QtWidgets import QApplication

from app.services.system.paths import get_data_directory
from app.ui.application import collect_garbage_on_gui_thread, configure_application
from app.ui.canvas.region_canvas import Shape
from app.ui.data.frames_dialog import FramesDialog
from app.ui.shell import Page
from benchmarks.common import (
    SHARED,
    WEIGHTS,
    WORK_DIRECTORY,
    make_parser,
    print_metrics,
    reset_work_path,
    run_boxwright,
)
from benchmarks.timed_window import TimedWindow
from tests.support.driver import drag_on_canvas, wait_until
from tests.support.videos import encode_video
from yolocore.weights.model_file import load_model, save_model

FRAMES = int(os.environ.get("BOXWRIGHT_CLIP_FRAMES", 400))  # fewer make a quick trial
PEOPLE = ((499, 158, 530, 233), (258, 219, 291, 307), (633, 242, 675, 324))  # on the first frame


def clip_of(count):
    """The start of pets09, played forwards and backwards until it has `count` frames."""
    path = WORK_DIRECTORY / f"passers-by-{count}.mp4"
    if not path.exists():
        with av.open(SHARED / "data/tracking/pets09-s2l1.mp4") as source:
            decoded = itertools.islice(source.decode(video=0), FRAMES)
            frames = [frame.to_ndarray(format="rgb24") for frame in decoded]
        looped = list(itertools.islice(itertools.cycle(frames + frames[::-1]), count))
        encode_video(path, looped, range(0, 100 * count, 100), rate=10)
    return path


def create_small_model():
    published, path = load_model(WEIGHTS), WORK_DIRECTORY / "everyday-320.safetensors"
    save_model(path, replace(published, card=replace(published.card, image_size=320)))
    return path


def measure_command_line(clip):
    words = "detect", create_small_model(), clip, "--line", "384,0,384,576"
    for name, more in (("count", ()), ("count and save", ("--out", reset_work_path("detected")))):
        print_metrics(f"{clip.stem} command line, {name}", seconds=run_boxwright(*words, *more)[0])


def open_window(clip):
    for remembered in ("tracks", "regions"):
        shutil.rmtree(get_data_directory() / remembered, ignore_errors=True)
    return TimedWindow(clip.stem)


def measure_counting(clip):
    app, detected = open_window(clip), reset_work_path("detected")
    page = app.go_to_page(Page.DETECT)
    page.use_model(create_small_model())
    view = page.video

    def is_counted():
        return view.counter.is_complete and not view.counter.is_tracking

    def move_line():
        before = view.counts
        drag_on_canvas(view.canvas, (384, 570), (200, 570))
        wait_until(lambda: view.counts not in (None, before))

    def draw_line():
        app.click_widget(view.drawing.buttons[Shape.LINE])
        drag_on_canvas(view.canvas, (384, 5), (384, 570))

    def save():
        detected.mkdir()
        app.click_widget(view.side_panel.save_button)
        app.wait_for_dialog().accept()
        app.select_path(detected)

    app.measure(
        "first boxes",
        lambda: app.drop_paths(clip),
        lambda: view.displayed and view.displayed.result,
    )
    app.measure("count", draw_line, is_counted)
    app.measure("move the line", move_line, is_counted)
    app.measure("save", save, app.find_dialogs)
    app.answer_message()
    app.window.close()


def measure_labelling(clip):
    app = open_window(clip)

    def add_frames():
        app.drop_paths(clip)
        dialog = app.wait_for_dialog(FramesDialog)
        wait_until(dialog.confirm_button.isEnabled)
        dialog.tracking_mode.buttons[True].click()
        app.click_widget(dialog.confirm_button)

    def draw_people():
        for box in PEOPLE:
            app.drag_mouse(box[:2], box[2:])

    def accept_frame():
        app.press_keys("Return")
        wait_until(lambda: app.canvas.image and app.session.frame == 1)

    app.measure("add its frames", add_frames)
    app.activate_window()
    app.session.add_class("person")
    app.measure("follow three people", draw_people)
    app.measure("finish a frame", accept_frame, lambda: True)
    app.wait_until_idle()
    app.measure("correct a box", lambda: app.press_keys("Tab", "Right"))
    app.window.close()


if __name__ == "__main__":
    parts = {
        "command-line": measure_command_line,
        "counting": measure_counting,
        "labelling": measure_labelling,
    }
    options = make_parser(__doc__, parts).parse_args()
    configure_application(application := QApplication([]))
    collect_garbage_on_gui_thread(application)
    for part in options.parts:
        for count in (FRAMES, 10 * FRAMES):
            parts[part](clip_of(count))

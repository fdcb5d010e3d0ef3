"""A smoke test for `check.sh`: train on the sample in the window, and use the codecs."""

import sys
from pathlib import Path

import numpy as np
from PySide6.QtWidgets import QApplication  # noqa: TID251

from app.services.inference.predictors import open_detector
from app.services.media.video_writer import open_video_writer
from app.services.project.runs import list_runs
from app.ui import help_dialogs
from app.ui.application import collect_garbage_on_gui_thread, configure_application
from app.ui.shell import Page
from app.ui.window import MainWindow
from yolocore.images import decode_image

sys.path.append(str(Path(__file__).parents[1]))  # last, so that only `tests` comes from the clone
from tests.support.driver import WindowDriver, wait_until
from tests.yolocore.heic_sample import ROTATED_HEIC

application = QApplication([])
configure_application(application)
collect_garbage_on_gui_thread(application)
user = WindowDriver(window := MainWindow())
user.click_widget(window.get_page(Page.START).sample_button)
wait_until(lambda: window.project, timeout=600)

launcher = user.go_to_page(Page.TRAIN).launcher
wait_until(launcher.button.isEnabled, timeout=600)
launcher.settings.epochs.setValue(80)
user.click_widget(launcher.button)
user.answer_message("Start from random weights")
wait_until(lambda: window.project.training.is_running)
wait_until(lambda: not window.project.training.is_running, timeout=3600)
assert window.grab().save(sys.argv[1])

project = user.session.project
(run,) = list_runs(project)
detections = open_detector(run.model).detect_file(project.directory / "images/meadow-48.jpg")
print(f"mAP50 {run.result.map50:.2f}, and {len(detections)} objects in a new image.")
assert run.result.map50 > 0.5
assert len(detections) > 0

with open_video_writer(project.directory / "clip.mp4") as video:  # x264 and x265 are stubs
    for index in range(5):
        video.write_frame(np.full((240, 320, 3), index * 50, np.uint8), index / 25)
assert decode_image(ROTATED_HEIC, "rotated.heic").shape == (96, 64, 3)  # libheif's x265 is a stub
help_dialogs.show_manual(window)
window.close()

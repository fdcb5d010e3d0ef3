"""Resource leak test. Set BOXWRIGHT_ROUNDS=30 for a longer run."""

import gc
import os

import psutil
import torch
from PySide6.QtWidgets import QApplication

from app.state.session import Session
from app.ui.shell import Page
from app.ui.train.initial_weights import RANDOM
from tests.support.driver import wait_until
from yolocore.inference.detector import Detector


def run_cycle(app, project_directory):
    app.open_path(project_directory)
    page, training = app.go_to_page(Page.TRAIN), app.window.project.training
    page.launcher.initial_weights.set_source(RANDOM)
    page.launcher.settings.image_size.set_options({64: "64"})
    wait_until(page.launcher.button.isEnabled)
    app.click_widget(page.launcher.button)
    wait_until(lambda: training.run_directory and page.curves.panels["lbox"].series[0].count >= 2)
    app.click_widget(page.launcher.button)
    wait_until(lambda: not training.is_running)
    detect_page = app.go_to_page(Page.DETECT)
    app.click_widget(detect_page.button)
    wait_until(lambda: detect_page.images.results.summary)
    app.window.set_project(None)
    app.wait_until_idle()


def count_live_objects():
    for _ in range(2):  # Qt's deferred deletions release more objects
        wait_until(iter([False, True]).__next__)
        gc.collect()
    object_count = sum(
        issubclass(type(instance), Session | Detector | torch.nn.Module)
        for instance in gc.get_objects()
    )
    return {"objects": object_count, "widgets": len(QApplication.allWidgets())}


def test_train_stop_detect_close_and_reopen_leak_nothing(app, labelled_directory):
    run_cycle(app, labelled_directory)
    # Count OS threads, because `threading` still lists QThreads that have ended.
    baseline, thread_count, rss_megabytes = count_live_objects(), psutil.Process().num_threads(), []
    for _ in range(int(os.environ.get("BOXWRIGHT_ROUNDS", 3))):
        run_cycle(app, labelled_directory)
        assert count_live_objects() == baseline
        rss_megabytes.append(psutil.Process().memory_info().rss // 2**20)
    wait_until(lambda: psutil.Process().num_threads() <= thread_count, timeout=10)
    print("megabytes after each round:", rss_megabytes)  # shown by pytest -s

"""The window on the GPU: the Train button with its live plots, and then Detect."""

import importlib.util
import os
import sys
from pathlib import Path

from benchmarks.common import SHARED, WORK_DIRECTORY, print_metrics, reset_work_path, run_boxwright
from benchmarks.gpu.training import compute_steady_throughput
from yolocore.training.events import Step
from yolocore.training.run_directory import RunDirectory

_CLIP = SHARED / "data/videos/one-by-one-person-detection.mp4"


def measure_window(context):
    """Compare the Train page's throughput with the command line's, and save screenshots."""
    if not all(map(importlib.util.find_spec, ("PySide6", "sqlalchemy"))):
        print("Skipped, since it needs PySide6 and SQLAlchemy.")
        return
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    from PySide6.QtWidgets import QApplication

    from app.ui.application import collect_garbage_on_gui_thread, configure_application
    from app.ui.window import MainWindow
    from tests.support.driver import WindowDriver

    dataset, epochs = context.load_dataset(), 3 if context.rehearse else 50
    run_boxwright("import", project := reset_work_path("gpu-project"), dataset.directory)
    weights = context.get_weights()
    args = ["--weights", weights] if weights else ["--from-scratch"]
    result = run_boxwright("train", project, *args, "--epochs", epochs)[1][-1]
    cli_throughput = compute_steady_throughput(
        RunDirectory(Path(result["model"]).parent).load_curve(Step), dataset, warmup_fraction=0.1
    )

    configure_application(application := QApplication([]))
    collect_garbage_on_gui_thread(application)
    app = WindowDriver(MainWindow())
    app.open_path(project)
    page, steps = _click_train(app, weights, epochs)
    window_throughput = compute_steady_throughput(steps, dataset, warmup_fraction=0.1)
    print_metrics(
        "in the window",
        images_per_second=window_throughput,
        fraction_of_command_line=window_throughput / cli_throughput,
    )
    _click_detect(app, page)
    app.window.close()
    print(f"Screenshots are in {WORK_DIRECTORY}.")


def _click_train(app, weights, epochs):
    from PySide6.QtCore import QEventLoop

    from app.ui.shell import Page
    from app.ui.train.initial_weights import RANDOM
    from tests.support.driver import wait_until

    page, training, steps = app.go_to_page(Page.TRAIN), app.window.project.training, []
    page.launcher.initial_weights.set_source(str(weights or RANDOM))
    page.launcher.settings.epochs.setValue(epochs)
    wait_until(page.launcher.button.isEnabled)
    loop = QEventLoop()
    training.stepped.connect(steps.append)
    training.notice.connect(lambda message: print("notice:", message))
    training.running_changed.connect(lambda: training.is_running or loop.quit())
    app.click_widget(page.launcher.button)
    loop.exec()
    _save_screenshot(app, "train")
    return page, steps


def _click_detect(app, train_page):
    from app.ui.shell import Page
    from tests.support.driver import wait_until

    app.click_widget(train_page.runs.detect_button)
    page = app.window.get_page(Page.DETECT)
    results = page.images.results
    wait_until(lambda: results.summary and not results.summary.pending_count)
    _save_screenshot(app, "photos")
    print_metrics("photos", images=len(results.batch), boxes=int(results.summary.counts.sum()))
    if _CLIP.exists() and importlib.util.find_spec("av"):
        app.drop_paths(_CLIP)
        wait_until(lambda: page.video.displayed and page.video.displayed.frame.index > 25)
        print("video:", page.video.player.throughput.text())
        app.window.grab().save(str(WORK_DIRECTORY / "video.png"))


def _save_screenshot(app, name):
    app.wait_until_idle()
    app.window.grab().save(str(WORK_DIRECTORY / f"{name}.png"))

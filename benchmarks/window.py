"""The real window's speed. It needs a display, such as Xvfb."""

import random
import shutil
import subprocess
import sys
import time

import numpy as np
import psutil
from PySide6.QtCore import QEventLoop, QPoint, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from app.domain.labels import Box
from app.domain.selection import Order
from app.services.labelling import edits
from app.ui.application import collect_garbage_on_gui_thread, configure_application
from app.ui.shell import Page
from app.ui.window import MainWindow
from benchmarks.common import (
    ROOT,
    WEIGHTS,
    WORK_DIRECTORY,
    get_project_directory,
    make_parser,
    print_metrics,
    reset_work_path,
)
from benchmarks.large import ensure_dataset, ensure_large_images, ensure_project
from tests.support.driver import LEFT_BUTTON, WindowDriver, wait_until


class StallMonitor:
    """Measures the longest delay of a 2 ms timer on the GUI thread."""

    def __enter__(self):
        self._ticks = [time.perf_counter()]
        self._timer = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(lambda: self._ticks.append(time.perf_counter()))
        self._timer.start()
        return self

    def __exit__(self, *_):
        self._timer.stop()
        self.longest_ms = 1000 * float(np.diff([*self._ticks, time.perf_counter()]).max())


def run_event_loop(seconds):
    loop = QEventLoop()
    QTimer.singleShot(round(seconds * 1000), loop.quit)
    loop.exec()


def measure_seconds(app, action, condition=lambda: True):
    """Return the seconds from calling `action` until `condition` holds and painting has ended."""
    started = time.perf_counter()
    action()
    wait_until(condition, 120)
    QApplication.processEvents()
    return time.perf_counter() - started


def open_window(directory):
    app = WindowDriver(MainWindow())
    app.open_path(directory)
    wait_until(lambda: app.canvas.image)
    return app


def measure_start(options):
    """Measure the time from launch to the first visible image, which is detected by its color."""
    from PIL import Image

    few, many = reset_work_path("few"), ensure_dataset() / "images"
    few.mkdir()
    marked = [directory / "aaa.jpg" for directory in (few, many)]
    for path in marked:
        Image.new("RGB", (640, 480), (255, 0, 255)).save(path)

    def measure_launch(*command):
        shutil.rmtree(WORK_DIRECTORY / "home/projects", ignore_errors=True)
        started, screen = time.perf_counter(), QApplication.primaryScreen()
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
            while screen.grabWindow(0, 560, 360, 1, 1).toImage().pixelColor(0, 0).getRgb()[
                1::-1
            ] not in ((0, 254), (0, 255)):
                time.sleep(0.02)
            seconds = time.perf_counter() - started
            process.kill()
        time.sleep(0.3)
        return seconds

    for name, directory in (("one image", few), ("100,000 images", many)):
        seconds, peer = (
            min(measure_launch(*command, directory) for _ in range(2))
            for command in ((sys.executable, ROOT / "main.py"), (options.labelme,))
        )
        print_metrics(f"start with {name}", seconds=seconds, labelme=peer, sooner=peer / seconds)
    for path in marked:
        path.unlink()


def measure_large(options):
    directory = shutil.copytree(ensure_project(), reset_work_path("large-copy"))
    app = WindowDriver(MainWindow())
    seconds = measure_seconds(
        app, lambda: app.window.project_opener.open_project(directory), lambda: app.canvas.image
    )
    app.wait_until_idle()
    print_metrics(
        "open 100,000 images",
        seconds=seconds,
        megabytes=psutil.Process().memory_info().rss / 2**20,
        torch="torch" in sys.modules,
    )
    session, browser = app.session, app.go_to_page(Page.DATA).browser
    filters, menu = browser.filters, app.window.get_page(Page.LABEL).classes.menu
    changes = {
        "filter by class": lambda: app.select_option(filters.label_class, 3),
        "filter by size too": lambda: app.select_option(filters.box_size, (8, 32)),
        "show all": filters.clear_button.click,
        "filter by count": lambda: app.select_option(filters.box_count, (2, 9)),
        "show all again": filters.clear_button.click,
        **{
            f"sort by {order}": lambda order=order: app.select_option(
                filters.order, (order, order is Order.BOX_COUNT)
            )
            for order in (Order.BOX_COUNT, Order.BOX_SIZE, Order.CLASS)
        },
    }
    for name, change in changes.items():
        app.wait_until_idle()
        with StallMonitor() as stalls:
            seconds = measure_seconds(app, change, lambda: not session.is_listing)
        print_metrics(name, seconds=seconds, stall_ms=stalls.longest_ms)
    app.wait_until_idle()
    with StallMonitor() as stalls:
        seconds = measure_seconds(
            app,
            lambda: app.trigger_menu_entry(menu, "Merge into", "class 1"),
            lambda: len(session.classes) == 19,
        )
    print_metrics("merge classes", seconds=seconds, stall_ms=stalls.longest_ms)
    page = app.window.get_page(Page.DATA)
    for view in ("boxes", "charts"):
        with StallMonitor() as stalls:
            seconds = measure_seconds(
                app, page.views.buttons[view].click, lambda: not app.window.shell.jobs.running
            )
        print_metrics(f"show {view}", seconds=seconds, stall_ms=stalls.longest_ms)
    app.window.close()


def measure_adding(options):
    app, directory = WindowDriver(MainWindow()), ensure_dataset() / "images"
    app.window.project_opener.open_project(reset_work_path("adding"), create=True)
    with StallMonitor() as stalls:
        first = measure_seconds(app, lambda: app.drop_paths(directory), lambda: app.canvas.image)
        rest = measure_seconds(app, lambda: None, lambda: not app.window.shell.jobs.running)
    print_metrics(
        "add a folder",
        images=len(app.session.image_ids),
        first_seconds=first,
        all_seconds=first + rest,
        stall_ms=stalls.longest_ms,
    )
    app.window.close()


def measure_editing(options):
    shutil.rmtree(WORK_DIRECTORY / "home/projects", ignore_errors=True)
    app, steps = open_window(ensure_large_images()), []
    session, canvas = app.session, app.canvas
    session.show_image(session.image_ids[0])
    for row in range(1, 11):
        run_event_loop(0.5)
        steps.append(
            1000
            * measure_seconds(
                app,
                lambda: app.press_keys("D"),
                lambda row=row: session.row == row and canvas.image,
            )
        )
    print_metrics("next image, 12 megapixels", median_ms=np.median(steps), worst_ms=max(steps))

    rng, class_ids = random.Random(0), [session.add_class(name) for name in "abcde"]
    corners = ((rng.uniform(0, 3800), rng.uniform(0, 2800)) for _ in range(2000))
    session.apply_edit(
        edits.add_boxes(
            session.image,
            [Box(0, rng.choice(class_ids), (x, y, x + 120, y + 90)) for x, y in corners],
        )
    )
    app.press_keys("Tab")
    x1, y1, x2, y2 = session.boxes[0].xyxy
    grip = app.map_to_screen(((x1 + x2) / 2, (y1 + y2) / 2))
    QTest.mousePress(canvas, LEFT_BUTTON, pos=grip)
    drags = [
        measure_seconds(app, lambda n=n: QTest.mouseMove(canvas, grip + QPoint(n, n)))
        for n in range(60)
    ]
    release = measure_seconds(
        app, lambda: QTest.mouseRelease(canvas, LEFT_BUTTON, pos=grip + QPoint(60, 60))
    )
    zooms = [
        measure_seconds(app, lambda factor=factor: canvas.zoom_by(factor))
        for factor in [1.07] * 40 + [1 / 1.07] * 40
    ]
    for name, frames in (("drag", drags), ("zoom", zooms)):
        print_metrics(
            f"{name} among 2,000 boxes",
            median_ms=1000 * np.median(frames),
            ninth_decile_ms=1000 * np.quantile(frames, 0.9),
        )
    print_metrics("store a moved box among 2,000", ms=1000 * release)
    app.window.close()


def measure_training(options):
    app = open_window(
        shutil.copytree(get_project_directory("bccd"), reset_work_path("training-copy"))
    )
    with StallMonitor() as stalls:
        app.window.status.detect_device()
        wait_until(lambda: not app.window.status.jobs.running)
    print_metrics("load torch behind the window", stall_ms=stalls.longest_ms)
    page, trainer, scores = app.go_to_page(Page.TRAIN), app.window.project.training, []
    page.launcher.initial_weights.set_source(str(WEIGHTS))
    wait_until(page.launcher.button.isEnabled)
    trainer.validated.connect(scores.append)
    with StallMonitor() as stalls:
        app.click_widget(page.launcher.button)
        run_event_loop(15)
        app.go_to_page(Page.LABEL)
        for _ in range(20):
            run_event_loop(0.5)
            app.drag_mouse((100, 100), (200, 200))
            app.press_keys("Ctrl+Z", "D")
    app.go_to_page(Page.TRAIN)
    throughput = page.launcher.summary.text().split()[0]
    stop = measure_seconds(app, page.launcher.button.click, lambda: not trainer.is_running)
    target_seconds = next((score.seconds for score in scores if score.map50 > 0.85), None)
    print_metrics(
        "train while labelling",
        stall_ms=stalls.longest_ms,
        images_per_second=throughput,
        seconds_to_map50_085=target_seconds,
        stop_seconds=stop,
    )
    app.wait_until_idle()
    for name in ("lbox", "lobj", "lcls"):
        page.curves.panels[name].series[0].extend(
            np.arange(10**6) + 100.0, np.random.default_rng(0).random(10**6)
        )
    page.curves.add_points()
    print_metrics("redraw at a million points", ms=1000 * measure_seconds(app, page.curves.redraw))
    app.window.close()


if __name__ == "__main__":
    parts = {
        "start": measure_start,
        "large": measure_large,
        "add": measure_adding,
        "editing": measure_editing,
        "training": measure_training,
    }
    parser = make_parser(__doc__, parts)
    parser.add_argument("--labelme", default="labelme", help="its command, for the start-up part")
    options = parser.parse_args()
    configure_application(application := QApplication([]))
    collect_garbage_on_gui_thread(application)
    for part in options.parts:
        parts[part](options)

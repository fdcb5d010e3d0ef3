"""A large batch in the window, from synthetic cached results. The model does not run."""

import os
import time
from contextlib import contextmanager
from datetime import datetime, timedelta

import numpy as np
import psutil
from PIL import Image
from PySide6.QtWidgets import QApplication

from app.domain.colors import get_default_colors
from app.domain.results import ImageResult
from app.services.analysis.groups import ImageCategory
from app.services.inference.batch import CHUNK_SIZE, open_batch
from app.services.inference.directory_watcher import DirectoryWatcher
from app.services.inference.predictors import ModelChoice
from app.services.inference.sources import find_media
from app.services.reporting.image_export import ExportOptions, export_images
from app.services.reporting.output_directory import OutputDirectory
from app.services.reporting.sinks import SinkOptions
from app.ui.application import collect_garbage_on_gui_thread, configure_application
from app.ui.shell import Page
from app.ui.window import MainWindow
from benchmarks.common import WEIGHTS, WORK_DIRECTORY, make_parser, print_metrics, reset_work_path
from benchmarks.window import StallMonitor
from tests.support.driver import WindowDriver, wait_until
from yolocore.boxes import Detections
from yolocore.images.capture_metadata import CaptureMetadata

BOXES_PER_IMAGE = 20  # on average, most of them with low scores


def create_cached_images(count):
    """Write `count` hard-linked images, 1,000 per subdirectory, each with a cached result."""
    directory, rng = WORK_DIRECTORY / f"results-{count}", np.random.default_rng(0)
    for n in range(0 if not directory.exists() else count, count):
        path = directory / f"camera {n // 1000}" / f"IMG_{n % 1000:04}.jpg"
        if n % 1000:
            os.link(path.with_name("IMG_0000.jpg"), path)
        else:
            path.parent.mkdir(parents=True)
            Image.effect_noise((64, 48), 60).resize((1280, 960)).convert("RGB").save(path)

    def generate_result(index):
        boxes = rng.poisson(BOXES_PER_IMAGE)
        corners = rng.uniform(0, 800, (boxes, 2))
        xyxy = np.hstack([corners, corners + rng.uniform(30, 150, (boxes, 2))])
        detections = Detections(
            xyxy, 0.05 + 0.9 * rng.random(boxes) ** 6, rng.integers(0, 7, boxes)
        )
        return ImageResult(
            "",
            (1280, 960),
            detections,
            metadata=CaptureMetadata(datetime(2026, 3, 1) + timedelta(minutes=index)),
        )

    batch = open_batch(find_media([directory])[0], ModelChoice(WEIGHTS))
    pending = batch.pending_indices.tolist()
    for start in range(0, len(pending), CHUNK_SIZE):
        chunk = pending[start : start + CHUNK_SIZE]
        batch.cache.put(
            batch.key, [(batch.paths[i], batch.get_stat(i), generate_result(i)) for i in chunk]
        )
    return directory


@contextmanager
def measure_block(app, name):
    """Print the time until the window is idle, its longest stall, and the memory in use."""
    started, cpu = time.perf_counter(), time.process_time()
    with StallMonitor() as stalls:
        yield
        app.wait_until_idle()
        QApplication.processEvents()
    print_metrics(
        name,
        seconds=time.perf_counter() - started,
        cpu_seconds=time.process_time() - cpu,
        longest_stall_ms=stalls.longest_ms,
        memory_mb=psutil.Process().memory_info().rss // 2**20,
    )


def measure_batch(app, directory, count, should_save):
    view, jobs = app.go_to_page(Page.DETECT).images, app.window.shell.jobs
    results, browser = view.results, view.browser
    browser.tabs.setCurrentIndex(0)
    with measure_block(app, f"{count:,} photos, open"):
        app.drop_paths(directory)
        wait_until(lambda: results.summary and results.summary.image_count == count, 600)
    with measure_block(app, "  move the slider"):
        view.filter_panel.confidence.setValue(view.filter_panel.confidence.value() + 5)
    for tab, listing in enumerate((browser.images, browser.crops, browser.table), 1):
        with measure_block(app, f"  {listing.accessibleName()}: show, and jump 20 times"):
            browser.tabs.setCurrentIndex(tab)
            for step in range(20):
                bar = listing.verticalScrollBar()
                bar.setValue(bar.maximum() * step // 20)
                QApplication.processEvents()
    with measure_block(app, "  filter and sort"):
        app.select_option(browser.filters.category, ImageCategory.UNCERTAIN)
        browser.table.sortByColumn(2, browser.table.horizontalHeader().sortIndicatorOrder())
    with measure_block(app, "  open a photo"):
        app.press_keys("D")
    with measure_block(app, "  confirm it, and count anew"):
        app.press_keys("Return")
    view.viewer.closed.emit()
    with measure_block(app, "  poll the folder once"):
        watcher = DirectoryWatcher(results.batch, directory)
        jobs.start(view, lambda job: watcher.poll())
    if should_save:
        options = ExportOptions("n", get_default_colors(80), files=SinkOptions(annotated=False))
        with measure_block(
            app, f"  save all tables and the report, {results.summary.object_counts.sum():,} boxes"
        ):
            summary, destination = results.summary, reset_work_path("results-out")
            jobs.start(
                view,
                lambda job: export_images(
                    summary, OutputDirectory(destination), options, job.progress
                ),
            )
            wait_until(lambda: not jobs.running, 3600)


def main():
    parser = make_parser(__doc__)
    parser.add_argument("--photos", type=int, nargs="+", default=[1000, 100_000])
    parser.add_argument("--save", action="store_true", help="also time saving, which takes minutes")
    options = parser.parse_args()
    directories = {count: create_cached_images(count) for count in options.photos}
    application = QApplication([])
    configure_application(application)
    collect_garbage_on_gui_thread(application)
    app = WindowDriver(MainWindow())
    app.go_to_page(Page.DETECT).model.use_model(WEIGHTS)
    for count, directory in directories.items():
        measure_batch(app, directory, count, options.save)
    app.window.close()


if __name__ == "__main__":
    main()

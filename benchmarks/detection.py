"""Detection beside stock YOLOv5: frame to boxes, whole commands, and accuracy against float32."""

import shutil
import time
from dataclasses import replace

import numpy as np

from app.services.inference.predictors import open_detector
from app.services.inference.sources import find_media
from app.services.media.video import VideoReader
from app.services.project.model_in_use import get_model_in_use
from app.services.project.projects import open_project
from app.services.review.evaluation import evaluate_model
from benchmarks.common import (
    SHARED,
    WEIGHTS,
    WORK_DIRECTORY,
    get_project_directory,
    get_weights_path,
    make_parser,
    print_metrics,
    run_boxwright,
    run_peer,
)
from yolocore.letterbox import Letterbox

VIDEO = SHARED / "data/videos/car-detection.mp4"


def time_peer(options, weights, source, side):
    """Return the peer's total seconds, and its median milliseconds from a frame to boxes."""
    arguments = weights, source, side, 0.25, 0.45, options.device
    total, lines = run_peer(options.peer, "detect.py", *arguments)
    return total, 1000 * np.median([line["seconds"] for line in lines])


def measure_speed(options):
    with VideoReader(VIDEO) as reader:
        frames = [frame.image for frame in reader]
    for size in options.sizes:
        weights = get_weights_path(options.peer, size)
        for side in options.sides:
            detector, seconds = open_detector(weights, options.device, side), []
            for image in frames:
                started = time.perf_counter()
                detector(image)
                seconds.append(time.perf_counter() - started)
            frame_ms = 1000 * np.median(seconds)
            total, peer_time = time_peer(options, weights, VIDEO, side)
            height_and_width = list(Letterbox.from_size((768, 432), side).input_wh[::-1])
            run_peer(options.peer, "convert.py", "onnx", weights, height_and_width)
            as_onnx = time_peer(options, weights.with_suffix(".onnx"), VIDEO, side)[1]
            print_metrics(
                f"{size} {side} frame",
                ms=frame_ms,
                peer_ms=peer_time,
                faster=peer_time / frame_ms,
                than_its_onnx=as_onnx / frame_ms,
            )
            command = run_boxwright(
                "detect", weights, VIDEO, "--image-size", side, "--device", options.device
            )[0]
            print_metrics(
                f"{size} {side} video", seconds=command, peer_seconds=total, faster=total / command
            )


def measure_directories(options):
    for directory in (SHARED / "data/coco/images", SHARED / "data/bccd/JPEGImages"):
        peer_time = time_peer(options, WEIGHTS, directory, 640)[0]
        shutil.rmtree(WORK_DIRECTORY / "home/compiled", ignore_errors=True)
        first, second = (
            run_boxwright("detect", WEIGHTS, directory, "--device", options.device)[0]
            for _ in range(2)
        )
        print_metrics(
            f"folder {directory.parent.name}",
            seconds=second,
            faster=peer_time / second,
            faster_at_first_start=peer_time / first,
        )


def measure_accuracy(options):
    """Compare mAP with float32 torch. BCCD needs a run of `benchmarks.training` first."""
    from yolocore.devices import Device
    from yolocore.inference.torch_runtime import TorchRuntime
    from yolocore.weights.model_file import load_model
    from yolocore.weights.transfer import build_network

    for dataset in ("coco", "bccd"):
        with open_project(get_project_directory(dataset), edit=False) as project:
            path = WEIGHTS if dataset == "coco" else get_model_in_use(project)
            fast = open_detector(path, options.device)
            reference = replace(
                fast,
                runtime=TorchRuntime(build_network(load_model(path)), Device("cpu", "", "float32")),
            )
            actual, exact = (
                evaluate_model(project, detector).scores.map50_95 for detector in (fast, reference)
            )
        print_metrics(f"accuracy {dataset}", map50_95=actual, float32_torch=exact)


def measure_window(options):
    """Measure the latency of real-time playback, and memory over many frames."""
    import psutil
    from PySide6.QtWidgets import QApplication

    from app.ui.application import collect_garbage_on_gui_thread, configure_application
    from app.ui.shell import Page
    from app.ui.window import MainWindow
    from tests.support.driver import WindowDriver, wait_until
    from tests.support.videos import write_video

    configure_application(application := QApplication([]))
    collect_garbage_on_gui_thread(application)
    with VideoReader(VIDEO) as reader:
        frames = [frame.image for frame in reader]
    app, timings = WindowDriver(MainWindow()), []
    page = app.go_to_page(Page.DETECT)
    feed = page.video.feed
    feed.frame_ready.connect(
        lambda update: timings.append(
            (update.seconds, time.monotonic() - update.frame.capture_time)
        )
    )

    def play_video(path, side):
        page.model.change_settings(image_size=side)
        page.open_source(find_media([path])[1])

    video = write_video(WORK_DIRECTORY / "30fps.avi", frames)
    for size in options.sizes:
        page.use_model(get_weights_path(options.peer, size))
        for side in options.sides:
            play_video(video, side)
            timings.clear()
            wait_until(lambda: len(timings) > 100)
            inference, age = 1000 * np.median(timings[40:], axis=0)
            print_metrics(f"{size} {side} in the window", ms=inference, capture_to_screen_ms=age)
    page.use_model(WEIGHTS)
    play_video(write_video(WORK_DIRECTORY / "fast.avi", frames, rate=500), 320)
    megabytes = []
    for _ in range(10):
        timings.clear()
        wait_until(
            lambda: feed.capture.set_paused(False) or len(timings) > options.frames / 10, 3600
        )
        megabytes.append(round(psutil.Process().memory_info().rss / 2**20))
    print_metrics(f"memory over {options.frames} frames", megabytes=megabytes)
    app.window.close()


if __name__ == "__main__":
    parts = {
        "speed": measure_speed,
        "folders": measure_directories,
        "accuracy": measure_accuracy,
        "window": measure_window,
    }
    parser = make_parser(__doc__, parts, needs_peer=True)
    parser.add_argument("--sizes", nargs="+", default=["n", "s"])
    parser.add_argument("--sides", nargs="+", type=int, default=[320, 640])
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--frames", type=int, default=108_000, help="an hour at 30 a second")
    options = parser.parse_args()
    for part in options.parts:
        parts[part](options)

"""One-pass detection on the GPU: latency per frame, and throughput on a directory."""

import time
from dataclasses import replace

import numpy as np

from benchmarks.common import WORK_DIRECTORY, print_metrics
from yolocore.images import read_image
from yolocore.inference.detector import Detector
from yolocore.threads import map_ahead


def compare_detection(context):
    dataset = context.load_dataset()
    paths = [sample.path for sample in dataset.train]
    frames = [read_image(path) for path in paths[:100]]
    for size in context.model_sizes:
        weights = context.get_weights(size)
        if not weights and size != "n":
            continue
        detector = Detector.load(
            weights or WORK_DIRECTORY / "gpu-run/model.safetensors", context.device
        )
        detector = replace(detector.one_pass(), image_size=context.image_size, confidence=0.25)
        frame_ms = 1000 * np.median([_time_call(detector, image) for image in frames])
        images_per_second = len(paths) / _time_call(_detect_files, detector, paths)
        latency, throughput = {"ms": frame_ms}, {"images_per_second": images_per_second}
        if context.peer_python:
            lines = context.detect_with_peer(weights, dataset.directory / "images/train")[1]
            peer_value = 1000 * np.median([line["seconds"] for line in lines[:100]])
            latency |= {"peer_ms": peer_value, "ratio": peer_value / frame_ms}
            peer_value = (len(lines) - 1) / (lines[-1]["clock"] - lines[0]["clock"])
            throughput |= {"peer": peer_value, "ratio": images_per_second / peer_value}
        print_metrics(f"{size} frame to boxes", **latency)
        print_metrics(f"{size} directory, without start-up", **throughput)


def _detect_files(detector, paths):
    """Detect `paths` in batches on two threads, as the app does."""
    batch_size = detector.batch_size
    batches = (paths[start : start + batch_size] for start in range(0, len(paths), batch_size))
    list(map_ahead(lambda batch: detector.detect_batch(list(map(detector.read, batch))), batches))


def _time_call(function, *arguments):
    start_time = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start_time

"""Training on the GPU: command duration, throughput, and time to reach the peer's accuracy."""

import importlib.util
import json
import math
import os
import subprocess
import sys
import time

import numpy as np

from benchmarks.common import ROOT, WORK_DIRECTORY, measure_peer_throughput, print_metrics
from yolocore.boxes import Detections
from yolocore.evaluation.matching import match_detections
from yolocore.evaluation.scores import compute_scores

_PEER_EPOCHS = 100


def time_default_training(context):
    """Time the `train` command with no options."""
    for name in context.dataset_names:
        overrides = {"epochs": 1, "image_size": context.image_size} if context.rehearse else {}
        print_metrics(
            f"{name} by default",
            **_run_train_command(context, context.load_dataset(name), **overrides),
        )


def compare_throughput(context):
    """Compare images per second with the stock preset. The peer's worker count is tuned once."""
    dataset, workers = context.load_dataset(), {min(count, os.cpu_count()) for count in (8, 16)}
    epochs = 3 if context.rehearse else math.ceil(10_000 / len(dataset.train))
    for size in context.model_sizes:
        for batch_size in context.batch_sizes:
            options = context.make_options(size, preset="stock", batch=batch_size, epochs=epochs)
            _, steps, notices = context.train_boxwright(dataset, options)
            metrics = {
                "images_per_second": (
                    throughput := compute_steady_throughput(steps, dataset, warmup_fraction=0.7)
                ),
                "notices": len(notices),
            }
            if context.peer_python:
                weights = context.get_weights(size)
                peer_throughputs = {
                    count: _measure_peer(context, weights, batch_size, workers=count)
                    for count in workers
                }
                workers = {best := max(peer_throughputs, key=peer_throughputs.get)}
                metrics |= {
                    "peer": peer_throughputs[best],
                    "workers": best,
                    "ratio": throughput / peer_throughputs[best],
                }
            print_metrics(f"{size} batch {batch_size}", **metrics)


def measure_yolo26(context):
    if _is_peer_missing(context):
        return
    per_second = _measure_peer(context, "yolo26n.yaml", context.batch_sizes[0])
    print_metrics(f"yolo26n batch {context.batch_sizes[0]}", images_per_second=per_second)


def compare_with_estimated_peer(context):
    """Report the mAP in a tenth of the peer's time, which is extrapolated from three epochs."""
    if _is_peer_missing(context):
        return
    for dataset in map(context.load_dataset, context.dataset_names):
        seconds, epoch_ends = context.train_peer(dataset, 3)
        per_epoch = (epoch_ends[-1]["seconds"] - epoch_ends[0]["seconds"]) / (
            3 - epoch_ends[0]["epochs"]
        )
        seconds += per_epoch * (_PEER_EPOCHS - 3)
        print_metrics(f"{dataset.name} peer", estimated_seconds=seconds)
        print_metrics(
            f"{dataset.name} in a tenth of that", **_train_for_tenth(context, dataset, seconds)
        )


def compare_with_measured_peer(context):
    """Report the mAP in a tenth of the peer's time, with the peer trained for all its epochs."""
    if _is_peer_missing(context):
        return
    for dataset in map(context.load_dataset, context.dataset_names):
        seconds, _ = context.train_peer(dataset, 1 if context.rehearse else _PEER_EPOCHS)
        best_weights = WORK_DIRECTORY / "peer-run/run/weights/best.pt"
        lines = context.detect_with_peer(
            best_weights, dataset.directory / "images/val", 0.001, 0.6
        )[1]
        tables = (np.reshape(line["rows"], (-1, 6)) for line in lines)
        detections = (
            Detections(table[:, :4], table[:, 4], table[:, 5].astype(int)) for table in tables
        )
        peer_map50_95 = compute_scores(
            list(map(match_detections, detections, dataset.val))
        ).map50_95
        print_metrics(f"{dataset.name} peer", seconds=seconds, map50_95=peer_map50_95)
        print_metrics(
            f"{dataset.name} in a tenth of that", **_train_for_tenth(context, dataset, seconds)
        )


def _is_peer_missing(context):
    if not context.peer_python:
        print("Skipped, since it needs --peer.")
    return not context.peer_python


def _measure_peer(context, weights, batch_size, **options):
    # By then its prefetched batches are consumed, and it accumulates small batches into one update.
    steps = range(2, 6) if context.rehearse else range(*(100, 150) if batch_size < 64 else (35, 70))
    args = (
        context.peer_python,
        context.load_dataset().directory,
        weights,
        context.image_size,
        batch_size,
        steps,
    )
    return measure_peer_throughput(*args, device=context.peer_device, **options)


def compute_steady_throughput(steps, dataset, warmup_fraction):
    """Return the images per second of `steps`, excluding the first `warmup_fraction` of them."""
    first, last = steps[int(warmup_fraction * len(steps))], steps[-1]
    return (last.epoch - first.epoch) * len(dataset.train) / (last.seconds - first.seconds)


def _train_for_tenth(context, dataset, peer_seconds):
    metrics = _run_train_command(
        context, dataset, minutes=peer_seconds / 600, image_size=context.image_size, size="n"
    )
    return metrics | {"sooner": peer_seconds / metrics["seconds"]}


def _run_train_command(context, dataset, **options):
    """Return the duration and score of `boxwright train`, whose messages are passed through."""
    start_time = time.perf_counter()
    if importlib.util.find_spec("sqlalchemy"):
        weights = context.get_weights()
        args = ["--weights", weights] if weights else ["--from-scratch"]
        for name, value in (options | {"device": context.device}).items():
            args += [f"--{name.replace('_', '-')}", value]
        command = [sys.executable, ROOT / "main.py", "train", dataset.directory, "--json", *args]
        result = json.loads(subprocess.check_output(list(map(str, command))).splitlines()[-1])
    else:
        print("SQLAlchemy is missing, so the library trains. The time excludes start-up.")
        options = context.make_options(**{"image_size": None} | options)
        result = vars(context.train_boxwright(dataset, options, validate=True)[0])
    one_pass = result.get("one_pass_map50_95") or result["map50_95"]
    return {
        "seconds": time.perf_counter() - start_time,
        "map50_95": result["map50_95"],
        "in_one_pass": one_pass,
    }

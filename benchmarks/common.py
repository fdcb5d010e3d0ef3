"""Helpers for all benchmarks: directories, timed commands, and running the peer."""

import argparse
import itertools
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import yaml

from tests.support.peer import build_peer_command

ROOT = Path(__file__).parents[1]
SHARED = Path(os.environ.get("BOXWRIGHT_SHARED", ROOT.parent / "shared"))
WEIGHTS = SHARED / "weights/yolov5n.pt"
WORK_DIRECTORY = Path(
    os.environ.get("BOXWRIGHT_BENCHMARKS", Path(tempfile.gettempdir()) / "boxwright-benchmarks")
)
DATASETS = ("bccd", "cards", "chess")
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed program has its bytecode
os.environ["BOXWRIGHT_HOME"] = str(WORK_DIRECTORY / "home")


def make_parser(description, parts=(), needs_peer=False):
    """Return a parser that accepts any of `parts`, and defaults to all of them."""
    parser = argparse.ArgumentParser(description=description)
    if parts:
        parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    if needs_peer:
        parser.add_argument("--peer", required=True, help="the Python of the peer's environment")
    WORK_DIRECTORY.mkdir(parents=True, exist_ok=True)
    return parser


def print_metrics(name, **metrics):
    formatted = (
        f"{key} {value:.4g}" if isinstance(value, float) else f"{key} {value}"
        for key, value in metrics.items()
    )
    print(f"{name}: {', '.join(formatted)}", flush=True)


def reset_work_path(name):
    shutil.rmtree(WORK_DIRECTORY / name, ignore_errors=True)
    return WORK_DIRECTORY / name


def time_command(command, **options):
    """Run `command`, and return its duration in seconds and the JSON lines that it printed."""
    start_time = time.perf_counter()
    process = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, check=False, **options
    )
    seconds = time.perf_counter() - start_time
    if process.returncode:
        sys.exit(f"{command} failed:\n{process.stderr[-3000:]}")
    return seconds, [
        json.loads(line) for line in process.stdout.splitlines() if line.startswith('{"')
    ]


def run_boxwright(*arguments):
    return time_command([sys.executable, ROOT / "main.py", *arguments, "--json"])


def get_project_directory(dataset):
    directory = WORK_DIRECTORY / "projects" / dataset
    if not directory.exists():
        run_boxwright("import", directory, SHARED / "data" / dataset)
    return directory


def load_foundation(device="auto"):
    from app.services.system.foundation import download_foundation, open_foundation

    download_foundation()
    return open_foundation(device)


def run_peer(python, script, *arguments):
    launcher, environment = build_peer_command(python, WORK_DIRECTORY / "peer-config")
    return time_command(
        [*launcher, ROOT / "benchmarks/peer" / script, *arguments],
        env=environment,
        cwd=WORK_DIRECTORY,
    )


def get_weights_path(python, size):
    """Return weights of `size`. Those above n are untrained, which does not affect their speed."""
    if size == "n":
        return shutil.copy(WEIGHTS, WORK_DIRECTORY / "n.pt")
    if not (path := WORK_DIRECTORY / f"{size}.pt").exists():
        run_peer(python, "convert.py", "new", size, path)
    return path


def measure_peer_throughput(
    python, dataset_directory, weights, image_size, batch_size, steps, **options
):
    """Return the peer's images per second on a YOLO export, over the range `steps` of one epoch.

    The images are repeated to fill that epoch, so that no validation or saving is timed.
    """
    repeated_directory = (
        WORK_DIRECTORY / f"throughput-{dataset_directory.name}-{batch_size}-{steps.stop}"
    )
    if not (config := repeated_directory / "data.yaml").exists():
        images = itertools.cycle(sorted((dataset_directory / "images/train").iterdir()))
        for index, image in enumerate(itertools.islice(images, batch_size * (steps.stop + 1))):
            for file in (image, dataset_directory / "labels/train" / f"{image.stem}.txt"):
                link = repeated_directory / file.parents[1].name / f"{index}{file.suffix}"
                link.parent.mkdir(parents=True, exist_ok=True)
                link.hardlink_to(file)
        content = yaml.safe_load((dataset_directory / "data.yaml").read_text())
        paths = {
            "path": str(repeated_directory),
            "train": "images",
            "val": str(dataset_directory / "images/val"),
        }
        config.write_text(json.dumps(content | paths))
    script_arguments = (
        config,
        weights,
        reset_work_path("peer-run"),
        image_size,
        batch_size,
        steps.start,
        steps.stop,
    )
    (line,) = run_peer(python, "throughput.py", *script_arguments, json.dumps(options))[1]
    return batch_size * len(steps) / line["seconds"]

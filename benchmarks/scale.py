"""The command line on large inputs: time and peak memory."""

import json
import signal
import subprocess
import sys
import time

import psutil

from app.services.labelling import edits
from app.services.project.projects import open_project
from benchmarks.common import (
    ROOT,
    WEIGHTS,
    WORK_DIRECTORY,
    make_parser,
    print_metrics,
    reset_work_path,
)
from benchmarks.large import IMAGES, ensure_dataset, ensure_project


def measure_command(*arguments, interrupt_after=None):
    """Run a command, and return its seconds, peak megabytes and JSON lines."""
    output, started, peak = WORK_DIRECTORY / "output.jsonl", time.perf_counter(), 0
    with output.open("w") as file:
        process = psutil.Popen(
            [sys.executable, ROOT / "main.py", *map(str, arguments), "--json"],
            stdout=file,
            stderr=subprocess.DEVNULL,
        )
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            if interrupt_after and time.perf_counter() - started > interrupt_after:
                interrupt_after = process.send_signal(signal.SIGINT)
            time.sleep(0.05)
    return (
        time.perf_counter() - started,
        peak / 2**20,
        [json.loads(line) for line in output.read_text().splitlines()],
    )


def measure_import():
    source = ensure_dataset()
    seconds, megabytes, (result,) = measure_command(
        "import", reset_work_path(f"projects/many-{IMAGES}"), source
    )
    print_metrics(
        "import coco",
        images=result["images"],
        boxes=result["boxes"],
        seconds=seconds,
        megabytes=megabytes,
    )
    print_metrics("stats", seconds=measure_command("stats", ensure_project())[0])


def measure_export(names=("coco",)):
    for name in names:
        seconds, megabytes, _ = measure_command(
            "export", ensure_project(), output := reset_work_path("exported"), "--format", name
        )
        print_metrics(f"export {name}", seconds=seconds, megabytes=megabytes)
        if name != "coco":
            seconds, megabytes, (result,) = measure_command(
                "import", reset_work_path("again"), output
            )
            print_metrics(
                f"import {name}", boxes=result["boxes"], seconds=seconds, megabytes=megabytes
            )


def measure_training():
    """Train on 20,000 unsplit images. Decoded they take 4.6 GB, far above either cache limit."""
    directory = reset_work_path("twenty-thousand")
    directory.mkdir()
    with open_project(ensure_project(), edit=False) as project:
        (directory / "project.sqlite").write_bytes(project.store.database.path.read_bytes())
    with open_project(directory) as project:
        ids = project.store.get_image_ids()
        project.store.apply_edit(edits.remove_images(ids[20_000:]))
        for limit in (0, 300):
            project.store.apply_edit(edits.move_to_split(ids, None))
            _, megabytes, lines = measure_command(
                "train",
                directory,
                "--weights",
                WEIGHTS,
                "--image-size",
                320,
                "--cache",
                limit,
                interrupt_after=35,
            )
            steps = [line for line in lines if "lbox" in line]
            print_metrics(
                f"train with a cache of {limit} MB",
                first_step_seconds=steps[0]["seconds"],
                images=8 * len(steps),
                megabytes=megabytes,
            )


if __name__ == "__main__":
    parts = {
        "import": measure_import,
        "export": measure_export,
        "train": measure_training,
        "other-formats": lambda: measure_export(("yolo", "voc", "labelme", "cvat", "csv")),
    }
    for part in make_parser(__doc__, parts).parse_args().parts:
        parts[part]()

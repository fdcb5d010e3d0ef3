"""Exports, loaded by the tools that they are for.

Those tools bring their own OpenCV and Qt, so they live in an environment of their own, whose Python
BOXWRIGHT_TOOLS names. `.ci/run` makes it.
"""

import json
import os
import subprocess
from pathlib import Path

import pytest

from app.domain.datasets import ImageRecord, NamedBox
from app.domain.labels import Split
from app.services.datasets.image_files import read_image_metadata
from app.services.exchange.dataset_export import WRITERS, write_dataset
from tests.support.synthetic_images import write_blank_image

BOXES = {
    "a": [["cell: red", 10, 20, 50, 60], ["猫", 5.5, 6.5, 30, 40]],
    "b": [["猫", 1, 2, 99, 79]],
    "c": [],
    "d": [["cell: red", 20, 30, 40, 50]],
}
SPLITS = {"a": Split.TRAIN, "b": Split.VAL, "c": Split.TEST, "d": None}


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    if not (python := os.environ.get("BOXWRIGHT_TOOLS")):
        pytest.skip(
            "needs BOXWRIGHT_TOOLS, a Python with Datumaro, supervision, labelme and roboflow"
        )
    directory = tmp_path_factory.mktemp("exports")
    records = [
        ImageRecord(
            read_image_metadata(write_blank_image(directory / f"photos/{stem}.jpg")),
            [NamedBox(name, tuple(xyxy)) for name, *xyxy in boxes],
            split=SPLITS[stem],
        )
        for stem, boxes in BOXES.items()
    ]
    for name, writer in WRITERS.items():
        write_dataset(records, ["猫", "cell: red"], directory / "written" / name, writer, None)
    moved = (directory / "written").rename(directory / "moved")
    script = Path(__file__).with_name("outside_loaders.py")
    process = subprocess.run([python, script, moved], capture_output=True, text=True, check=False)
    assert process.returncode == 0, process.stderr[-3000:]
    return json.loads(process.stdout.splitlines()[-1])


@pytest.mark.parametrize(
    ("loader", "splits"),
    [
        ("datumaro voc", "train val test default"),
        ("datumaro cvat", "train val test default"),
        ("datumaro coco", "train val test default"),
        ("supervision yolo", "train valid test train"),
        ("labelme", "train valid test images"),
    ],
)
def test_every_image_loads_with_its_split_and_boxes(loaded, loader, splits):
    assert {stem: [split, sorted(boxes)] for stem, (split, boxes) in loaded[loader].items()} == {
        stem: [split, [pytest.approx(box, abs=0.01) for box in boxes]]
        for (stem, boxes), split in zip(BOXES.items(), splits.split(), strict=True)
    }


@pytest.mark.parametrize(("loader", "suffix"), [("roboflow", "xml"), ("roboflow yolo", "txt")])
def test_roboflow_pairs_every_image_and_keeps_validation_apart(loaded, loader, suffix):
    splits = zip(BOXES, ("train", "valid", "test", "train"), strict=True)
    assert loaded[loader] == {stem: [split, f"{stem}.{suffix}"] for stem, split in splits}

"""The context of all parts: sizes, datasets in YOLO's layout, and the two trainers."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import yaml

from benchmarks.common import (
    SHARED,
    WEIGHTS,
    WORK_DIRECTORY,
    get_weights_path,
    reset_work_path,
    run_peer,
)
from yolocore.data.sample import Sample, subsample_evenly
from yolocore.images import read_header
from yolocore.training.events import Notice, Step
from yolocore.training.settings import TrainOptions


@dataclass(frozen=True)
class BenchmarkDataset:
    name: str
    class_names: list[str]
    train: list[Sample]
    val: list[Sample]
    directory: Path


class BenchmarkContext:
    def __init__(self, options):
        self.device = options.device
        self.peer_python = options.peer
        self.rehearse = options.rehearse
        self.peer_device = self.device.removeprefix("cuda:").replace("cuda", "0")
        self.image_size = 64 if self.rehearse else 640
        self.model_sizes, self.batch_sizes = ("n", [4]) if self.rehearse else ("ns", [16, 64])
        self.dataset_names = options.datasets if (SHARED / "data").is_dir() else ["drawn"]

    def load_dataset(self, name=None):
        """Load the dataset `name`, which is copied once into the layout that all trainers read."""
        name = name or self.dataset_names[-1]
        directory = WORK_DIRECTORY / "gpu-data" / (name + "-tiny" * self.rehearse)
        if not (directory / "data.yaml").exists():
            class_names, *splits = {"bccd": _read_bccd, "drawn": _generate_shapes}.get(
                name, _read_yolo
            )(SHARED / "data" / name)
            _write_yolo(
                directory,
                class_names,
                [subsample_evenly(samples, 8 if self.rehearse else 9999) for samples in splits],
            )
        class_names = yaml.safe_load((directory / "data.yaml").read_text())["names"]
        train, val = (
            _read_split(directory / "images" / split, directory / "labels" / split)
            for split in ("train", "val")
        )
        return BenchmarkDataset(name, class_names, train, val, directory)

    def get_weights(self, size="n"):
        """Return a weights file that both trainers load, or None if there is none of `size`."""
        if size == "n" and not WEIGHTS.exists():
            return None
        return get_weights_path(self.peer_python, size) if self.peer_python or size == "n" else None

    def make_options(self, size="n", **overrides):
        fields = {"size": size, "image_size": self.image_size, "device": self.device} | overrides
        return TrainOptions(self.get_weights(size), **fields)

    def train_boxwright(
        self, dataset, options, on_step=lambda step: None, validate=False, **train_arguments
    ):
        """Return the run's result, steps and fallback notices. The notices are also printed."""
        from yolocore.training.trainer import train

        steps, notices = [], []

        def on_event(event):
            if isinstance(event, Step):
                steps.append(event)
                on_step(event)
            elif isinstance(event, Notice) and "finds nothing" not in event.message:
                notices.append(event.message)
                print("notice:", event.message)

        data = dataset.train, dataset.val if validate else [], dataset.class_names
        return (
            train(*data, reset_work_path("gpu-run"), options, on_event=on_event, **train_arguments),
            steps,
            notices,
        )

    def train_peer(self, dataset, epochs):
        """Return the duration of the peer's command, and a timestamp for the end of each epoch."""
        overrides = json.dumps({"device": self.peer_device, "noplots": True})
        args = (
            dataset.directory / "data.yaml",
            self.get_weights(),
            reset_work_path("peer-run"),
            self.image_size,
            epochs,
        )
        return run_peer(self.peer_python, "train.py", *args, overrides)

    def detect_with_peer(self, weights, directory, confidence=0.25, iou=0.45):
        args = weights, directory, self.image_size, confidence, iou, self.peer_device
        return run_peer(self.peer_python, "detect.py", *args)


def _read_yolo(directory):
    content = yaml.safe_load((directory / "data.yaml").read_text())
    splits = (content[split] for split in ("train", "val"))
    return content["names"], *(
        _read_split(directory / split_path, directory / split_path.replace("images", "labels"))
        for split_path in splits
    )


def _read_bccd(directory):
    class_names = ["Platelets", "RBC", "WBC"]

    def read_sample(stem):
        objects = ElementTree.parse(directory / "Annotations" / f"{stem}.xml").findall("object")
        tags = ("xmin", "ymin", "xmax", "ymax")
        xyxy = [[float(element.findtext(f"bndbox/{tag}")) for tag in tags] for element in objects]
        classes = [class_names.index(element.findtext("name")) for element in objects]
        return Sample.of(directory / "JPEGImages" / f"{stem}.jpg", xyxy, classes)

    split_files = (directory / f"ImageSets/Main/{split}.txt" for split in ("train", "val"))
    return class_names, *(
        [read_sample(stem) for stem in file.read_text().split()] for file in split_files
    )


def _generate_shapes(_):
    from tests.support.synthetic_images import SHAPES, draw_shapes

    samples = draw_shapes(reset_work_path("gpu-drawn"), 320)
    return list(SHAPES), samples[:256], samples[256:]


def _read_split(image_directory, label_directory):
    samples = []
    for image in sorted(image_directory.iterdir()):
        header, file = read_header(image), label_directory / f"{image.stem}.txt"
        rows = np.array(file.read_text().split() if file.exists() else [], float).reshape(-1, 5)
        rows = rows[(rows[:, 3:] > 0).all(1)]
        corners = np.hstack([rows[:, 1:3] - rows[:, 3:] / 2, rows[:, 1:3] + rows[:, 3:] / 2])
        samples.append(Sample.of(image, corners * ((header.width, header.height) * 2), rows[:, 0]))
    return samples


def _write_yolo(directory, class_names, splits):
    for split, samples in zip(("train", "val"), splits, strict=True):
        image_directory = directory / "images" / split
        label_directory = directory / "labels" / split
        image_directory.mkdir(parents=True, exist_ok=True)
        label_directory.mkdir(parents=True, exist_ok=True)
        for sample in samples:
            shutil.copyfile(sample.path, image_directory / sample.path.name)
            low, high = np.hsplit((sample.xyxy / (sample.size_wh * 2)).clip(0, 1), 2)
            rows = np.column_stack([sample.classes, (low + high) / 2, high - low])
            np.savetxt(label_directory / f"{sample.path.stem}.txt", rows[(high > low).all(1)], "%g")
    content = {"path": str(directory), "train": "images/train", "val": "images/val"}
    (directory / "data.yaml").write_text(
        json.dumps(content | {"nc": len(class_names), "names": class_names})
    )

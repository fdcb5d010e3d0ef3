"""Helpers that populate projects, read them back and run the command line."""

import json
import subprocess
import sys
from pathlib import Path

from app.domain.datasets import ImageRecord, NamedBox
from app.domain.labels import ImageState
from app.services.datasets.image_files import read_image_metadata
from app.services.exchange.dataset_import import ImportOptions, commit_import, preview_import
from app.storage.bulk_insert import insert_records
from tests.support.synthetic_images import SHAPES

ROOT = Path(__file__).parents[2]


def fill_project(project, samples, names=SHAPES, split=None, state=ImageState.LABELLED):
    records = [
        ImageRecord(
            read_image_metadata(sample.path),
            [
                NamedBox(names[class_index], tuple(xyxy))
                for class_index, xyxy in zip(sample.classes, sample.xyxy.tolist(), strict=True)
            ]
            * (state is not ImageState.UNLABELLED),
            state,
            split,
        )
        for sample in samples
    ]
    return insert_records(project.store, records, names)


def import_source(project, source, commit_options=None, **options):
    preview = preview_import(project, source, ImportOptions(**options))
    commit_import(project, preview, **(commit_options or {}))
    return preview


def read_labels(project):
    """Return {file name: [(class name, x1, y1, x2, y2), ...]}."""
    store = project.store
    names = {label_class.id: label_class.name for label_class in store.get_classes()}
    return {
        image.path.name: [
            (names[box.class_id], *(round(value, 2) for value in box.xyxy)) for box in boxes
        ]
        for image, boxes in store.iter_labels(store.get_image_ids())
    }


def read_images(project):
    return {
        image.path.name: image for image in project.store.iter_images(project.store.get_image_ids())
    }


def read_class_names(project):
    return [label_class.name for label_class in project.store.get_classes()]


def write_file(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


def build_cli_command(*arguments):
    return [sys.executable, str(ROOT / "main.py"), *map(str, arguments)]


def run_cli(*arguments, **options):
    return subprocess.run(
        build_cli_command(*arguments), capture_output=True, encoding="utf-8", check=False, **options
    )


def parse_json_lines(text):
    return [json.loads(line) for line in text.splitlines()]

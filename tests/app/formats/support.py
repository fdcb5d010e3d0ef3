"""Helpers that write small datasets and import them as the command line does."""

import errno
import json
import os

from app.domain.datasets import ImportOptions
from app.services.exchange.dataset_import import commit_import, preview_import
from app.services.exchange.preview import collect_notes
from app.services.exchange.questions import require_resolved
from tests.support.projects import read_images, write_file
from tests.support.synthetic_images import write_blank_image

CAT = ("cat", 10, 20, 50, 60)  # on an image of 100×80
CAT_ROW = "0 0.3 0.5 0.4 0.5\n"


def import_source(project, source, commit=None, **options):
    preview = preview_import(project, source, ImportOptions(**options))
    require_resolved(preview)
    commit_import(project, preview, **(commit or {}))
    return preview


def write_dataset_files(directory, files):
    """Write {name: content}. None is an image of 100×80, and a list or a dict is JSON."""
    for index, (name, content) in enumerate(files.items()):
        if content is None:
            write_blank_image(directory / name, color=(index * 9 % 256, 90, 90))
        else:
            write_file(
                directory / name, content if isinstance(content, str) else json.dumps(content)
            )
    return directory


def deny_listing(monkeypatch, directory):
    """Make `os.scandir` fail on `directory`. File permissions would not stop root."""
    original_scandir = os.scandir

    def scan_directory(path="."):
        if str(path) == str(directory):
            raise PermissionError(errno.EACCES, "Permission denied", path)
        return original_scandir(path)

    monkeypatch.setattr(os, "scandir", scan_directory)


def get_boxes_by_path(project, directory):
    """Return {path relative to `directory`: boxes} for the images that have boxes."""
    store = project.store
    names = {label_class.id: label_class.name for label_class in store.get_classes()}
    return {
        image.path.relative_to(directory).as_posix(): [
            (names[box.class_id], *(round(value, 1) for value in box.xyxy)) for box in boxes
        ]
        for image, boxes in store.iter_labels(store.get_image_ids())
        if boxes
    }


def get_splits(project):
    return {name: image.split for name, image in read_images(project).items()}


def get_states(project):
    return {name: image.state for name, image in read_images(project).items()}


def get_messages(preview):
    return "\n".join([*map(str, preview.problems), *collect_notes(preview)])


def make_voc(name="cat", box=CAT[1:], filename=""):
    tags = zip(("xmin", "ymin", "xmax", "ymax"), box, strict=True)
    corners = "".join(f"<{tag}>{value}</{tag}>" for tag, value in tags)
    return (
        f"<annotation><filename>{filename}</filename>"
        f"<object><name>{name}</name><bndbox>{corners}</bndbox></object></annotation>"
    )


def make_coco(boxes):
    """Return a COCO document for {file name: [bbox, ...]}, with the class cat."""
    return {
        "images": [{"id": n, "file_name": name} for n, name in enumerate(boxes)],
        "categories": [{"id": 1, "name": "cat"}],
        "annotations": [
            {"image_id": n, "category_id": 1, "bbox": bbox}
            for n, image_boxes in enumerate(boxes.values())
            for bbox in image_boxes
        ],
    }

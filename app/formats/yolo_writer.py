"""Export of a relocatable YOLO dataset."""

import sys
from pathlib import Path, PurePath

import yaml

from app.domain.datasets import ExportImage
from app.formats.common import text
from app.formats.common.format import DatasetExport, get_split_directory
from app.formats.common.split_names import SPLIT_DIRECTORIES
from yolocore.language import tr

_PATH_COMMENT = """\
# The paths below are relative to this file. Stock YOLOv5 resolves them from its own directory, so
# for YOLOv5, uncomment the next line and enter the absolute path of this file's directory.
# path: /absolute/path/of/this/directory
"""


def get_image_path(image: ExportImage) -> str:
    return f"images/{get_split_directory(image)}/{image.name}"


def write_labels(export: DatasetExport) -> None:
    class_indices = {name: index for index, name in enumerate(export.classes)}
    for image in export.images:
        width, height = image.size_wh
        rows = (
            f"{class_indices[name]} {(x1 + x2) / 2 / width:.8f} {(y1 + y2) / 2 / height:.8f} "
            f"{(x2 - x1) / width:.8f} {(y2 - y1) / height:.8f}\n"
            for name, (x1, y1, x2, y2), *_ in image.boxes
        )
        file = (
            export.directory
            / "labels"
            / get_split_directory(image)
            / f"{PurePath(image.name).stem}.txt"
        )
        text.write_file(file, "".join(rows))
    present = set(map(get_split_directory, export.images))
    locations = {
        split.value: f"images/{name}"
        for split, name in SPLIT_DIRECTORIES.items()
        if name in present
    }
    # Trainers reject a dataset without these two keys.
    locations.setdefault("val", locations.get("test") or locations.get("train", ""))
    locations.setdefault("train", locations["val"])
    config = {**locations, "nc": len(class_indices), "names": list(class_indices)}
    text.write_file(
        export.directory / "data.yaml", _PATH_COMMENT + yaml.safe_dump(config, sort_keys=False)
    )


def describe_path_line(output_directory: Path) -> str:
    """Return a message with the line that stock YOLOv5 needs in the exported data.yaml."""
    line = yaml.safe_dump({"path": output_directory.as_posix()}, width=sys.maxsize).strip()
    return tr("For stock YOLOv5, add this line to data.yaml:") + f"\n{line}"

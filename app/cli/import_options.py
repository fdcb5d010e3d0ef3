"""The options of `import`, and the formats that it reads and `export` writes."""

import argparse
from pathlib import Path

from app.formats.common.roles import LAYOUT_ROLES, ROLES

EXPORT_FORMATS = ("yolo", "voc", "coco", "labelme", "cvat", "csv", "roboflow")
IMPORT_FORMATS = (
    *("yolo", "voc", "coco", "labelme", "cvat", "csv", "createml", "labelstudio", "via"),
    *("supervisely", "ndjson", "huggingface", "kitti", "dota", "visdrone", "mot", "keras", "wider"),
)


def add_import_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--format", choices=IMPORT_FORMATS, help="read only this one; default: all that are there")
    add("--images", type=Path, metavar="DIR", help="another folder to look for the images in")
    add(
        "--exif",
        choices=("upright", "stored"),
        help="what labels of rotated photos were drawn on, where their file does not show it",
    )
    add("--layout", choices=(*LAYOUT_ROLES, "none"), help="what a box's four numbers are")
    add(
        "--columns",
        type=_parse_roles,
        metavar="ROLE,...",
        help=f"the role of each column of a table: {', '.join(ROLES)}",
    )
    add("--names", metavar="FILE|nearest|numbers", help="the list of class names that counts")
    add(
        "--extra",
        choices=("ignore", "polygon", "degrees", "radians"),
        help="what the columns after a YOLO row's fifth are",
    )
    add("--zip-encoding", metavar="NAME", help="of the names in a zip, such as gbk or cp932")
    add("--mark-empty", action="store_true", help="images without labels hold nothing")
    add("--replace", action="store_true", help="replace labels that differ in the project")


def _parse_roles(text: str) -> tuple[str, ...]:
    roles = tuple(role.strip() or "skip" for role in text.lower().split(","))
    if unknown_roles := [role for role in roles if role not in ROLES]:
        raise argparse.ArgumentTypeError(
            f"role “{unknown_roles[0]}” is not one of {', '.join(ROLES)}"
        )
    return roles

"""The commands and their options. Nothing heavy is imported to parse them."""

import argparse
import json
import math
from collections.abc import Callable
from pathlib import Path

from app.cli.import_options import EXPORT_FORMATS, add_import_options
from app.cli.measure_options import add_measure_options

COMMANDS = {
    "import": "add a dataset or a folder of images to a project",
    "stats": "count a project's images, boxes and classes",
    "export": "write a project's labels and images in another tool's format",
    "pack": "write a project, its images and its model as one file for a colleague",
    "merge": "bring a colleague's work into a project, or unpack it as a new one",
    "train": "train a model on a project",
    "evaluate": "score a model on a project",
    "detect": "find objects in images, a video, a camera or a stream",
    "find": "find objects like a few example boxes in images, with no training",
    "export-model": "write a model as ONNX",
    "audit": "rank the labels that are most likely wrong",
    "doctor": "show versions and devices, and what is wrong",
}
_DEVICE_HELP = "auto, cpu, mps, cuda or cuda:N"


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "boxwright",
        description="With no command, opens the window. A project or a folder may follow.",
    )
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def add_command(name: str, *paths: str) -> argparse.ArgumentParser:
        subparser = subparsers.add_parser(name, help=COMMANDS[name], description=COMMANDS[name])
        for path in paths:
            subparser.add_argument(path, type=Path, metavar=path.upper())
        subparser.add_argument("--json", action="store_true", help="print JSON, one object a line")
        return subparser

    add_import_options(add_command("import", "project", "source"))
    add_command("stats", "project")
    add_command("export", "project", "out").add_argument(
        "--format", choices=EXPORT_FORMATS, required=True
    )
    add_command("pack", "project", "out")
    add_command("merge", "project", "other").add_argument(
        "--prefer", choices=("ours", "theirs"), help="who wins where both changed an image"
    )
    _add_train_options(add_command("train", "project"))
    evaluate = add_command("evaluate", "project", "model")
    evaluate.add_argument(
        "--split", choices=("train", "val", "test"), help="default: what validates in training"
    )
    _add_model_options(evaluate)
    evaluate.add_argument("--fast", action="store_true", help="one pass over each image")
    _add_detect_options(add_command("detect", "model"))
    _add_find_options(add_command("find"))
    export_model = add_command("export-model", "model", "out")
    export_model.add_argument("--image-size", type=_parse_count, metavar="N")
    export_model.add_argument(
        "--dynamic", action="store_true", help="take any batch, height and width"
    )
    audit = add_command("audit", "project")
    _add_start_options(audit)
    _add_model_options(audit)
    add_command("doctor")
    return parser


def _add_model_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--image-size", type=_parse_count, metavar="N")
    parser.add_argument("--device", default="auto", metavar="D", help=_DEVICE_HELP)


def _add_start_options(parser: argparse.ArgumentParser) -> None:
    start = parser.add_mutually_exclusive_group()
    start.add_argument("--weights", type=Path, metavar="FILE", help="start from this model")
    start.add_argument("--from-scratch", action="store_true", help="start from random weights")
    start.add_argument(
        "--download", action="store_true", help="fetch the published weights (GPL) if missing"
    )


def _add_train_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--network", choices=("v7", "classic"), default="v7")
    add("--size", choices=tuple("nsmlx"), help="default: n on a CPU, s on a GPU")
    _add_start_options(parser)
    _add_model_options(parser)
    length = parser.add_mutually_exclusive_group()
    length.add_argument("--effort", choices=("quick", "balanced", "best"), default="balanced")
    length.add_argument("--epochs", type=_parse_count, metavar="N")
    length.add_argument(
        "--minutes",
        type=_make_number_parser(float, 1e-3, 1e6),
        metavar="M",
        help="for the whole command",
    )
    add("--batch", type=_make_number_parser(int, 1, 4096), metavar="N")
    add("--seed", type=_make_number_parser(int, 0, 2**32), default=0, metavar="N")
    add("--preset", choices=("default", "stock"), default="default")
    add(
        "--loss",
        type=_parse_setting,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="such as gr=0.5",
    )
    add("--tiles", action=argparse.BooleanOptionalAction, help="default: when objects are tiny")
    add(
        "--semi-supervised",
        action=argparse.BooleanOptionalAction,
        help="learn from unlabelled images too; default: if DINOv2 and SAM are on this computer",
    )
    add("--float32", action="store_true", help="no mixed precision")
    add(
        "--cache",
        type=_make_number_parser(int, 0, 2**30),
        default=2048,
        metavar="MB",
        help="memory for decoded images",
    )
    add("--split-anew", action="store_true", help="first choose the validation images again")
    add("--resume", action="store_true", help="go on with the newest unfinished run")


def _add_detect_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "source",
        nargs="+",
        metavar="SOURCE",
        help="images, folders or videos; or a camera's number or a stream's address",
    )
    add(
        "--conf",
        type=_make_number_parser(float, 0, 1),
        metavar="C",
        help="default: the model's own best",
    )
    add("--iou", type=_make_number_parser(float, 0, 1), metavar="I")
    _add_model_options(parser)
    add("--tiles", action=argparse.BooleanOptionalAction, help="default: as the model was trained")
    add("--classes", metavar="NAME[,NAME]...", help="only these classes")
    add("--fast", action="store_true", help="one pass over each image")
    add(
        "--trust-certificate",
        metavar="FINGERPRINT",
        help="from now on, accept the stream's TLS certificate with this SHA-256 fingerprint",
    )
    add("--track", action="store_true", help="follow objects through a video, and count each once")
    for name, metavar, points, text in (
        ("--line", "X1,Y1,X2,Y2", range(2, 3), "count crossings of this line"),
        ("--zone", "X1,Y1,X2,Y2,X3,Y3...", range(3, 1001), "count in this area"),
        ("--exclude", "X1,Y1,X2,Y2,X3,Y3...", range(3, 1001), "measure nothing in this area"),
    ):
        add(
            name,
            type=_make_points_parser(points, metavar),
            action="append",
            default=[],
            metavar=metavar,
            help=text,
        )
    add("--out", type=Path, metavar="DIR", help="save pictures or a video, and tables")
    add("--crops", action="store_true", help="with --out: also save each box's crop")
    add("--labels", choices=EXPORT_FORMATS, help="with --out: also save the boxes as a dataset")
    add("--sort", action="store_true", help="with --out: copy photos into a folder for each class")
    add("--watch", action="store_true", help="with --out: go on with new photos, until stopped")
    add_measure_options(parser, _make_number_parser(float, 0, 1e12))


def _add_find_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", nargs="+", type=Path, metavar="SOURCE", help="images or folders")
    box = {"nargs": 2, "action": "append", "metavar": ("FILE", "X1,Y1,X2,Y2")}
    add("--example", **box, required=True, help="a box on an object to find")  # type: ignore[arg-type]
    add("--counterexample", **box, default=[], help="a box on something else")  # type: ignore[arg-type]
    add("--name", default="object", metavar="CLASS")
    add("--conf", type=_make_number_parser(float, 0, 1), metavar="C", help="default: 0.3")
    add("--download", action="store_true", help="fetch DINOv2 and SAM (244 MB) if missing")
    add("--device", default="auto", metavar="D", help=_DEVICE_HELP)
    add("--out", type=Path, metavar="DIR", help="save pictures and tables")


def _make_number_parser(
    number_type: Callable[[str], float], low: float, high: float
) -> Callable[[str], float]:
    def parse(text: str) -> float:
        try:
            value = number_type(text)
        except ValueError:
            value = math.nan
        if not low <= value <= high:
            qualifier = "whole " if number_type is int else ""
            raise argparse.ArgumentTypeError(
                f"“{text}” is not a {qualifier}number from {low:g} to {high:g}"
            )
        return value

    return parse


_parse_count = _make_number_parser(int, 1, 10**6)


def _make_points_parser(
    counts: range, form: str
) -> Callable[[str], tuple[tuple[float, float], ...]]:
    def parse(text: str) -> tuple[tuple[float, float], ...]:
        values = list(map(_make_number_parser(float, -1e6, 1e6), text.split(",")))
        points = tuple(zip(values[::2], values[1::2], strict=False))
        if len(values) % 2 or len(points) not in counts or len(set(points)) < counts.start:
            raise argparse.ArgumentTypeError(f"“{text}” is not like {form}, with different points")
        return points

    return parse


def _parse_setting(text: str) -> tuple[str, object]:
    name, _, value = text.partition("=")
    try:
        return name, json.loads(value)
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"“{text}” is not like gr=0.5 or autobalance=true"
        ) from None

"""The options of `detect` that measure, group and time the results."""

import argparse
from collections.abc import Callable
from pathlib import Path

from app.domain.measurement import (
    Grouping,
    ImageRegion,
    Length,
    MeasureSettings,
    parse_duration,
    parse_start_time,
)
from yolocore.errors import InputError

IMAGE_OPTIONS = (
    *("pixel_size", "outlines", "exclude", "group_by", "group_table", "group_column"),
    *("min_diameter", "max_diameter", "event_gap"),
)
VIDEO_OPTIONS = ("interval", "start_time")
REPORT_OPTIONS = ("title", "author", "notes")


def add_measure_options(
    parser: argparse.ArgumentParser, parse_size: Callable[[str], float]
) -> None:
    add = parser.add_argument_group("measuring, with --out").add_argument
    add(
        "--pixel-size",
        type=_to_argument_type(Length.from_text),
        metavar="0.5um",
        help="default: the file's",
    )
    add("--outlines", action="store_true", help="trace each object with SAM, fetched if missing")
    for name in ("--min-diameter", "--max-diameter"):
        add(name, type=parse_size, metavar="D", help="in the unit of the scale")
    add("--group-by", metavar="REGEX", help="its first capture in the name; default: the subfolder")
    add("--group-table", type=Path, metavar="FILE", help="a CSV or XLSX of file names and groups")
    add("--group-column", metavar="TITLE", help="default: the first without file names")
    add("--event-gap", type=_to_argument_type(parse_duration), metavar="30min")
    add("--interval", type=_to_argument_type(parse_duration), metavar="15min")
    add("--start-time", type=_to_argument_type(parse_start_time), metavar="ISO8601")
    for name in REPORT_OPTIONS:
        add(f"--{name}", default="", metavar="TEXT", help="for the report")


def create_measure_settings(options: argparse.Namespace) -> MeasureSettings:
    if options.group_by and options.group_table:
        raise InputError("Give either --group-by or --group-table.")
    if options.group_column and not options.group_table:
        raise InputError("--group-column needs --group-table.")
    if 0 < (options.max_diameter or 0) < (options.min_diameter or 0):
        raise InputError("--min-diameter must not exceed --max-diameter.")
    regions = [
        ImageRegion(f"{kind} {number}", points, is_excluded=kind == "Excluded")
        for kind, outlines in (("Zone", options.zone), ("Excluded", options.exclude))
        for number, points in enumerate(outlines, 1)
    ]
    table_path = options.group_table and str(options.group_table)
    return MeasureSettings(
        bool(options.zone) or any(getattr(options, name) for name in IMAGE_OPTIONS),
        options.pixel_size,
        tuple(regions),
        Grouping(options.group_by, table_path, options.group_column),
        options.min_diameter,
        options.max_diameter,
        options.outlines,
        options.event_gap or MeasureSettings.event_gap_seconds,
    )


def _to_argument_type[Value](parse: Callable[[str], Value]) -> Callable[[str], Value]:
    def parse_argument(text: str) -> Value:
        try:
            return parse(text)
        except InputError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return parse_argument

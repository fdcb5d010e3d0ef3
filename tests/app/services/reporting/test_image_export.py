import csv
import json
import re
from dataclasses import replace
from datetime import datetime

import openpyxl
import pytest

from app.services.inference.sources import find_media
from app.services.reporting.image_export import ExportOptions, export_images
from app.services.reporting.output_directory import OutputDirectory
from tests.support.batches import (
    CARD,
    correct_image,
    make_cached_batch,
    make_detections,
    make_result,
    summarize_batch,
)

TAKEN = datetime(2026, 5, 17, 4, 30, 9)
EVERYTHING = ExportOptions("my model", ["#e69f00", "#56b4e9"], sort=True)


@pytest.fixture
def batch(tmp_path):
    results = {
        "east/1.jpg": make_result(make_detections((0, 0.9), (1, 0.8)), TAKEN, 48.137154, -11.5),
        "east/2.jpg": make_detections((0, 0.2)),
        "west/1.jpg": make_detections((0, 0.9)),
        "west/2.jpg": None,
    }
    batch = make_cached_batch(
        tmp_path / "photos", results, replace(CARD, classes=("=鹿", "Nothing"))
    )
    correct_image(batch, 2, "=鹿", "=鹿")
    return batch


def export(summary, directory):
    export_images(summary, OutputDirectory(directory), EVERYTHING)
    return directory


def list_files(source_directory):
    return {path: path.read_bytes() for path in source_directory.rglob("*.jpg")}


def test_every_file_tells_the_same_counts(batch, tmp_path):
    output = tmp_path / "out"
    export(summarize_batch(batch), output)
    book = openpyxl.load_workbook(output / "results.xlsx")
    assert book.sheetnames == ["Totals", "Photos", "Boxes", "Folders"]
    assert [row[1:] for row in book["Photos"].values] == [
        (
            "Folder",
            "Time taken",
            "Latitude",
            "Longitude",
            "=鹿",
            "Nothing",
            "Total",
            "Note",
            "Boxes by",
        ),
        ("east", TAKEN, 48.137154, -11.5, 1, 1, 2, None, "Model"),
        ("east", None, None, None, 0, 0, 0, None, "Model"),
        ("west", None, None, None, 2, 0, 2, "Checked", "Person"),
        ("west", None, None, None, None, None, None, "Not counted yet", None),
    ]
    assert [row[:2] for row in book["Totals"].values][1:] == [("=鹿", 3), ("Nothing", 1)]
    assert list(book["Folders"].values)[1:] == [("east", 2, 1, 1), ("west", 1, 2, 0)]
    images, plain = (
        list(csv.DictReader((output / name).read_text("utf-8-sig").splitlines()))
        for name in ("photos.csv", "boxes.csv")
    )
    assert [row["'=鹿"] for row in images] == ["1", "0", "2", ""]
    assert len(plain) == book["Boxes"].max_row - 1 == 4
    totals = json.loads((output / "summary.json").read_text())["totals"]
    assert totals["=鹿"] == {"count": 3, "low": None, "high": None}


def test_a_class_that_was_not_counted_never_reads_as_zero(batch, tmp_path):
    report = export(summarize_batch(batch, classes=(0,)), tmp_path / "out") / "report.html"
    rows = csv.DictReader((tmp_path / "out/counts.csv").read_text("utf-8-sig").splitlines())
    assert [row["Nothing"] for row in rows] == [""] * 3
    assert "Only these classes" in report.read_text("utf-8")


def test_an_edit_that_was_not_confirmed_is_marked(batch, tmp_path):
    correct_image(batch, 1, "Nothing", checked=False)
    output = export(summarize_batch(batch), tmp_path / "out")
    assert list(openpyxl.load_workbook(output / "results.xlsx")["Photos"].values)[2][-2] == "Edited"
    assert "edited by a person" in (output / "report.html").read_text("utf-8")


def test_sorted_copies_leave_the_originals_and_are_never_counted_again(batch):
    originals, output = list_files(batch.root), batch.root / "results"
    export(summarize_batch(batch), output)
    copies = {
        p.relative_to(output / "sorted").as_posix(): c
        for p, c in list_files(output / "sorted").items()
    }
    east, empty, west = (originals[path] for path in batch.paths[:3])
    assert copies == {
        "=鹿/east/1.jpg": east,
        "=鹿/west/1.jpg": west,
        "Nothing_2/east/1.jpg": east,
        "nothing/east/2.jpg": empty,
    }
    assert originals.items() <= list_files(batch.root).items()
    assert find_media([batch.root])[0].paths == batch.paths


def test_a_photo_that_changed_is_named_and_gets_no_boxes(batch, tmp_path):
    batch.paths[0].write_bytes(batch.paths[1].read_bytes() + b"\0")
    problems = export_images(summarize_batch(batch), OutputDirectory(tmp_path / "out"), EVERYTHING)
    assert [problem.file for problem in problems] == batch.paths[:1]
    assert len(list_files(tmp_path / "out")) == 4


def test_the_report_says_what_it_rests_on_and_not_where_the_photos_are(batch, tmp_path):
    report = (export(summarize_batch(batch), tmp_path / "out") / "report.html").read_text("utf-8")
    for text in ("my model", "There is no range", "1 photo has not been counted", "time of day"):
        assert text in report
    assert report.count("<img") == 2
    for secret in (tmp_path.name, "48.137", "://"):
        assert secret not in re.sub(r"base64,[^\"]+", "", report)

import csv
import json
import math
import shutil
from datetime import datetime, timedelta

import numpy as np
import pytest
from PIL import ExifTags, Image

from app.cli.main import run_command
from tests.support.projects import fill_project
from tests.support.synthetic_images import draw_ellipses
from tests.support.videos import draw_crossing_shapes, write_video
from yolocore.data.sample import Sample


@pytest.fixture
def detect(tmp_path, capsys):
    def run_detect(*arguments, status=0):
        command = ["detect", *arguments, "--out", tmp_path / "out"]
        assert run_command(list(map(str, command))) == status
        return capsys.readouterr().err if status else tmp_path / "out"

    return run_detect


def read_rows(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def test_images_named_by_treatment_give_diameters_by_group_in_a_zone(
    detect, shapes_model, shapes, tmp_path
):
    (source := tmp_path / "plates").mkdir()
    expected = {"control": [], "drug": []}
    for index, sample in enumerate(shapes[1]):
        group = list(expected)[index % 2]
        shutil.copy(sample.path, source / f"{group}_{index}.jpg")
        expected[group].append(int((sample.xyxy[:, [0, 2]].mean(1) < 64).sum()))
    options = "--pixel-size", "0.5um", "--zone", "0,0,64,0,64,96,0,96", "--group-by", "^([a-z]+)"
    output = detect(shapes_model, source, *options, "--title", "<b>Plates", "--author", "A. B.")
    summary, rows = (
        json.loads((output / "summary.json").read_text()),
        read_rows(output / "objects.csv"),
    )
    for group, counts in expected.items():
        figures = summary["groups"][group].values()
        assert sum(item["mean"] for item in figures) == pytest.approx(np.mean(counts))
        assert {item["images"] for item in figures} == {4}
    zone_count = sum(item["count"] for item in summary["zones"][0].values())
    assert (
        zone_count == sum(row["zone"] == "Zone 1" for row in rows) == np.sum([*expected.values()])
    )
    sides = np.concatenate([s.xyxy[:, 2] - s.xyxy[:, 0] for s in shapes[1]])
    diameters = [float(row["diameter"]) for row in rows]
    assert np.mean(diameters) == pytest.approx(0.5 * sides.mean(), rel=0.05)
    assert {row["unit"] for row in rows} == {"um"}
    report = (output / "report.html").read_text()
    assert all(
        text in report for text in ("&lt;b&gt;Plates", "A. B.", "0.5 µm per pixel", "<circle")
    )


def test_outlines_give_the_true_size_of_slanted_ellipses(detect, foundation, project, tmp_path):
    (source := tmp_path / "seeds").mkdir()
    image, xyxy = draw_ellipses((640, 160), (30, 12), 8)
    image.save(source / "seeds.png")
    fill_project(project, [Sample.of(source / "seeds.png", xyxy, [0] * 8)])
    rows = read_rows(detect(project.directory, source, "--outlines") / "objects.csv")
    true_sizes = {"area": math.pi * 30 * 12, "length": 60, "diameter": 2 * math.sqrt(30 * 12)}
    for name, true_size in true_sizes.items():
        assert np.median([abs(float(row[name]) / true_size - 1) for row in rows]) < 0.05


def test_clips_named_by_time_give_crossings_per_minute(detect, shapes_model, tmp_path):
    (source := tmp_path / "road").mkdir()
    for time in ("100010", "100030", "100200"):
        write_video(source / f"road_20260503_{time}.avi", draw_crossing_shapes(), rate=10)
    output = detect(shapes_model, source, "--line", "64,0,64,96", "--interval", "1min")
    assert [
        (row["start"], row["count"], float(row["observed_seconds"]))
        for row in read_rows(output / "intervals.csv")
        if (row["class"], row["direction"]) == ("disc", "left to right")
    ] == [
        ("2026-05-03T10:00:00", "2", 8),
        ("2026-05-03T10:01:00", "", 0),
        ("2026-05-03T10:02:00", "1", 4),
    ]
    report = (output / "report.html").read_text()
    assert "crossings every minute" in report
    assert str(tmp_path) not in report


def test_timed_images_of_two_cameras_give_events(detect, shapes_model, shapes, tmp_path):
    sample = next(sample for sample in shapes[1] if len(sample.classes) == 1)
    for camera, minutes in (("east", 0), ("east", 10), ("east", 25), ("west", 5)):
        (directory := tmp_path / "traps" / camera).mkdir(parents=True, exist_ok=True)
        exif, time = Image.Exif(), datetime(2026, 5, 3, 4) + timedelta(minutes=minutes)
        exif[ExifTags.Base.DateTime] = f"{time:%Y:%m:%d %H:%M:%S}"
        Image.open(sample.path).save(directory / f"{minutes}.jpg", exif=exif, quality=95)
    output = detect(shapes_model, tmp_path / "traps", "--event-gap", "12min")
    events = [(row["Camera"], row["Photos"]) for row in read_rows(output / "events.csv")]
    assert events == [("east", "2"), ("east", "1"), ("west", "1")]
    timelapse = json.loads((output / "timelapse.json").read_text())
    assert timelapse["images"][0]["file"] == "east/0.jpg"
    (detection,) = timelapse["images"][0]["detections"]
    assert (
        timelapse["detection_categories"][detection["category"]]
        == ("disc", "square")[sample.classes[0]]
    )
    x1, y1, x2, y2 = sample.xyxy[0] / (128, 96, 128, 96)
    assert detection["bbox"] == pytest.approx([x1, y1, x2 - x1, y2 - y1], abs=0.04)


def test_images_that_a_statistic_leaves_out_are_named(shapes_model, shapes, tmp_path, capsys):
    paths = [sample.path for sample in shapes[1][:2]]
    options = "--group-by", "(x)|(24)", "--event-gap", "5min", "--out", tmp_path / "out"
    assert run_command(list(map(str, ["detect", shapes_model, *paths, *options]))) == 0
    messages = capsys.readouterr().err
    assert "1 photo is in no group" in messages
    assert "2 photos do not say when they were taken" in messages


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--group-by", "picture"), "parentheses"),
        (("--group-by", "(plate)"), "matches no file name"),
        (("--group-table", "absent.csv"), "does not exist"),
        (("--zone", "0,0,1,0,1,1"), "in pixels"),
        (("--interval", "1min"), "needs a video"),
    ],
)
def test_settings_that_cannot_apply_are_refused_first(detect, shapes, options, message):
    assert message in detect("absent.pt", shapes[1][0].path, *options, status=1)

import csv
import json
import os
import shutil
import subprocess
import sys
from datetime import datetime
from pathlib import Path

import pytest
from PIL import ExifTags, Image

from app.cli.main import run_command
from app.services.inference import directory_watcher, image_jobs
from app.services.media.drawing import draw_detections
from app.services.reporting import sinks
from tests.app.formats.support import deny_listing
from tests.support.batches import copy_images
from tests.support.projects import ROOT, parse_json_lines
from yolocore.errors import Stopped
from yolocore.images.capture_metadata import read_capture_metadata


@pytest.fixture
def directory(shapes, tmp_path):
    return copy_images(shapes[1], tmp_path / "photos")


@pytest.fixture
def detect(capsys, shapes_model, directory):
    def run_detect(*arguments, status=0):
        command = ["detect", shapes_model, directory, "--json", *arguments]
        assert run_command(list(map(str, command))) == status
        printed = capsys.readouterr()
        return parse_json_lines(printed.out) if status == 0 else printed.err

    return run_detect


@pytest.fixture
def watch(detect, monkeypatch, tmp_path):
    """Watches until all `events` have happened, each followed by a few polls."""

    def run_watch(*events, arguments=(), status=0):
        steps = iter([step for event in (None, *events) for step in (event, None, None)])

        class Scripted(directory_watcher.DirectoryWatcher):
            def poll(self, progress):
                if (step := next(steps, Stopped)) is Stopped:
                    raise Stopped
                if step:
                    step()
                changed, self.poll_interval = super().poll(progress), 0
                return changed

        monkeypatch.setattr(image_jobs, "DirectoryWatcher", Scripted)
        lines = detect("--out", tmp_path / "out", "--sort", "--watch", *arguments, status=status)
        return lines if status else [Path(line["source"]).name for line in lines]

    return run_watch


def read_rows(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def list_classes(lines):
    return [(line["source"], [box["class"] for box in line["boxes"]]) for line in lines]


@pytest.mark.parametrize("arguments", [(), ("--classes", "Disc", "--fast"), ("--conf", 0.01)])
def test_out_prints_what_plain_detect_does_and_sums_it(detect, directory, tmp_path, arguments):
    (directory / "broken.jpg").write_text("no picture")
    plain = list_classes(detect(*arguments))
    names = [name for _, class_names in plain for name in class_names]
    assert set(names) == ({"disc"} if "--classes" in arguments else {"disc", "square"})
    for output in (tmp_path / "fresh", tmp_path / "stored"):
        assert list_classes(detect("--out", output, *arguments)) == plain
        summary = json.loads((output / "summary.json").read_text())
        totals = {name: total["count"] for name, total in summary["totals"].items()}
        assert totals == {name: names.count(name) for name in names}
        assert (summary["images"], summary["unreadable"]) == (8, [str(directory / "broken.jpg")])
        assert list(read_rows(output / "counts.csv")[0]) == [
            "filename",
            "frame",
            "total",
            "disc",
            "square",
        ]
        assert (len(read_rows(output / "photos.csv")), len(list(output.glob("*.jpg")))) == (9, 8)


def test_an_unknown_class_is_refused_before_anything_is_written(detect, tmp_path):
    assert "disc, square" in detect("--classes", "dog", "--out", tmp_path / "out", status=1)
    assert not (tmp_path / "out").exists()


def test_plain_detect_does_not_load_the_store():
    script = "import sys, app.cli.detection; sys.exit('sqlalchemy' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True)


def test_watching_handles_each_photo_once_across_restarts(watch, directory, shapes, tmp_path):
    output, content = tmp_path / "out", shapes[0][0].path.read_bytes()
    names = watch(
        lambda: (directory / "slow.jpg").write_bytes(content[: len(content) // 2]),
        lambda: (directory / "slow.jpg").write_bytes(content),
    )
    assert names == [*(sample.path.name for sample in shapes[1]), "slow.jpg"]
    shutil.copy(shapes[0][1].path, directory / "while stopped.jpg")
    (directory / "slow.jpg").rename(directory / "renamed.jpg")
    (directory / "picture24.jpg").unlink()
    assert watch((directory / "picture25.jpg").touch) == ["while stopped.jpg"]
    assert watch() == []
    assert len(list(output.glob("*.jpg"))) == len(read_rows(output / "counts.csv")) == 10
    assert len({path.name for path in (output / "sorted").rglob("*.jpg")}) == 10
    assert json.loads((output / "summary.json").read_text())["images"] == 10
    assert "other options" in watch(arguments=("--conf", 0.9), status=1)


def test_a_watch_names_a_directory_that_becomes_unreadable(watch, directory, tmp_path, monkeypatch):
    (directory / "card 2").mkdir()
    watch(lambda: deny_listing(monkeypatch, directory / "card 2"))
    assert "card 2" in " ".join(json.loads((tmp_path / "out/summary.json").read_text())["notes"])


def test_watching_replaces_an_earlier_run_and_keeps_its_history(watch, detect, directory, tmp_path):
    output = tmp_path / "out"
    detect("--out", output, "--classes", "disc")
    watch()
    assert all(row["square"] for row in read_rows(output / "counts.csv"))
    assert not list(output.glob("* 2.*"))
    assert "history of a --watch" in detect("--out", output, status=1)
    assert "new folder" in detect("--out", directory, "--watch", status=1)


def test_a_watch_keeps_rows_when_a_name_is_reused_or_the_cache_is_gone(
    watch, directory, shapes, tmp_path, home
):
    watch()
    before = read_rows(tmp_path / "out/counts.csv")
    shutil.copy(shapes[0][0].path, directory / "picture24.jpg")
    (directory / "picture25.jpg").unlink()
    (home / "results.sqlite").unlink()
    assert watch() == ["picture24.jpg"]
    *previous, reused = read_rows(tmp_path / "out/counts.csv")
    assert previous == before
    assert reused["filename"] == str(directory / "picture24.jpg")
    assert len(list((tmp_path / "out").glob("*.jpg"))) == 9


@pytest.mark.parametrize("name", ["results", "."])
def test_an_output_directory_among_the_input_is_never_counted(detect, directory, name):
    (output := directory / name).mkdir(exist_ok=True)
    (output / "notes.txt").write_text("mine")
    for _ in range(3):
        assert len(detect("--out", output, "--crops", "--sort")) == 8
    assert (output / "notes.txt").read_text() == "mine"


def test_a_second_run_replaces_only_the_first_runs_files(
    detect, shapes_model, directory, tmp_path, capsys
):
    (output := tmp_path / "out").mkdir()
    (output / "report.html").write_text("mine")
    detect("--out", output, "--crops", "--sort", "--labels", "voc")
    (output / "photos.csv").write_text("edited")
    original = (directory / "picture24.jpg").read_bytes()
    (directory / "picture24.jpg").unlink()
    assert run_command(list(map(str, ["detect", shapes_model, directory, "--out", output]))) == 0
    assert json.loads((output / "summary.json").read_text())["images"] == 7
    assert (output / "report.html").read_text() == "mine"
    assert (output / "photos.csv").read_text() == "edited"
    assert {path.name for path in output.glob("* 2.*")} == {"report 2.html", "photos 2.csv"}
    assert "The new one is photos 2.csv" in capsys.readouterr().err
    assert {path.name for path in output.glob("*/")} == {"sorted"}
    assert {path.read_bytes() for path in output.glob("sorted/*/*")} == {original}
    assert len(list(output.glob("*.jpg"))) == 7


def test_saved_images_keep_their_subdirectory_and_capture_time(detect, directory, shapes, tmp_path):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = "2026:05:17 04:30:09"
    for name in ("north", "south"):
        (directory / name).mkdir()
        Image.open(shapes[0][0].path).save(directory / name / "IMAG0001.jpg", exif=exif)
    detect("--out", tmp_path / "out", "--crops")
    for pattern in ("south/IMAG0001.jpg", "crops/*/north/IMAG0001_1.jpg"):
        (path,) = (tmp_path / "out").glob(pattern)
        assert read_capture_metadata(path).taken == datetime(2026, 5, 17, 4, 30, 9)


@pytest.mark.skipif(os.name == "nt", reason="Windows file names are always text")
def test_one_odd_image_does_not_abort_the_save(detect, directory, tmp_path, monkeypatch):
    def draw(image, *arguments):
        if image.shape[0] == 77:
            raise MemoryError
        return draw_detections(image, *arguments)

    monkeypatch.setattr(sinks, "draw_detections", draw)
    Image.new("RGB", (70_000, 3)).save(directory / "strip.png")
    Image.new("RGB", (77, 77)).save(directory / "large.png")
    shutil.copy(directory / "picture24.jpg", directory / os.fsdecode(b"caf\xe9.jpg"))
    detect("--out", output := tmp_path / "out", "--crops", "--sort", "--labels", "coco")
    assert json.loads((output / "summary.json").read_text())["images"] == 11
    assert len(read_rows(output / "counts.csv")) == 11
    assert (output / "strip.png").exists()
    assert len(list(output.glob("*.jpg"))) == 9

import csv
import json
import zipfile

import numpy as np
import pytest

from app.cli import detection
from app.cli.main import run_command
from app.services.inference import video_jobs
from app.services.inference.stream import predict_frame
from app.services.media.video import Frame, VideoReader
from tests.support.projects import parse_json_lines
from tests.support.servers import make_mjpeg_handler, run_http_server
from tests.support.videos import draw_crossing_shapes, encode_video, write_video
from yolocore.errors import InputError

LINE, ZONE = ("--line", "64,0,64,96"), ("--zone", "40,0,90,0,90,45,40,45")


@pytest.fixture
def clip(tmp_path):
    return write_video(tmp_path / "door.avi", draw_crossing_shapes(), rate=10)


@pytest.fixture
def detect(capsys, shapes_model):
    def run_detect(*arguments, status=0):
        assert run_command(list(map(str, ["detect", shapes_model, *arguments]))) == status
        return capsys.readouterr()

    return run_detect


def read_rows(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def test_a_clip_is_counted_and_every_file_agrees(detect, clip, tmp_path):
    output = tmp_path / "out"
    frames = parse_json_lines(detect(clip, *LINE, *ZONE, "--out", output, "--json").out)
    summary = json.loads((output / "summary.json").read_text())
    assert summary == {
        "objects": {"disc": 1, "square": 1},
        "lines": [{"disc": [1, 0], "square": [0, 1]}],
        "zones": [
            {
                "disc": {"entries": 1, "seconds": pytest.approx(2, abs=0.3)},
                "square": {"entries": 0, "seconds": 0},
            }
        ],
    }
    assert [(record["frame"], record["seconds"]) for record in frames] == [
        (n, n / 10) for n in range(40)
    ]
    printed = [
        [
            record["frame"] + 1,
            box["track"],
            *np.add(box["xyxy"][:2], 1),
            *np.subtract(box["xyxy"][2:], box["xyxy"][:2]),
            box["score"],
            -1,
            -1,
            -1,
        ]
        for record in frames
        for box in record["boxes"]
    ]
    assert np.loadtxt(output / "tracks.txt", delimiter=",") == pytest.approx(
        np.array(printed), abs=0.02
    )
    assert len(read_rows(output / "boxes.csv")) == len(printed) > 70
    crossings = [row for row in read_rows(output / "events.csv") if row["Where"] == "Line 1"]
    assert {(row["Class"], row["Event"]) for row in crossings} == {
        ("disc", "left to right"),
        ("square", "right to left"),
    }
    assert [float(row["Seconds"]) for row in crossings] == pytest.approx([2, 2], abs=0.2)
    assert "left to right" in (output / "report.html").read_text("utf-8")
    with zipfile.ZipFile(output / "results.xlsx") as book:
        assert b"Over time" in book.read("xl/workbook.xml")
    with VideoReader(output / "door.mp4") as reader:
        assert reader.times == pytest.approx(np.arange(40) / 10)
        assert reader.read().image[90, 64, 0] > 200  # the line is drawn


def test_without_json_the_totals_are_printed_for_the_classes_asked_for(detect, clip):
    assert detect(clip, *LINE, "--classes", "square").out.splitlines()[1:] == [
        "  Whole picture, square: 1 in all",
        "  Line 1, square: 0 left to right",
        "  Line 1, square: 1 right to left",
    ]


def test_without_tracking_each_frame_is_detected_and_saved_with_its_own_time(detect, tmp_path):
    milliseconds = [0, 20, 40, 500, 1000, 1010]
    clip = encode_video(tmp_path / "phone.mp4", draw_crossing_shapes(6), milliseconds)
    frames = parse_json_lines(
        detect(clip, "--classes", "disc", "--out", tmp_path / "out", "--json").out
    )
    assert [round(1000 * record["seconds"]) for record in frames] == milliseconds
    assert {(box["class"], "track" in box) for record in frames for box in record["boxes"]} == {
        ("disc", False)
    }
    assert {row["square"] for row in read_rows(tmp_path / "out/counts.csv")} == {""}  # not counted
    with VideoReader(tmp_path / "out/phone.mp4") as reader:
        assert 1000 * reader.times == pytest.approx(milliseconds)


def test_a_folder_of_clips_has_a_row_for_each_and_names_a_damaged_one(detect, tmp_path):
    directory, output = tmp_path / "clips", tmp_path / "out"
    (directory / "later").mkdir(parents=True)
    write_video(directory / "a.avi", draw_crossing_shapes(), rate=10)
    write_video(directory / "later/a.avi", draw_crossing_shapes()[::-1], rate=10)
    (directory / "b.mp4").write_bytes(b"no video")
    assert "b.mp4 is damaged" in detect(directory, *LINE, "--out", output).err
    table = read_rows(output / "clips.csv")
    assert [(row["Line 1, disc, left to right"], bool(row["Problem"])) for row in table] == [
        ("1", False),
        ("0", False),
        ("", True),
    ]
    summary = json.loads((output / "summary.json").read_text())
    assert (summary["lines"], len(summary["clips"])) == ([{"disc": [1, 1], "square": [1, 1]}], 2)
    assert sorted(path.parent.name for path in output.glob("*/tracks.txt")) == ["a", "a_2"]


@pytest.mark.parametrize("line", ["0.5,0,0.5,1", "500,0,500,96"])
def test_a_line_that_could_count_nothing_is_refused(detect, clip, line):
    assert "128×96" in detect(clip, "--line", line, status=1).err


def test_a_camera_that_is_unplugged_is_an_error_but_its_recording_is_kept(
    detect, tmp_path, monkeypatch
):
    def read_until_unplugged(detector, source, *_):
        for index, pixels in enumerate(draw_crossing_shapes()):
            frame = Frame(
                pixels, (128, 96), source, index, capture_time=index / 10, seconds=index / 10
            )
            yield predict_frame(detector, frame), frame
        raise InputError("no picture")

    monkeypatch.setattr(video_jobs, "predict_frames", read_until_unplugged)
    assert "no picture" in detect("97", *LINE, "--out", tmp_path, status=1).err
    assert json.loads((tmp_path / "summary.json").read_text())["objects"] == {
        "disc": 1,
        "square": 1,
    }
    with VideoReader(tmp_path / "live.mp4") as reader:
        assert reader.frame_count == 40


def test_a_stream_is_counted_until_stopped_and_its_secret_is_nowhere(
    detect, tmp_path, monkeypatch, home
):
    def print_and_stop(console, ignore_closed, result, class_names):
        console.print_result(result.to_json(class_names))
        seen.append(result)
        if len(seen) == 70:
            console.stop_requested.set()

    monkeypatch.setattr(detection, "_print_result", print_and_stop)
    output = tmp_path / "out"
    with run_http_server(make_mjpeg_handler(draw_crossing_shapes(60), seen := [])) as address:
        url = address.replace("://", "://me:a@hunter2@") + "/hunter2?pw=hunter2"
        printed = detect(url, *LINE, "--out", output, "--json")
    assert json.loads((output / "summary.json").read_text())["lines"] == [
        {"disc": [1, 0], "square": [0, 1]}
    ]
    assert {record["source"] for record in parse_json_lines(printed.out)} == {address}
    assert (output / "live.mp4").exists()
    files = [
        path for directory in (output, home) for path in directory.rglob("*") if path.is_file()
    ]
    assert not any(b"hunter2" in path.read_bytes() for path in files)
    assert "hunter2" not in printed.out + printed.err

"""Clips that once gave a wrong count or a wrong image without a message."""

import json
import re
import shutil
import zipfile

import numpy as np
import pytest

from app.cli import detection
from app.cli.main import run_command
from app.services.media.video import VideoReader
from tests.support.projects import parse_json_lines
from tests.support.servers import create_certificate, make_mjpeg_handler, run_http_server
from tests.support.videos import draw_crossing_shapes, encode_video

SIGN_OPTIONS = ("--image-size", 320, "--classes", "stop sign")
DISC_OPTIONS = ("--image-size", 128, "--classes", "disc")
MIDDLE_LINE = ("--line", "160,0,160,192")


@pytest.fixture
def output_directory(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def detect(capsys, output_directory):
    def run_detect(*arguments, status=0):
        command = ["detect", *arguments, "--out", output_directory]
        assert run_command(list(map(str, command))) == status
        return capsys.readouterr()

    return run_detect


def read_summary(output_directory):
    return json.loads((output_directory / "summary.json").read_text())


def assert_note_in_every_output(note, printed, output_directory):
    assert note in printed.err
    assert note in " ".join(read_summary(output_directory)["notes"])
    for name in ("notes.csv", "report.html"):
        assert note in (output_directory / name).read_text("utf-8")
    with zipfile.ZipFile(output_directory / "results.xlsx") as workbook:
        assert any(note.encode() in workbook.read(name) for name in workbook.namelist())


@pytest.mark.parametrize(
    ("case", "lines", "object_count", "crossings"),
    [
        ("fast-row-counted-as-one", MIDDLE_LINE, 5, [[5, 0]]),
        ("line-near-top-edge", ("--line", "0,10,320,10", "--line", "0,96,320,96"), 1, [[0, 1]] * 2),
        ("videos-skipped-in-folder", MIDDLE_LINE, 4, [[4, 0]]),
    ],
)
def test_each_object_is_counted_once(
    detect, shared, published_weights, output_directory, case, lines, object_count, crossings
):
    detect(published_weights, shared / "cases" / case / "data", *SIGN_OPTIONS, *lines)
    summary = read_summary(output_directory)
    assert summary["objects"] == {"stop sign": object_count}
    assert summary["lines"] == [{"stop sign": expected} for expected in crossings]
    assert "notes" not in summary


def test_a_line_is_scaled_to_each_clip(detect, shared, published_weights, output_directory):
    clips = shared / "cases/clips-of-two-sizes/data"
    printed = detect(published_weights, clips, *SIGN_OPTIONS, *MIDDLE_LINE)
    assert read_summary(output_directory)["lines"] == [{"stop sign": [2, 0]}]
    assert_note_in_every_output("large.mp4 is 640×384", printed, output_directory)


def test_a_line_follows_a_change_of_size_within_a_clip(
    detect, shapes_model, tmp_path, output_directory
):
    frames = draw_crossing_shapes(20)
    parts = frames[:5], [frame.repeat(2, 0).repeat(2, 1) for frame in frames[5:]]
    content = b"".join(
        encode_video(tmp_path / "part.h264", part, np.arange(len(part)) * 40).read_bytes()
        for part in parts
    )
    (clip := tmp_path / "a.h264").write_bytes(content)
    detect(shapes_model, clip, "--line", "64,0,64,96")
    assert read_summary(output_directory)["lines"] == [{"disc": [1, 0], "square": [0, 1]}]


def test_an_anamorphic_clip_is_saved_at_its_display_aspect(
    detect, shared, published_weights, output_directory
):
    detect(published_weights, shared / "cases/anamorphic-video/data/wide.mp4", *SIGN_OPTIONS)
    with VideoReader(output_directory / "wide.mp4") as reader:
        assert reader.read().size_wh == (320, 192)


@pytest.mark.parametrize(
    ("name", "crossings", "note"),
    [
        ("fps1.mp4", [10, 0], "low frame rate (1 a second)"),
        ("hole.mkv", [6, 0], "hole.mkv is damaged at 0:06.0 – 0:14.0"),
        ("panning.mp4", [0, 0], "The camera moves in panning.mp4"),
    ],
)
def test_a_poor_recording_invents_no_crossing_and_is_reported(
    detect, shared, shapes_model, output_directory, name, crossings, note
):
    clip = shared / "cases/discs-in-bad-clips/data" / name
    printed = detect(shapes_model, clip, *DISC_OPTIONS, "--line", "128,0,128,256")
    assert read_summary(output_directory)["lines"] == [{"disc": crossings}]
    assert_note_in_every_output(note, printed, output_directory)


def test_objects_that_show_in_few_frames_are_reported(
    detect, shapes_model, tmp_path, output_directory
):
    clip = encode_video(tmp_path / "a.mp4", draw_crossing_shapes(3), [0, 200, 400])
    assert_note_in_every_output(
        "low frame rate (5 a second)", detect(shapes_model, clip, "--track"), output_directory
    )


def test_damage_is_reported_without_tracking(detect, shared, shapes_model, output_directory):
    printed = detect(shapes_model, shared / "cases/discs-in-bad-clips/data/hole.mkv", *DISC_OPTIONS)
    [note] = read_summary(output_directory)["notes"]
    assert "0:06.0 – 0:14.0" in note
    assert note in printed.err


def test_a_mirrored_clip_is_detected_as_displayed(detect, shared, shapes_model):
    clip = shared / "cases/discs-in-bad-clips/data/mirror.mp4"
    [box] = parse_json_lines(detect(shapes_model, clip, *DISC_OPTIONS, "--json").out)[5]["boxes"]
    assert np.mean(box["xyxy"][1::2]) == pytest.approx(48, abs=4)


def test_an_unread_file_beside_clips_is_reported(detect, shapes_model, tmp_path, output_directory):
    (directory := tmp_path / "clips").mkdir()
    encode_video(directory / "a.mp4", draw_crossing_shapes(5), range(0, 500, 100))
    (directory / "b.xyz").write_bytes(bytes(range(256)) * 64)
    assert_note_in_every_output(".xyz", detect(shapes_model, directory), output_directory)


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs the openssl command")
def test_a_self_signed_camera_is_read_once_it_is_trusted(
    detect, shapes_model, tmp_path, monkeypatch
):
    monkeypatch.setattr(
        detection, "_print_result", lambda console, *_: console.stop_requested.set()
    )
    handler = make_mjpeg_handler(draw_crossing_shapes(2), [])
    with run_http_server(handler, create_certificate(tmp_path / "camera.pem")) as address:
        message = detect(shapes_model, address, status=1).err
        assert "self-signed" in message
        fingerprint = re.search(r"[0-9a-f]{64}", message)[0]
        assert (
            "fingerprint"
            in detect(shapes_model, address, "--trust-certificate", "00", status=1).err
        )
        detect(shapes_model, address, "--trust-certificate", fingerprint)
        detect(shapes_model, address)

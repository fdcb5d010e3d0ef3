import threading
import time

import cv2
import numpy as np
import pytest

from app.services.media.cameras import list_video4linux_cameras
from app.services.media.live import LiveCapture
from app.services.media.video import Camera, parse_stream
from tests.support.projects import write_file
from tests.support.servers import run_http_server
from tests.support.videos import write_numbered_video
from yolocore.errors import InputError


def take_frame(capture):
    frame = capture.take_frame(timeout=20)
    assert frame
    return frame


def wait_until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_slow_consumer_gets_the_newest_frame_and_not_a_queue(tmp_path):
    with LiveCapture(write_numbered_video(tmp_path / "clip.avi", 20)) as capture:
        first = take_frame(capture)
        wait_until(lambda: capture.paused)  # as if one inference took the rest of the video
        assert first.index < 19
        assert take_frame(capture).index == 19
        assert capture.take_frame(0) is None


def test_a_video_can_be_paused_and_sought(tmp_path):
    with LiveCapture(write_numbered_video(tmp_path / "clip.avi", 25)) as capture:
        capture.set_paused(True)
        capture.seek(17)
        wait_until(
            lambda: (
                (frame := capture.take_frame())
                and frame.index == 17
                and abs(frame.image.mean() - 170) < 3
            )
        )
        assert capture.take_frame(0.1) is None
    assert "capture" not in [thread.name for thread in threading.enumerate()]


def test_a_missing_camera_gets_a_clear_message():
    with (
        LiveCapture(Camera(97)) as capture,
        pytest.raises(InputError, match=r"camera 97.*plugged in.*other program"),
    ):
        take_frame(capture)


def test_a_lost_stream_is_reported_and_reconnects_without_exposing_its_password(capfd):
    is_up = threading.Event()
    is_up.set()

    def handle_request(request):
        request.send_response(200 if is_up.is_set() else 503)
        request.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        request.end_headers()
        jpeg = cv2.imencode(".jpg", np.full((48, 64, 3), 90, np.uint8))[1].tobytes()
        while is_up.is_set():
            request.wfile.write(
                b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n"
                % (len(jpeg), jpeg)
            )
            time.sleep(0.005)

    with run_http_server(handle_request) as address:
        try:
            with LiveCapture(
                parse_stream(address + "/video?token=hunter2", "me", "hunter2")
            ) as capture:
                texts = [str(take_frame(capture).source), repr(capture.source)]
                is_up.clear()
                wait_until(lambda: "lost" in capture.status)
                texts.append(capture.status)
                capture.take_frame(0)
                is_up.set()
                assert take_frame(capture).size_wh == (64, 48)
                assert capture.status == ""
        finally:
            is_up.clear()
    assert "hunter2" not in " ".join([*texts, *capfd.readouterr()])


def test_cameras_are_listed_by_name_once_each(tmp_path):
    for device, index in ((10, 0), (2, 0), (3, 1)):
        write_file(tmp_path / f"video{device}/name", f"Cam {device}\n")
        write_file(tmp_path / f"video{device}/index", f"{index}\n")
    assert list_video4linux_cameras(tmp_path) == [Camera(2, "Cam 2"), Camera(10, "Cam 10")]

import traceback
from pathlib import Path

import pytest

from app.services.media.video import Camera, VideoReader, parse_source
from tests.support.servers import run_http_server
from yolocore.errors import InputError


@pytest.mark.parametrize(
    ("address_text", "expected_origin", "url"),
    [
        ("http://cam:81/v?pw=SECRET", "http://cam:81", None),
        ("rtsp://cam/user=a_password=SECRET_channel=1", "rtsp://cam", None),
        ("rtsps://[::1]:7441/SECRET", "rtsps://[::1]:7441", None),
        ("rtsp://me:SE%40CRET@cam/1", "rtsp://cam", None),
        ("RTSP://me:SE@CRET@cam/1", "rtsp://cam", "rtsp://me:SE%40CRET@cam/1"),
        ("rtsp://me:SE/CR#ET@cam:554", "rtsp://cam:554", "rtsp://me:SE%2FCR%23ET@cam:554"),
        ("http://cam/v?user=me@a.org&pw=SECRET", "http://cam", None),
        ("http://cam/v?pw=SE@CRET", "http://…", None),
        ("rtsp://me:S@ECR/ET@cam/1", "rtsp://…", None),
    ],
)
def test_a_stream_shows_only_scheme_host_and_port(address_text, expected_origin, url):
    stream = parse_source(address_text)
    assert str(stream) == expected_origin
    assert stream.url == (url or address_text)
    assert repr(stream) == f"Stream(origin={expected_origin!r})"


@pytest.mark.parametrize(
    "address_text",
    [
        "me:SECRET@cam/1",
        "cam:554/SECRET",
        "cam/v?pw=SECRET",
        "cam.local/SECRET",
        "192.0.2.1/SECRET",
        "SECRET@cam",
        "//me:SECRET@cam/1",
        "rtsp:/me:SECRET@cam",
        "rtsp://me:SECRET",
        "ftp://me:SECRET@cam",
    ],
)
def test_a_mistyped_address_is_not_repeated(address_text):
    with pytest.raises(InputError, match="starts with rtsp://") as caught:
        parse_source(address_text)
    assert "SECRET" not in str(caught.value)


def test_paths_and_cameras_are_not_taken_for_addresses(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("me@home.mp4").touch()
    paths = ["me@home.mp4", "icon@2x.png", "photos/a.jpg", r"C:\clips\a.mp4", "../a.mp4"]
    assert [parse_source(text) for text in ["0", *paths]] == [Camera(0), *map(Path, paths)]


def test_a_connection_error_holds_no_secret_even_in_its_traceback(capfd):
    with run_http_server(lambda request: request.send_error(403)) as address:
        stream = parse_source(f"{address}/v?pw=SECRET")
        with pytest.raises(InputError, match="does not answer") as caught:
            VideoReader(stream)
    assert "SECRET" not in "".join([*traceback.format_exception(caught.value), *capfd.readouterr()])

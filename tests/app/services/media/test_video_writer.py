import av
import numpy as np
import pytest

from app.services.media.video import VideoReader
from app.services.media.video_writer import open_video_writer
from tests.support.videos import draw_barcode, read_barcode
from yolocore.errors import InputError


@pytest.mark.parametrize(
    "times",
    [np.arange(30) / rate for rate in (0.5, 7, 30000 / 1001, 119.88, 120.013, 240)]
    + [np.cumsum([0, *[0.01] * 20, *[0.4] * 9])],
)
def test_a_saved_video_is_h264_with_the_times_it_was_given(tmp_path, times):
    path, rate = tmp_path / "片.mp4", 29 / times[-1]
    with open_video_writer(path) as video:
        for index, seconds in enumerate(times):
            video.write_frame(draw_barcode(index), seconds + 3)
    with VideoReader(path) as reader:
        assert [read_barcode(frame.image) for frame in reader] == list(range(30))
        assert reader.times == pytest.approx(times, abs=1e-5)
    with av.open(str(path)) as container:
        codec = container.streams.video[0].codec_context
        assert codec.name == "h264"
        assert codec.pix_fmt == "yuv420p"
        assert codec.width == 64
        assert codec.height == 48
        assert container.duration / 1e6 == pytest.approx(30 / rate, abs=2e-3)
    content = path.read_bytes()
    assert content.index(b"moov") < content.index(b"mdat")  # playback can start mid-download


def test_an_encoder_that_does_not_open_is_skipped(tmp_path, monkeypatch):
    # PNG needs another pixel format, so it is listed but fails to open, as the x264 stub does.
    encoders = {"absent": {}, "png": {}, "mpeg4": {}}
    monkeypatch.setattr("app.services.media.video_writer._ENCODERS", encoders)
    with open_video_writer(tmp_path / "a.mp4", 119.88) as video:
        for index in range(5):
            video.write_frame(draw_barcode(index), index / 119.88)
    with VideoReader(tmp_path / "a.mp4") as reader:
        assert [read_barcode(frame.image) for frame in reader] == list(range(5))


def test_colors_are_preserved_and_an_odd_size_gains_one_pixel(tmp_path):
    with open_video_writer(tmp_path / "a.mp4") as video:
        video.write_frame(np.full((47, 63, 3), (200, 30, 90), np.uint8), 0)
    with VideoReader(tmp_path / "a.mp4") as reader:
        frame = reader.read()
    assert frame.size_wh == (64, 48)
    assert frame.image.mean((0, 1)) == pytest.approx((200, 30, 90), abs=4)


@pytest.mark.parametrize("max_file_bytes", [0, 2_000, 30_000])
def test_a_full_disk_is_an_error_and_leaves_no_file(tmp_path, max_file_bytes):
    resource = pytest.importorskip("resource")
    noise = np.random.default_rng(0).integers(0, 255, (40, 48, 64, 3), np.uint8)

    def write_noise():
        with open_video_writer(tmp_path / "a.mp4") as video:
            for index, image in enumerate(noise):
                video.write_frame(image, index / 30)

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (max_file_bytes, limits[1]))
    try:
        with pytest.raises(InputError, match=r"a\.mp4"):
            write_noise()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not list(tmp_path.iterdir())

import av
import numpy as np
import pytest

from app.services.media.damage import DamageLog
from app.services.media.video import VideoReader
from tests.support.videos import encode_dahua_video, encode_video

RATE, FRAME_COUNT = 25, 150
FRAMES = list(np.random.default_rng(0).integers(0, 255, (FRAME_COUNT, 48, 64, 3), np.uint8))
FORMATS = [
    *(("mkv", "h264"), ("mp4", "h264"), ("ts", "h264"), ("flv", "h264"), ("h264", "h264")),
    *(("avi", "mpeg4"), ("asf", "mpeg4"), ("mpg", "mpeg2video"), ("dav", "h264")),
]


def write_noise(path, codec):
    if path.suffix == ".dav":
        return encode_dahua_video(path, FRAMES, RATE)
    return encode_video(path, FRAMES, np.arange(FRAME_COUNT) * 1000 // RATE, codec, qmin=8, qmax=8)


def find_damage(path):
    log = DamageLog(path)
    with VideoReader(path) as reader:
        for frame in reader:
            log.add_frame(frame)
    return log.get_spans()


@pytest.mark.slow
@pytest.mark.parametrize(("suffix", "codec"), FORMATS)
def test_an_overwritten_middle_third_is_reported_with_its_span(tmp_path, suffix, codec):
    path = write_noise(tmp_path / f"a.{suffix}", codec)
    assert find_damage(path) == ()
    content = bytearray(path.read_bytes())
    third = len(content) // 3
    for name, filler in (("zeros", bytes(third)), ("noise", np.random.default_rng(1).bytes(third))):
        content[third : 2 * third] = filler
        (damaged := path.with_stem(name)).write_bytes(content)
        spans = find_damage(damaged)
        assert spans
        if (suffix, name) != ("h264", "noise"):  # nothing in a raw stream marks where noise begins
            assert spans[0][0] == pytest.approx(2, abs=0.5)
        if suffix != "h264":  # a raw stream has no timestamps that would give the length
            assert spans[-1][1] == pytest.approx(4, abs=0.7)


@pytest.mark.parametrize(("suffix", "codec"), [("mkv", "h264"), ("flv", "h264"), ("avi", "mpeg4")])
def test_a_truncated_file_is_damaged_up_to_its_stated_duration(tmp_path, suffix, codec):
    path = write_noise(tmp_path / f"a.{suffix}", codec)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert find_damage(path) == (pytest.approx((3, 6), abs=0.4),)


@pytest.mark.parametrize("suffix", ["mkv", "mp4", "ts", "flv", "asf"])
def test_a_pause_in_a_recording_is_not_damage(tmp_path, suffix):
    milliseconds = np.arange(60) * 40 + 8000 * (np.arange(60) >= 31)
    assert find_damage(encode_video(tmp_path / f"a.{suffix}", FRAMES[:60], milliseconds)) == ()


@pytest.mark.parametrize("suffix", ["mkv", "mp4", "avi"])
def test_audio_that_outlasts_the_video_is_not_damage(tmp_path, suffix):
    with av.open(str(path := tmp_path / f"a.{suffix}"), "w") as container:
        video = container.add_stream("mpeg4", RATE, width=64, height=48)
        audio = container.add_stream("mp2", 48_000, layout="mono")
        for image in FRAMES[:25]:
            container.mux(video.encode(av.VideoFrame.from_ndarray(image, "rgb24")))
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 3 * 48_000), np.int16), "s16", "mono")
        silence.sample_rate, silence.pts = 48_000, 0
        container.mux([*video.encode(), *audio.encode(silence), *audio.encode()])
    assert find_damage(path) == ()

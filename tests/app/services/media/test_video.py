import numpy as np
import pytest

from app.services.media.cameras import parse_avfoundation_cameras
from app.services.media.video import Camera, VideoReader
from app.services.media.video_writer import open_video_writer
from tests.support.videos import draw_barcode, encode_dahua_video, encode_video, read_barcode
from yolocore.errors import InputError

FRAME_COUNT = 90
BARCODES = [draw_barcode(index) for index in range(FRAME_COUNT)]
CONSTANT_RATE_MS = np.arange(FRAME_COUNT) * 40
VARIABLE_RATE_MS = np.cumsum([0, *[10] * 40, *[100] * 30, *[33] * 19])


@pytest.mark.parametrize(
    ("name", "codec", "milliseconds"),
    [
        ("片.mp4", "h264", VARIABLE_RATE_MS),
        ("late.mov", "h264", VARIABLE_RATE_MS + 700),
        ("a.mkv", "h264", VARIABLE_RATE_MS),
        ("a.ts", "h264", VARIABLE_RATE_MS),
        ("a.mp4", "mpeg4", VARIABLE_RATE_MS),
        ("a.avi", "h264", CONSTANT_RATE_MS),
        ("b.avi", "mpeg4", CONSTANT_RATE_MS),
        ("a.mpg", "mpeg2video", CONSTANT_RATE_MS),
        ("a.asf", "h264", CONSTANT_RATE_MS),
        ("b.asf", "mpeg4", CONSTANT_RATE_MS),
        ("a.h264", "h264", CONSTANT_RATE_MS),
        ("a.dav", "h264", CONSTANT_RATE_MS),
    ],
)
def test_a_frame_has_the_same_index_and_time_when_read_or_sought(
    tmp_path, name, codec, milliseconds
):
    if name.endswith(".dav"):
        path = encode_dahua_video(tmp_path / name, BARCODES, 25)
    else:
        path = encode_video(tmp_path / name, BARCODES, milliseconds, codec)
    with VideoReader(path) as reader:
        assert reader.frame_count == FRAME_COUNT
        assert reader.damaged_spans == ()
        frames = list(reader)
        order = [*np.random.default_rng(0).permutation(FRAME_COUNT).tolist(), 5, 5]
        frames += [reader.read_frame_at(index) for index in order]
        assert reader.read_frame_at(FRAME_COUNT) is None
        assert [reader.find_frame_index(frame.seconds) for frame in frames] == [
            *range(FRAME_COUNT),
            *order,
        ]
    assert [frame.index for frame in frames] == [*range(FRAME_COUNT), *order]
    for frame in frames:
        assert read_barcode(frame.image) == frame.index
        assert frame.seconds == pytest.approx((milliseconds[frame.index] - milliseconds[0]) / 1000)


def test_frames_that_an_edit_list_trims_off_are_not_counted(tmp_path):
    with VideoReader(encode_video(tmp_path / "a.mp4", BARCODES, CONSTANT_RATE_MS - 200)) as reader:
        assert reader.frame_count == FRAME_COUNT - 5
        assert reader.damaged_spans == ()
        assert [read_barcode(reader.read_frame_at(index).image) for index in (30, 0)] == [35, 5]


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_a_phone_clip_is_rotated_upright(tmp_path, quarters):
    stored = [np.ascontiguousarray(np.rot90(draw_barcode(37), -quarters))] * 2
    path = encode_video(tmp_path / "a.mp4", stored, CONSTANT_RATE_MS[:2], rotation=90 * quarters)
    with VideoReader(path) as reader:
        frame = reader.read()
    assert frame.size_wh == (64, 48)
    assert read_barcode(frame.image) == 37


@pytest.mark.parametrize("content", [b"", b"no video", b"\0" * 5000])
def test_a_file_that_is_no_video_is_named(tmp_path, content):
    (tmp_path / "a.mp4").write_bytes(content)
    with pytest.raises(InputError, match=r"a\.mp4 is damaged"):
        VideoReader(tmp_path / "a.mp4")
    with pytest.raises(InputError, match=r"b\.mp4 does not exist"):
        VideoReader(tmp_path / "b.mp4")


def test_a_truncated_file_decodes_and_reports_its_missing_frames(tmp_path):
    with open_video_writer(path := tmp_path / "a.mp4") as video:
        for index, image in enumerate(BARCODES):
            video.write_frame(image, index / 30)
    path.write_bytes(path.read_bytes()[:-600])
    with VideoReader(path) as reader:
        start, end = reader.damaged_spans[-1]
        assert 0 < round(30 * (end - start)) == FRAME_COUNT - reader.frame_count
        assert read_barcode(reader.read_frame_at(20).image) == 20


def test_macos_cameras_are_indexed_by_their_unique_ids():
    report = b"""{"SPCameraDataType": [
        {"_name": "FaceTime", "spcamera_unique-id": "EAB7A68F"},
        {"_name": "USB", "spcamera_unique-id": "0x14200000"}]}"""
    assert parse_avfoundation_cameras(report) == [Camera(0, "USB"), Camera(1, "FaceTime")]

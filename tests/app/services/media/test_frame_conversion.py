from fractions import Fraction

import av
import numpy as np
import pytest

from app.services.media.video import VideoReader
from tests.support.videos import draw_barcode, encode_video, read_barcode

ORANGE = np.array([180, 90, 40])
BT709_TO_BT2020 = [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.088, 0.8956]]


def read_first_image(path):
    with VideoReader(path) as reader:
        return reader.read().image


def to_ycbcr(rgb, red_weight, blue_weight):
    """Return the limited-range 8-bit values of `rgb`, which is from 0 to 1."""
    luma = rgb @ [red_weight, 1 - red_weight - blue_weight, blue_weight]
    blue, red = (rgb[2] - luma) / (1 - blue_weight), (rgb[0] - luma) / (1 - red_weight)
    return np.array([16 + 219 * luma, 128 + 112 * blue, 128 + 112 * red])


def decode_flat_color(path, yuv, size_wh=(64, 48), **tags):
    """Write `yuv` losslessly in 10 bits with the color `tags`, and return its decoded RGB."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream("ffv1", 25, width=size_wh[0], height=size_wh[1])
        stream.codec_context.pix_fmt = "yuv420p10le"
        frame = av.VideoFrame(*size_wh, "yuv420p10le")
        for name, value in tags.items():
            setattr(stream.codec_context, name, value)
            setattr(frame, name, value)
        for plane, value in zip(frame.planes, yuv, strict=True):
            plane.update(np.full(plane.buffer_size // 2, round(4 * value), np.uint16))
        container.mux([*stream.encode(frame), *stream.encode()])
    return read_first_image(path)[20, 20].tolist()


@pytest.mark.parametrize(
    ("size_wh", "weights", "tags"),
    [
        ((1280, 720), (0.2126, 0.0722), {}),
        ((720, 576), (0.299, 0.114), {}),
        ((1280, 720), (0.299, 0.114), {"colorspace": 6}),
        ((64, 48), (0.2126, 0.0722), {"colorspace": 1}),
    ],
)
def test_an_untagged_matrix_follows_the_resolution(tmp_path, size_wh, weights, tags):
    yuv = to_ycbcr(ORANGE / 255, *weights)
    assert decode_flat_color(tmp_path / "a.mkv", yuv, size_wh, **tags) == pytest.approx(
        ORANGE, abs=3
    )


def test_ycgco_is_decoded(tmp_path):
    yuv = np.array([[0.25, 0.5, 0.25], [-0.25, 0.5, -0.25], [0.5, 0, -0.5]]) @ ORANGE + [
        0,
        128,
        128,
    ]
    rgb = decode_flat_color(tmp_path / "a.mkv", yuv, colorspace=8, color_range=2)
    assert rgb == pytest.approx(ORANGE, abs=3)


@pytest.mark.parametrize("matrix", [0, 10, 11, 12, 13, 14])
def test_no_matrix_tag_raises_an_error(tmp_path, matrix):
    rgb = decode_flat_color(tmp_path / "a.mkv", (126, 128, 128), colorspace=matrix)
    assert rgb == pytest.approx([128] * 3, abs=3)


@pytest.mark.parametrize("transfer", [16, 18], ids=["PQ", "HLG"])
def test_hdr_gives_the_colors_of_the_sdr_original(tmp_path, transfer):
    nits = 203 * (BT709_TO_BT2020 @ (ORANGE / 255) ** 2.4)
    if transfer == 16:
        power = (nits / 10_000) ** 0.1593017578125
        signal = ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375
    else:
        scene = nits / 1000 * (nits @ [0.2627, 0.678, 0.0593] / 1000) ** (-0.2 / 1.2)
        upper = 0.17883277 * np.log((12 * scene - 0.28466892).clip(min=1e-9)) + 0.55991073
        signal = np.where(scene <= 1 / 12, np.sqrt(3 * scene), upper)
    tags = {"colorspace": 9, "color_primaries": 9, "color_trc": transfer}
    rgb = decode_flat_color(tmp_path / "a.mkv", to_ycbcr(signal, 0.2627, 0.0593), **tags)
    assert rgb == pytest.approx(ORANGE, abs=6)


@pytest.mark.parametrize("quarters", range(4))
def test_a_mirror_flag_is_applied_after_the_rotation(tmp_path, quarters):
    expected = draw_barcode(37)
    expected[:8] = 0
    stored = np.ascontiguousarray(np.rot90(expected[:, ::-1], -quarters))
    path = encode_video(tmp_path / "a.mp4", [stored], [0], rotation=90 * quarters, hflip=True)
    assert np.abs(read_first_image(path).astype(int) - expected).mean() < 5


@pytest.mark.parametrize("quarters", [0, 1])
def test_wide_pixels_are_stretched(tmp_path, quarters):
    stored = np.ascontiguousarray(np.rot90(draw_barcode(37), -quarters)[:, ::2])
    path = encode_video(
        tmp_path / "a.mp4", [stored], [0], rotation=90 * quarters, sample_aspect_ratio=Fraction(2)
    )
    image = read_first_image(path)
    assert image.shape == (48, 64, 3)
    assert read_barcode(image) == 37


def test_frames_keep_the_first_size_when_the_resolution_changes(tmp_path):
    small = [draw_barcode(index) for index in range(12)]
    large = [draw_barcode(index).repeat(2, 0).repeat(2, 1) for index in range(12, 24)]
    parts = [
        encode_video(tmp_path / "part.h264", frames, np.arange(12) * 40).read_bytes()
        for frames in (small, large)
    ]
    (path := tmp_path / "a.h264").write_bytes(b"".join(parts))
    with VideoReader(path) as reader:
        assert reader.read_frame_at(20).size_wh == (64, 48)
        reader.seek(0)
        assert [read_barcode(frame.image) for frame in reader] == list(range(24))

import random
import struct
import zlib
from datetime import datetime

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps, PngImagePlugin

from tests.support.synthetic_images import find_bright_box, write_blank_image
from tests.yolocore.heic_sample import ROTATED_HEIC
from yolocore.errors import InputError
from yolocore.images import (
    apply_orientation_to_box,
    decode_image,
    read_header,
    read_image,
    read_intensity_range,
)
from yolocore.images.capture_metadata import CaptureMetadata, read_capture_metadata

ORANGE = (250, 120, 20)


@pytest.mark.parametrize("orientation", range(9))
def test_every_exif_rotation_decodes_upright(shared, orientation):
    path = shared / f"data/exif/Landscape_{orientation}.jpg"
    header, decoded = read_header(path), read_image(path, min_long_side=200)
    upright = read_image(shared / "data/exif/Landscape_1.jpg", min_long_side=200)
    assert header.width == 1800
    assert header.height == 1200
    assert decoded.shape == (150, 225, 3)
    assert np.abs(decoded.astype(int) - upright).mean() < 4


@pytest.mark.parametrize("suffix", [".png", ".tif", ".webp"])
@pytest.mark.parametrize("orientation", [3, 6])
def test_header_and_pixels_agree_on_rotation_in_other_formats(tmp_path, suffix, orientation):
    image, exif = Image.new("RGB", (40, 20)), Image.Exif()
    image.paste("white", (0, 0, 10, 10))
    exif[0x0112] = orientation
    image.save(path := tmp_path / f"turned{suffix}", exif=exif, lossless=True)
    header, decoded = read_header(path), read_image(path)
    assert (
        decoded.shape[:2]
        == (header.height, header.width)
        == ((40, 20) if orientation == 6 else (20, 40))
    )
    assert decoded[0 if orientation == 6 else -1, -1, 0] == 255


@pytest.mark.parametrize(
    ("kind", "mode"),
    [
        ("JPEG", "RGB"),
        ("JPEG", "CMYK"),
        ("PNG", "P"),
        ("PNG", "RGBA"),
        ("WEBP", "RGB"),
        ("BMP", "RGB"),
        ("TIFF", "CMYK"),
    ],
)
def test_content_decides_the_format_whatever_the_name(tmp_path, kind, mode):
    path = tmp_path / "猫 쌀밥.JPG"
    Image.new("RGB", (8, 6), ORANGE).convert(mode, palette=Image.Palette.ADAPTIVE).save(
        path, kind, quality=100
    )
    assert read_image(path)[3, 3].tolist() == pytest.approx(ORANGE, abs=4)


def test_grayscale_has_three_channels_and_transparency_becomes_white(tmp_path):
    Image.new("L", (4, 4), 77).save(tmp_path / "grey.png")
    Image.new("RGBA", (4, 4), (9, 9, 9, 0)).save(tmp_path / "clear.png")
    assert read_image(tmp_path / "grey.png")[0, 0].tolist() == [77] * 3
    assert read_image(tmp_path / "clear.png")[0, 0].tolist() == [255] * 3


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("channel_count", [1, 3])
def test_16_bit_images_are_scaled_by_the_given_range(tmp_path, suffix, channel_count):
    values = np.full((4, 6, channel_count), 1000, np.uint16)
    values[0, 0], values[1, 1, -1] = 3000, 2000
    cv2.imwrite(str(path := tmp_path / f"deep{suffix}"), values)
    assert read_header(path).has_high_bit_depth
    assert read_intensity_range(path) == pytest.approx((1000, 3000), abs=2)
    decoded = read_image(path, (1000, 3000))
    assert decoded[0, 0, 0] == 255
    assert decoded[1, 1, 0] == 128
    assert decoded[2, 2, 0] == 0


def test_a_blank_16_bit_image_stays_blank(tmp_path):
    noise = np.random.default_rng(0).integers(100, 104, (20, 20)).astype(np.uint16)
    cv2.imwrite(str(tmp_path / "dark.png"), noise)
    assert np.ptp(read_image(tmp_path / "dark.png", (0, 4095))) <= 1
    assert np.ptp(read_image(tmp_path / "dark.png")) <= 1


def test_several_pages_are_refused_but_a_phones_second_image_is_not(tmp_path):
    options = {"save_all": True, "append_images": [Image.new("RGB", (100, 80))]}
    with pytest.raises(InputError, match="several pages"):
        read_header(write_blank_image(tmp_path / "stack.tif", **options))
    assert (
        read_header(write_blank_image(tmp_path / "phone.jpg", format="MPO", **options)).width == 100
    )


def test_too_many_pixels_are_refused_from_the_header(tmp_path):
    content = bytearray(write_blank_image(tmp_path / "huge.png").read_bytes())
    content[16:24] = struct.pack(">II", 30_000, 30_000)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    (tmp_path / "huge.png").write_bytes(content)
    with pytest.raises(InputError, match="400 megapixels"):
        read_image(tmp_path / "huge.png")


def test_errors_name_the_file_and_the_cause(tmp_path):
    Image.effect_noise((200, 200), 60).save(truncated_path := tmp_path / "cut.jpg")
    truncated_path.write_bytes(truncated_path.read_bytes()[:3000])
    (tmp_path / "text.jpg").write_text("hello")
    for name, cause in (
        ("cut.jpg", "truncated"),
        ("text.jpg", "not a JPEG"),
        ("gone.jpg", "missing"),
    ):
        with pytest.raises(InputError, match=f"{name}.*{cause}"):
            read_image(tmp_path / name)


def read_from_bytes(path, **options):
    return decode_image(path.read_bytes(), "upload", **options)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".bmp", ".tif", ".avif"])
def test_bytes_decode_as_the_file_does(tmp_path, suffix):
    exif = Image.Exif()
    exif[0x0112] = 6
    write_noise_image(path := tmp_path / f"a{suffix}", exif=exif)
    assert np.array_equal(read_from_bytes(path), read_image(path))


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("channel_count", [1, 3])
def test_16_bit_bytes_are_scaled_by_the_given_range(tmp_path, suffix, channel_count):
    values = np.random.default_rng(0).integers(1000, 1256, (4, 6, channel_count), np.uint16)
    cv2.imwrite(str(path := tmp_path / f"a{suffix}"), values)
    expected = np.broadcast_to(values[..., ::-1] - 1000, (4, 6, 3))
    assert np.array_equal(read_from_bytes(path, intensity=(1000, 1255)), expected)


def test_heic_bytes_are_decoded_upright():
    assert find_bright_box(decode_image(ROTATED_HEIC, "upload")) == (56, 8, 64, 24)


def test_jpeg_bytes_decode_at_a_reduced_scale_even_without_the_end_marker(tmp_path):
    content = write_noise_image(tmp_path / "a.jpg")
    assert decode_image(content[:-2], "upload", min_long_side=32).shape == (24, 32, 3)


def test_errors_for_bytes_start_with_the_given_name(tmp_path):
    pages = write_blank_image(
        tmp_path / "a.tif", save_all=True, append_images=[Image.new("RGB", (9, 9))]
    )
    for data, cause in (
        (b"", "is not a JPEG"),
        (b"hello", "is not a JPEG"),
        (write_noise_image(tmp_path / "a.jpg")[:3000], "cannot be read: .*truncated"),
        (pages.read_bytes(), "holds several pages"),
    ):
        with pytest.raises(InputError, match=f"^upload {cause}"):
            decode_image(data, "upload")


def write_noise_image(path, **options):
    noise = np.random.default_rng(0).integers(0, 255, (96, 128, 3), np.uint8)
    Image.fromarray(noise).save(path, **options)
    return path.read_bytes()


JPEG_OPTIONS = [{}, {"progressive": True}, {"restart_marker_rows": 1}]


@pytest.mark.parametrize("options", JPEG_OPTIONS)
@pytest.mark.parametrize("min_long_side", [None, 16])
def test_a_jpeg_that_lacks_only_its_end_marker_is_read(tmp_path, options, min_long_side):
    content = write_noise_image(path := tmp_path / "a.jpg", **options)
    expected = [read_image(path, min_long_side=side).tobytes() for side in (None, min_long_side)]
    for variant in (content[:-2], content[:-1], content + bytes(500), content + b"a trailer"):
        path.write_bytes(variant)
        assert read_image(path, min_long_side=min_long_side).tobytes() in expected


@pytest.mark.parametrize("options", JPEG_OPTIONS)
@pytest.mark.parametrize("min_long_side", [None, 16])
@pytest.mark.parametrize("filled_with_zeros", [False, True])
def test_a_truncated_jpeg_is_refused(tmp_path, options, min_long_side, filled_with_zeros):
    content = write_noise_image(path := tmp_path / "a.jpg", **options)
    restart = content.find(b"\xff\xd2", 700)
    # Zeros in place of the very last block's chroma are a valid JPEG, so that length is not tested.
    lost_byte_count = 100 if filled_with_zeros else 20
    for length in {
        len(content) // 3,
        len(content) - 200,
        len(content) - lost_byte_count,
        max(restart, 700),
    }:
        path.write_bytes(content[:length].ljust(len(content) * filled_with_zeros, b"\0"))
        with pytest.raises(InputError, match=r"a\.jpg cannot be read"):
            read_image(path, min_long_side=min_long_side)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_an_image_with_a_corrupt_exif_block_is_read(tmp_path):
    exif, rng, path = build_exif(), random.Random(0), tmp_path / "a.jpg"
    exif.update({0x0112: 6, 0x011A: 72.0, 0x0128: 2})
    for _ in range(400):
        block = bytearray(exif.tobytes())
        for _ in range(rng.randint(1, 4)):
            block[rng.randrange(6, len(block))] = rng.choice([0, 1, 2, 5, 7, 11, 255])
        Image.new("RGB", (16, 8)).save(path, exif=bytes(block))
        header = read_header(path)
        assert read_image(path).shape == (header.height, header.width, 3)
        assert isinstance(read_capture_metadata(path), CaptureMetadata)


@pytest.mark.parametrize("name", ["unit-as-text.jpg", "resolution-as-text.jpg"])
def test_orientation_is_applied_despite_a_mistyped_tag(shared, name):
    assert read_image(shared / "cases/odd-exif-tag/data" / name).shape == (160, 120, 3)


def save_with_xmp(path, image, orientation, **options):
    xmp = f'<rdf:Description tiff:Orientation="{orientation}"/>'
    if path.suffix == ".png":
        options["pnginfo"] = PngImagePlugin.PngInfo()
        options["pnginfo"].add_itxt("XML:com.adobe.xmp", xmp)
    image.save(path, xmp=xmp.encode(), tiffinfo={700: xmp.encode()}, **options)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_xmp_rotates_an_image_that_has_no_exif_orientation(tmp_path, suffix, orientation):
    image = Image.new("RGB", (64, 32))
    image.paste("white", (8, 0, 24, 8))
    save_with_xmp(path := tmp_path / f"a{suffix}", image, orientation)
    header, decoded = read_header(path), read_image(path)
    image.getexif()[0x0112] = orientation
    expected = ImageOps.exif_transpose(image)
    assert (header.width, header.height) == expected.size == decoded.shape[1::-1]
    assert header.orientation == orientation
    assert header.xmp_only == (orientation != 1)
    assert find_bright_box(decoded) == find_bright_box(np.asarray(expected))
    assert find_bright_box(decoded) == apply_orientation_to_box(
        (8, 0, 24, 8), orientation, expected.size
    )


def test_exif_takes_precedence_over_xmp(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 1
    save_with_xmp(tmp_path / "a.jpg", Image.new("RGB", (64, 32)), 6, exif=exif)
    assert read_image(tmp_path / "a.jpg").shape == (32, 64, 3)


@pytest.mark.parametrize("orientation", [1, 3, 6])
def test_avif_is_read_upright(tmp_path, orientation):
    image, exif = Image.new("RGB", (64, 32)), Image.Exif()
    image.paste("white", (8, 0, 24, 8))
    exif[0x0112] = orientation
    image.save(path := tmp_path / "a.avif", exif=exif)
    header = read_header(path)
    upright = apply_orientation_to_box((8, 0, 24, 8), orientation, (header.width, header.height))
    assert header.format == "AVIF"
    assert find_bright_box(read_image(path)) == upright


def test_heic_is_read_upright_and_a_truncated_one_is_refused(tmp_path):
    (path := tmp_path / "a.heic").write_bytes(ROTATED_HEIC)
    header = read_header(path)
    assert header.format == "HEIF"
    assert header.width == 64
    assert header.height == 96
    assert find_bright_box(read_image(path)) == (56, 8, 64, 24)
    assert read_capture_metadata(path).taken == datetime(2024, 5, 6, 7, 8, 9)
    path.write_bytes(path.read_bytes()[:-150])
    with pytest.raises(InputError, match=r"a\.heic"):
        read_image(path)


def build_exif():
    exif = Image.Exif()
    exif[0x0132] = "2025:01:01 00:00:00"
    exif.get_ifd(0x8769)[0x9003] = "2024:05:06 07:08:09"
    exif.get_ifd(0x8825).update({1: "S", 2: (33.0, 51.0, 36.0), 3: "E", 4: (151.0, 12.0, 0.0)})
    return exif


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".avif", ".tif"])
def test_capture_time_and_position_are_read(tmp_path, suffix):
    metadata = read_capture_metadata(
        write_blank_image(tmp_path / f"a{suffix}", exif=build_exif().tobytes())
    )
    assert metadata.taken == datetime(2024, 5, 6, 7, 8, 9)
    assert (metadata.latitude, metadata.longitude) == pytest.approx((-33.86, 151.2))


def test_an_unset_clock_and_a_receiver_without_a_fix_give_nothing(tmp_path):
    exif = Image.Exif()
    exif[0x0132] = "0000:00:00 00:00:00"
    exif.get_ifd(0x8825).update({1: "N", 2: (0.0, 0.0, 0.0), 3: "E", 4: (0.0, 0.0, 0.0)})
    for path in (write_blank_image(tmp_path / "a.jpg", exif=exif), tmp_path / "gone.jpg"):
        assert read_capture_metadata(path) == CaptureMetadata()

import numpy as np
import pytest
import tifffile
from PIL import Image

from yolocore.images import read_header, read_image, read_intensity_range

RGB = np.kron(np.random.default_rng(0).integers(0, 256, (2, 3, 3)), np.ones((32, 32, 1))).astype(
    np.uint8
)


def read_scaled(path):
    return read_image(
        path, read_intensity_range(path) if read_header(path).has_high_bit_depth else None
    )


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "int16", "uint32", "float32", "float64"])
@pytest.mark.parametrize("planarconfig", ["contig", "separate"])
@pytest.mark.parametrize(
    "options",
    [
        {"photometric": "rgb", "byteorder": ">"},
        {"photometric": "minisblack", "compression": "lzw", "tile": (32, 48)},
        {"photometric": "rgb", "compression": "zstd", "predictor": True, "bigtiff": True},
    ],
)
def test_every_layout_gives_the_same_pixels(tmp_path, dtype, planarconfig, options):
    bands = np.moveaxis(RGB, 2, 0) if planarconfig == "separate" else RGB
    tifffile.imwrite(tmp_path / "a.tif", bands.astype(dtype), planarconfig=planarconfig, **options)
    assert np.array_equal(read_image(tmp_path / "a.tif", (0, 255)), RGB)


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGBA", "CMYK", "YCbCr", "LAB"])
def test_every_color_mode_is_read_as_pillow_reads_it(tmp_path, mode):
    image = Image.fromarray(RGB).convert(mode)
    image.save(tmp_path / "a.tif", compression="group4" if mode == "1" else "tiff_lzw")
    assert np.abs(read_image(tmp_path / "a.tif") - np.asarray(image.convert("RGB"), int)).max() <= 1


def test_bands_that_are_named_by_color_are_shown(tmp_path):
    names = "".join(
        f'<Item name="DESCRIPTION" sample="{index}" role="description">{name}</Item>'
        for index, name in enumerate(["Blue", "Green", "Red", "NIR"])
    )
    bands, tag = (
        np.dstack([RGB[..., ::-1], RGB[..., 0]]),
        (42112, "s", 0, f"<GDALMetadata>{names}</GDALMetadata>"),
    )
    tifffile.imwrite(
        tmp_path / "a.tif", bands, photometric="minisblack", planarconfig="contig", extratags=[tag]
    )
    assert np.array_equal(read_image(tmp_path / "a.tif"), RGB)


@pytest.mark.parametrize(
    "case",
    ["tiff-16-bit-planar", "tiff-fourth-band-as-alpha", "geotiff-with-mask", "tiff-called-no-tiff"],
)
def test_files_from_gdal_show_what_was_drawn(shared, case):
    expected = read_image(shared / "cases" / case / "drawn.png")[8:-8, 8:-8]
    for path in (shared / "cases" / case / "data").glob("*.tif"):
        assert np.corrcoef(read_scaled(path)[8:-8, 8:-8].ravel(), expected.ravel())[0, 1] > 0.97


def test_no_data_is_left_out_of_the_range(shared):
    path = shared / "cases/geotiff-nodata/data/height.tif"
    assert read_intensity_range(path) == pytest.approx((7, 20), abs=0.5)
    assert read_scaled(path)[:5].max() == 0
    assert np.ptp(read_scaled(path)[5:]) == 255

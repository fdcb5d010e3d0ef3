from datetime import datetime

import pytest
from PIL import Image

from yolocore.images.capture_metadata import read_capture_metadata
from yolocore.images.pixel_size import read_pixel_size

OME = '<OME><Image><Pixels SizeX="8" PhysicalSizeX="0.5" PhysicalSizeY="250" {}/></Image></OME>'
GEOGRAPHIC = {33550: (1e-6, 1e-6, 0.0), 33922: (0.0, 0.0, 0.0, 10.0, 60.0, 0.0)}


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ({282: 72, 283: 72, 296: 2}, None),
        ({270: "ImageJ=1.54\nunit=micron\n", 282: 2, 283: 4}, (5e-7, 2.5e-7)),
        ({270: "ImageJ=1.54\nunit=\\u00B5m\n", 282: 2, 283: 2}, (5e-7, 5e-7)),
        ({270: "ImageJ=1.54\nunit=inch\n", 282: 96, 283: 96}, None),
        ({270: "ImageJ=1.54\nunit=mm\n", 282: 0, 283: 0}, None),
        ({270: OME.format('PhysicalSizeYUnit="nm"')}, (5e-7, 2.5e-7)),
        ({270: OME.format('PhysicalSizeYUnit="µm"').encode()}, (5e-7, 2.5e-4)),
        ({270: "ImageJ=1.54\nunit=inch\nyunit=mm\n", 282: 50_800, 283: 2}, (5e-7, 5e-4)),
        ({270: OME.format("") + OME.format('PhysicalSizeYUnit="nm"')}, None),
        (GEOGRAPHIC | {34735: (1, 1, 0, 1, 1024, 0, 1, 2)}, (0.05566, 0.11132)),
        (GEOGRAPHIC | {34735: (1, 1, 0, 1, 3072, 0, 1, 2263)}, None),
    ],
)
def test_only_a_physical_size_is_a_scale(tmp_path, tags, expected):
    Image.new("L", (8, 8)).save(tmp_path / "image.tif", tiffinfo=tags)
    assert read_pixel_size(tmp_path / "image.tif") == (
        expected and pytest.approx(expected, rel=1e-3)
    )


def test_real_files_give_their_scale_and_time(shared):
    assert read_pixel_size(shared / "data/trees/OSBS_029.tif") == (0.1, 0.1)
    metadata = read_capture_metadata(shared / "cases/reconyx-time/data/IMG_0001.JPG")
    assert metadata.taken == datetime(2026, 5, 3, 10, 15, 30)

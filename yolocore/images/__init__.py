"""The one image decoder: any supported file to upright 8-bit RGB."""

from yolocore.images.codec import (
    ImageHeader,
    IntensityRange,
    RgbImage,
    decode_image,
    read_header,
    read_header_checking_size,
    read_header_from_file,
    read_image,
    read_intensity_range,
    write_image,
)
from yolocore.images.identification import IMAGE_SUFFIXES, MAX_PIXELS, open_image_file
from yolocore.images.orientation import apply_orientation_to_box

__all__ = [
    "IMAGE_SUFFIXES",
    "MAX_PIXELS",
    "ImageHeader",
    "IntensityRange",
    "RgbImage",
    "apply_orientation_to_box",
    "decode_image",
    "open_image_file",
    "read_header",
    "read_header_checking_size",
    "read_header_from_file",
    "read_image",
    "read_intensity_range",
    "write_image",
]

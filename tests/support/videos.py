import struct
from fractions import Fraction

import av
import cv2
import numpy as np
from PIL import Image, ImageDraw


def write_video(path, rgb_frames, rate=30):
    writer = cv2.VideoWriter(
        str(path), cv2.VideoWriter.fourcc(*"MJPG"), rate, rgb_frames[0].shape[1::-1]
    )
    for frame in rgb_frames:
        writer.write(cv2.cvtColor(frame, cv2.COLOR_RGB2BGR))
    writer.release()
    return path


def write_numbered_video(path, count):
    """Write a video of `count` frames, in which frame n has the uniform grey level 10 * n."""
    return write_video(path, [np.full((48, 64, 3), 10 * index, np.uint8) for index in range(count)])


def draw_barcode(number):
    """Return a 64×48 image that encodes `number` as black and white bars, to survive any codec."""
    bits = (number >> np.arange(8)) & 1
    return np.broadcast_to(
        (bits.repeat(8) * 255).astype(np.uint8)[None, :, None], (48, 64, 3)
    ).copy()


def read_barcode(image):
    return int(((image[24, 4::8, 0] > 127) << np.arange(8)).sum())


def encode_video(
    path, rgb_frames, milliseconds, codec="h264", rotation=0, rate=25, hflip=False, **codec_fields
):
    """Write a video with B-frames, a GOP size of 12 and the timestamps in `milliseconds`."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate)
        stream.codec_context.height, stream.codec_context.width = rgb_frames[0].shape[:2]
        stream.codec_context.gop_size = 12
        stream.codec_context.max_b_frames = 2
        if path.suffix not in (".avi", ".mpg", ".h264"):
            stream.codec_context.time_base = Fraction(1, 1000)
        for name, value in codec_fields.items():
            setattr(stream.codec_context, name, value)
        if rotation or hflip:
            stream.set_display_rotation(rotation, hflip=hflip)
        for image, pts in zip(rgb_frames, milliseconds, strict=True):
            frame = av.VideoFrame.from_ndarray(image, "rgb24")
            frame.pts, frame.time_base = int(pts), Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def encode_dahua_video(path, rgb_frames, rate):
    """Write H.264 in Dahua's DHAV container, for which FFmpeg has no muxer."""
    raw_path = path.with_suffix(".h264")
    encode_video(
        raw_path, rgb_frames, np.arange(len(rgb_frames)) * 1000 // rate, rate=rate, max_b_frames=0
    )
    height, width = rgb_frames[0].shape[:2]
    extension = bytes([0x80, 0, width // 8, height // 8, 0x81, 0, 8, rate])
    with av.open(str(raw_path)) as container, path.open("wb") as file:
        for index, packet in enumerate(packet for packet in container.demux() if packet.size):
            kind, length = 0xFD if packet.is_keyframe else 0xFC, packet.size + 40
            date = 24 << 26 | 1 << 22 | 1 << 17 | index // rate
            fields = b"DHAV", kind, index, length, date, index * 1000 // rate, len(extension)
            file.write(struct.pack("<4sB3xIIIHBx", *fields) + extension + bytes(packet))
            file.write(struct.pack("<4sI", b"dhav", length))
    raw_path.unlink()
    return path


def draw_crossing_shapes(count=40):
    """Return 128×96 frames in which a disc moves right at the top, and a square left below it."""
    frames = []
    for x in np.linspace(2, 100, count).round().astype(int).tolist():
        image = Image.new("RGB", (128, 96), (55, 55, 55))
        ImageDraw.Draw(image).ellipse((x, 10, x + 25, 35), (230, 160, 140))
        ImageDraw.Draw(image).rectangle((102 - x, 58, 127 - x, 83), (140, 200, 240))
        frames.append(np.asarray(image))
    return frames

"""Small synthetic datasets and images, for the tests and the benchmarks."""

import random

import numpy as np
from PIL import Image, ImageDraw

from yolocore.data.sample import Sample

SHAPES = ("disc", "square")


def draw_disc(draw, box, color):
    draw.ellipse(box, color)


def draw_square(draw, box, color):
    draw.rectangle(box, color)


def make_arrow_painter(direction):
    def draw_arrow(draw, box, color):
        x1, y1, x2, y2 = box
        outline = [(0, 0.35), (0.55, 0.35), (0.55, 0), (1, 0.5), (0.55, 1), (0.55, 0.65), (0, 0.65)]
        xs = (x if direction == "right" else 1 - x for x, _ in outline)
        draw.polygon(
            [
                (x1 + x * (x2 - x1), y1 + y * (y2 - y1))
                for x, (_, y) in zip(xs, outline, strict=True)
            ],
            color,
        )

    return draw_arrow


def bind_color(painter, color):
    return lambda draw, box, _: painter(draw, box, color)


def draw_dataset(
    directory,
    count,
    painters,
    size=(128, 96),
    side_range=(20, 36),
    object_count_range=(1, 3),
    class_weights=None,
    object_size_wh=None,
    seed=0,
):
    """Write `count` images of non-touching objects, and return their samples.

    `object_size_wh` fixes the object size. By default, objects are squares with a side in
    `side_range`.
    """
    directory.mkdir(parents=True, exist_ok=True)
    rng, samples = random.Random(seed), []
    for index in range(count):
        noise = Image.frombytes("RGB", (6, 5), bytes(rng.randint(20, 90) for _ in range(90)))
        image = noise.resize(size, Image.Resampling.BILINEAR)
        draw, boxes, classes = ImageDraw.Draw(image), [], []
        object_count = rng.randint(*object_count_range)
        for _ in range(object_count * 30):
            width, height = object_size_wh or (rng.randint(*side_range),) * 2
            x, y = rng.randint(0, size[0] - width), rng.randint(0, size[1] - height)
            if any(
                x < x2 + 3 and x1 < x + width + 3 and y < y2 + 3 and y1 < y + height + 3
                for x1, y1, x2, y2 in boxes
            ):
                continue
            classes.append(rng.choices(range(len(painters)), class_weights)[0])
            boxes.append((x, y, x + width, y + height))
            color = tuple(rng.randint(130, 255) for _ in range(3))
            painters[classes[-1]](draw, (x, y, x + width - 1, y + height - 1), color)
            if len(boxes) == object_count:
                break
        image.save(directory / f"picture{index}.jpg", quality=92)
        samples.append(Sample.of(directory / f"picture{index}.jpg", boxes, classes, size_wh=size))
    return samples


def draw_shapes(directory, count, seed=0):
    return draw_dataset(
        directory,
        count,
        [bind_color(draw_disc, (240, 80, 60)), bind_color(draw_square, (90, 200, 250))],
        seed=seed,
    )


def write_blank_image(path, size=(100, 80), color="grey", **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", size, color).save(path, **options)
    return path


def write_rotated_image(path, orientation, stored_size=(100, 80), white_box=None):
    """Write an image with an EXIF `orientation`. `white_box` is xyxy in stored coordinates."""
    image, exif = Image.new("RGB", stored_size), Image.Exif()
    if white_box:
        image.paste("white", white_box)
    exif[0x0112] = orientation
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path, exif=exif, quality=98)
    return path


def find_bright_box(image):
    """Return the xyxy bounding box of the bright pixels in `image`."""
    rows, columns = (image[..., 1] > 128).nonzero()
    return columns.min(), rows.min(), columns.max() + 1, rows.max() + 1


def draw_ellipses(size_wh, semi_axes, count, seed=0):
    """Return an image of separate slanted ellipses, and their boxes."""
    rng, (long, short) = np.random.default_rng(seed), semi_axes
    pitch = round(2.6 * long)
    cells = list(np.ndindex(size_wh[0] // pitch, size_wh[1] // pitch))
    centers = (rng.permutation(cells)[:count] + 0.5) * pitch
    image, boxes = Image.new("RGB", (4 * size_wh[0], 4 * size_wh[1]), (60, 70, 60)), []
    turns = np.linspace(0, 2 * np.pi, 360)
    for center in centers @ [1, 1j]:
        points = center + (long * np.cos(turns) + 1j * short * np.sin(turns)) * np.exp(
            1j * rng.uniform(0, np.pi)
        )
        ImageDraw.Draw(image).polygon(
            [(4 * p.real - 0.5, 4 * p.imag - 0.5) for p in points], (230, 190, 120)
        )
        boxes.append([points.real.min(), points.imag.min(), points.real.max(), points.imag.max()])
    return image.reduce(4), np.array(boxes)

"""Meadows with ladybirds, daisies and butterflies, drawn by code."""

import math
import random
from collections.abc import Callable

from PIL import Image, ImageDraw, ImageFilter

from app.domain.datasets import NamedBox

SIZE_WH = (640, 480)
_SPRITE_SIDE = 256
_GREENS = ("#3f7d4e", "#5b9a5c", "#7fb069", "#a3c585", "#2f6b4f", "#c5d99a")
Painter = Callable[[ImageDraw.ImageDraw, random.Random], None]


def draw_meadow(seed: int) -> tuple[Image.Image, list[NamedBox]]:
    rng = random.Random(seed)
    image, boxes = _draw_grass(rng), list[NamedBox]()
    for _ in range(rng.randint(4, 8)):
        name = rng.choice(list(PAINTERS))
        sprite = _draw_sprite(PAINTERS[name], rng.randint(*_SIDE_RANGES[name]), rng)
        x, y = (
            rng.randint(4, side - extent - 4)
            for side, extent in zip(SIZE_WH, sprite.size, strict=True)
        )
        right, bottom = x + sprite.width, y + sprite.height
        if any(
            x < x2 and x1 < right and y < y2 and y1 < bottom for _, (x1, y1, x2, y2), *_ in boxes
        ):
            continue
        shadow = Image.new("L", (sprite.width + 24, sprite.height + 24))
        shadow.paste(110, (12, 12), sprite)
        image.paste("#12301c", (x - 8, y - 6), shadow.filter(ImageFilter.GaussianBlur(4)))
        image.paste(sprite, (x, y), sprite)
        boxes.append(NamedBox(name, (x, y, right, bottom)))
    return image, boxes


def _draw_grass(rng: random.Random) -> Image.Image:
    patches = Image.new("RGB", (5, 4))
    for index in range(20):
        patches.paste(
            rng.choice(_GREENS[:5]), (index % 5, index // 5, index % 5 + 1, index // 5 + 1)
        )
    image = patches.resize(SIZE_WH, Image.Resampling.BICUBIC)
    draw = ImageDraw.Draw(image, "RGBA")
    for _ in range(110):
        center = rng.uniform(0, SIZE_WH[0]), rng.uniform(0, SIZE_WH[1])
        length = rng.uniform(25, 70)
        blade = _compute_ellipse(center, length, length / rng.uniform(4, 9), rng.gauss(-90, 25))
        draw.polygon(blade, rng.choice(_GREENS) + "70")
    return image.filter(ImageFilter.GaussianBlur(1.4))


def _draw_sprite(paint: Painter, side: int, rng: random.Random) -> Image.Image:
    sprite = Image.new("RGBA", (_SPRITE_SIDE, _SPRITE_SIDE))
    paint(ImageDraw.Draw(sprite), rng)
    sprite = sprite.rotate(rng.uniform(0, 360), Image.Resampling.BILINEAR, expand=True)
    sprite = sprite.crop(sprite.getbbox())
    sprite.thumbnail((side, side), Image.Resampling.LANCZOS)
    return sprite


def _compute_ellipse(
    center: tuple[float, float], major_radius: float, minor_radius: float, degrees: float
) -> list[tuple[float, float]]:
    rotation = complex(math.cos(math.radians(degrees)), math.sin(math.radians(degrees)))
    angles = (step * math.tau / 32 for step in range(32))
    points = (
        complex(*center)
        + rotation * complex(major_radius * math.cos(a), minor_radius * math.sin(a))
        for a in angles
    )
    return [(point.real, point.imag) for point in points]


def _draw_ladybird(draw: ImageDraw.ImageDraw, rng: random.Random) -> None:
    line_color = "#22202a"
    for sign in (-1, 1):
        for y, dy in ((100, -28), (145, 0), (185, 30)):
            draw.line((128, y, 128 + sign * 106, y + dy), line_color, 7)
        draw.line((128, 50, 128 + sign * 34, 8), line_color, 5)
    draw.ellipse((84, 26, 172, 104), line_color)
    draw.ellipse((42, 58, 214, 244), rng.choice(("#e03131", "#d9480f", "#c92a2a")))
    draw.line((128, 60, 128, 243), line_color, 5)
    for sign in (-1, 1):
        draw.circle((128 + sign * 20, 44), 8, "white")
        for x, y in ((34, 104), (56, 152), (30, 198)):
            draw.circle((128 + sign * x, y), rng.randint(11, 17), line_color)


def _draw_daisy(draw: ImageDraw.ImageDraw, rng: random.Random) -> None:
    petal_count, color = rng.randint(11, 15), rng.choice(("#ffffff", "#fff4e6", "#ffe3ec"))
    for degrees in (petal * 360 / petal_count for petal in range(petal_count)):
        center = (
            128 + 72 * math.cos(math.radians(degrees)),
            128 + 72 * math.sin(math.radians(degrees)),
        )
        draw.polygon(_compute_ellipse(center, 52, 18, degrees), color, "#d8d4e0", 2)
    draw.circle((128, 128), 36, "#f59f00")
    draw.circle((124, 124), 27, "#fcc419")


def _draw_butterfly(draw: ImageDraw.ImageDraw, rng: random.Random) -> None:
    line_color = "#2b2140"
    wing_color, spot_color = rng.choice(
        (("#4dabf7", "#e7f5ff"), ("#ff922b", "#fff3bf"), ("#b197fc", "#f3f0ff"))
    )
    for sign in (-1, 1):
        draw.polygon(
            _compute_ellipse((128 + sign * 46, 166), 52, 36, sign * 48), wing_color, line_color, 6
        )
        draw.polygon(
            _compute_ellipse((128 + sign * 62, 96), 66, 44, sign * -32), wing_color, line_color, 6
        )
        draw.circle((128 + sign * 82, 84), 16, spot_color)
        draw.circle((128 + sign * 54, 176), 10, spot_color)
        draw.line((128, 80, 128 + sign * 20, 34), line_color, 4)
    draw.ellipse((118, 68, 138, 196), line_color)


PAINTERS: dict[str, Painter] = {
    "ladybird": _draw_ladybird,
    "daisy": _draw_daisy,
    "butterfly": _draw_butterfly,
}
_SIDE_RANGES = {"ladybird": (55, 100), "daisy": (80, 140), "butterfly": (90, 160)}

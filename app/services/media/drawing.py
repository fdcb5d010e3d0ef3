"""Draw boxes and their text tags on an image, without Qt."""

import functools
import itertools
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from app.domain.colors import get_text_color
from app.domain.tags import lay_out_tags
from yolocore.boxes import Detections
from yolocore.images import RgbImage

_PREFERRED_FONTS = (
    "segoeui.",
    "msyh.",
    "malgun.",
    "dejavusans.",
    "notosanscjk-regular",
    "arial unicode",
    "pingfang",
)
Font = ImageFont.FreeTypeFont | ImageFont.ImageFont


def draw_detections(
    image: RgbImage,
    detections: Detections,
    class_names: Sequence[str],
    colors: Sequence[str],
    texts: Sequence[str] | None = None,
) -> RgbImage:
    """Return a copy of `image` with the boxes of `detections`, and a text tag wherever one fits.

    A tag holds the class name and the score, unless `texts` gives a text for each box.
    """
    canvas = Image.fromarray(image)
    draw = ImageDraw.Draw(canvas)
    line_width, font_size = max(2, max(canvas.size) // 400), max(12, max(canvas.size) // 70)
    box_colors = [colors[class_index] for class_index in detections.classes]
    for xyxy, color in zip(detections.xyxy.tolist()[::-1], box_colors[::-1], strict=True):
        draw.rectangle(xyxy, outline=color, width=line_width)
    if texts is None:
        texts = [
            class_names[class_index] + f" {score:.2f}" * bool(score < 1)  # a label has 1
            for class_index, score in zip(detections.classes, detections.scores, strict=True)
        ]
    tags = [
        render_text_tag(text, color, font_size)
        for text, color in zip(texts, box_colors, strict=True)
    ]
    tag_sizes_wh = np.array([tag.size for tag in tags], float).reshape(-1, 2)
    positions = lay_out_tags(detections.xyxy, tag_sizes_wh, (0, 0, *canvas.size))
    for tag, position in zip(tags, positions, strict=True):
        if position:
            canvas.paste(tag, (round(position[0]), round(position[1])))
    return np.asarray(canvas)


@functools.lru_cache(2048)
def render_text_tag(text: str, color: str, font_size: int) -> Image.Image:
    """Render `text` on a `color` background. Each run of characters uses a font that covers it."""
    runs = [
        (_load_font(file, font_size), "".join(characters))
        for file, characters in itertools.groupby(f" {text} ", find_font_file)
    ]
    width = round(sum(font.getlength(run) for font, run in runs))
    tag = Image.new("RGB", (width, round(font_size * 1.35)), color)
    left = 0.0
    for font, run in runs:
        ImageDraw.Draw(tag).text((left, font_size), run, get_text_color(color), font, anchor="ls")
        left += font.getlength(run)
    return tag


@functools.cache
def find_font_file(character: str) -> Path | None:
    """Return a system font that covers `character`, or None for Pillow's default ASCII font."""
    if character.isascii():
        return None
    for file in _list_system_fonts():
        try:
            font = ImageFont.truetype(file, 16)
        except OSError:
            continue
        glyph, missing_glyph = (
            np.asarray(font.getmask(text)).tolist() for text in (character, "\U0010ffff")
        )
        if glyph != missing_glyph:
            return file
    return None


@functools.lru_cache(32)
def _load_font(file: Path | None, size: int) -> Font:
    return ImageFont.truetype(file, size) if file else ImageFont.load_default(size)


@functools.cache
def _list_system_fonts() -> list[Path]:
    directories = (
        Path(os.environ.get("WINDIR", "C:/Windows")) / "Fonts",
        *map(Path, ("/System/Library/Fonts", "/Library/Fonts", "/usr/share/fonts")),
        Path.home() / ".local/share/fonts",
    )
    files = sorted(file for directory in directories for file in directory.rglob("*.[ot]t[fc]"))
    return sorted(files, key=lambda file: not file.name.lower().startswith(_PREFERRED_FONTS))

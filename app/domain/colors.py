"""Class colors."""

import colorsys
import itertools
from collections.abc import Collection, Iterator

# Okabe and Ito's palette, then some of Paul Tol's: both are made for color-blind eyes.
PALETTE = (
    *("#e69f00", "#56b4e9", "#009e73", "#f0e442", "#0072b2", "#d55e00", "#cc79a7"),
    *("#332288", "#dddddd", "#882255", "#99ddff", "#117733"),
)


def iter_class_colors(used: Collection[str] = ()) -> Iterator[str]:
    """Yield colors that are not in `used` without end, the most distinct first."""
    colors = itertools.chain(PALETTE, map(_generate_color, itertools.count()))
    return (color for color in colors if color not in used)


def get_text_color(background: str) -> str:
    red, green, blue = bytes.fromhex(background[1:])
    return "#000000" if 0.299 * red + 0.587 * green + 0.114 * blue > 130 else "#ffffff"


def _generate_color(index: int) -> str:
    lightness = 0.3 + 0.45 * (index * 0.41421 % 1)
    channels = colorsys.hls_to_rgb(index * 0.61803 % 1, lightness, 0.75)
    return "#" + bytes(round(channel * 255) for channel in channels).hex()


def get_default_colors(count: int) -> list[str]:
    """Return the colors of `count` classes that no project assigns a color to."""
    return list(itertools.islice(iter_class_colors(), count))

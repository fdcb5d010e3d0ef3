"""The augmentation hyperparameters."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Augmentation:
    """The strength of each augmentation. The defaults are the stock recipe's."""

    mosaic: float = 1.0  # probability that a canvas is made of four images
    scale: float = 0.5  # ±
    shift: float = 0.1  # ±, as a fraction of the canvas
    hue: float = 0.015  # ±
    saturation: float = 0.7  # ±
    value: float = 0.4  # ±
    flip: float = 0.5  # probability of a horizontal flip
    least_visible: float = 0.1  # a box with a smaller fraction of its area visible is dropped
    fill: bool = False  # a mosaic shows any part of each image, not the corner at its center
    focus: float = 0.0  # with `fill`: probability that a crop is positioned to contain an object

"""The example boxes from which similar objects are found."""

from dataclasses import dataclass
from pathlib import Path

DEFAULT_CONFIDENCE = 0.3


@dataclass(frozen=True)
class Example:
    path: Path
    size_wh: tuple[int, int]  # of the upright image
    xyxy: tuple[float, float, float, float]
    class_index: int = 0
    is_rejected: bool = False  # a counterexample of its class

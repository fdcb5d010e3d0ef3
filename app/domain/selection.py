"""The filters and sort order of a project's image list."""

from dataclasses import dataclass
from enum import StrEnum

from app.domain.labels import ImageState, Split

Span = tuple[float, float]  # both ends included


class Order(StrEnum):
    NAME = "name"
    STATE = "state"
    SPLIT = "split"
    CLASS = "class"
    BOX_COUNT = "box count"
    BOX_SIZE = "box size"


@dataclass(frozen=True)
class Selection:
    """Filters, all of which an image must pass, and an order."""

    state: ImageState | None = None
    split: Split | None = None
    class_id: int | None = None
    name: str = ""
    box_count: Span | None = None
    box_side: Span | None = None  # has a box whose area is that of a square with such a side
    order: Order = Order.NAME
    descending: bool = False
    only: tuple[int, ...] | None = None  # these images, in this order, as from a finding
    title: str = ""  # describes `only`

"""Inference of column roles from cell values, for tables without known titles."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from app.formats.common.layouts import LayoutEvidence
from app.formats.common.roles import LAYOUT_ROLES, SKIP
from app.formats.common.split_names import parse_split
from app.formats.common.text import is_number
from app.formats.table.titles import Rows, get_column, is_majority, is_numeric

Size = tuple[int, int] | None


@dataclass(frozen=True)
class InferredRoles:
    roles: list[str]
    evidence: LayoutEvidence = LayoutEvidence.NONE
    is_ambiguous: bool = False  # other columns could be the box or the class


def find_image_column(rows: Rows, is_image_reference: Callable[[str], bool]) -> int | None:
    """Return the index of the image column. A numeric column qualifies only at index 0."""
    indices = range(max(map(len, rows), default=0))
    candidates = [
        index for index in indices if is_majority(is_image_reference, get_column(rows, index))
    ]
    return next(
        (index for index in candidates if not is_numeric(get_column(rows, index))),
        0 if 0 in candidates else None,
    )


def infer_roles(
    rows: Rows, sizes: Sequence[Size], image_index: int | None, column_count: int
) -> InferredRoles:
    """Infer the role of each column. `sizes` has the image size for each of `rows`."""
    roles = ["image" if index == image_index else SKIP for index in range(column_count)]
    cells = {
        index: get_column(rows, index) for index in range(column_count) if index != image_index
    }
    filled = [index for index in cells if cells[index]]
    # A non-numeric cell in a numeric column is rejected later, with its line number.
    textual = [index for index in filled if is_majority(_is_text, cells[index])]
    numeric = [index for index in filled if index not in textual]
    for index in textual:
        if all(map(parse_split, cells[index])):
            roles[index] = "split"
    textual = [index for index in textual if roles[index] == SKIP]
    values = {index: [_parse_value(row[index]) for row in rows] for index in numeric}
    for axis, role in enumerate(("image-width", "image-height")):
        lengths = [size and size[axis] for size in sizes]
        matching = [index for index in numeric if values[index] == lengths]
        if matching and len(numeric) > 4:
            roles[matching[0]] = role
            numeric.remove(matching[0])

    windows = [filled[start : start + 4] for start in range(len(filled) - 3)]
    windows = [window for window in windows if set(window) <= set(numeric)]
    box = max(windows, key=lambda window: _rank_as_box([values[i] for i in window]), default=[])
    box_values = [values[index] for index in box]
    rest = [index for index in numeric if index not in box]
    categorical = [index for index in rest if _is_categorical(values[index], box_values)]
    classes = textual or categorical
    if classes:
        roles[classes[0]] = "class"
    is_normalized = bool(box) and all(map(_is_normalized, box_values))
    layout, evidence = "xyxy", LayoutEvidence.NONE
    if is_normalized and classes and classes[0] < box[0] and image_index is None:
        layout, evidence = (
            "cxcywh",
            LayoutEvidence.CONVENTIONAL,
        )  # YOLO with names in place of numbers
    elif box and image_index == 0 and box[0] == 1 and classes[:1] == [5]:
        evidence = LayoutEvidence.CONVENTIONAL  # RetinaNet's CSV layout
    for index, role in zip(box, LAYOUT_ROLES[layout], strict=False):
        roles[index] = role
    for index in [index for index in rest if not is_normalized and _is_normalized(values[index])][
        :1
    ]:
        roles[index] = "score"
    is_mixed = any(is_number(cell) for index in textual for cell in cells[index])
    is_ambiguous = len(categorical) < len(rest) or len(classes) > 1 or is_mixed
    return InferredRoles(roles, LayoutEvidence.NONE if is_ambiguous else evidence, is_ambiguous)


def _is_text(cell: str) -> bool:
    return not is_numeric([cell])


def _parse_value(cell: str) -> float:
    return float(cell.replace(",", ".")) if is_number(cell) else 0.0


def _is_normalized(values: Sequence[float]) -> bool:
    return max(values) <= 1.01 and any(value % 1 for value in values)


def _is_categorical(values: Sequence[float], box: Sequence[Sequence[float]]) -> bool:
    """Return whether `values` look like class indices or flags, compared with the `box` columns."""
    are_integers = all(value >= 0 and value.is_integer() for value in values)
    return are_integers and all(
        _is_normalized(coordinates)
        or 3 * max(values) < max(coordinates)
        or 2 * len(set(values)) <= len(set(coordinates))
        for coordinates in box
    )


def _rank_as_box(columns: Sequence[Sequence[float]]) -> tuple[bool, float]:
    """Rank four columns as a box. Coordinates are all fractions, or larger than class numbers."""
    return all(map(_is_normalized, columns)), min(map(max, columns))

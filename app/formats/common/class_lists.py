"""Parsing and comparison of files that list class names by index."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from app.domain.datasets import LabelEntry
from app.formats.common.label_file import LabelFile
from app.formats.common.text import LabelFileError
from yolocore.class_names import normalize_name
from yolocore.language import tr

_MAX_CLASS_NUMBER = 99_999
_LIST_NAME = re.compile(
    r".*\.(names|labels)|notes\.json|(\w*[_-])?(class(es)?|labels?|names|categories|obj)"
    r"([_-]?(names?|list|map))?\.txt",
    re.IGNORECASE,
)
# First names of the default lists of Darknet, YOLOv5 and labelImg, which many datasets contain.
_STOCK_PREFIXES = (
    ["person", "bicycle", "car"],
    ["aeroplane", "bicycle", "bird"],
    ["dog", "person", "cat", "tv"],
)


@dataclass(frozen=True, eq=False)
class ClassList:
    """The names in one file, such as classes.txt or data.yaml."""

    file: Path
    names: Sequence[str]  # by class index; a gap is ""
    directories: Collection[Path] = ()  # directories that a data.yaml declares
    has_keypoints: bool = False  # the data.yaml has `kpt_shape`

    def get_name(self, number: int) -> str:
        return self.names[number] if 0 <= number < len(self.names) else ""


class _Category(msgspec.Struct):
    id: int
    name: str


class _Notes(msgspec.Struct):
    categories: list[_Category]


def is_list_name(path: Path) -> bool:
    return bool(_LIST_NAME.fullmatch(path.name))


def format_class_index(value: float, file: LabelFile, line: int | None = None) -> str:
    """Return the class index `value` as a placeholder name, which `ClassNames` resolves later."""
    if not 0 <= value <= _MAX_CLASS_NUMBER or value % 1:
        raise file.make_error(tr("{value:g} is not a class number.", value=value), line)
    return str(int(value))


def read_class_list(file: LabelFile) -> ClassList:
    """Parse one name per line, or Label Studio's notes.json. A blank line keeps its index."""
    if file.json_keys:
        names_by_id = {
            category.id: category.name for category in file.parse_json(_Notes).categories
        }
        return ClassList(file.path, [names_by_id.get(n, "") for n in range(len(names_by_id) + 1)])
    names = [line.strip() for line in file.text.rstrip().splitlines()]
    if file.name.lower() == "labelmap.txt" and ":" in file.head:  # name:colour:parts:actions
        names = [name.partition(":")[0] for name in names if not name.startswith("#")]
    return ClassList(file.path, names)


def get_class_name(class_list: ClassList | None, number: int) -> str:
    return class_list.get_name(number) if class_list else f"class {number}"


def is_stock(class_list: ClassList) -> bool:
    return any(list(class_list.names[: len(start)]) == start for start in _STOCK_PREFIXES)


def _normalize_name(name: str) -> str:
    return normalize_name(name).casefold()


def has_different_names(first: ClassList, second: ClassList, numbers: Sequence[int]) -> bool:
    return any(
        _normalize_name(first.get_name(n)) != _normalize_name(second.get_name(n)) for n in numbers
    )


def is_reordered(first: ClassList, second: ClassList, numbers: Sequence[int]) -> bool:
    """Return whether a name at one of `numbers` has a different index in the other list."""
    first_names, second_names = (
        set(map(_normalize_name, first.names)),
        set(map(_normalize_name, second.names)),
    )
    pairs = (
        (_normalize_name(first.get_name(n)), _normalize_name(second.get_name(n))) for n in numbers
    )
    return any(a != b and (a in second_names or b in first_names) for a, b in pairs)


def describe_reordering(first: ClassList, second: ClassList) -> str:
    return tr(
        "{first} and {second} hold the same names in different orders.",
        first=first.file,
        second=second.file,
    )


def describe_missing_name(
    class_list: ClassList, numbers: Sequence[int], entries: Sequence[LabelEntry]
) -> str:
    """Return an error message for the first of `numbers` that has no name, or "" if none."""
    number = next((number for number in numbers if not class_list.get_name(number)), None)
    if number is None:
        return ""
    entry = next(
        candidate
        for candidate in entries
        if any(box.name == str(number) for box in candidate.boxes)
    )
    rows = LabelFile(entry.label_file).iter_rows()
    line = next((line for line, row in rows if re.match(rf"{number}\b", row)), None)
    cause = tr(
        "class {number} has no name in {naming}, which lists {count} (counted from 0). "
        "labelImg rewrites classes.txt when it starts with other classes. Restore the whole list, "
        "in its first order.",
        number=number,
        naming=class_list.file,
        count=len(class_list.names),
    )
    return str(LabelFileError(entry.label_file, cause, line))

"""The assignment of images to groups: by subdirectory, by a part of the name, or by a table."""

import itertools
import posixpath
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from app.domain.file_names import make_sort_key
from app.domain.measurement import Grouping
from app.formats.group_table import read_rows
from app.services.analysis.objects import ObjectTable
from yolocore.boxes import Ints
from yolocore.errors import InputError
from yolocore.language import tr

_SEPARATORS = r"_\-. "
# A camera starts another of these on its card every few thousand images.
_CARD_DIRECTORY = re.compile(r"(^|/)(DCIM/)?[1-9]\d\d[A-Z_][A-Z\d_]{4}$")
_MAX_SORTED_GROUPS = 5000  # more are no comparison, and sorting them would take long


@dataclass(frozen=True, eq=False)
class Groups:
    names: list[str]
    indices: Ints  # [images]; -1 where an image is not counted
    column: str | None  # of the user's table
    ungrouped_count: int  # images that matched nothing, and form the last group


def assign_groups(objects: ObjectTable, grouping: Grouping) -> Groups:
    table, is_counted = objects.summary.table, objects.summary.is_counted
    labels: list[str | None]
    column = None
    if grouping.pattern is not None:
        search = compile_pattern(grouping.pattern).search
        names_by_index = enumerate(objects.file_names)
        matches = (search(name) or search(objects.relative_paths[i]) for i, name in names_by_index)
        labels = [m and (m[1] or next(filter(None, m.groups()), None)) for m in matches]
    elif grouping.table_path:
        column = _choose_column(objects.relative_paths, Path(grouping.table_path), grouping.column)
        labels = _join_table(objects.relative_paths, Path(grouping.table_path), column)
    else:
        has_times = not np.isnat(objects.summary.capture_times).all()
        directories = [_CARD_DIRECTORY.sub("", d) if has_times else d for d in table.directories]
        root_title = "." if table.title in directories else table.title
        titles = [directory or root_title for directory in directories]
        labels = [titles[index] for index in table.directory_indices.tolist()]
    counted = [label for label, flag in zip(labels, is_counted.tolist(), strict=True) if flag]
    names = list(dict.fromkeys(filter(None, counted)))
    if len(names) <= _MAX_SORTED_GROUPS:
        names.sort(key=make_sort_key)
    positions: dict[str | None, int] = {name: index for index, name in enumerate(names)}
    indices = np.full(len(labels), -1)
    indices[is_counted] = [positions.get(label, len(names)) for label in counted]
    ungrouped_count = int((indices == len(names)).sum())
    return Groups(
        names + [tr("(no group)")] * bool(ungrouped_count), indices, column, ungrouped_count
    )


def validate_grouping(grouping: Grouping, relative_paths: Sequence[str]) -> None:
    """Raise `InputError` if `grouping` puts none of `relative_paths` into a group."""
    if grouping.pattern is not None:
        search = compile_pattern(grouping.pattern).search
        names = map(posixpath.basename, relative_paths)
        if relative_paths and not any(map(search, itertools.chain(names, relative_paths))):
            raise InputError(
                tr(
                    "“{pattern}” matches no file name, such as {name}.",
                    pattern=grouping.pattern,
                    name=relative_paths[0],
                )
            )
    elif grouping.table_path and relative_paths:
        _choose_column(relative_paths, Path(grouping.table_path), grouping.column)


def compile_pattern(pattern: str) -> re.Pattern[str]:
    try:
        compiled = re.compile(pattern)
    except re.error as error:
        raise InputError(
            tr("“{pattern}” is not a regular expression: {error}.", pattern=pattern, error=error)
        ) from None
    if not compiled.groups:
        raise InputError(tr("“{pattern}” needs parentheses around the group.", pattern=pattern))
    return compiled


def iter_name_parts(file_name: str) -> Iterator[tuple[str, str]]:
    """Yield each part of `file_name`, with the pattern that takes that part from any name."""
    for index, part in enumerate(re.findall(f"[^{_SEPARATORS}]+", Path(file_name).stem)):
        prefix = f"^[{_SEPARATORS}]*(?:[^{_SEPARATORS}]+[{_SEPARATORS}]+){{{index}}}"
        prefix += r"(?=.*\.)"  # the extension is no part
        yield part, f"{prefix}([^{_SEPARATORS}]+)"
        if letters := re.match(r"\D+(?=\d)", part):
            yield letters[0], rf"{prefix}([^\d{_SEPARATORS}]+)"


def list_group_columns(relative_paths: Sequence[str], path: Path) -> list[str]:
    """Return the titles of the columns of the table at `path`, except that of the file names."""
    header, *rows = read_rows(path) or [[]]
    key_column = _find_key_column(relative_paths, header, rows, path)
    return [title for index, title in enumerate(header) if title and index != key_column]


def _choose_column(relative_paths: Sequence[str], path: Path, column: str | None) -> str:
    titles = list_group_columns(relative_paths, path)
    if (column := column or next(iter(titles), "")) not in titles:
        message = tr("{path} has no column “{column}” of groups.", path=path, column=column)
        raise InputError(" ".join([message, ", ".join(titles)]).strip())
    return column


def _join_table(relative_paths: Sequence[str], path: Path, column: str) -> list[str | None]:
    header, *rows = read_rows(path)
    key_column, group_column = (
        _find_key_column(relative_paths, header, rows, path),
        header.index(column),
    )
    groups: dict[str, set[str]] = {}
    for row in rows:
        if len(row) > max(key_column, group_column) and row[group_column]:
            for key in _iter_suffixes(row[key_column]):
                groups.setdefault(key, set()).add(row[group_column])
    labels: list[str | None] = []
    for relative_path in relative_paths:
        matches = next((groups[key] for key in _iter_keys(relative_path) if key in groups), None)
        if matches and len(matches) > 1:
            raise InputError(
                tr(
                    "{path} puts {image} in several groups: {groups}. Give each file's subfolder.",
                    path=path,
                    image=relative_path,
                    groups=", ".join(sorted(matches)),
                )
            )
        labels.append(min(matches) if matches else None)
    return labels


def _find_key_column(
    relative_paths: Sequence[str], header: list[str], rows: list[list[str]], path: Path
) -> int:
    """Return the column with the most names of the images, judged by a sample of those."""
    sample = relative_paths[:: 1 + len(relative_paths) // 300]
    names = {
        key for relative_path in sample for key in _iter_keys(posixpath.basename(relative_path))
    }
    columns = [[row[index] for row in rows if index < len(row)] for index in range(len(header))]
    match_counts = [
        len(names & {_normalize(cell).rpartition("/")[2] for cell in set(cells)})
        for cells in columns
    ]
    if not any(match_counts):
        raise InputError(
            tr(
                "No column of {path} holds names of these images. Only the active sheet is read.",
                path=path,
            )
        )
    return int(np.argmax(match_counts))


def _iter_keys(relative_path: str) -> Iterator[str]:
    """Yield the texts by which a table may name an image, the most specific first."""
    for suffix in _iter_suffixes(relative_path):
        yield suffix
        yield posixpath.splitext(suffix)[0]


def _iter_suffixes(path: str) -> Iterator[str]:
    parts = _normalize(path).split("/")
    return ("/".join(parts[start:]) for start in range(len(parts)))


def _normalize(path: str) -> str:
    return unicodedata.normalize("NFKC", path).casefold().replace("\\", "/")

"""Class names for tables that have only class ids, as in Open Images."""

import csv
import re
from contextlib import suppress
from pathlib import Path

from app.domain.datasets import Dataset
from app.formats.common.class_names import ClassNameResolver
from app.formats.common.source import ImportSource
from app.formats.common.text import LabelFileError
from app.formats.directory_scan import get_suffix
from yolocore.language import tr

_ID = re.compile(r"/[mg]/\w+|n\d{8}|\d{1,5}")
_NAMES_FILE = re.compile(r"class|label|categor|name", re.IGNORECASE)


def resolve_class_ids(
    source: ImportSource, class_names: ClassNameResolver, dataset: Dataset
) -> set[Path]:
    """Resolve the class ids in `dataset` by an id table or class list. Return the tables used."""
    ids = {box.name for entry in dataset.entries for box in entry.boxes}
    tables = [
        path
        for path in source.label_candidates
        if ids and get_suffix(path.name) == ".csv" and _NAMES_FILE.search(path.stem)
    ]
    pairs = {path: _read_pairs(source, path) for path in tables}
    # RetinaNet datasets include such a file even if the table already has the names.
    used = {path for path, mapping in pairs.items() if ids <= mapping.keys()}
    if not ids or not all(map(_ID.fullmatch, ids)):
        return used
    names = next((pairs[path] for path in tables if path in used), None)
    if names is None and not (class_names.lists and all(map(str.isdecimal, ids))):
        dataset.notes.append(tr("The table gives its classes as ids, and no file names them."))
        return used
    names = names or {class_id: str(int(class_id)) for class_id in ids}
    for entry in dataset.entries:
        entry.boxes = [box._replace(name=names[box.name]) for box in entry.boxes]
    if not used:
        class_names.resolve_indices(dataset.entries, dataset)
    return used


def _read_pairs(source: ImportSource, path: Path) -> dict[str, str]:
    """Return a two-column file as a bidirectional mapping, or {} for any other file."""
    file = source.open_file(path)
    if file.first_row.count(",") not in (1, 2):
        return {}
    with suppress(LabelFileError, csv.Error):
        rows = [row for row in csv.reader(file.text.splitlines()) if len(row) == 2]
        return {row[column].strip(): row[1 - column].strip() for column in (1, 0) for row in rows}
    return {}

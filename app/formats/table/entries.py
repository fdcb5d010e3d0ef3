"""Conversion of table rows to label entries, given the role of each column."""

import re
from collections import defaultdict
from collections.abc import Sequence
from operator import itemgetter

from app.domain.datasets import LabelEntry, NamedBox
from app.domain.labels import Corners
from app.domain.progress import Progress
from app.formats.common import text
from app.formats.common.format import DEFAULT_CLASS
from app.formats.common.layouts import TO_CORNERS
from app.formats.common.roles import LAYOUT_ROLES, find_layout
from app.formats.common.split_names import parse_split
from app.formats.spreadsheet import unescape_formula
from app.formats.table.cells import BLANKS, NumberParser, parse_box_cell
from app.formats.table.rows import DelimitedTable
from yolocore.language import tr

_BACKGROUND_LABEL = re.compile(
    r"|0|no[\W_].*|nofinding|nothing|none|nan|negative|normal|empty|background|bg", re.I
)
_OTHER_ROLES = ("image", "split", "class", "box", "crowd", "score", "image-width", "image-height")
_MAX_WARNING_LENGTH = 500  # characters, after which an image's invalid rows are not listed


def read_entries(
    table: DelimitedTable, roles: Sequence[str], progress: Progress
) -> list[tuple[str, LabelEntry]]:
    """Return the reference and entry of each image in `table`, given the column `roles`."""
    file, layout = table.file, find_layout(roles)
    box_roles = LAYOUT_ROLES[layout or "xywh"]
    # A role that no column has gets the blank cell that is appended to each row.
    indices = defaultdict(
        lambda: table.column_count, {role: index for index, role in enumerate(roles)}
    )
    get_box_cells = itemgetter(*(indices[role] for role in box_roles))
    get_other_cells = itemgetter(*(indices[role] for role in _OTHER_ROLES))
    sample = (cell for row in table.sample_rows(2000) for cell in get_box_cells([*row, ""]))
    number_parser, to_corners = (
        NumberParser(file, table.delimiter, sample),
        TO_CORNERS[layout or "xywh"],
    )
    entries: dict[tuple[str, str], LabelEntry] = {}
    names = {"": "" if "class" in roles else DEFAULT_CLASS}
    errors: list[text.LabelFileError] = []
    titles = [table.get_column_name(indices[role]) for role in box_roles]
    boxless: list[tuple[LabelEntry, str]] = []
    entry: LabelEntry | None = None
    orphan_error: text.LabelFileError | None = None  # of the last row, if it names no image
    # An extra cell shifts the later ones, so the image is known only if it is the first column.
    for line, row in table.iter_rows(allow_long="image" not in roles[1:]):
        if line % 1000 == 0:
            progress.report("Reading labels")
        row.insert(table.column_count, "")
        image, subset, label, box, crowd, score, width, height = get_other_cells(row)
        if not image and "image" in roles:
            # It most likely belongs to the image of the row above or below.
            errors.append(orphan_error := file.make_error(tr("the row names no image."), line))
            if entry:
                _add_row_warning(entry, orphan_error)
            continue
        previous_entry = entry
        if (entry := entries.get((image, subset))) is None:
            size_wh = text.parse_size(width, height)
            entry = LabelEntry(file.path, file.path, [], size_wh, parse_split(subset))
            entries[image, subset] = entry
        if orphan_error and entry is not previous_entry:
            _add_row_warning(entry, orphan_error)
        orphan_error = None
        if (name := names.get(label)) is None:
            name = names[label] = unescape_formula(label)
        boxes: list[Corners] = []
        try:
            if len(row) > table.column_count + 1:
                raise table.make_long_row_error(line)
            if not layout:
                boxes, is_polygon = parse_box_cell(box, file, line)
                entry.outline_count += is_polygon
            elif not BLANKS.issuperset(cells := get_box_cells(row)):
                boxes = [to_corners(*number_parser.parse_cells(cells, titles, line))]
        except text.LabelFileError as error:
            errors.append(error.with_traceback(None))
            _add_row_warning(entry, error)
            continue
        if not boxes:
            boxless.append((entry, label))
        for xyxy in boxes:
            entry.boxes.append(NamedBox(name, xyxy, crowd.lower() in ("1", "1.0", "true")))
        if score and not entry.has_scores:
            entry.has_scores = text.is_detector_score(score)
    box_count = sum(len(entry.boxes) for entry in entries.values())
    is_single_error = len(errors) == 1 and box_count and "image" in roles
    if 4 * len(errors) > box_count and not is_single_error:
        raise errors[0]  # this many errors mean that the column roles are wrong
    used = {box.name for entry in entries.values() for box in entry.boxes} if boxless else set()
    for entry, label in boxless:
        if (label and label in used) or not _BACKGROUND_LABEL.fullmatch(label):
            warning = tr("A row names the class {name}, but gives no box.", name=label)
            entry.warning = entry.warning or warning
    return [(unescape_formula(image), entry) for (image, _), entry in entries.items()]


def _add_row_warning(entry: LabelEntry, error: text.LabelFileError) -> None:
    if len(entry.warning) < _MAX_WARNING_LENGTH:
        sentence = tr("A row was left out, at {cause}", cause=error.cause)
        entry.warning = f"{entry.warning} {sentence}".lstrip()

"""CSV and other tables with a row for each box, in one file or in a file for each image."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from app.domain.datasets import LabelEntry, Problem, Question, TableColumns
from app.formats.common.format import (
    DEFAULT_CLASS,
    DatasetExport,
    FormatReader,
    FormatWriter,
    LabelFormat,
)
from app.formats.common.image_index import NoImageError
from app.formats.common.label_file import LabelFile
from app.formats.common.layouts import (
    LayoutEvidence,
    LayoutGroup,
    mark_normalized,
    read_coordinate_limits,
    sample_evenly,
)
from app.formats.common.roles import SKIP, find_layout, find_missing_roles
from app.formats.common.split_lists import is_image_list
from app.formats.common.text import LabelFileError, count_numbers
from app.formats.directory_scan import get_suffix
from app.formats.spreadsheet import write_table
from app.formats.table.class_ids import resolve_class_ids
from app.formats.table.entries import read_entries
from app.formats.table.role_inference import InferredRoles, Size, find_image_column, infer_roles
from app.formats.table.rows import DelimitedTable, find_table
from app.formats.table.titles import assign_roles, is_layout_ambiguous
from yolocore.errors import InputError
from yolocore.images import IMAGE_SUFFIXES
from yolocore.language import tr

_PREVIEW_ROW_COUNT = 2
_SAMPLE_ROW_COUNT = 200


class TableReader(FormatReader):
    """Groups tables by titles and width, and reads each group in `finish_dataset`."""

    @cached_property
    def _tables(self) -> defaultdict[tuple[tuple[str, ...], int, bool], list[DelimitedTable]]:
        return defaultdict(list)

    def can_read(self, file: LabelFile) -> bool:
        return self._find_table(file) is not None or self._is_unmatched_sidecar(file)

    def read_file(self, file: LabelFile) -> None:
        if table := self._find_table(file):
            key = tuple(table.titles), table.column_count, self._is_sidecar(table)
            self._tables[key].append(table)
        else:
            raise self.source.index.make_not_found_error(file.stem)

    def finish_dataset(self) -> None:
        roles = self.source.options.columns
        if roles and not any(count == len(roles) for _, count, _ in self._tables):
            raise InputError(
                tr("No table has the {count} columns that were given.", count=len(roles))
            )
        largest_first = sorted(self._tables.items(), key=lambda item: -len(item[1]))
        for (_, _, is_sidecar), tables in largest_first:
            self._read_group(tables, is_sidecar)
        self._tables.clear()
        self.auxiliary_files |= resolve_class_ids(self.source, self.class_names, self.dataset)

    def _find_table(self, file: LabelFile) -> DelimitedTable | None:
        if not file.is_plain_text:
            return None
        is_csv = get_suffix(file.name) in (".csv", ".tsv")
        is_sidecar = self.source.is_named_after_an_image(file.path)
        table = find_table(file, is_sidecar)
        if table is None:
            return None
        if not is_csv and not any(
            count_numbers(" ".join(row)) >= 3 for row in table.sample_rows(20)
        ):
            return None  # prose that happens to name columns
        if is_sidecar or table.has_known_titles:
            return table
        rows = table.sample_rows()
        if find_image_column(rows, self._is_image_reference) is None:
            return table if is_csv and file.path == self.source.selected_file else None
        has_numbers = any(count_numbers(" ".join(row)) >= 4 for row in rows)
        return table if has_numbers or (is_csv and table.column_count > 2) else None

    def _is_unmatched_sidecar(self, file: LabelFile) -> bool:
        """Return whether `file` has rows of boxes, and would be read if its image were found."""
        return (
            file.is_plain_text
            and find_table(file, is_sidecar=True) is not None
            and not is_image_list(self.source, file)
            and self.source.is_unmatched_sidecar(file.path)
        )

    def _is_image_reference(self, cell: str) -> bool:
        return get_suffix(cell) in IMAGE_SUFFIXES or self.source.index.has_image(cell)

    def _is_sidecar(self, table: DelimitedTable) -> bool:
        if not table.delimiter or not self.source.is_named_after_an_image(table.file.path):
            return not table.delimiter
        return "image" not in assign_roles(
            table.titles, table.sample_rows(), self._is_image_reference
        )

    def _read_group(self, tables: Sequence[DelimitedTable], is_sidecar: bool) -> None:
        first, requested_roles = tables[0], self.source.options.columns
        is_requested = requested_roles is not None and len(requested_roles) == first.column_count
        if requested_roles and is_requested:
            evidence = (
                LayoutEvidence.CONVENTIONAL if "box" in requested_roles else LayoutEvidence.STATED
            )
            inference = InferredRoles(list(requested_roles), evidence)
        elif first.has_known_titles:
            roles = assign_roles(first.titles, first.sample_rows(), self._is_image_reference)
            evidence = (
                LayoutEvidence.CONVENTIONAL
                if is_layout_ambiguous(first.titles, roles)
                else LayoutEvidence.STATED
            )
            inference = InferredRoles(roles, evidence)
        else:
            inference = self._infer_roles(tables, is_sidecar)
        is_inferred = not is_requested and not first.has_known_titles
        columns = TableColumns(
            first.file.path,
            first.titles,
            first.sample_rows(_PREVIEW_ROW_COUNT),
            inference.roles,
            not is_sidecar,
            is_inferred,
        )
        if (
            self.dataset.columns is None
            or is_requested
            or (is_inferred > self.dataset.columns.is_inferred and not requested_roles)
        ):
            self.dataset.columns = columns
        if missing := find_missing_roles(inference.roles, needs_image=not is_sidecar):
            self._reject_tables(tables, missing, must_ask=is_requested)
            return

        layout = find_layout(inference.roles) or "xywh"
        group = LayoutGroup(
            layout,
            inference.evidence,
            has_inferred_columns=is_inferred,
            has_ambiguous_columns=inference.is_ambiguous,
        )
        group.columns = columns
        for table in tables:
            group.entries += self._read_table(table, inference.roles, is_sidecar, is_inferred)
        is_conventional = inference.evidence is LayoutEvidence.CONVENTIONAL
        if layout == "xywh" and is_conventional and "box" not in inference.roles:
            group.candidates = ("cxcywh", "xywh")
            if mark_normalized(group):  # normalized x and y are often the center
                group.evidence = LayoutEvidence.NONE
        self.layout_groups.append(group)
        self.dataset.is_inferred |= is_inferred
        if group.entries and "class" not in inference.roles:
            group.notes.append(
                tr(
                    "{name} has no column of classes, so its boxes are called “{default}”.",
                    name=first.file.name,
                    default=DEFAULT_CLASS,
                )
            )

    def _read_table(
        self, table: DelimitedTable, roles: Sequence[str], is_sidecar: bool, is_inferred: bool
    ) -> list[LabelEntry]:
        file = table.file
        roles = [SKIP if is_sidecar and role == "image" else role for role in roles]
        try:
            entries = read_entries(table, roles, self.source.progress)
            if not entries and not is_sidecar:
                self.dataset.problems.append(
                    Problem(file.path, tr("It has a header, but no rows."))
                )
            if not is_sidecar:
                return self.add_entries(file, entries)
            entry = entries[0][1] if entries else LabelEntry(file.path, file.path, [])
            entry.image = self.find_sidecar_image(file)
        except (LabelFileError, NoImageError) as error:
            self.reject_file(file, error, is_fatal=not is_inferred)
            return []
        self.dataset.entries.append(entry)
        return [entry]

    def _infer_roles(self, tables: Sequence[DelimitedTable], is_sidecar: bool) -> InferredRoles:
        rows: list[list[str]] = []
        sizes: list[Size] = []
        image = (
            None
            if is_sidecar
            else find_image_column(tables[0].sample_rows(), self._is_image_reference)
        )
        sampled = sample_evenly(tables, _SAMPLE_ROW_COUNT // 2)
        for table in sampled:
            table_rows = sample_evenly(
                table.sample_rows(10 * _SAMPLE_ROW_COUNT), _SAMPLE_ROW_COUNT // len(sampled)
            )
            names = [table.file.stem if image is None else row[image] for row in table_rows]
            matches = self.source.index.resolve_references(
                names, self.source.label_candidates[table.file.path], None
            )
            size_by_name = {
                name: read_coordinate_limits(path)
                for name, path in matches.items()
                if isinstance(path, Path)
            }
            rows += table_rows
            sizes += [size_by_name.get(name) for name in names]
        return infer_roles(rows, sizes, image, tables[0].column_count)

    def _reject_tables(
        self, tables: Sequence[DelimitedTable], missing: Sequence[str], must_ask: bool
    ) -> None:
        file = tables[0].file
        cause = tr("no column was found for {roles}.", roles=", ".join(missing))
        self.dataset.problems.append(Problem(file.path, tr("Not read: {cause}", cause=cause)))
        self.dataset.unread += [table.file.path for table in tables]
        if must_ask or file.path == self.source.selected_file:
            self.dataset.questions.append(
                Question("columns", str(file.make_error(cause)), (), "", False)
            )


def write_labels(export: DatasetExport) -> None:
    rows: list[list[object]] = [
        ["filename", "width", "height", "class", "xmin", "ymin", "xmax", "ymax", "split"]
    ]
    for image in export.images:
        boxes = [
            [box.name, *(round(value) if value % 1 == 0 else round(value, 3) for value in box.xyxy)]
            for box in image.boxes
        ]
        rows += [
            [image.name, *image.size_wh, *box, image.split or ""] for box in boxes or [[""] * 5]
        ]
    write_table(export.directory / "annotations.csv", rows)


FORMAT = LabelFormat(
    "csv", "CSV", TableReader, FormatWriter(lambda image: f"images/{image.name}", write_labels)
)

"""Edits as row changes. Applying one returns its exact inverse, for undo."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, cast

TableName = Literal["images", "boxes", "classes", "suggestions", "snapshots"]
Row = Mapping[str, object]


@dataclass(frozen=True)
class Insert:
    table: TableName
    rows: Sequence[Row]


@dataclass(frozen=True)
class Update:
    table: TableName
    ids: Sequence[int]
    values: Row


@dataclass(frozen=True)
class Delete:
    table: TableName
    ids: Sequence[int]


Change = Insert | Update | Delete


@dataclass(frozen=True)
class Edit:
    """Changes that are one transaction, and one step of undo."""

    title: str  # as in "Undo …"
    changes: Sequence[Change]
    image_id: int | None = None  # the image to show when it is undone or redone


@dataclass(frozen=True)
class EditResult:
    """The changes that an edit made, so that views refresh only those."""

    inverse: Edit
    tables: frozenset[TableName]
    new_ids: Mapping[TableName, Sequence[int]]

    def get_changed_ids(self, table: TableName) -> set[int]:
        """Return the ids of the rows of `table` that were inserted, updated or deleted."""
        ids: set[int] = set()
        for change in self.inverse.changes:
            if change.table == table and isinstance(change, Insert):
                ids.update(cast(int, row["id"]) for row in change.rows)
            elif change.table == table and not isinstance(change, Insert):
                ids.update(change.ids)
        return ids

"""Application of an edit in one transaction, with its inverse built from the replaced rows."""

from collections import defaultdict
from dataclasses import replace

import sqlalchemy as sa

from app.domain.edits import Change, Delete, Edit, EditResult, Insert, TableName, Update
from app.storage.database import Database
from app.storage.schema import is_in, metadata


def apply_edit(database: Database, edit: Edit) -> EditResult:
    inverses: list[Change] = []
    new_ids: dict[TableName, list[int]] = defaultdict(list)
    with database.open_transaction() as connection:
        for change in edit.changes:
            if isinstance(change, Insert):
                ids = _insert_rows(connection, change)
                new_ids[change.table] += ids
                inverses.append(_invert_insert(change.table, ids))
            elif isinstance(change, Update):
                inverses += _update_rows(connection, change)
            else:
                inverses.append(_delete_rows(connection, change))
    tables = frozenset(change.table for change in edit.changes)
    return EditResult(replace(edit, changes=inverses[::-1]), tables, new_ids)


def _insert_rows(connection: sa.Connection, change: Insert) -> list[int]:
    if not change.rows:
        return []
    table = metadata.tables[change.table]
    statement = table.insert().returning(table.c.id)
    return sorted(connection.scalars(statement, [dict(row) for row in change.rows]))


def _invert_insert(table: TableName, ids: list[int]) -> Change:
    # Suggestions may have come to refer to a new class since, so its row has to stay.
    return Update(table, ids, {"removed": True}) if table == "classes" else Delete(table, ids)


def _update_rows(connection: sa.Connection, change: Update) -> list[Change]:
    table = metadata.tables[change.table]
    where, columns = is_in(table.c.id, change.ids), [table.c[name] for name in change.values]
    grouped = sa.select(sa.func.group_concat(table.c.id), *columns).where(where).group_by(*columns)
    inverse: list[Change] = [
        Update(
            change.table, list(map(int, ids.split(","))), dict(zip(change.values, old, strict=True))
        )
        for ids, *old in connection.execute(grouped)
    ]
    connection.execute(table.update().where(where).values(dict(change.values)))
    return inverse


def _delete_rows(connection: sa.Connection, change: Delete) -> Change:
    table = metadata.tables[change.table]
    statement = table.delete().where(is_in(table.c.id, change.ids)).returning(table)
    return Insert(change.table, [dict(row) for row in connection.execute(statement).mappings()])

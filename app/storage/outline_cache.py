"""The cache of the outlines that were traced in each image file. It holds no user data."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray
from sqlalchemy.dialects.sqlite import insert

from app.domain.results import FileStat
from app.storage.user_database import encode_path, open_versioned
from yolocore.outline_records import OUTLINE_DTYPE

_metadata = sa.MetaData()
_outlines = sa.Table(
    "outlines",
    _metadata,
    sa.Column("path", sa.LargeBinary, primary_key=True),
    *(sa.Column(name, sa.Integer, nullable=False) for name in FileStat._fields),
    sa.Column("records", sa.LargeBinary, nullable=False),
)


class OutlineCache:
    def __init__(self, path: Path) -> None:
        self._database = open_versioned(path, [_metadata.create_all], needs_backup=False)

    def close(self) -> None:
        self._database.close()

    def read_records(self, files: Sequence[tuple[Path, FileStat]]) -> list[NDArray[np.void]]:
        """Return the records of each file, and none for a file that has changed."""
        keys = [(encode_path(path), *stat) for path, stat in files]
        query = _outlines.select().where(_outlines.c.path.in_([key[0] for key in keys]))
        with self._database.open_connection() as connection:
            contents = {tuple(row[:-1]): row[-1] for row in connection.execute(query)}
        return [np.frombuffer(contents.get(key, b""), OUTLINE_DTYPE) for key in keys]

    def write_records(self, path: Path, stat: FileStat, records: NDArray[np.void]) -> None:
        values = {**stat._asdict(), "records": records.tobytes()}
        upsert = insert(_outlines).values(path=encode_path(path), **values)
        with self._database.open_transaction() as connection:
            connection.execute(upsert.on_conflict_do_update(["path"], set_=values))

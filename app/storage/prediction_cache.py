"""The cache of each predictor's output for each image file. It holds no user data.

It is one SQLite file beside the settings, so that it serves with or without a project.
"""

import json
import os
import time
import weakref
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray
from sqlalchemy.dialects.sqlite import insert

from app.domain.results import FileStat, ImageResult
from app.storage.schema import is_in
from app.storage.user_database import encode_path, open_versioned
from yolocore.boxes import Detections, Flags, Floats, Ints
from yolocore.evaluation.domain_shift import FEATURE_COUNT
from yolocore.images.capture_metadata import CaptureMetadata

MAX_DETECTORS = 20  # the results of those used longer ago are dropped
_SCORED = np.dtype([("score", "<f4"), ("number", "<u2")])
_EPOCH = datetime(1970, 1, 1)
_NOT_A_TIME = np.iinfo(np.int64).min

_metadata = sa.MetaData()
_detectors = sa.Table(
    "detectors",
    _metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("key", sa.Text, nullable=False, unique=True),
    sa.Column("used_at", sa.Float, nullable=False),
    sqlite_autoincrement=True,
)
_results = sa.Table(
    "results",
    _metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("detector_id", sa.ForeignKey("detectors.id", ondelete="CASCADE"), nullable=False),
    sa.Column("path", sa.LargeBinary, nullable=False),
    *(sa.Column(name, sa.Integer) for name in (*FileStat._fields, "width", "height")),
    sa.Column("taken", sa.Integer),  # seconds since 1970, by the camera's clock
    *(sa.Column(name, sa.Float) for name in ("latitude", "longitude")),
    sa.Column("scored", sa.LargeBinary, nullable=False),
    sa.Column("descriptor", sa.LargeBinary),
    sa.Column("is_tiled", sa.Boolean),
    sa.Column("xyxy", sa.LargeBinary, nullable=False),  # last, so that counting need not read it
    sa.UniqueConstraint("detector_id", "path"),
    sqlite_autoincrement=True,
)
_NO_DESCRIPTOR = np.full(FEATURE_COUNT, np.nan, "<f4").tobytes()


def _add_descriptor_columns(connection: sa.Connection) -> None:
    names = {column["name"] for column in sa.inspect(connection).get_columns("results")}
    if "descriptor" not in names:  # a new file was created with them
        connection.exec_driver_sql("ALTER TABLE results ADD COLUMN descriptor BLOB")
        connection.exec_driver_sql("ALTER TABLE results ADD COLUMN is_tiled BOOLEAN")


_MIGRATIONS = (_metadata.create_all, _add_descriptor_columns)


@dataclass(frozen=True, eq=False)
class CachedScores:
    """The boxes of many results, without their corners."""

    is_cached: Flags  # [results]
    capture_times: NDArray[np.datetime64]  # [results]
    descriptors: Floats  # [results, features], NaN where there is none
    is_tiled: Flags  # [results]
    result_indices: Ints  # [boxes]
    classes: Ints  # [boxes]
    scores: Floats  # [boxes]


class PredictionCache:
    def __init__(self, path: Path) -> None:
        self._database = open_versioned(path, _MIGRATIONS, needs_backup=False)
        weakref.finalize(self, self._database.close)

    def close(self) -> None:
        """Let go of the file. Any later call opens it again."""
        self._database.close()

    def begin(self, key: str) -> None:
        """Note that the detector with this key is in use, and drop the results of old ones."""
        recent = sa.select(_detectors.c.id).order_by(_detectors.c.used_at.desc())
        with self._database.open_transaction() as connection:
            _use_detector(connection, key)
            is_old = _detectors.c.id.not_in(recent.limit(MAX_DETECTORS))
            connection.execute(_detectors.delete().where(is_old, _detectors.c.key != key))

    def find(self, key: str, files: Sequence[tuple[Path, FileStat]]) -> list[int]:
        """Return the id of each file's result under `key`, or 0 if none has its stat."""
        keys = [(encode_path(path), *stat) for path, stat in files]
        query = (
            sa.select(*_results.c["path", *FileStat._fields, "id"])
            .join(_detectors)
            .where(_detectors.c.key == key, _results.c.path.in_([file[0] for file in keys]))
        )
        with self._database.open_connection() as connection:
            ids = {tuple(row[:-1]): row[-1] for row in connection.execute(query)}
        return [ids.get(file, 0) for file in keys]

    def put(self, key: str, results: Sequence[tuple[Path, FileStat, ImageResult]]) -> list[int]:
        """Store a predictor's `results` in one transaction, and return their ids."""
        if not results:
            return []
        outdated = _results.delete().where(
            *(_results.c[name] == sa.bindparam(name) for name in ("detector_id", "path")),
            sa.or_(*(_results.c[name] != sa.bindparam(name) for name in FileStat._fields)),
        )
        with self._database.open_transaction() as connection:
            detector_id = _use_detector(connection, key)
            rows = [{"detector_id": detector_id, **_to_row(*entry)} for entry in results]
            connection.execute(outdated, rows)
            # Another window or command may have stored the same result meanwhile.
            connection.execute(insert(_results).on_conflict_do_nothing(), rows)
        return self.find(key, [(path, stat) for path, stat, _ in results])

    def read(self, ids: Iterable[int]) -> dict[int, ImageResult]:
        with self._database.open_connection() as connection:
            rows = connection.execute(_results.select().where(is_in(_results.c.id, ids))).all()
        return {row.id: _to_result(row) for row in rows}

    def read_scores(self, ids: Sequence[int]) -> CachedScores:
        """Return the boxes of these results, in the order of `ids`."""
        listed = sa.func.json_each(json.dumps(ids)).table_valued("key", "value")
        query = (
            sa.select(
                *_results.c["scored", "descriptor", "is_tiled"],
                sa.func.coalesce(_results.c.taken, _NOT_A_TIME),
            )
            .select_from(listed.outerjoin(_results, _results.c.id == listed.c.value))
            .order_by(listed.c.key)
        )
        with self._database.open_connection() as connection:
            blobs, descriptors, is_tiled, times = zip(*connection.execute(query).all(), strict=True)
        scored = np.frombuffer(b"".join(filter(None, blobs)), _SCORED)
        lengths = [len(blob or b"") // _SCORED.itemsize for blob in blobs]
        return CachedScores(
            np.array([blob is not None for blob in blobs]),
            np.array(times, "datetime64[s]"),
            np.frombuffer(b"".join(d or _NO_DESCRIPTOR for d in descriptors), "<f4").reshape(
                len(ids), -1
            ),
            np.array(is_tiled, bool),
            np.repeat(np.arange(len(ids)), lengths),
            scored["number"].astype(np.intp),
            scored["score"].astype(float),
        )


def _use_detector(connection: sa.Connection, key: str) -> int:
    used = {"used_at": time.time()}
    upsert = insert(_detectors).values(key=key, **used).on_conflict_do_update(["key"], set_=used)
    return int(connection.execute(upsert.returning(_detectors.c.id)).scalar_one())


def _to_row(path: Path, stat: FileStat, result: ImageResult) -> dict[str, object]:
    detections, metadata = result.detections, result.metadata
    scored = np.empty(len(detections), _SCORED)
    scored["score"], scored["number"] = detections.scores, detections.classes
    return {
        "path": encode_path(path),
        **stat._asdict(),
        "width": result.size_wh[0],
        "height": result.size_wh[1],
        "taken": metadata.taken and int((metadata.taken - _EPOCH).total_seconds()),
        "latitude": metadata.latitude,
        "longitude": metadata.longitude,
        "scored": scored.tobytes(),
        "descriptor": None
        if result.descriptor is None
        else result.descriptor.astype("<f4").tobytes(),
        "is_tiled": result.is_tiled,
        "xyxy": detections.xyxy.astype("<f4").tobytes(),
    }


def _to_result(row: sa.Row[tuple[object, ...]]) -> ImageResult:
    scored = np.frombuffer(row.scored, _SCORED)
    xyxy = np.frombuffer(row.xyxy, "<f4").reshape(-1, 4).astype(float)
    detections = Detections(xyxy, scored["score"].astype(float), scored["number"].astype(np.int64))
    capture_time = None if row.taken is None else _EPOCH + timedelta(seconds=row.taken)
    metadata = CaptureMetadata(capture_time, row.latitude, row.longitude)
    return ImageResult(
        os.fsdecode(row.path),
        (row.width, row.height),
        detections,
        metadata=metadata,
        descriptor=row.descriptor and np.frombuffer(row.descriptor, "<f4"),
        is_tiled=bool(row.is_tiled),
    )

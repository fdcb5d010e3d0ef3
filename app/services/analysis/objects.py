"""The per-object table of a count, in memory, from which everything is measured."""

import functools
from collections.abc import Generator
from contextlib import closing, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from app.domain.progress import SILENT, Progress
from app.domain.results import FileStat, ImageResult
from app.services.analysis.counts import CountSummary
from app.services.analysis.result_table import split_chunks
from app.services.system.paths import get_data_directory
from yolocore.boxes import Detections, Flags, Floats, Ints, get_sizes
from yolocore.images.pixel_size import PixelSize, read_pixel_size
from yolocore.language import tr_noop
from yolocore.outline_records import OUTLINE_DTYPE

if TYPE_CHECKING:
    from app.storage.outline_cache import OutlineCache

_EDGE_PIXELS, _EDGE_FRACTION = 2, 0.02  # a predicted box stops this short of the image's edge


@dataclass(frozen=True, eq=False)
class ObjectTable:
    summary: CountSummary
    objects: Detections  # with the columns `image`, `provenance`, `is_traced`, `area` and `axis`
    sizes_wh: Ints  # [images, 2]
    pixel_sizes: Floats  # [images, 2], in meters; NaN where the file states none

    @property
    def image_indices(self) -> Ints:
        return self.objects.columns["image"]

    @functools.cached_property
    def centers(self) -> Floats:
        xyxy = self.objects.xyxy
        return np.asarray((xyxy[:, :2] + xyxy[:, 2:]) / 2)

    @functools.cached_property
    def touches_edge(self) -> Flags:
        xyxy = self.objects.xyxy
        margins = np.maximum(_EDGE_PIXELS, _EDGE_FRACTION * get_sizes(xyxy))
        distances = np.minimum(xyxy[:, :2], self.sizes_wh[self.image_indices] - xyxy[:, 2:])
        return np.asarray((distances < margins).any(1))

    @functools.cached_property
    def file_names(self) -> list[str]:
        return [path.name for path in self.summary.table.paths]

    @functools.cached_property
    def relative_paths(self) -> list[str]:
        table = self.summary.table
        prefixes = [f"{directory}/" if directory else "" for directory in table.directories]
        pairs = zip(table.directory_indices.tolist(), self.file_names, strict=True)
        return [prefixes[directory_index] + name for directory_index, name in pairs]


def read_objects(
    summary: CountSummary, uses_outlines: bool = False, progress: Progress = SILENT
) -> ObjectTable:
    """Read the objects that `summary` counts, with their cached outlines. It runs no model."""
    table, parts = summary.table, []
    sizes_wh, pixel_sizes = np.ones((len(table), 2), np.int64), np.full((len(table), 2), np.nan)
    no_objects = ImageResult("", (1, 1), Detections().with_columns(provenance=0))
    results = iter_outlined_results(summary, uses_outlines)
    for index, result, records in progress.iterate(
        tr_noop("Measuring"), results, summary.image_count
    ):
        sizes_wh[index], detections = result.size_wh, result.detections
        if table.paths[index].suffix.lower() in (".tif", ".tiff"):
            pixel_sizes[index] = _read_pixel_size(table.paths[index], table.get_stat(index))
        parts.append(_to_columns(index, detections, records))
    parts = parts or [_to_columns(0, no_objects.detections, np.zeros(0, OUTLINE_DTYPE))]
    xyxy, scores, classes, *columns = map(np.concatenate, zip(*parts, strict=True))
    names = "image", "provenance", "is_traced", "area", "axis"
    objects = Detections(xyxy, scores, classes, columns=dict(zip(names, columns, strict=True)))
    return ObjectTable(summary, objects, sizes_wh, pixel_sizes)


def iter_outlined_results(
    summary: CountSummary, uses_outlines: bool = True
) -> Generator[tuple[int, ImageResult, NDArray[np.void]], None, None]:
    """Yield each counted image's index and result, and all outlines that are cached for it."""
    table, no_records = summary.table, np.zeros(0, OUTLINE_DTYPE)
    with closing(open_outline_cache()) if uses_outlines else nullcontext() as cache:
        for indices in split_chunks(np.flatnonzero(summary.is_counted)):
            records = {}
            if cache:
                files = [(table.paths[index], table.get_stat(index)) for index in indices]
                records = dict(zip(indices.tolist(), cache.read_records(files), strict=True))
            for index, result in table.read(indices, summary.filter):
                yield index, result, records.get(index, no_records)


def find_records(xyxy: Floats, records: NDArray[np.void]) -> Ints:
    """Return the index of the record of each box, or -1."""
    indices = {box.tobytes(): index for index, box in enumerate(records["xyxy"])}
    return np.array([indices.get(box.tobytes(), -1) for box in xyxy.astype("<f4")], np.int64)


def open_outline_cache() -> "OutlineCache":
    from app.storage.outline_cache import OutlineCache

    return OutlineCache(get_data_directory() / "outlines.sqlite")


def _to_columns(
    index: int, detections: Detections, records: NDArray[np.void]
) -> tuple[NDArray[np.generic], ...]:
    count = len(detections)
    is_traced, measures = np.zeros(count, bool), np.full((count, 3), np.nan, np.float32)
    if len(records):
        is_traced = (indices := find_records(detections.xyxy, records)) >= 0
        matched = records[indices[is_traced]]
        measures[is_traced] = np.column_stack([matched["area"], matched["axis"]])
    return (
        *(detections.xyxy.astype(np.float32), detections.scores, detections.classes),
        *(np.full(count, index), detections.columns["provenance"].astype(np.int8)),
        *(is_traced, measures[:, 0], measures[:, 1:]),
    )


@functools.lru_cache(200_000)
def _read_pixel_size(path: Path, stat: FileStat) -> PixelSize:
    return read_pixel_size(path) or (np.nan, np.nan)

"""Counts grouped by subdirectory and by time, and the selection of images by a filter."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from app.domain.file_names import make_sort_key
from app.domain.results import FEW_CLASSES, Provenance
from app.services.analysis.counts import CountSummary
from yolocore.boxes import Ints
from yolocore.evaluation.count_intervals import CountEstimate
from yolocore.language import tr, tr_noop

_MAX_PERIODS = 100
_MAX_RANGE_WIDTH, _MAX_RELATIVE_RANGE_WIDTH = 2, 0.5  # a wider range of one image is left out
# By numpy time unit: the format of a period's start, and the chart's title.
_PERIODS = {
    "m": ("%H:%M", tr_noop("Counts by minute")),
    "h": ("%m-%d %H:00", tr_noop("Counts by hour")),
    "D": ("%Y-%m-%d", tr_noop("Counts by day")),
    "W": ("%Y-%m-%d", tr_noop("Counts by week")),
    "M": ("%Y-%m", tr_noop("Counts by month")),
    "Y": ("%Y", tr_noop("Counts by year")),
}


class ImageCategory(Enum):
    ALL = auto()
    NON_EMPTY = auto()
    EMPTY = auto()
    UNCERTAIN = auto()
    CORRECTED = auto()  # checked or edited


@dataclass(frozen=True)
class ImageFilter:
    category: ImageCategory = ImageCategory.ALL
    class_index: int | None = None  # the class that must be present, and whose count is bounded
    min_count: int = 0
    max_count: int | None = None
    directory: str | None = None


@dataclass(frozen=True, eq=False)
class DirectoryCounts:
    name: str
    image_count: int
    counts: Ints  # [classes]


@dataclass(frozen=True, eq=False)
class ColumnChartData:
    """The data of a column chart."""

    title: str
    labels: list[str]
    counts: Ints  # [columns, classes]


def get_listed_classes(summary: CountSummary) -> list[int]:
    """Return the indices of the selected classes that get a row, by descending count."""
    totals = summary.totals
    indices = [n for n in totals if len(totals) <= FEW_CLASSES or totals[n].count]
    return sorted(indices, key=lambda class_index: -totals[class_index].count)


def create_image_estimator(summary: CountSummary) -> Callable[[int, int], CountEstimate]:
    """Return a function from an image index and a class index to a count with its 95% range."""

    @functools.cache
    def estimate_unchecked(class_index: int, count: int) -> CountEstimate:
        total = summary.estimate_total(class_index, count, image_count=1)
        if total.low is None or total.high is None:
            return CountEstimate(count, reason=total.reason)
        low = min(total.low, count)  # `high` exceeds it, since only a checked count is exact
        high = max(total.high, count, low + 1)
        is_useful = high - low <= max(_MAX_RANGE_WIDTH, _MAX_RELATIVE_RANGE_WIDTH * count)
        return CountEstimate(count, low, high) if is_useful else CountEstimate(count)

    def estimate(index: int, class_index: int) -> CountEstimate:
        count = int(summary.counts[index, class_index])
        return (
            CountEstimate(count, count, count)
            if summary.is_checked[index]
            else estimate_unchecked(class_index, count)
        )

    return estimate


def select_images(summary: CountSummary, image_filter: ImageFilter) -> Ints:
    """Return the indices that match `image_filter`, by descending uncertainty for UNCERTAIN."""
    counts = (
        summary.object_counts
        if image_filter.class_index is None
        else summary.counts[:, image_filter.class_index]
    )
    mask = summary.is_counted & (counts >= image_filter.min_count)
    if image_filter.max_count is not None:
        mask &= counts <= image_filter.max_count
    elif image_filter.class_index is not None and image_filter.category is not ImageCategory.EMPTY:
        mask &= counts > 0
    if image_filter.directory is not None:
        groups = summary.table.directory_indices
        mask &= np.array(summary.table.directories, object)[groups] == image_filter.directory
    mask &= {
        ImageCategory.ALL: mask,
        ImageCategory.NON_EMPTY: counts > 0,
        ImageCategory.EMPTY: counts == 0,
        ImageCategory.UNCERTAIN: summary.borderline_counts > 0,
        ImageCategory.CORRECTED: summary.provenance != Provenance.MODEL,
    }[image_filter.category]
    indices = np.flatnonzero(mask)
    if image_filter.category is ImageCategory.UNCERTAIN:
        uncertainty = summary.borderline_counts / np.sqrt(summary.object_counts + 1)
        return indices[np.argsort(-uncertainty[indices], kind="stable")]
    return indices


def count_by_directory(summary: CountSummary) -> list[DirectoryCounts]:
    """Return the counts of each subdirectory that has a counted image, sorted by name."""
    group_of = {name: index for index, name in enumerate(summary.table.directories)}
    indices = np.flatnonzero(summary.is_counted)
    groups = summary.table.directory_indices[indices]
    image_counts = np.bincount(groups, minlength=len(group_of))
    counts = _sum_by_group(summary, indices, groups, len(group_of))
    return [
        DirectoryCounts(name, int(image_counts[group_of[name]]), counts[group_of[name]])
        for name in sorted(group_of, key=make_sort_key)
        if image_counts[group_of[name]]
    ]


def count_by_period(summary: CountSummary) -> ColumnChartData | None:
    """Return the counts in up to `_MAX_PERIODS` periods, or None without capture times."""
    indices = np.flatnonzero(~np.isnat(summary.capture_times))
    if not len(indices):
        return None
    for unit in _PERIODS:
        periods = summary.capture_times[indices].astype(f"datetime64[{unit}]")
        if (groups := (periods - periods.min()).astype(int)).max() < _MAX_PERIODS:
            break
    pattern, title = _PERIODS[unit]
    starts = (periods.min() + np.arange(groups.max() + 1)).astype("datetime64[s]")
    labels = [start.strftime(pattern) for start in starts.tolist()]
    return ColumnChartData(tr(title), labels, _sum_by_group(summary, indices, groups, len(labels)))


def count_by_hour(summary: CountSummary) -> ColumnChartData | None:
    indices = np.flatnonzero(~np.isnat(summary.capture_times))
    if not len(indices):
        return None
    hours = summary.capture_times[indices].astype("datetime64[h]").astype(int) % 24
    labels = [f"{hour:02}:00" for hour in range(24)]
    counts = _sum_by_group(summary, indices, hours, 24)
    return ColumnChartData(tr("Counts by time of day"), labels, counts)


def compute_count_histogram(summary: CountSummary) -> ColumnChartData:
    """Return the histogram of objects per image. Its one series counts images, not a class."""
    object_counts = summary.object_counts[summary.is_counted]
    width = int(object_counts.max(initial=0)) // 40 + 1
    image_counts = np.bincount(object_counts // width, minlength=1)
    starts = range(0, len(image_counts) * width, width)
    labels = [f"{start}" if width == 1 else f"{start}–{start + width - 1}" for start in starts]
    return ColumnChartData(tr("Photos by their number of objects"), labels, image_counts[:, None])


def _sum_by_group(summary: CountSummary, indices: Ints, groups: Ints, group_count: int) -> Ints:
    """Sum the counts of the images at `indices` by `groups`: [group_count, classes]."""
    sums = np.zeros((group_count, summary.counts.shape[1]), np.int64)
    for column in np.flatnonzero(summary.class_counts):
        sums[:, column] = np.bincount(groups, summary.counts[indices, column], group_count)
    return sums

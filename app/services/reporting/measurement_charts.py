"""The data of the charts of measurements, for the window and the report."""

import itertools
from collections.abc import Sequence

import numpy as np

from app.domain.colors import PALETTE
from app.services.analysis.camera_events import find_events
from app.services.analysis.measurements import Measurements, Quantity
from app.services.reporting.charts import ChartSeries, ColumnChart, PointChart, PointGroup
from app.services.reporting.measurement_sheets import format_quantity
from yolocore.language import tr

MAX_GROUP_COUNT = 24
_MAX_POINT_COUNT = 400  # of a group


def build_group_chart(
    measurements: Measurements, class_index: int, quantity: Quantity
) -> PointChart:
    """Each image is a point, beside its group's mean and interval."""
    values, groups = measurements.compute_image_values(class_index, quantity), []
    statistics = measurements.compute_statistics(class_index, quantity)
    for index, name in enumerate(measurements.groups.names[:MAX_GROUP_COUNT]):
        points = values[(measurements.groups.indices == index) & np.isfinite(values)]
        points = points[:: 1 + len(points) // (_MAX_POINT_COUNT + 1)].tolist()
        mean, low, high = (
            float(a[index]) for a in (statistics.means, statistics.lows, statistics.highs)
        )
        interval = (low, high) if len(points) > 1 else None
        color = PALETTE[index % len(PALETTE)]
        groups.append(PointGroup(name, color, points, mean if points else None, interval))
    return PointChart(_format_title(measurements, class_index, quantity), groups)


def build_histogram(
    measurements: Measurements, class_index: int, quantity: Quantity
) -> ColumnChart:
    edges, counts = measurements.compute_histogram(class_index, quantity)
    labels = [f"{low:.6g}–{high:.6g}" for low, high in itertools.pairwise(edges)]
    series = [
        ChartSeries(name, PALETTE[index % len(PALETTE)], counts[:, index].tolist())
        for index, name in enumerate(measurements.groups.names[:MAX_GROUP_COUNT])
    ]
    return ColumnChart(_format_title(measurements, class_index, quantity), labels, series)


def build_activity_chart(measurements: Measurements, colors: Sequence[str]) -> ColumnChart:
    names = measurements.table.summary.class_names
    series = [
        ChartSeries(names[i], colors[i], find_events(measurements, i).count_by_hour().tolist())
        for i in measurements.classes
    ]
    return ColumnChart(tr("Events by time of day"), [f"{hour:02}:00" for hour in range(24)], series)


def _format_title(measurements: Measurements, class_index: int, quantity: Quantity) -> str:
    name = measurements.table.summary.class_names[class_index]
    title = f"{name}: {format_quantity(measurements, quantity)}"
    if len(measurements.groups.names) > MAX_GROUP_COUNT:
        return tr("{title}, in the first {count} groups", title=title, count=MAX_GROUP_COUNT)
    return title

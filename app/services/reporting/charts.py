"""The data of a chart, which the window and the report each draw in their own way."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from app.services.analysis.rounding import round_step_up


class Bar(NamedTuple):
    name: str
    color: str
    value: float
    interval: tuple[float, float] | None = None


class ChartSeries(NamedTuple):
    name: str
    color: str
    values: Sequence[float]  # one for each column


class ColumnChart(NamedTuple):
    title: str
    labels: Sequence[str]
    series: Sequence[ChartSeries]
    unobserved: Sequence[int] = ()  # the indices of the columns that have no data

    @property
    def ticks(self) -> range:
        """About four round values from 0 that cover the tallest stack."""
        stacks = zip(*(series.values for series in self.series), strict=True)
        max_total = max([*map(sum, stacks), 1])
        step = round(round_step_up(max(max_total / 4, 1)))
        return range(0, math.ceil(max_total / step) * step + 1, step)


class PointGroup(NamedTuple):
    name: str
    color: str
    values: Sequence[float]
    mean: float | None
    interval: tuple[float, float] | None

    @property
    def offsets(self) -> list[float]:
        """A horizontal offset for each value, within ±0.2, so that equal values stay apart."""
        return [0.4 * ((0.5 + index * 0.618034) % 1 - 0.5) for index in range(len(self.values))]


class PointChart(NamedTuple):
    title: str
    groups: Sequence[PointGroup]

    @property
    def ticks(self) -> list[float]:
        """About four round values that cover every point and interval."""
        values = [value for g in self.groups for value in (*g.values, *(g.interval or ()))] or [0]
        step = round_step_up((max(values) - min(values) or max(values) or 1) / 4)
        first, last = math.floor(min(values) / step), math.floor(max(values) / step) + 1
        return [float(f"{index * step:.6g}") for index in range(first, last + 1)]

"""The Measure tab: a chart and a table of one class's groups, sizes, regions or events."""

import itertools
from collections.abc import Sequence
from enum import Enum, auto

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QTreeWidgetItem, QWidget

from app.formats.spreadsheet import Sheet
from app.services.analysis.measurements import Measurements, Quantity
from app.services.reporting import measurement_charts as charts
from app.services.reporting import measurement_sheets as sheets
from app.services.reporting.html import format_cell
from app.state.measure_controller import MeasureController
from app.ui.common import widgets as w
from app.ui.common.chart_plot import ChartPlot
from app.ui.detect.measure.settings_bar import SettingsBar
from app.ui.shell import Shell
from yolocore.language import tr

_MAX_ROW_COUNT = 200  # the spreadsheet has them all


class Topic(Enum):
    GROUPS = auto()
    SIZES = auto()
    REGIONS = auto()
    EVENTS = auto()


class MeasureView(QWidget):
    def __init__(self, shell: Shell, controller: MeasureController) -> None:
        super().__init__()
        self._controller = controller
        self._colors: Sequence[str] = ()
        self.settings = SettingsBar(shell, controller)
        titles = tr("By group"), tr("Sizes"), tr("By region"), tr("Events")
        self.topic = w.SegmentedControl(
            dict(zip(Topic, titles, strict=True)), Topic.GROUPS, self._show_topic
        )
        self.classes: w.ComboBox[int] = w.ComboBox(tr("Class"), {}, self._show_topic)
        names = tr("Count"), tr("Diameter"), tr("Area"), tr("Length")
        self.quantity = w.ComboBox(
            tr("What"), dict(zip(Quantity, names, strict=True)), self._show_topic
        )
        self.gap = w.NumberField(tr("Minutes between events"), 10_000)
        self.gap.setMinimum(1)
        self.gap.setKeyboardTracking(False)
        self._gap_row = w.make_frame(
            w.make_row(w.make_label(tr("Minutes between events"), "muted"), self.gap)
        )
        self.plot, self.table = ChartPlot(tr("Chart")), w.make_table(tr("Measurements"), [])
        self.table.setMinimumHeight(70)
        self.notes = w.make_label(role="muted", wrap=True)
        self._chart = w.make_frame(
            w.make_column(w.make_row((self.plot.title, 1), self.plot.legend), (self.plot, 1), gap=2)
        )
        choices = w.make_row(self.topic, w.STRETCH, self._gap_row, self.classes, self.quantity)
        card = w.make_column(choices, (self._chart, 3), (self.table, 2), self.notes, margin=12)
        self.setLayout(w.make_column(self.settings, (w.make_frame(card, "card"), 1), gap=10))
        self.gap.valueChanged.connect(
            lambda minutes: controller.change_settings(event_gap_seconds=round(60 * minutes))
        )
        controller.measured.connect(self._show_measurements)

    def refresh(self, colors: Sequence[str]) -> None:
        self._colors = colors
        if self._controller.settings.is_enabled:
            self._controller.refresh()
        else:
            self._controller.change_settings(is_enabled=True)

    def _show_measurements(self) -> None:
        measurements = self._controller.measurements
        assert measurements
        summary = measurements.table.summary
        self.settings.show_measurements(measurements, self._colors)
        classes = measurements.classes or summary.filter.classes or [0]
        if not self.classes.view().isVisible():
            self.classes.set_options({index: summary.class_names[index] for index in classes})
        self.topic.buttons[Topic.EVENTS].setVisible(
            has_times := not np.isnat(summary.capture_times).all()
        )
        if self.topic.value is Topic.EVENTS and not has_times:
            self.topic.buttons[Topic.GROUPS].setChecked(True)
        with QSignalBlocker(self.gap):
            self.gap.setValue(self._controller.settings.event_gap_seconds / 60)
        self._show_topic()

    def _show_topic(self) -> None:
        if not (measurements := self._controller.measurements):
            return
        topic, notes = self.topic.value, sheets.describe_omissions(measurements)
        is_by_class = topic in (Topic.GROUPS, Topic.SIZES)
        self._chart.setVisible(topic is not Topic.REGIONS)
        self._gap_row.setVisible(topic is Topic.EVENTS)
        for control in (self.classes, self.quantity):
            control.setVisible(is_by_class)
        if is_by_class:
            self._show_class(measurements)
            notes.insert(0, sheets.describe_interval(measurements))
        elif topic is Topic.REGIONS:
            self._show_sheet(sheets.build_regions_sheet(measurements, measurements.classes))
        else:
            self.plot.show_columns(charts.build_activity_chart(measurements, self._colors))
            self._show_sheet(sheets.build_event_totals_sheet(measurements, measurements.classes))
            notes.insert(0, sheets.describe_events(measurements))
        if self._controller.is_tracing:
            notes.insert(0, tr("The outlines are being traced."))
        self.notes.setText(" ".join(notes))

    def _show_class(self, measurements: Measurements) -> None:
        is_histogram = self.topic.value is Topic.SIZES
        if is_histogram and self.quantity.value is Quantity.COUNT:
            self.quantity.set_value(Quantity.DIAMETER)
        class_index, quantity = self.classes.value, self.quantity.value
        if is_histogram:
            self.plot.show_columns(charts.build_histogram(measurements, class_index, quantity))
        else:
            self.plot.show_points(charts.build_group_chart(measurements, class_index, quantity))
        self._show_sheet(sheets.build_groups_sheet(measurements, [class_index], [quantity]))

    def _show_sheet(self, sheet: Sheet) -> None:
        self.table.clear()
        self.table.setColumnCount(len(sheet.header))
        self.table.setHeaderLabels(list(sheet.header))
        self.table.header().setMinimumSectionSize(64)
        rows = itertools.islice(sheet.rows, _MAX_ROW_COUNT)
        items = [QTreeWidgetItem(self.table, list(map(format_cell, row))) for row in rows]
        for item in (self.table.headerItem(), *items):
            for column in range(1, len(sheet.header)):
                item.setTextAlignment(
                    column, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
                )

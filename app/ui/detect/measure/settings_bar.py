"""The controls for the scale, the regions, the groups and the size limits."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QLineEdit, QWidget

from app.domain.measurement import Grouping, Length, format_unit
from app.services.analysis.grouping import iter_name_parts, list_group_columns
from app.services.analysis.measurements import Measurements
from app.state.measure_controller import MeasureController
from app.ui.commands.foundation import ensure_foundation
from app.ui.common import dialogs
from app.ui.common import widgets as w
from app.ui.detect.measure.region_dialog import RegionDialog
from app.ui.shell import Shell
from yolocore.errors import InputError
from yolocore.language import tr


class SettingsBar(QWidget):
    def __init__(self, shell: Shell, controller: MeasureController) -> None:
        super().__init__()
        self._shell, self._controller = shell, controller
        self._colors: Sequence[str] = ()
        self._table_columns: list[Grouping] = []
        self.pixel_size = w.set_accessible_name(QLineEdit(), tr("Size of one pixel"))
        self.regions_button = w.make_button(tr("Regions and ruler…"), self._open_region_dialog)
        self.groups: w.ComboBox[Grouping | None] = w.ComboBox(
            tr("Groups"), {}, self._apply_grouping
        )
        self.min_diameter, self.max_diameter = (
            w.NumberField(name, 1e6, decimals=2, placeholder=tr("any"))
            for name in (tr("Smallest diameter"), tr("Largest diameter"))
        )
        self.outlines = w.make_check_box(
            tr("Trace outlines"),
            help_text=tr("For the true area and length of objects that are not round."),
        )
        self._unit = w.make_label(role="muted")
        limits = w.make_row(
            (self.min_diameter, 1), w.make_label("–"), (self.max_diameter, 1), self._unit
        )
        first_row = w.make_label(tr("Groups"), "muted"), (self.groups, 1), self.regions_button
        second_row = w.make_label(tr("One pixel is"), "muted"), (self.pixel_size, 1), 8
        self.setLayout(
            w.make_column(
                w.make_row(*first_row),
                w.make_row(
                    *second_row, w.make_label(tr("Diameters"), "muted"), limits, 8, self.outlines
                ),
            )
        )
        self.pixel_size.editingFinished.connect(self._apply_pixel_size)
        self.outlines.clicked.connect(self._apply_outlines)
        for field in (self.min_diameter, self.max_diameter):
            field.setKeyboardTracking(False)
            field.valueChanged.connect(self._apply_limits)

    def show_measurements(self, measurements: Measurements, colors: Sequence[str]) -> None:
        settings, self._colors = self._controller.settings, colors
        if not self.pixel_size.isModified():
            self.pixel_size.setText(
                settings.pixel_size.format_text() if settings.pixel_size else ""
            )
        is_from_files = measurements.unit != "px" and not settings.pixel_size
        self.pixel_size.setPlaceholderText(
            tr("As the files state") if is_from_files else tr("For example, 0.5 um")
        )
        self._unit.setText(format_unit(measurements.unit))
        self.outlines.setChecked(settings.uses_outlines)
        for field, value in (
            (self.min_diameter, settings.min_diameter),
            (self.max_diameter, settings.max_diameter),
        ):
            with QSignalBlocker(field):
                if not field.hasFocus():
                    field.setValue(value or 0)
        w.set_enabled(
            self.regions_button,
            None
            if measurements.table.summary.image_count
            else tr("No photo has been counted yet."),
        )
        if not self.groups.view().isVisible():
            self._list_groupings(measurements, settings.grouping)

    def _list_groupings(self, measurements: Measurements, current: Grouping) -> None:
        options: dict[Grouping | None, str] = {Grouping(): tr("By subfolder")}
        if any("/" in name for name in measurements.table.summary.table.directories):
            options[Grouping("^([^/]+)/")] = tr("By top subfolder")
        for name in measurements.table.file_names[:1]:
            options |= {
                Grouping(pattern): tr("By “{part}”, as in {name}", part=part, name=name)
                for part, pattern in iter_name_parts(name)
            }
        for grouping in (*self._table_columns, current):
            options.setdefault(
                grouping,
                tr(
                    "By “{part}”, as in {name}",
                    part=grouping.column,
                    name=Path(grouping.table_path).name,
                )
                if grouping.table_path
                else str(grouping.pattern),
            )
        self.groups.set_options(options | {None: tr("By a table of mine (CSV or XLSX)…")})
        self.groups.set_value(current)

    def _apply_grouping(self) -> None:
        if grouping := self.groups.value:
            self._controller.change_settings(grouping=grouping)
        elif measurements := self._controller.measurements:
            self.groups.set_value(self._controller.settings.grouping)
            name_filter = dialogs.make_name_filter(tr("Tables"), (".csv", ".tsv", ".txt", ".xlsx"))
            root = measurements.table.summary.table.root
            dialogs.prompt_file(self, tr("Groups"), name_filter, self._use_table, root)

    def _use_table(self, path: Path) -> None:
        def use_columns(columns: list[str]) -> None:
            self._table_columns = [Grouping(None, str(path), column) for column in columns]
            grouping = next(iter(self._table_columns), Grouping(None, str(path)))
            self._controller.change_settings(grouping=grouping)

        if measurements := self._controller.measurements:
            table = measurements.table
            self._shell.jobs.start(
                self, lambda job: list_group_columns(table.relative_paths, path), use_columns
            )

    def _apply_pixel_size(self) -> None:
        if not self.pixel_size.isModified():
            return
        self.pixel_size.setModified(False)
        text = self.pixel_size.text().strip()
        try:
            self._controller.change_settings(pixel_size=Length.from_text(text) if text else None)
        except InputError as error:
            self._controller.refresh()
            dialogs.show_message(self, str(error))

    def _apply_limits(self) -> None:
        low, high = (field.value() or None for field in (self.min_diameter, self.max_diameter))
        self._controller.change_settings(min_diameter=low, max_diameter=high)

    def _apply_outlines(self, is_checked: bool) -> None:
        def apply_setting() -> None:
            self._controller.change_settings(uses_outlines=is_checked)

        if is_checked:
            self.outlines.setChecked(False)  # until the models are there
            reason = tr("Boxwright can outline each object, for its true area and length.")
            ensure_foundation(self._shell, self, reason, apply_setting)
        else:
            apply_setting()

    def _open_region_dialog(self) -> None:
        def apply_regions() -> None:
            self._controller.change_settings(
                regions=tuple(dialog.regions), pixel_size=dialog.pixel_size
            )

        if measurements := self._controller.measurements:
            dialog = RegionDialog(self, self._shell.jobs, measurements, self._colors)
            dialog.accepted.connect(apply_regions)
            dialogs.open_dialog(dialog)

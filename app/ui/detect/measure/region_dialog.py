"""The dialog in which regions, and a line over a ruler, are drawn on a batch's images."""

import functools
import math
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any

import numpy as np
from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QWidget

from app.domain.measurement import ImageRegion, Length
from app.services.analysis.measurements import Measurements
from app.services.analysis.objects import find_records, open_outline_cache
from app.services.analysis.regions import RegionLayout, append_region
from app.state.qt_images import SCREEN_SIDE, to_pyramid
from app.ui.actions import ActionId, bind_actions
from app.ui.canvas.image_loader import ImageLoader
from app.ui.canvas.region_canvas import RegionCanvas
from app.ui.canvas.region_tools import Shape
from app.ui.common import dialogs
from app.ui.common import widgets as w
from app.workers.jobs import JobRunner
from yolocore.errors import InputError
from yolocore.language import tr
from yolocore.tracking.counting import Region


class RegionDialog(dialogs.FormDialog):
    """Its result is in `regions` and `pixel_size`."""

    def __init__(
        self, parent: QWidget, jobs: JobRunner, measurements: Measurements, colors: Sequence[str]
    ) -> None:
        self._table, self._settings, self._colors = (
            measurements.table,
            measurements.settings,
            colors,
        )
        self.regions, self.pixel_size = list(self._settings.regions), self._settings.pixel_size
        self._indices, self._position = np.flatnonzero(self._table.summary.is_counted).tolist(), 0
        self._visible: list[ImageRegion] = []  # those on the canvas, in its order
        self.canvas = canvas = w.set_accessible_name(RegionCanvas(), tr("Picture"))
        read_image = self._table.summary.table.read_image
        self._loader = ImageLoader[int](
            canvas,
            jobs,
            lambda index, is_full: to_pyramid(read_image(index, None if is_full else SCREEN_SIDE)),
        )
        titles = {
            Shape.ZONE: tr("Rectangle or polygon"),
            Shape.ELLIPSE: tr("Ellipse"),
            Shape.LINE: tr("Ruler"),
        }
        self.buttons = {
            shape: w.make_button(title, functools.partial(self._toggle_shape, shape), "add")
            for shape, title in titles.items()
        }
        self.exclude = w.make_check_box(tr("Leave out what is inside"))
        self.only_here = w.make_check_box(tr("Only on this photo"))
        self._selection_controls = (
            self.exclude,
            self.only_here,
            w.make_button(tr("Rename…"), self._prompt_name, role="link"),
            w.make_button(tr("Remove"), canvas.remove_selected, role="link"),
        )
        self._title, self._hint = w.ElidedLabel(), w.ElidedLabel(role="muted")
        steps = [
            w.set_accessible_name(
                w.make_button("", functools.partial(self._move_by, offset), icon), name
            )
            for offset, icon, name in ((-1, "previous", tr("Previous")), (1, "next", tr("Next")))
        ]
        content = w.make_column(
            w.make_row(*self.buttons.values(), 12, *steps, (self._title, 1)),
            self._hint,
            (canvas, 1),
            w.make_row(*self._selection_controls, w.STRETCH),
        )
        super().__init__(parent, tr("Regions and ruler"), content, tr("Apply"))
        self.resize(parent.window().size() * 0.9)
        bind_actions(canvas, {ActionId.DELETE: canvas.remove_selected})
        canvas.edited.connect(self._store_regions)
        canvas.rename_requested.connect(self._prompt_name)
        for signal in (canvas.drawing_changed, canvas.region_selected):
            signal.connect(self._update_controls)
        for check_box in (self.exclude, self.only_here):
            check_box.toggled.connect(self._store_flags)
        self.finished.connect(self._loader.cancel)
        self._show_image()

    @property
    def _index(self) -> int:
        return int(self._indices[self._position])

    @property
    def _size_wh(self) -> tuple[int, int]:
        return tuple(self._table.sizes_wh[self._index].tolist())

    def _move_by(self, offset: int) -> None:
        self._position = (self._position + offset) % len(self._indices)
        self.canvas.select_region(None)
        self._show_image()

    def _toggle_shape(self, shape: Shape) -> None:
        self.canvas.start_drawing(None if self.canvas.drawing is shape else shape)

    def _show_image(self) -> None:
        summary, index = self._table.summary, self._index
        result = summary.table.read_one(index, summary.filter)
        position = f"{self._position + 1:,} / {len(self._indices):,}"
        self._title.setText(f"{position}  ·  {self._table.relative_paths[index]}")
        self._loader.show_image(index, self._size_wh)
        if result and self._settings.uses_outlines:
            with closing(open_outline_cache()) as cache:
                (records,) = cache.read_records(
                    [(summary.table.paths[index], summary.table.get_stat(index))]
                )
            pairs = zip(
                find_records(result.detections.xyxy, records),
                result.detections.classes,
                strict=True,
            )
            self.canvas.show_outlines(
                [
                    (records[row]["vertices"], self._colors[class_index])
                    for row, class_index in pairs
                    if row >= 0 and np.isfinite(records[row]["area"])
                ]
            )
        else:
            self.canvas.show_result(result, None, summary.class_names, self._colors)
        self._show_regions()

    def _show_regions(self) -> None:
        path = self._table.relative_paths[self._index]
        self._visible = [region for region in self.regions if region.image in (None, path)]
        self.canvas.set_regions(
            [
                RegionLayout((Region(r.points, r.name),), r.size_wh).scale_to(self._size_wh)[0]
                for r in self._visible
            ]
        )
        self.canvas.captions = {r.name: tr("left out") for r in self._visible if r.is_excluded}
        self.canvas.update()
        self._update_controls()

    def _store_regions(self) -> None:
        """Take over the canvas's regions, after one was added, moved or removed."""
        previous = {region.name: region for region in self._visible}
        regions = [region for region in self.regions if region not in self._visible]
        for drawn in self.canvas.regions:
            if drawn.is_line:
                self._prompt_length(math.dist(*drawn.points))
            elif region := previous.get(drawn.name):
                regions.append(replace(region, points=drawn.points, size_wh=self._size_wh))
            else:  # its name must differ from those on other images too
                name = append_region([Region((), r.name) for r in self.regions], drawn.points)[
                    -1
                ].name
                regions.append(ImageRegion(name, drawn.points, self._size_wh))
        self.regions = regions
        self._show_regions()

    def _store_flags(self) -> None:
        image = self._table.relative_paths[self._index] if self.only_here.isChecked() else None
        self._change_selected(is_excluded=self.exclude.isChecked(), image=image)

    def _change_selected(self, **changes: Any) -> None:
        if (index := self.canvas.selected_region) is not None:
            region = self._visible[index]
            self.regions[self.regions.index(region)] = replace(region, **changes)
            self._show_regions()

    def _prompt_name(self) -> None:
        def rename_region(text: str) -> None:
            if (name := text.strip()) and all(region.name != name for region in self.regions):
                self._change_selected(name=name)

        if (index := self.canvas.selected_region) is not None:
            dialogs.prompt_text(
                self, tr("Rename"), tr("Name"), rename_region, self._visible[index].name
            )

    def _prompt_length(self, pixel_length: float) -> None:
        def apply_length(text: str) -> None:
            try:
                value, unit = Length.from_text(text)
            except InputError as error:
                dialogs.show_message(self, str(error))
            else:
                self.pixel_size = Length(value / pixel_length, unit)
                self._update_controls()

        dialogs.prompt_text(
            self, tr("Ruler"), tr("How long is that line? For example, 10 mm"), apply_length
        )

    def _update_controls(self) -> None:
        canvas, index = self.canvas, self.canvas.selected_region
        region = self._visible[index] if index is not None and index < len(self._visible) else None
        for shape, button in self.buttons.items():
            button.setCheckable(True)
            button.setChecked(shape is canvas.drawing)
        for control in self._selection_controls:
            control.setEnabled(region is not None)
        with QSignalBlocker(self.exclude), QSignalBlocker(self.only_here):
            self.exclude.setChecked(bool(region and region.is_excluded))
            self.only_here.setChecked(bool(region and region.image))
        hint = {
            Shape.ZONE: tr("Drag a rectangle, or click each corner and then the first again."),
            Shape.ELLIPSE: tr("Drag from one corner of the ellipse's box to the other."),
            Shape.LINE: tr("Drag along something whose length you know."),
            None: tr("Only objects inside the regions are measured. Without any, all are."),
        }[canvas.drawing]
        scale = self.pixel_size and tr("One pixel is {size}.", size=self.pixel_size.format_text())
        self._hint.setText(f"{hint} {scale or ''}")

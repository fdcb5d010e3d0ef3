"""The lines and zones: the buttons that draw them, and a list of what each has counted."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QFrame, QTreeWidgetItem, QWidget

from app.services.analysis.video_counts import RegionTotals, VideoCounts, format_duration
from app.ui.actions import ActionId, bind_actions
from app.ui.canvas.region_canvas import RegionCanvas
from app.ui.canvas.region_tools import Shape
from app.ui.common import dialogs
from app.ui.common import widgets as w
from yolocore.language import tr
from yolocore.tracking.counting import Region

_MAX_VISIBLE_ROWS = 6
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class DrawingBar(QFrame):
    def __init__(self, canvas: RegionCanvas) -> None:
        super().__init__()
        self._canvas = canvas
        self.buttons = {
            Shape.LINE: w.make_button(
                tr("Draw a line"), lambda: self._toggle_shape(Shape.LINE), "add"
            ),
            Shape.ZONE: w.make_button(
                tr("Draw a zone"), lambda: self._toggle_shape(Shape.ZONE), "add"
            ),
        }
        for button in self.buttons.values():
            button.setCheckable(True)
        self.hint = w.ElidedLabel(role="muted")
        self.setProperty("role", "panel")
        self.setLayout(w.make_row(*self.buttons.values(), 4, (self.hint, 1), margin=6, gap=6))
        bind_actions(
            canvas,
            {
                ActionId.CANCEL: lambda: canvas.start_drawing(None),
                ActionId.ACCEPT_ALL: canvas.close_zone,
            },
        )
        canvas.drawing_changed.connect(self.update_controls)
        canvas.edited.connect(self.update_controls)

    def update_controls(self) -> None:
        canvas = self._canvas
        for shape, button in self.buttons.items():
            button.setChecked(shape is canvas.drawing)
            w.set_enabled(
                button, disabled_reason=None if canvas.image else tr("There is no picture yet.")
            )
        if canvas.drawing is Shape.LINE:
            self.hint.setText(tr("Drag across the ground where things pass."))
        elif canvas.drawing is Shape.ZONE:
            self.hint.setText(
                tr("Drag a rectangle, or click each corner and then the first again.")
            )
        elif canvas.regions:
            self.hint.setText(tr("Drag one to move it, and double-click it to name it."))
        else:
            self.hint.setText(
                tr("A line counts crossings each way. A zone counts entries and time.")
            )

    def _toggle_shape(self, shape: Shape) -> None:
        self._canvas.start_drawing(None if self._canvas.drawing is shape else shape)


class RegionsPanel(QWidget):
    def __init__(self, canvas: RegionCanvas) -> None:
        super().__init__()
        self._canvas = canvas
        self._rows: list[tuple[int, str, str, bool]] = []
        self.list = w.make_table(tr("Lines and zones"), [tr("Lines and zones"), tr("Count")])
        self.list.headerItem().setTextAlignment(1, _RIGHT)
        self.rename_button = w.make_button(tr("Rename…"), self._prompt_name, role="link")
        self.remove_button = w.make_button(tr("Remove"), canvas.remove_selected, role="link")
        buttons = w.make_row(self.rename_button, self.remove_button, w.STRETCH, gap=4)
        self.setLayout(w.make_column((self.list, 1), buttons, gap=2))
        for widget in (canvas, self.list):
            bind_actions(widget, {ActionId.DELETE: canvas.remove_selected})
        self.list.currentItemChanged.connect(self._on_row_changed)
        self.list.itemDoubleClicked.connect(self._prompt_name)
        canvas.rename_requested.connect(self._prompt_name)
        canvas.region_selected.connect(self._show_selection)

    def show_counts(self, counts: VideoCounts | None) -> None:
        """List the canvas's regions, with the figures of those that `counts` has."""
        totals = {}
        if counts:
            totals = {
                r.name: (r, t) for r, t in zip(counts.regions, counts.compute_totals(), strict=True)
            }
        rows, captions = [], {}
        for index, region in enumerate(self._canvas.regions):
            counted, by_class = totals.get(region.name, (region, None))
            if counts is None or by_class is None:
                rows.append((index, region.name, "", True))
                continue
            all_totals = sum(by_class.values(), RegionTotals())
            captions[region.name] = all_totals.format_caption(counted)
            rows.append((index, region.name, _format_totals(counted, all_totals), True))
            rows += [
                (
                    index,
                    f"    {counts.class_names[class_index]}",
                    _format_totals(counted, class_totals),
                    False,
                )
                for class_index, class_totals in by_class.items()
                if class_totals != RegionTotals()
            ]
        self._canvas.captions = captions
        self._canvas.update()
        self._fill_rows(rows)
        # No taller than its rows, which leaves the room to the classes.
        rows_height = self.list.sizeHintForRow(0) * min(len(rows), _MAX_VISIBLE_ROWS)
        self.list.setFixedHeight(self.list.header().sizeHint().height() + max(0, rows_height) + 8)
        self.setVisible(bool(rows))
        self._show_selection()

    def _fill_rows(self, rows: list[tuple[int, str, str, bool]]) -> None:
        """Items are reused, so that live figures do not disturb the scrolling."""
        self._rows = rows
        with QSignalBlocker(self.list):
            while self.list.topLevelItemCount() > len(rows):
                self.list.takeTopLevelItem(len(rows))
            for row_index, (_, name, caption, is_region) in enumerate(rows):
                item = self.list.topLevelItem(row_index) or QTreeWidgetItem(self.list)
                font = item.font(0)
                font.setBold(is_region)
                for column, text in enumerate((name, caption)):
                    item.setText(column, text)
                    item.setFont(column, font)
                item.setTextAlignment(1, _RIGHT)

    def _get_current_region(self) -> int | None:
        row_index = self.list.currentIndex().row()
        return self._rows[row_index][0] if 0 <= row_index < len(self._rows) else None

    def _on_row_changed(self) -> None:
        self._canvas.select_region(self._get_current_region())

    def _show_selection(self) -> None:
        selected = self._canvas.selected_region
        if selected != self._get_current_region():
            row_index = next((n for n, row in enumerate(self._rows) if row[0] == selected), -1)
            with QSignalBlocker(self.list):
                self.list.setCurrentIndex(self.list.model().index(row_index, 0))
        for button in (self.rename_button, self.remove_button):
            w.set_enabled(
                button,
                disabled_reason=tr("Choose a line or a zone first.") if selected is None else None,
            )

    def _prompt_name(self) -> None:
        canvas, index = self._canvas, self._canvas.selected_region
        if index is None:
            return

        def rename(text: str) -> None:
            name = text.strip()
            if name in (region.name for n, region in enumerate(canvas.regions) if n != index):
                dialogs.show_message(
                    self, tr("There is already a line or a zone called {name}.", name=name)
                )
            elif name:
                canvas.rename_region(index, name)

        dialogs.prompt_text(self, tr("Rename"), tr("Name"), rename, canvas.regions[index].name)


def _format_totals(region: Region, totals: RegionTotals) -> str:
    if region.is_line:
        return totals.format_caption(region)
    return tr(
        "{count:,} entered, total stay {time}",
        count=totals.entries,
        time=format_duration(totals.seconds_inside),
    )

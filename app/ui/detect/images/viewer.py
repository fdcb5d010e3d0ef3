"""The viewer that corrects one image of a batch, and steps through a random sample."""

import functools
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from PySide6.QtCore import QPoint, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QProgressBar, QWidget

from app.domain.labels import Corners
from app.domain.results import FileStat, Provenance, require_unchanged
from app.services.analysis.groups import get_listed_classes
from app.services.analysis.result_table import get_relative_path
from app.services.corrections.correction_index import compute_digest
from app.services.reporting import messages
from app.state.batch_controller import BatchController
from app.state.qt_images import SCREEN_SIDE, ImagePyramid, to_pyramid
from app.ui.actions import ActionId, bind_actions
from app.ui.canvas.box_editor import DIRECTIONS, BoxEditor
from app.ui.canvas.canvas import Canvas
from app.ui.canvas.image_loader import ImageLoader
from app.ui.common import widgets as w
from app.ui.common.theme import load_icon, make_swatch
from app.ui.detect.images.result_document import ResultDocument
from app.ui.shell import Shell
from yolocore.boxes import Ints
from yolocore.images import IntensityRange, read_image
from yolocore.language import tr

SAMPLE_SIZE = 30  # images in each round of checking


def _load_image(
    key: tuple[Path, FileStat, IntensityRange | None], full_resolution: bool
) -> ImagePyramid:
    path, stat, intensity = key
    require_unchanged(path, stat)
    compute_digest(path, stat)  # it is cached, so that the first correction does not wait for it
    return to_pyramid(read_image(path, intensity, None if full_resolution else SCREEN_SIDE))


class ResultViewer(QWidget):
    closed = Signal()
    sample_checked = Signal()
    send_requested = Signal(int)  # an image's index, to go to the project

    def __init__(self, shell: Shell, results: BatchController, has_project: bool) -> None:
        super().__init__()
        self.is_sampling = False
        self._shell, self._results = shell, results
        self._indices: Ints = np.zeros(0, int)
        self._position = 0
        self.canvas = Canvas()
        self.document = ResultDocument(results, self.canvas)
        self._loader = ImageLoader(self.canvas, shell.jobs, _load_image)
        self.back = w.make_button(tr("Results"), self.closed.emit, "previous")
        self.title, self.counts = w.ElidedLabel(role="heading"), w.ElidedLabel()
        self.classes: w.ComboBox[int] = w.ComboBox(
            tr("Class"), {}, lambda: self._select_class(self.classes.currentIndex())
        )
        self.classes.setToolTip(
            w.format_tooltip(tr("The class of new and of selected boxes (1 … 9)"))
        )
        self.revert = w.make_button(tr("Discard my fixes"), self._discard_correction, role="link")
        self.confirm = w.make_button(
            tr("All is right (Enter)"), self._on_confirm, "tick", "primary"
        )
        self.advice, self.ranges = w.make_label(wrap=True), w.ElidedLabel(role="muted")
        self._bar = w.set_accessible_name(QProgressBar(textVisible=False), tr("Progress"))
        self._banner = w.make_frame(
            w.make_column(self.advice, self._bar, self.ranges, margin=8, gap=4), "banner"
        )
        self._hint = w.ElidedLabel(
            tr("Drag to add a box. Click a wrong one and press Delete, or choose its class."),
            "muted",
        )
        self._actions = actions = self._bind_actions()
        w.set_enabled(
            actions[ActionId.SEND_FRAME],
            disabled_reason=None if has_project else tr("Open a project first."),
        )
        tools = (
            ActionId.NEW_BOX,
            ActionId.DELETE,
            ActionId.UNDO,
            ActionId.FIT,
            ActionId.SEND_FRAME,
        )
        steps = [w.make_tool_button(actions[key]) for key in (ActionId.PREVIOUS, ActionId.NEXT)]
        top = w.make_row(self.back, 4, *steps, 4, (self.title, 1), self.classes, margin=6, gap=3)
        for action_id in tools:
            top.addWidget(w.make_tool_button(actions[action_id]))
        texts = w.make_column(self.counts, self._hint, gap=0)
        bottom = w.make_row(4, (texts, 1), self.revert, self.confirm, margin=6)
        panels = (w.make_frame(top, "panel"), w.make_frame(bottom, "panel"))
        self.setLayout(w.make_column(panels[0], self._banner, (self.canvas, 1), panels[1], gap=0))
        self.setFocusProxy(self.canvas)
        self.document.changed.connect(self._update_controls)
        results.counted.connect(self._reopen_if_outdated)
        results.reveal_requested.connect(self._reveal_image)
        results.counted.connect(self._update_controls)
        self.canvas.selection_changed.connect(self._update_controls)
        self.canvas.menu_requested.connect(self._show_menu)

    def set_classes(self, names: Sequence[str], colors: dict[int, str]) -> None:
        """List the classes whose indices are the keys of `colors`."""
        self.canvas.select(())
        self.document.colors = colors
        self.classes.set_options({index: names[index] for index in colors})
        for row, color in enumerate(colors.values()):
            self.classes.setItemIcon(row, make_swatch(color))
        self.document.select_class_at(max(0, self.classes.currentIndex()))
        self.document.refresh()

    def browse_images(self, indices: Ints, index: int, xyxy: Corners | None = None) -> None:
        """Show the image `index` among `indices`, with the box at `xyxy` selected."""
        self.is_sampling, self._indices = False, indices
        self._go_to(int(np.argmax(indices == index)))
        if xyxy:
            self.canvas.focus_box(xyxy)

    def clear(self) -> None:
        self.document.open_image(None)
        self._loader.show_image(None, (1, 1))
        self._loader.clear_cache()

    def check_sample(self) -> None:
        """Continue the sample to the next multiple of `SAMPLE_SIZE` images."""
        summary = self._results.summary
        assert summary
        size = (len(summary.sample) // SAMPLE_SIZE + 1) * SAMPLE_SIZE
        self.is_sampling, self._indices = True, summary.sample_order[:size]
        self._go_to_unchecked()

    def _bind_actions(self) -> dict[ActionId, QAction]:
        canvas = self.canvas
        callbacks: dict[ActionId, Callable[..., object]] = {
            ActionId.PREVIOUS: lambda: self._move_by(-1),
            ActionId.NEXT: lambda: self._move_by(1),
            ActionId.CANCEL: self._on_escape,
            ActionId.FIT: canvas.fit_image,
            ActionId.ZOOM_IN: lambda: canvas.zoom_by(1.25),
            ActionId.ZOOM_OUT: lambda: canvas.zoom_by(0.8),
            ActionId.HIDE_NAMES: self._toggle_names,
            ActionId.SEND_FRAME: lambda: self.send_requested.emit(self.document.index),
        }
        editor = BoxEditor(canvas, self.document, self, lambda i: self._move_by(sum(DIRECTIONS[i])))
        actions = bind_actions(canvas, {ActionId.ACCEPT_ALL: self._on_confirm}) | bind_actions(
            self, callbacks
        )
        actions |= editor.actions_by_id | {ActionId.UNDO: self._shell.actions[ActionId.UNDO]}
        actions[ActionId.DELETE].setIcon(load_icon("close"))
        return actions

    def _go_to(self, position: int) -> None:
        batch, self._position = self._results.batch, position
        assert batch is not None
        indices, intensity = (
            self._indices[position : position + 3].tolist(),
            batch.predictor.info.intensity,
        )
        keys = [(batch.paths[index], batch.get_stat(index), intensity) for index in indices]
        self.document.open_image(indices[0])
        self._loader.show_image(keys[0], self.document.size_wh)
        self._loader.prefetch(keys[1:])

    def _reveal_image(self, index: int) -> None:
        if self.document.index not in (None, index) and index in self._indices:
            self._go_to(int(np.argmax(self._indices == index)))

    def _reopen_if_outdated(self) -> None:
        if self.document.index is not None and self.document.is_outdated:
            self._go_to(self._position)

    def _is_checked(self, index: int) -> bool:
        assert self._results.batch is not None
        return self._results.batch.is_checked(index, self.document.colors)

    def _go_to_unchecked(self) -> None:
        checked = map(self._is_checked, self._indices.tolist())
        position = next((i for i, is_checked in enumerate(checked) if not is_checked), None)
        if position is None:
            self.sample_checked.emit()
        else:
            self._go_to(position)

    def _discard_correction(self) -> None:
        if self.document.index is not None:
            self._results.discard_correction(self.document.index)

    def _move_by(self, offset: int) -> None:
        if self.is_sampling and offset > 0 and not self._is_checked(self._indices[self._position]):
            self._shell.notice.emit(tr("Press Enter once this photo's boxes are right."))
        elif 0 <= self._position + offset < len(self._indices):
            self._go_to(self._position + offset)

    def _on_confirm(self) -> None:
        batch = self._results.batch
        assert batch is not None
        if self.is_sampling and self.canvas.message:  # it cannot be read, so the sample skips it
            batch.mark_unreadable(int(self._indices[self._position]), self.canvas.message)
            self._indices = np.delete(self._indices, self._position)
            self._results.recount()
        elif not self.document.confirm_boxes(self.is_sampling):
            return
        if self.is_sampling:
            self._go_to_unchecked()
        else:
            self._move_by(1)

    def _on_escape(self) -> None:
        if self.canvas.selected or self.canvas.is_armed or self.back.isHidden():
            self.canvas.cancel()
        else:
            self.closed.emit()

    def _select_class(self, position: int) -> None:
        self.document.select_class_at(position)
        self.canvas.setFocus()

    def _toggle_names(self) -> None:
        self.canvas.show_names = not self.canvas.show_names
        self.canvas.update()

    def _show_menu(self, point: QPoint) -> None:
        if self.canvas.selected:
            entries = [
                (self.classes.itemText(row), functools.partial(self._select_class, row))
                for row in range(self.classes.count())
            ]
            menu = w.make_menu([(tr("Delete"), self.document.delete_selected)], self)
            menu.addSeparator()
            w.add_menu_entries(menu, entries)
            menu.aboutToHide.connect(menu.deleteLater)
            menu.popup(point)

    def _update_controls(self) -> None:
        document, batch, total = self.document, self._results.batch, len(self._indices)
        if batch is None or document.index is None:
            return
        name = get_relative_path(batch.paths[document.index], batch.root).as_posix()
        self.title.setText(f"{self._position + 1:,} / {total:,}  ·  {name}" if total > 1 else name)
        self.back.setVisible(len(batch) > 1 or self._results.is_watching)
        names = batch.predictor.info.classes
        counts = Counter(names[box.class_index] for box in document.boxes).most_common()
        text = ", ".join(f"{count:,} {name}" for name, count in counts) or tr("Nothing found")
        provenance = document.labels.provenance if document.labels else Provenance.MODEL
        if self._is_checked(document.index):
            text += f"  ·  {tr('Labelled') if provenance is Provenance.LABEL else tr('Checked')}"
        self.counts.setText(text)
        selected = [
            document.boxes[key] for key in self.canvas.selected if key < len(document.boxes)
        ]
        self.classes.set_value(selected[0].class_index if selected else document.class_index)
        self.revert.setVisible(provenance is Provenance.CORRECTION)
        self._actions[ActionId.DELETE].setEnabled(bool(selected))
        w.set_enabled(
            self.confirm, disabled_reason=None if document.colors else tr("Tick a class first.")
        )
        self._banner.setVisible(self.is_sampling)
        if self.is_sampling:
            self._update_banner()

    def _update_banner(self) -> None:
        summary = self._results.summary
        assert summary
        self.advice.setText(
            tr(
                "This photo was drawn at random. Give every object one box of the right class, "
                "and then press Enter. The boxes need not be tight."
            )
        )
        self._bar.setRange(0, len(self._indices))
        self._bar.setValue(sum(map(self._is_checked, self._indices.tolist())))
        ranges = (
            f"{summary.class_names[index]} {text}"
            for index in get_listed_classes(summary)
            if (text := messages.format_range(summary.totals[index]))
        )
        self.ranges.setText(
            tr("Ranges so far: {ranges}", ranges="  ·  ".join(ranges))
            if summary.uses_sample
            else tr("Ranges appear here after the first few photos.")
        )

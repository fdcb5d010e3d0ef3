"""The grid of images or box crops, with bulk edits of the selection."""

import functools
from collections.abc import Callable, Sequence

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QMenu, QWidget

from app.domain.edits import Edit
from app.services.labelling import edits
from app.services.system.model_queue import Priority
from app.state.qt_images import ThumbnailKey
from app.state.session import Session
from app.ui.actions import ActionId, bind_actions
from app.ui.commands.bulk import apply_bulk_edit
from app.ui.commands.foundation import ensure_foundation
from app.ui.common import widgets as w
from app.ui.common.filters import FilterControls
from app.ui.common.marks import Mark
from app.ui.common.states import get_split_names, get_state_color
from app.ui.common.tile_grid import Tile, TileGrid
from app.ui.shell import Shell
from app.workers.jobs import Job, LatestJobRunner
from yolocore.language import tr, tr_n


class DatasetBrowser(QWidget):
    """The Data page's grid, with its filters and bulk edit menu."""

    def __init__(self, shell: Shell, session: Session) -> None:
        super().__init__()
        self._shell, self._session, self._query_runner = shell, session, LatestJobRunner(shell.jobs)
        self._shows_boxes = False
        self._ids: Sequence[int] = []
        self._current_view: object = None
        self.grid = TileGrid(tr("Images and boxes"), shell.jobs)
        self.grid.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.filters = filters = FilterControls(session, self)
        similarity_orders: dict[str | None, str] = {
            None: tr("Not by their look"),
            "similarity": tr("Similar ones together"),
            "disagreement": tr("Least like their class first"),
        }
        self.box_order = w.ComboBox(tr("Order of boxes"), similarity_orders, self._on_order_changed)
        self._box_order: str | None = None
        self._count_label = w.make_label(role="muted")
        self.menu = QMenu()
        self.menu.aboutToShow.connect(self._fill_menu)
        self._edit_button = w.make_menu_button(tr("Change the selected"), self.menu, "down")
        controls = (
            filters.name,
            filters.state,
            filters.label_class,
            filters.split,
            filters.box_count,
            filters.box_size,
            filters.order,
        )
        footer = w.make_row(
            self._count_label,
            (filters.clear_button, 1),
            w.STRETCH,
            self.box_order,
            self._edit_button,
        )
        self.setLayout(
            w.make_column(
                w.make_row(*((control, 1) for control in controls), gap=6), (self.grid, 1), footer
            )
        )
        self.setFocusProxy(self.grid)
        filters.show_selection()
        self.box_order.hide()

        bind_actions(
            self.grid, {ActionId.DELETE: self._delete_selected, ActionId.CLASS: self._assign_class}
        )
        self.grid.activated.connect(self._open_item)
        self.grid.selection_changed.connect(self._update_footer)
        self.grid.customContextMenuRequested.connect(self._open_menu)
        session.list_changed.connect(self._refresh_if_visible)
        session.edited.connect(self._refresh_if_visible)
        session.files_changed.connect(self.grid.thumbnails.clear)

    def set_box_mode(self, shows_boxes: bool) -> None:
        if shows_boxes != self._shows_boxes:
            self._shows_boxes = shows_boxes
            self.box_order.setVisible(shows_boxes)
            self._show_items([])
        self.refresh()

    def refresh(self) -> None:
        store, selection = self._session.store, self._session.selection
        if self._shows_boxes and self._box_order:
            self.grid.refresh()
            self._sort_boxes()
        elif self._shows_boxes:
            self.grid.refresh()
            self._query_runner.submit(lambda job: store.get_box_ids(selection), self._show_items)
        else:
            self._query_runner.cancel()
            self._show_items(self._session.image_ids)

    def _on_order_changed(self) -> None:
        order = self.box_order.value

        def apply_order() -> None:
            self.box_order.set_value(order)
            self._box_order, self._current_view = order, None
            self.refresh()

        if order:
            self.box_order.set_value(self._box_order)  # it stays, if the user declines
            reason = tr("Boxwright can sort boxes by what they look like.")
            ensure_foundation(self._shell, self, reason, apply_order)
        else:
            apply_order()

    def _sort_boxes(self) -> None:
        """Sort the listed boxes. An edit keeps their order, for the user to work through."""
        project, selection, order = self._session.project, self._session.selection, self._box_order
        sorted_ids = self._ids if self._current_view == self._get_view() else ()

        def sort_boxes(job: Job) -> list[int]:
            from app.services.assist.box_order import sort_by_disagreement, sort_by_similarity

            ids = project.store.get_box_ids(selection)
            if (listed := set(ids)) <= set(sorted_ids):
                return [box_id for box_id in sorted_ids if box_id in listed]
            sort = sort_by_similarity if order == "similarity" else sort_by_disagreement
            return sort(project, ids, job.progress)

        def on_error(message: str) -> None:
            self.box_order.set_value(None)
            self._on_order_changed()
            self._shell.jobs.failed.emit(message)

        self._query_runner.submit(
            sort_boxes,
            self._show_items,
            title=tr("Sorting boxes"),
            on_error=on_error,
            priority=Priority.REQUESTED,
        )

    def _get_view(self) -> object:
        return self._session.selection, self._shows_boxes

    def _refresh_if_visible(self) -> None:
        if self.isVisible():
            self.refresh()

    def _show_items(self, ids: Sequence[int]) -> None:
        if ids and ids == self._ids:
            self._current_view = self._get_view()
            self.grid.refresh()
            return
        view = self._get_view()
        self._ids, keep_position, self._current_view = ids, view == self._current_view, view
        self.grid.empty_text = tr("Nothing to show. Add images, or widen the filter.")
        self.grid.set_tiles(
            len(ids),
            self._make_box_tile if self._shows_boxes else self._make_image_tile,
            keep_position,
        )

    def _make_image_tile(self, index: int) -> Tile:
        session = self._session
        image, boxes = next(session.store.iter_labels([self._ids[index]]))
        marks = [
            Mark(box.xyxy, session.classes[box.class_id].color)
            for box in boxes
            if box.class_id in session.classes
        ]
        return Tile(
            ThumbnailKey.from_image(image, session.intensity),
            marks,
            image.path.stem,
            get_state_color(image.state),
            image.split or "",
        )

    def _make_box_tile(self, index: int) -> Tile | None:
        session = self._session
        for box in session.store.get_boxes([self._ids[index]]):
            if label_class := session.classes.get(box.class_id):
                cutout = ThumbnailKey.from_image(
                    session.store.get_image(box.image_id), session.intensity, around=box.xyxy
                )
                return Tile(
                    cutout,
                    [Mark(box.xyxy, label_class.color)],
                    label_class.name,
                    label_class.color,
                )
        return None  # the box was deleted, and the id list is being reloaded

    def _get_selected_ids(self) -> list[int]:
        return [self._ids[index] for index in self.grid.selected]

    def _update_footer(self) -> None:
        total_text = (
            tr_n("{count:,} box", "{count:,} boxes", len(self._ids))
            if self._shows_boxes
            else tr_n("{count:,} image", "{count:,} images", len(self._ids))
        )
        selected_text = tr("{count:,} selected", count=len(self.grid.selected))
        self._count_label.setText(
            f"{total_text}  ·  {selected_text}" if self.grid.selected else total_text
        )
        w.set_enabled(
            self._edit_button,
            disabled_reason=None
            if self.grid.selected
            else tr("Select some first: click, Shift+click or Ctrl+A."),
        )

    def _open_item(self, index: int) -> None:
        if self._shows_boxes:
            for box in self._session.store.get_boxes([self._ids[index]]):
                self._shell.image_requested.emit(box.image_id, box.xyxy)
        else:
            self._shell.image_requested.emit(self._ids[index], None)

    def _open_menu(self, point: QPoint) -> None:
        if self.grid.selected:
            self.menu.popup(self.grid.mapToGlobal(point))

    def _fill_menu(self) -> None:
        self.menu.clear()
        ids = self._get_selected_ids()

        def make_entry(text: str, edit: Edit) -> tuple[str, Callable[[], None]]:
            return text, functools.partial(self._apply_edit, edit)

        if self._shows_boxes:
            classes = self._session.classes.values()
            w.add_menu_entries(
                self.menu.addMenu(tr("Class")),
                (
                    make_entry(label_class.name, edits.reclass_boxes(ids, label_class.id))
                    for label_class in classes
                ),
            )
            w.add_menu_entries(self.menu, [(tr("Delete"), self._delete_selected)])
            return
        splits = (*get_split_names().items(), (None, tr("Let Boxwright choose")))
        w.add_menu_entries(
            self.menu.addMenu(tr("Move to a split")),
            (make_entry(text, edits.move_to_split(ids, split)) for split, text in splits),
        )
        entries = [
            make_entry(tr("Exclude from training"), edits.exclude_images(ids, True)),
            make_entry(tr("Include again"), edits.exclude_images(ids, False)),
            (tr("Remove from the project (the files stay)"), self._delete_selected),
        ]
        w.add_menu_entries(self.menu, entries)

    def _delete_selected(self) -> None:
        if ids := self._get_selected_ids():
            self._apply_edit(
                edits.delete_boxes(ids) if self._shows_boxes else edits.remove_images(ids)
            )

    def _assign_class(self, class_index: int) -> None:
        if self._shows_boxes and self.grid.selected:
            for class_id in list(self._session.classes)[class_index : class_index + 1]:
                self._apply_edit(edits.reclass_boxes(self._get_selected_ids(), class_id))

    def _apply_edit(self, edit: Edit) -> None:
        apply_bulk_edit(self._shell, self._session, edit, len(self.grid.selected), self)

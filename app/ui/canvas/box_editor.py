"""The gestures and keys that edit boxes, whichever document holds them."""

import functools
from collections.abc import Callable
from typing import Protocol

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from app.domain.labels import Corners
from app.ui.actions import ActionId, bind_actions
from app.ui.canvas.canvas import Canvas
from app.ui.common.marks import to_rect
from yolocore.language import tr_noop

DIRECTIONS = ((-1, 0), (1, 0), (0, -1), (0, 1))  # in the order of the arrow keys' actions


class BoxDocument(Protocol):
    """The boxes behind a canvas's marks. Each method stores its change as one undo step."""

    def add_box(self, xyxy: Corners) -> None: ...

    def reshape_boxes(self, corners: dict[int, Corners], title: str) -> None: ...

    def delete_selected(self) -> None: ...

    def select_class_at(self, index: int) -> None:
        """Set the class of the next box and of the selected boxes."""


class BoxEditor(QObject):
    """Binds the editing keys on `page`, and passes them and the canvas's gestures to `document`."""

    def __init__(
        self,
        canvas: Canvas,
        document: BoxDocument,
        page: QWidget,
        on_idle_arrow: Callable[[int], object] = lambda direction: None,
    ) -> None:
        """`on_idle_arrow` receives an arrow key's direction while no box is selected."""
        super().__init__(canvas)
        self._canvas, self._document, self._on_idle_arrow = canvas, document, on_idle_arrow
        on_page: dict[ActionId, Callable[..., object]] = {
            ActionId.NEW_BOX: lambda: canvas.set_armed(not canvas.is_armed),
            ActionId.CLASS: document.select_class_at,
            ActionId.SELECT_ALL: lambda: canvas.select(canvas.marks),
            ActionId.DELETE: document.delete_selected,
        }
        # Lists and fields need these keys for themselves.
        on_canvas: dict[ActionId, Callable[..., object]] = {
            ActionId.NEXT_BOX: self._select_next,
            ActionId.NUDGE: self._move_selected,
            ActionId.NUDGE_LARGE: functools.partial(self._move_selected, distance=10),
            ActionId.RESIZE: self._resize_selected,
        }
        self.actions_by_id: dict[ActionId, QAction] = bind_actions(page, on_page) | bind_actions(
            canvas, on_canvas
        )
        canvas.drawn.connect(self._add_box)
        canvas.reshaped.connect(self._reshape_boxes)
        canvas.armed_changed.connect(self.actions_by_id[ActionId.NEW_BOX].setChecked)

    def _add_box(self, xyxy: Corners) -> None:
        self._document.add_box(xyxy)
        self._canvas.lock_selection()

    def _reshape_boxes(self, corners: dict[int, Corners], title: str) -> None:
        marks = self._canvas.marks
        if changed := {
            key: xyxy
            for key, xyxy in corners.items()
            if xyxy != marks[key].xyxy and to_rect(xyxy).isValid()
        }:
            self._document.reshape_boxes(changed, title)

    def _select_next(self, backwards: int) -> None:
        canvas = self._canvas
        if keys := list(canvas.marks)[:: -1 if backwards else 1]:
            index = next((index for index, key in enumerate(keys) if key in canvas.selected), -1)
            canvas.reveal_mark(keys[(index + 1) % len(keys)])

    def _move_selected(self, direction: int, distance: int = 1) -> None:
        if not self._canvas.selected:
            self._on_idle_arrow(direction)
            return
        dx, dy = DIRECTIONS[direction]
        corners = self._canvas.shift_selected(dx * distance, dy * distance)
        self._reshape_boxes(corners, tr_noop("move boxes"))

    def _resize_selected(self, direction: int) -> None:
        (dx, dy), bounds = DIRECTIONS[direction], self._canvas.bounds
        corners = {
            key: (x1, y1, min(x2 + dx, bounds.width()), min(y2 + dy, bounds.height()))
            for key, (x1, y1, x2, y2) in self._canvas.shift_selected(0, 0).items()
        }
        self._reshape_boxes(corners, tr_noop("resize a box"))

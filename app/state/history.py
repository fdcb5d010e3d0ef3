"""The window's undo stack. Its index moves only after a command has been applied."""

from collections.abc import Callable
from typing import Protocol, cast

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from yolocore.language import tr


class Command(Protocol):
    def apply(self) -> "Command | None":
        """Apply the change and return its inverse, or None if it failed."""

    def reveal(self) -> None:
        """Bring the subject of the change into view."""


class _Step(QUndoCommand):
    """One undo step. `command` undoes or redoes it, whichever comes next."""

    def __init__(self, title: str, command: Command) -> None:
        super().__init__(tr(title))
        self.command = command


class History(QObject):
    step_applied = Signal(str, object)  # a message on the undone or redone step, and its `Command`

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.stack = QUndoStack(self)

    def push(self, title: str, inverse: Command) -> None:
        """Record an applied change by its `title` and `inverse`."""
        self.stack.push(_Step(title, inverse))

    def undo(self) -> None:
        if self.stack.canUndo():
            message = tr("Undone: {edit}.", edit=self.stack.undoText())
            self._apply_step(self.stack.index() - 1, self.stack.undo, message)

    def redo(self) -> None:
        if self.stack.canRedo():
            message = tr("Redone: {edit}.", edit=self.stack.redoText())
            self._apply_step(self.stack.index(), self.stack.redo, message)

    def _apply_step(self, index: int, move_index: Callable[[], None], message: str) -> None:
        step = cast(_Step, self.stack.command(index))
        if inverse := step.command.apply():
            step.command = inverse
            move_index()
            self.step_applied.emit(message, inverse)

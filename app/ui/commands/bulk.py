"""Bulk edits, which are preceded by a backup."""

from PySide6.QtWidgets import QWidget

from app.domain.edits import Edit
from app.state.session import Session
from app.ui.shell import Shell
from yolocore.language import tr

MIN_BULK_COUNT = 20  # images or boxes


def apply_bulk_edit(
    shell: Shell,
    session: Session,
    edit: Edit,
    item_count: int,
    parent: QWidget,
    success_message: str = "",
) -> None:
    """Apply `edit`, then show `success_message`.

    If `item_count` is at least `MIN_BULK_COUNT`, back up the project first. The window is disabled
    during the backup, so that edits stay in order.
    """
    if item_count < MIN_BULK_COUNT:
        if session.apply_edit(edit) and success_message:
            shell.notice.emit(success_message)
        return
    window, focus_widget = parent.window(), parent.window().focusWidget()

    def enable_window() -> None:
        window.setEnabled(True)
        if focus_widget:
            focus_widget.setFocus()

    def apply_edit(_: None) -> None:
        if session.apply_edit(edit):
            shell.notice.emit(
                success_message or tr("Done: {edit}. Undo takes it back.", edit=tr(edit.title))
            )

    window.setEnabled(False)
    shell.jobs.start(
        session,
        lambda job: session.project.create_backup("before a bulk change"),
        apply_edit,
        title=tr("Backing up"),
        on_end=enable_window,
    )

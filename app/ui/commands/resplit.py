"""The command that reassigns a project's splits."""

from PySide6.QtWidgets import QWidget

from app.domain.edits import Edit
from app.services.datasets.splitting import reassign_splits
from app.state.session import Session
from app.ui.commands.bulk import MIN_BULK_COUNT, apply_bulk_edit
from app.ui.shell import Shell
from yolocore.language import tr


def start_resplit(shell: Shell, session: Session, parent: QWidget) -> None:
    """Compute new splits in a job, and apply them as one undoable edit."""

    def apply_edit(edit: Edit) -> None:
        message = tr("The images are split anew. Train again for a true score.")
        apply_bulk_edit(shell, session, edit, MIN_BULK_COUNT, parent, message)

    project = session.project
    shell.jobs.start(
        parent,
        lambda job: reassign_splits(project, job.progress),
        apply_edit,
        title=tr("Splitting"),
    )

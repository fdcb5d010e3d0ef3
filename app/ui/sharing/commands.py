"""The File menu's Pack and Merge commands."""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from PySide6.QtWidgets import QProgressBar, QWidget

from app.domain.edits import Edit
from app.domain.file_names import sanitize_name
from app.services.project.projects import is_project
from app.services.sharing.merge_edit import ConflictResolution, prepare_merge
from app.services.sharing.merge_journal import finish_merge
from app.services.sharing.merge_plan import MergePlan, plan_merge
from app.services.sharing.packs import (
    PACK_SUFFIX,
    PackReport,
    open_project_copy,
    pack_project,
    read_pack_lineage_id,
)
from app.services.system.paths import find_unused_path
from app.state.session import Session
from app.ui.common import dialogs
from app.ui.common import widgets as w
from app.ui.sharing.merge_dialog import MergeDialog
from app.ui.shell import Shell
from app.workers.jobs import Job
from yolocore.language import tr


def save_pack_origin(shell: Shell, pack_path: Path, project_directory: Path) -> None:
    shell.settings.set(f"family/{read_pack_lineage_id(pack_path)}", str(project_directory))


def find_pack_origin(shell: Shell, pack_path: Path) -> Path | None:
    """Return the directory of the local project that `pack_path` is a copy of, or None."""
    directory = shell.settings.get(f"family/{read_pack_lineage_id(pack_path)}", "")
    return Path(directory) if directory and is_project(Path(directory)) else None


def prompt_pack(shell: Shell, session: Session, parent: QWidget) -> None:
    project = session.project

    def start_pack(destination: Path) -> None:
        def show_report(report: PackReport) -> None:
            text = tr(
                "Send {name} to your colleague, who drops it on Boxwright. When they send you "
                "theirs, drop that here to merge their work. You can both label meanwhile.",
                name=destination.name,
            )
            save_pack_origin(shell, destination, project.directory)
            dialogs.show_saved(parent, text, destination, dialogs.format_problems(report.problems))

        session.finish_image()
        shell.jobs.start(
            session,
            lambda job: pack_project(project, destination, job.progress),
            show_report,
            title=tr("Packing"),
        )

    default_path = Path.home() / f"{sanitize_name(project.name)}{PACK_SUFFIX}"
    dialogs.prompt_destination(
        parent, tr("Pack for a colleague"), find_unused_path(default_path), start_pack
    )


def prompt_merge(shell: Shell, session: Session, parent: QWidget) -> None:
    name_filter = dialogs.make_name_filter(tr("Packed projects"), (PACK_SUFFIX, ".sqlite"))
    dialogs.prompt_file(
        parent,
        tr("Merge a colleague's work"),
        name_filter,
        lambda path: start_merge(shell, session, parent, path),
    )


def start_merge(shell: Shell, session: Session, parent: QWidget, path: Path) -> None:
    """Merge the pack or project at `path`.

    Modal dialogs block edits, which would invalidate the merge plan.
    """
    project, cleanup = session.project, ExitStack()

    def build_plan(job: Job) -> MergePlan:
        with ExitStack() as stack:
            other_project = stack.enter_context(open_project_copy(path, project, job.progress))
            plan = plan_merge(project, other_project, job.progress)
            cleanup.push(stack.pop_all())
            return plan

    def show_plan(plan: MergePlan) -> None:
        dialog = MergeDialog(parent, plan, shell.jobs, session.intensity)
        dialog.accepted.connect(lambda: start_preparation(plan, dialog.resolutions))
        dialog.rejected.connect(lambda: shell.jobs.start(session, lambda job: cleanup.close()))
        dialogs.open_dialog(dialog)

    def start_preparation(plan: MergePlan, resolutions: dict[int, ConflictResolution]) -> None:
        def prepare_edit(job: Job) -> Edit:
            with cleanup:
                return prepare_merge(project, plan, resolutions, job.progress)

        dialogs.open_dialog(_ProgressDialog(shell, parent, tr("Merging"), prepare_edit, apply_edit))

    def apply_edit(edit: Edit) -> None:
        is_applied = session.apply_edit(edit)
        finish_merge(project.store)
        if is_applied:
            shell.notice.emit(tr("Their work is merged. Undo takes it back."))

    session.finish_image()
    dialogs.open_dialog(_ProgressDialog(shell, parent, tr("Comparing"), build_plan, show_plan))


class _ProgressDialog(dialogs.FormDialog):
    """A modal dialog that blocks edits while a job runs, and closes only when the job ends."""

    def __init__[Result](
        self,
        shell: Shell,
        parent: QWidget,
        title: str,
        task: Callable[[Job], Result],
        on_done: Callable[[Result], object],
    ) -> None:
        progress_bar = w.set_accessible_name(QProgressBar(textVisible=False, maximum=0), title)
        super().__init__(parent, title, w.make_column(progress_bar), "")
        self.confirm_button.hide()
        self._progress_bar = progress_bar
        self._job = shell.jobs.start(parent, task, on_done, on_end=self.accept)
        self._job.progress_changed.connect(self._show_progress)

    def reject(self) -> None:
        self._job.stop()

    def _show_progress(self) -> None:
        self._progress_bar.setMaximum(self._job.last_progress.total)
        self._progress_bar.setValue(self._job.last_progress.done)

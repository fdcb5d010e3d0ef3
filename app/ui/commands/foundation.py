"""The consent to download the foundation models."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QWidget

from app.services.system import foundation
from app.ui.common import dialogs
from app.ui.shell import Shell
from app.workers.jobs import Job
from yolocore.language import tr


def ensure_foundation(
    shell: Shell, parent: QWidget, reason: str, on_ready: Callable[[], object]
) -> None:
    """Call `on_ready` once the models are on this computer. If they are not, ask first."""
    if foundation.has_foundation():
        on_ready()
        return

    def start_job(task: Callable[[Job], None], title: str) -> None:
        def on_done(_: None) -> None:
            shell.foundation_added.emit()
            on_ready()

        shell.jobs.start(parent, task, on_done, title=title)

    def start_download() -> None:
        start_job(lambda job: foundation.download_foundation(job.progress), tr("Downloading"))

    def start_copy(directory: Path) -> None:
        start_job(lambda job: foundation.copy_foundation(directory), tr("Copying"))

    choices = {
        tr("Download"): start_download,
        tr("Choose a folder…"): lambda: dialogs.prompt_directory(
            parent, tr("A folder with DINOv2 and SAM 2.1"), start_copy
        ),
    }
    dialogs.show_message(parent, f"{reason}\n\n{foundation.describe_download()}", choices=choices)

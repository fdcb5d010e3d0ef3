"""Selection of the initial weights. The user is prompted once, with no silent fallback."""

from collections.abc import Callable, Mapping
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from app.services.system import weights
from app.state.session import Session
from app.ui.common import dialogs
from app.ui.shell import Shell
from app.workers.jobs import Job
from yolocore.language import tr
from yolocore.model.spec import SizeName
from yolocore.weights.model_file import load_model
from yolocore.weights.published import LICENCE

PUBLISHED, RANDOM = "published", "random"  # any other source is a file path


def prompt_published_weights(
    shell: Shell,
    parent: QWidget,
    size: SizeName,
    reason: str,
    on_file: Callable[[Path], object],
    extra_choices: Mapping[str, Callable[[], object]] | None = None,
) -> None:
    """Ask whether to download the published weights or to choose a file."""

    def start_download() -> None:
        shell.jobs.start(
            parent,
            lambda job: weights.download_weights(size, job.progress),
            on_file,
            title=tr("Downloading"),
        )

    choices = {
        tr("Download"): start_download,
        tr("Choose a file…"): lambda: prompt_model_file(shell, parent, on_file),
    }
    dialogs.show_message(
        parent, f"{reason}\n\n{tr(LICENCE)}", choices={**choices, **(extra_choices or {})}
    )


def prompt_model_file(shell: Shell, parent: QWidget, on_file: Callable[[Path], object]) -> None:
    def start_validation(path: Path) -> None:
        def validate_model(job: Job) -> Path:
            load_model(path)
            weights.cache_if_published(path)
            return path

        shell.jobs.start(parent, validate_model, on_file)

    name_filter = dialogs.make_name_filter(tr("Models"), (".pt", ".safetensors"))
    dialogs.prompt_file(parent, tr("A YOLOv5 or Boxwright model"), name_filter, start_validation)


class InitialWeights(QObject):
    """A project's source of initial weights: published, random, or a file."""

    changed = Signal()

    def __init__(self, shell: Shell, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self._shell, self._parent_widget = shell, parent
        self._settings_key = shell.settings.make_path_key("start", session.project.directory)

    @property
    def source(self) -> str:
        return self._shell.settings.get(self._settings_key, PUBLISHED)

    def set_source(self, source: str) -> None:
        self._shell.settings.set(self._settings_key, source)
        self.changed.emit()

    def is_ready(self, size: SizeName) -> bool:
        return self.source != PUBLISHED or weights.find_local_weights(size) is not None

    def get_path(self, size: SizeName) -> Path | None:
        if self.source in (PUBLISHED, RANDOM):
            return weights.find_local_weights(size) if self.source == PUBLISHED else None
        return Path(self.source)

    def resolve_path(self, size: SizeName, on_resolved: Callable[[Path | None], object]) -> None:
        """Call `on_resolved` with the weights path, or with None for random weights.

        If the published weights of `size` are missing, prompt first. Cancelling calls nothing.
        """
        if self.is_ready(size):
            on_resolved(self.get_path(size))
            return

        def use_source(source: str) -> None:
            self.set_source(
                PUBLISHED if source != RANDOM and weights.find_local_weights(size) else source
            )
            on_resolved(self.get_path(size))

        reason = tr(
            "Training is quickest, and needs the fewest images, from the published YOLOv5 weights. "
            "They come once from github.com. You can also use a file that you have, or start from "
            "random weights."
        )
        extra_choices = {tr("Start from random weights"): lambda: use_source(RANDOM)}
        prompt_published_weights(
            self._shell,
            self._parent_widget,
            size,
            reason,
            lambda path: use_source(str(path)),
            extra_choices,
        )

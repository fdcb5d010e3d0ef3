"""The dialog that installs GPU support."""

from collections.abc import Callable

from PySide6.QtCore import QCoreApplication, Qt
from PySide6.QtWidgets import QProgressBar, QPushButton, QWidget

from app.services.system import extras, gpu_support
from app.ui.common import dialogs
from app.ui.common import widgets as w
from app.workers.jobs import JobRunner
from yolocore.language import tr


class InstallDialog(dialogs.FormDialog):
    """A dialog that confirms the download of an extra, and then shows its progress or error.

    It has its own `Jobs`, so that the user can keep working, and switch projects, during the
    download.
    """

    def __init__(self, parent: QWidget, title: str) -> None:
        self.text, self.status = w.make_label(wrap=True), w.make_label(role="muted")
        self.error = w.make_label(role="warning", wrap=True)
        self.progress_bar = w.set_accessible_name(QProgressBar(textVisible=False), tr("Progress"))
        content = w.make_column(self.text, self.error, self.progress_bar, self.status, w.STRETCH)
        super().__init__(parent.window(), title, content, tr("Download"))
        self.jobs = JobRunner(self)
        self.jobs.changed.connect(self._show_progress)
        self.jobs.failed.connect(self._show_error)
        self.finished.connect(self.jobs.stop_all)
        if application := QCoreApplication.instance():
            application.aboutToQuit.connect(self.jobs.stop_all)
        self._extra: extras.Extra | None = None
        self._on_installed: Callable[[], object] = lambda: None
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumSize(480, 240)
        self.error.hide()
        self._show_progress()

    def offer_extra(
        self, extra: extras.Extra, text: str, on_installed: Callable[[], object]
    ) -> None:
        self._extra, self._on_installed = extra, on_installed
        self.text.setText(text)
        self._show_progress()

    def accept(self) -> None:
        if extra := self._extra:
            self.error.hide()
            self.jobs.start(
                self,
                lambda job: extras.install_extra(extra, job.progress),
                lambda _: self._finish_install(),
                title=tr("Downloading"),
            )

    def _finish_install(self) -> None:
        super().accept()
        self._on_installed()

    def _show_progress(self) -> None:
        job = next(iter(self.jobs.running), None)
        self.progress_bar.setVisible(job is not None)
        self.confirm_button.setVisible(self._extra is not None and job is None)
        report = job.last_progress if job else None
        text = tr(report.stage) if report else ""
        if report and report.total:
            text = tr(
                "{done:,} of about {total:,} MB. You can go on working meanwhile.",
                done=report.done // 10**6,
                total=report.total // 10**6,
            )
        w.show_text(self.status, text)
        self.progress_bar.setRange(0, report.total // 10**4 if report else 0)
        self.progress_bar.setValue(report.done // 10**4 if report else 0)

    def _show_error(self, message: str) -> None:
        w.show_text(self.error, f"{message}\n\n{tr('Boxwright works as before.')}")
        self.adjustSize()


def offer_gpu_support(parent: QWidget) -> None:
    window = parent.window()
    if not (dialog := _open_dialog(window, tr("GPU support"))):
        return

    def show_restart_message() -> None:
        dialogs.show_message(
            window, tr("GPU support is installed. Start Boxwright again to use it.")
        )

    def offer_build(gpu: gpu_support.Gpu, extra: extras.Extra) -> None:
        if extras.is_installed(extra):
            dialog.reject()
            show_restart_message()
            return
        text = tr(
            "Training is much faster on your {card}. That needs PyTorch's build for NVIDIA cards, "
            "a download of about {size:.1f} GB, which comes once from pytorch.org.",
            card=gpu.name,
            size=extra.megabytes / 1000,
        )
        dialog.offer_extra(extra, text, show_restart_message)

    def select_build(job: object) -> tuple[gpu_support.Gpu, extras.Extra]:
        gpu = gpu_support.find_gpu()
        return gpu, gpu_support.select_gpu_extra(gpu)

    dialog.jobs.start(
        dialog, select_build, lambda result: offer_build(*result), title=tr("GPU support")
    )


def make_gpu_button(parent: QWidget, role: str = "link") -> QPushButton:
    """Return a button that offers GPU support. It is hidden unless an NVIDIA GPU is unused."""
    button = w.make_button(
        tr("Use your NVIDIA card…"), lambda: offer_gpu_support(parent), role=role
    )
    button.setParent(parent)
    button.setVisible(gpu_support.has_unused_gpu())
    return button


def _open_dialog(parent: QWidget, title: str) -> InstallDialog | None:
    """Return a new dialog, or activate the open one with this `title` and return None."""
    for existing in parent.window().findChildren(InstallDialog):
        if existing.isVisible() and existing.windowTitle() == title:
            existing.activateWindow()
            return None
    dialog = InstallDialog(parent, title)
    dialog.show()
    return dialog

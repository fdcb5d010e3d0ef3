"""Application startup: language, theme, exception logging and the main window."""

import gc
import logging
import os
import sys
import threading
import traceback
from logging.handlers import RotatingFileHandler
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import (
    QCoreApplication,
    QLibraryInfo,
    QLocale,
    QObject,
    Qt,
    QTimer,
    QTranslator,
    Signal,
)
from PySide6.QtWidgets import QApplication

import resources
from app.services.system.paths import get_data_directory
from app.services.system.torch_preload import install_torch_preloader
from app.state.settings import Settings
from app.ui.common import dialogs
from app.ui.common.theme import apply_theme, load_icon
from yolocore.language import install_translator, tr


def run_window(path: str | None) -> int:
    application = QApplication(sys.argv[:1])
    configure_application(application)
    ExceptionReporter(application).install_hooks()
    collect_garbage_on_gui_thread(application)
    from app.ui.window import MainWindow

    window = MainWindow()
    window.show()
    if path:
        window.project_opener.open_paths([Path(path)])
    QTimer.singleShot(2000, window, window.status.detect_device)
    return application.exec()


def configure_application(application: QApplication) -> None:
    settings = Settings()
    application.setApplicationName("Boxwright")
    application.setStyle("Fusion")
    application.setWindowIcon(load_icon("boxwright"))
    font = application.font()
    if sys.platform == "linux":
        font.setFamilies(["Inter", "Noto Sans", *font.families()])
    font.setPixelSize(13)
    application.setFont(font)
    install_language(application, settings.get("language", "system"))
    apply_theme(application, settings.get("theme", "system"))
    application.styleHints().colorSchemeChanged.connect(
        lambda: apply_theme(application, Settings().get("theme", "system"))
    )
    # torch's idle threads busy-wait, which starves the GUI thread and each other on few cores.
    os.environ.setdefault("GOMP_SPINCOUNT", "20000")
    os.environ.setdefault("KMP_BLOCKTIME", "1")
    install_torch_preloader()
    sys.setswitchinterval(0.001)  # the GUI thread waits this long for the GIL after each Qt call


def install_language(application: QApplication, language: str) -> None:
    for translator in application.findChildren(QTranslator):
        application.removeTranslator(translator)
    locale = QLocale() if language == "system" else QLocale(language)
    app_translator = QTranslator(application)
    is_english = QLocale(locale.uiLanguages()[0]).language() == QLocale.Language.English
    if not is_english and app_translator.load(
        locale, "boxwright", "_", str(resources.DIRECTORY / "translations")
    ):
        application.installTranslator(app_translator)
        qt_translator = QTranslator(application)
        if qt_translator.load(
            locale, "qtbase", "_", QLibraryInfo.path(QLibraryInfo.LibraryPath.TranslationsPath)
        ):
            application.installTranslator(qt_translator)
    install_translator(
        lambda text, count: QCoreApplication.translate("Boxwright", text, None, count)
    )


def collect_garbage_on_gui_thread(parent: QObject) -> None:
    """Replace automatic garbage collection with a timer on the GUI thread.

    Automatic collection can run on any thread, and freeing a widget off the GUI thread crashes.
    """

    def collect_garbage() -> None:
        exceeds_threshold = [
            count > threshold
            for count, threshold in zip(gc.get_count(), gc.get_threshold(), strict=True)
        ]
        if exceeds_threshold[0]:
            gc.collect(2 if all(exceeds_threshold) else int(exceeds_threshold[1]))

    gc.disable()
    timer = QTimer(parent, interval=200)
    timer.timeout.connect(collect_garbage)
    timer.start()


class ExceptionReporter(QObject):
    """Logs each unhandled exception and shows it in a dialog, without exiting."""

    _exception_raised = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.log_file = get_data_directory() / "boxwright.log"
        self._logger = logging.Logger("boxwright")
        self._reported_tracebacks: set[str] = set()
        self._exception_raised.connect(self._show_dialog, Qt.ConnectionType.QueuedConnection)

    def install_hooks(self) -> None:
        self.log_file.parent.mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(
            self.log_file, maxBytes=2**20, backupCount=1, encoding="utf-8", delay=True
        )
        handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
        self._logger.addHandler(handler)
        sys.excepthook = self.report_exception
        threading.excepthook = lambda args: self.report_exception(
            args.exc_type, args.exc_value, args.exc_traceback
        )

    def report_exception(
        self,
        error_type: type[BaseException],
        error: BaseException | None,
        error_traceback: TracebackType | None,
    ) -> None:
        if error_type is KeyboardInterrupt:
            QApplication.closeAllWindows()
            return
        details = "".join(traceback.format_exception(error_type, error, error_traceback))
        if details not in self._reported_tracebacks:  # a paint error would recur indefinitely
            self._reported_tracebacks.add(details)
            self._logger.error(details)
            self._exception_raised.emit(details)

    def _show_dialog(self, details: str) -> None:
        text = tr(
            "Something went wrong inside Boxwright. Your labels are saved, and you can go on "
            "working. The details are also in {file}.",
            file=self.log_file,
        )
        windows = [
            widget for widget in QApplication.topLevelWidgets() if widget.inherits("QMainWindow")
        ]
        choices = {tr("Copy the details"): lambda: QApplication.clipboard().setText(details)}
        dialogs.show_message(windows[0] if windows else None, text, details, choices)

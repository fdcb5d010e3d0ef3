"""The main window: page sidebar, menus and status bar."""

import importlib
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, cast

from PySide6.QtCore import QByteArray, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QStackedWidget, QToolButton, QWidget

from app.domain.labels import Corners
from app.services.project.projects import Project
from app.state.assistant import Assistant
from app.state.session import Session
from app.state.training import TrainingController
from app.ui import help_dialogs
from app.ui.actions import ActionId
from app.ui.common import dialogs
from app.ui.common import widgets as w
from app.ui.common.theme import load_icon
from app.ui.data.import_controller import ImportController
from app.ui.menus import MenuController
from app.ui.shell import OpenProject, Page, Shell
from app.ui.start.page import StartPage
from app.ui.start.project_opener import ProjectOpener
from app.ui.status_bar import StatusBar
from yolocore.language import tr

if TYPE_CHECKING:
    from app.ui.detect.page import DetectPage
    from app.ui.label.page import LabelPage

_DEFAULT_SIZE = QSize(1360, 820)
_STANDALONE_PAGES = (Page.START, Page.DETECT)


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.shell = shell = Shell(self)
        self.project: OpenProject | None = None
        self.import_controller: ImportController | None = None
        self.project_opener = ProjectOpener(self)
        self.current_page = Page.START
        self._menus = MenuController(self, shell, self._make_action_callbacks())
        self._pages: dict[Page, QWidget] = {}
        self._stack = QStackedWidget()
        self.page_buttons = {page: self._make_page_button(page) for page in Page}
        self.status = StatusBar(shell)
        self.setStatusBar(self.status)
        sidebar = w.make_frame(
            w.make_column(*self.page_buttons.values(), w.STRETCH, margin=6, gap=4), "rail"
        )
        self.setCentralWidget(w.make_frame(w.make_row(sidebar, (self._stack, 1), gap=0)))
        self.setAcceptDrops(True)
        available_size = self.screen().availableSize() - QSize(16, 48)
        self.resize(_DEFAULT_SIZE.boundedTo(available_size))
        if self.size() != _DEFAULT_SIZE:
            self.setWindowState(Qt.WindowState.WindowMaximized)
        self.restoreGeometry(shell.settings.get("layout/window", QByteArray()))

        shell.page_requested.connect(self.go_to_page)
        shell.image_requested.connect(self._open_image)
        shell.model_selected.connect(self._open_model_in_detect)
        shell.jobs.failed.connect(self._show_error)
        self._show_project()

    def get_page(self, page: Page) -> QWidget:
        """Return the widget of `page`. It is imported and built lazily, to keep startup fast."""
        if page not in self._pages:
            if page is Page.START:
                self._pages[page] = StartPage(self.shell, self.project_opener)
            else:
                module = importlib.import_module(f"app.ui.{page.name.lower()}.page")
                self._pages[page] = getattr(module, f"{page.name.title()}Page")(
                    self.shell, self.project
                )
            self._stack.addWidget(self._pages[page])
        return self._pages[page]

    def go_to_page(self, page: Page) -> None:
        if self._can_show(page):
            self.current_page = page
            self._stack.setCurrentWidget(self.get_page(page))
            self.page_buttons[page].setChecked(True)
            self.get_page(page).setFocus()

    def confirm_stopping_jobs(self, on_confirm: Callable[[], object]) -> None:
        """Call `on_confirm`, which stops all jobs. Ask first if a job cannot be resumed."""
        if warnings := self._get_stop_warnings():
            dialogs.confirm_destructive(
                self, "\n".join(warnings), tr("Stop it and leave"), on_confirm
            )
        else:
            on_confirm()

    def set_project(self, project: Project | None) -> None:
        """Stop all jobs, close the current project and show `project`."""
        stopped_titles = [job.title for job in self.shell.jobs.visible]
        self._release_project()
        if stopped_titles:
            self.shell.notice.emit(tr("This was stopped: {jobs}.", jobs=", ".join(stopped_titles)))
        if project:
            settings = self.shell.settings
            session = Session(project, self.shell.jobs, self.shell.history)
            training = TrainingController(project, self.shell.jobs)
            self.project = OpenProject(
                session, training, Assistant(session, training, self.shell.jobs)
            )
            self.import_controller = ImportController(self.shell, session, self)
            self.project.assistant.notice.connect(self.shell.notice)
            self.shell.foundation_added.connect(self.project.assistant.find_model)
            session.edit_failed.connect(self._show_error)
            session.start_listing(
                settings.get(settings.make_path_key("image", project.directory), 0)
            )
            settings.add_recent(project.directory)
        self._show_project()

    def closeEvent(self, event: QCloseEvent) -> None:
        if event.spontaneous() and self._get_stop_warnings():
            event.ignore()
            self.confirm_stopping_jobs(self.close)
            return
        self.shell.settings.set("layout/window", self.saveGeometry())
        self._release_project()
        self.status.jobs.stop_all()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        from app.services.sharing.packs import is_pack

        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        if is_pack(paths[0]):
            self.project_opener.open_paths(paths)
        elif self.current_page is Page.DETECT:
            cast("DetectPage", self.get_page(Page.DETECT)).open_paths(paths)
        elif self.import_controller and self.current_page is not Page.START:
            self.import_controller.add_paths(paths)
        else:
            self.project_opener.open_paths(paths)

    def _can_show(self, page: Page) -> bool:
        return self.project is not None or page in _STANDALONE_PAGES

    def _get_stop_warnings(self) -> list[str]:
        jobs = self.shell.jobs.running
        return [job.stop_warning for job in jobs if job.stop_warning and not job.is_abandoned]

    def _make_action_callbacks(self) -> dict[ActionId, Callable[..., object]]:
        def get_controller() -> ImportController:
            assert self.import_controller  # these actions are disabled without a project
            return self.import_controller

        opener = self.project_opener
        return {
            ActionId.NEW_PROJECT: opener.prompt_new_project,
            ActionId.OPEN_PROJECT: opener.prompt_directory,
            ActionId.OPEN_CLIP: lambda: (self.import_controller or opener).prompt_video(),
            ActionId.ADD_DIRECTORY: lambda: get_controller().prompt_directory(),
            ActionId.IMPORT: lambda: get_controller().prompt_label_file(),
            ActionId.EXPORT: lambda: get_controller().prompt_export(),
            ActionId.PACK: lambda: self._run_sharing_action(ActionId.PACK),
            ActionId.MERGE: lambda: self._run_sharing_action(ActionId.MERGE),
            ActionId.RESTORE: opener.prompt_restore,
            ActionId.CLOSE_PROJECT: lambda: self.confirm_stopping_jobs(
                lambda: self.set_project(None)
            ),
            ActionId.QUIT: lambda: self.confirm_stopping_jobs(self.close),
            ActionId.PAGE: lambda index: self.go_to_page(list(Page)[index]),
            ActionId.MANUAL: lambda: help_dialogs.show_manual(self),
            ActionId.SHORTCUTS: lambda: help_dialogs.show_shortcuts(self),
            ActionId.ABOUT: lambda: help_dialogs.show_about(self, self.status.jobs),
        }

    def _run_sharing_action(self, action_id: ActionId) -> None:
        from app.ui.sharing.commands import prompt_merge, prompt_pack

        if self.project:
            (prompt_pack if action_id is ActionId.PACK else prompt_merge)(
                self.shell, self.project.session, self
            )

    def _release_project(self) -> None:
        self.shell.history.stack.clear()
        self._menus.set_session(None)
        # Removing a page shows the next one, which may start jobs and timers, so stop those last.
        for page in self._pages.values():
            self._stack.removeWidget(page)
        for page in self._pages.values():
            page.hide()
            for timer in page.findChildren(QTimer):
                timer.stop()
            page.deleteLater()
        self.shell.jobs.stop_all()
        self._pages.clear()
        if self.project and self.import_controller:
            session, settings = self.project.session, self.shell.settings
            if session.image:
                settings.set(
                    settings.make_path_key("image", session.project.directory), session.image.id
                )
            for component in (
                self.import_controller,
                self.project.assistant,
                self.project.training,
                session,
            ):
                component.deleteLater()
            session.project.close()
        self.project = self.import_controller = None

    def _show_project(self) -> None:
        self.setWindowTitle(
            f"{self.project.session.project.name} – Boxwright" if self.project else "Boxwright"
        )
        for page, button in self.page_buttons.items():
            w.set_enabled(
                button,
                disabled_reason=None if self._can_show(page) else tr("Open a project first."),
            )
        self._menus.set_session(self.project.session if self.project else None)
        self.go_to_page(Page.LABEL if self.project else Page.START)

    def _make_page_button(self, page: Page) -> QToolButton:
        button = QToolButton()
        button.setText(tr(page.value))
        button.setCheckable(True)
        button.setAutoExclusive(True)
        button.setIcon(load_icon(page.name.lower()))
        button.setIconSize(QSize(22, 22))
        button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
        button.setProperty("role", "page")
        button.setFixedWidth(58)
        button.clicked.connect(lambda: self.go_to_page(page))
        return w.set_accessible_name(button, tr(page.value))

    def _open_image(self, image_id: int, xyxy: Corners | None) -> None:
        if self.project:
            self.go_to_page(Page.LABEL)
            self.project.session.show_image(image_id)
            if xyxy:
                cast("LabelPage", self.get_page(Page.LABEL)).reveal_box(xyxy)

    def _open_model_in_detect(self, model_path: Path) -> None:
        self.go_to_page(Page.DETECT)
        cast("DetectPage", self.get_page(Page.DETECT)).use_model(model_path)

    def _show_error(self, message: str) -> None:
        dialogs.show_message(self, message)

"""The Start page."""

from pathlib import Path

from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtGui import QAction, QKeySequence, QShowEvent
from PySide6.QtWidgets import QMenu, QTreeWidgetItem, QWidget

from app.services.project.projects import is_project
from app.ui import help_dialogs
from app.ui.common import dialogs
from app.ui.common import widgets as w
from app.ui.common.theme import load_icon
from app.ui.shell import Page, Shell
from app.ui.start.project_opener import ProjectOpener
from yolocore.language import tr

_REMOVE_COLUMN = 2


def _get_directory(item: QTreeWidgetItem) -> Path:
    return Path(item.data(0, Qt.ItemDataRole.UserRole))


class StartPage(QWidget):
    def __init__(self, shell: Shell, opener: ProjectOpener) -> None:
        super().__init__()
        self._shell, self._opener = shell, opener
        logo = w.make_label()
        logo.setPixmap(load_icon("boxwright").pixmap(56))
        tagline = w.make_label(
            tr("Teach it your objects, and count them in photos and video."), "muted"
        )
        header = w.make_row(
            logo,
            w.make_column(w.STRETCH, w.make_label("Boxwright", "hero"), tagline, w.STRETCH, gap=0),
            w.STRETCH,
            w.make_button(tr("Manual"), lambda: help_dialogs.show_manual(self), role="link"),
            gap=16,
        )

        directory_button = w.make_button(
            tr("Choose a folder…"), opener.prompt_directory, "folder", "primary"
        )
        explanation = w.make_label(
            tr(
                "Labels in YOLO, VOC, COCO, CSV and most other formats come along. Your images "
                "stay where they are."
            ),
            "muted",
            wrap=True,
        )
        file_button = w.make_button(tr("Choose a zip or label file…"), opener.prompt_file)
        drop_area = w.make_empty_state(
            "import",
            tr("Drop a folder of photos, a dataset or a project"),
            explanation,
            directory_button,
            file_button,
        )
        drop_area.setProperty("role", "drop")
        drop_area.setFixedHeight(230)
        self.sample_button = w.make_button(tr("Try the sample"), opener.open_sample, "spark")
        self.detect_button = w.make_button(
            tr("Just detect"), lambda: shell.page_requested.emit(Page.DETECT), "detect"
        )
        self.detect_button.setToolTip(
            w.format_tooltip(tr("Count objects in photos or a video, with a model that you have."))
        )
        video_button = w.make_button(tr("Label a video…"), opener.prompt_video, "video")
        camera_button = w.make_button(tr("Start from a camera"), opener.start_from_camera, "camera")
        new_button = w.make_button(tr("New project…"), opener.prompt_new_project, "add")
        button_row = w.make_row(
            self.sample_button, self.detect_button, video_button, camera_button, new_button
        )

        self.recent = w.make_table(tr("Recent projects"), ["", "", ""])
        self.recent.setHeaderHidden(True)
        self.recent.header().setSectionResizeMode(1, self.recent.header().ResizeMode.Stretch)
        self.recent.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.recent.setCursor(Qt.CursorShape.PointingHandCursor)
        self.recent.itemClicked.connect(self._on_recent_clicked)
        self.recent.itemActivated.connect(self._on_recent_activated)
        self.recent.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.recent.customContextMenuRequested.connect(self._show_menu)
        self._remove_action = QAction(tr("Remove from this list"), self.recent)
        self._remove_action.setShortcut(QKeySequence.StandardKey.Delete)
        self._remove_action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        self._remove_action.triggered.connect(
            lambda: self._remove_recent(self.recent.currentItem())
        )
        self.recent.addAction(self._remove_action)
        self._recent_heading = w.make_label(tr("Recent projects"), "heading")

        content = w.make_frame(
            w.make_column(
                header, 14, drop_area, 2, button_row, 14, self._recent_heading, (self.recent, 1)
            )
        )
        content.setMaximumWidth(820)
        self.setLayout(
            w.make_column(
                w.STRETCH, (w.make_row(w.STRETCH, (content, 20), w.STRETCH), 8), margin=24
            )
        )
        self.setFocusProxy(directory_button)

    def showEvent(self, event: QShowEvent) -> None:
        self._opener.discard_provisional_project()
        self._list_recent()

    def _on_recent_clicked(self, item: QTreeWidgetItem, column: int) -> None:
        if column == _REMOVE_COLUMN:
            self._remove_recent(item)
        else:
            self._on_recent_activated(item, column)

    def _on_recent_activated(self, item: QTreeWidgetItem, column: int) -> None:
        if column != _REMOVE_COLUMN:
            self._opener.open_paths([_get_directory(item)])

    def _show_menu(self, position: QPoint) -> None:
        if item := self.recent.itemAt(position):
            directory, menu = _get_directory(item), QMenu(self)
            w.add_menu_entries(
                menu, [(tr("Open the folder"), lambda: dialogs.open_in_desktop(directory))]
            )
            menu.addAction(self._remove_action)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            menu.popup(self.recent.viewport().mapToGlobal(position))

    def _remove_recent(self, item: QTreeWidgetItem | None) -> None:
        if item:
            directory = _get_directory(item)
            self._shell.settings.remove_recent(directory)
            self._shell.notice.emit(
                tr("Removed from the list. The project is still in {folder}.", folder=directory)
            )
            QTimer.singleShot(0, self, self._list_recent)  # the view is still using the item

    def _list_recent(self) -> None:
        self.recent.clear()
        for directory in filter(is_project, self._shell.settings.get_recent_projects()):
            item = QTreeWidgetItem(self.recent, [directory.name, str(directory.parent)])
            item.setIcon(0, load_icon("folder"))
            item.setIcon(_REMOVE_COLUMN, load_icon("close"))
            item.setToolTip(_REMOVE_COLUMN, self._remove_action.text())
            item.setForeground(1, self.palette().placeholderText())
            item.setData(0, Qt.ItemDataRole.UserRole, directory)
        has_projects = self.recent.topLevelItemCount() > 0
        self._recent_heading.setVisible(has_projects)
        self.recent.setEnabled(has_projects)

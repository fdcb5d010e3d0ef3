"""The Help menu's dialogs: manual, shortcuts and About."""

import itertools
import re

from PySide6.QtCore import QSize, Qt, QUrl
from PySide6.QtGui import QColor, QDesktopServices, QImage, QTextCursor, QTextDocument, QTextTable
from PySide6.QtWidgets import (
    QDialog,
    QGridLayout,
    QListWidget,
    QPlainTextEdit,
    QTextBrowser,
    QWidget,
)

import resources
from app.services.system.diagnostics import run_diagnostics
from app.ui.actions import MOUSE_GESTURES, ActionId
from app.ui.common import dialogs
from app.ui.common import widgets as w
from app.ui.common.theme import get_theme
from app.workers.jobs import JobRunner
from yolocore.language import tr

# A wheel includes the manual in its resources. A checkout has it in the repository root.
_PACKAGED_MANUAL = resources.DIRECTORY / "manual"
_MANUAL_DIRECTORY = _PACKAGED_MANUAL if _PACKAGED_MANUAL.is_dir() else resources.DIRECTORY.parent
_MAX_IMAGE_WIDTH = 680


class _MarkdownView(QTextBrowser):
    """Renders one page of the manual. Web links open in the system browser."""

    def __init__(self) -> None:
        super().__init__(openLinks=False)
        self.document().setDocumentMargin(20)
        self.anchorClicked.connect(self._open_link)
        self.sourceChanged.connect(self._format_page)

    def loadResource(self, resource_type: int, name: QUrl | str) -> object:
        if resource_type != QTextDocument.ResourceType.ImageResource.value:
            return super().loadResource(resource_type, name)
        image = QImage(self.source().resolved(QUrl(name)).toLocalFile())
        if image.width() > _MAX_IMAGE_WIDTH:
            width = round(_MAX_IMAGE_WIDTH * self.devicePixelRatio())
            image = image.scaledToWidth(width, Qt.TransformationMode.SmoothTransformation)
            image.setDevicePixelRatio(self.devicePixelRatio())
        return image

    def _open_link(self, link: QUrl) -> None:
        url = self.source().resolved(link)
        if url.isLocalFile() and url.path().endswith(".md"):
            self.setSource(url)
        else:
            QDesktopServices.openUrl(url)

    def _format_page(self, url: QUrl) -> None:
        """Set table and paragraph margins, and scroll to the heading in `url`'s fragment."""
        for frame in self.document().rootFrame().childFrames():
            if isinstance(frame, QTextTable):
                table_format = frame.format()
                table_format.setCellPadding(5)
                table_format.setTopMargin(8)
                table_format.setBorderBrush(QColor(get_theme().strong_line))
                table_format.setBorderCollapse(True)
                frame.setFormat(table_format)
        target_block, block = None, self.document().begin()
        while block.isValid():
            block_format = block.blockFormat()
            if not (block_format.nonBreakableLines() or QTextCursor(block).currentTable()):
                block_format.setTopMargin(20 if block_format.headingLevel() else 8)
                block_format.setBottomMargin(8)
                QTextCursor(block).setBlockFormat(block_format)
            if block_format.headingLevel():
                anchor = re.sub(r"[^\w -]", "", block.text().lower()).replace(" ", "-")
                target_block = block if anchor == url.fragment() else target_block
            block = block.next()
        if target_block is not None:
            top = self.document().documentLayout().blockBoundingRect(target_block).top()
            self.verticalScrollBar().setValue(round(top))


class ManualDialog(QDialog):
    """The offline manual, with a table of contents in the README's order."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.setWindowTitle(tr("Manual"))
        readme = (_MANUAL_DIRECTORY / "README.md").read_text("utf-8")
        rows = re.findall(r"^\| \[(.+?)\]\(docs/([\w-]+\.md)\)", readme, re.MULTILINE)
        self.pages = [name for _, name in rows]
        self.contents = w.set_accessible_name(QListWidget(), tr("Contents"))
        self.contents.setWordWrap(True)
        self.contents.addItems([title for title, _ in rows])
        self.contents.setFixedWidth(220)
        self.contents.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.contents.itemSelectionChanged.connect(self._open_selected_page)
        self.view = w.set_accessible_name(_MarkdownView(), tr("Manual"))
        self.view.sourceChanged.connect(self._select_page_row)
        back = w.make_button(tr("Back"), self.view.backward, "previous", "link")
        back.setEnabled(False)
        self.view.backwardAvailable.connect(back.setEnabled)
        self.setLayout(
            w.make_row(w.make_column((self.contents, 1), back), (self.view, 1), margin=10)
        )
        self.view.setFocus()
        self.resize(QSize(1020, 760).boundedTo(self.screen().availableSize() - QSize(40, 140)))

    def open_page(self, name: str) -> None:
        self.view.setSource(QUrl.fromLocalFile(_MANUAL_DIRECTORY / "docs" / name))

    def _open_selected_page(self) -> None:
        for index in self.contents.selectedIndexes():
            if self.pages[index.row()] != self.view.source().fileName():
                self.open_page(self.pages[index.row()])

    def _select_page_row(self, url: QUrl) -> None:
        name = url.fileName()
        self.contents.setCurrentRow(self.pages.index(name) if name in self.pages else -1)


def show_manual(parent: QWidget, page: str = "") -> None:
    """Show the manual at `page`, a file name in `docs`, or by default at the last page viewed."""
    manual = parent.window().findChild(ManualDialog) or ManualDialog(parent.window())
    if page or manual.view.source().isEmpty():
        manual.open_page(page or manual.pages[0])
    manual.show()
    manual.activateWindow()


def show_shortcuts(parent: QWidget) -> None:
    groups = {
        tr(group): [
            (tr(action_id.value.text), action_id.shortcut_text)
            for action_id in action_ids
            if action_id.value.keys
        ]
        for group, action_ids in itertools.groupby(
            ActionId, lambda action_id: action_id.value.group
        )
    }
    project, images, boxes, view, model, clip = (
        _make_shortcut_table(*group) for group in groups.items()
    )
    mouse = _make_shortcut_table(
        tr("Mouse"), [(tr(effect), tr(gesture)) for effect, gesture in MOUSE_GESTURES]
    )
    columns = ((boxes, model), (images, mouse, view), (project, clip))
    content = w.make_row(*(w.make_column(*tables, w.STRETCH, gap=14) for tables in columns), gap=32)
    form = dialogs.FormDialog(parent, tr("Keys"), content, tr("Close"))
    form.cancel_button.hide()
    dialogs.open_dialog(form)


def show_about(parent: QWidget, jobs: JobRunner) -> None:
    report = w.set_accessible_name(
        QPlainTextEdit(tr("Looking at this computer…"), readOnly=True), tr("Versions and devices")
    )
    report.setMinimumSize(520, 260)
    tagline = w.make_label(tr("From a folder of photos to a working object detector."), "muted")
    form = dialogs.FormDialog(parent, "Boxwright", w.make_column(tagline, report), tr("Close"))
    form.cancel_button.hide()
    form.finished.connect(lambda: jobs.abandon(form))
    jobs.start(form, lambda job: str(run_diagnostics(probe_qt=False)), report.setPlainText)
    dialogs.open_dialog(form)


def _make_shortcut_table(title: str, rows: list[tuple[str, str]]) -> QGridLayout:
    grid = QGridLayout()
    grid.setVerticalSpacing(3)
    grid.setHorizontalSpacing(14)
    grid.addWidget(w.make_label(title, "heading"), 0, 0)
    for row_index, (text, keys) in enumerate(rows, 1):
        grid.addWidget(w.make_label(text.rstrip("…"), "muted"), row_index, 0)
        grid.addLayout(w.make_row(w.STRETCH, w.make_label(keys, "key")), row_index, 1)
    return grid

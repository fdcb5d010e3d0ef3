"""The class list, which selects, searches and creates classes."""

import functools
from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, QPoint, QRect, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QIcon, QKeyEvent, QPainter, QPixmap
from PySide6.QtWidgets import QApplication, QLineEdit, QTreeWidget, QTreeWidgetItem, QWidget

from app.domain.labels import LabelClass
from app.services.labelling import class_edits
from app.state.session import Session
from app.ui.common import widgets as w
from app.ui.common.theme import get_theme, make_swatch
from app.ui.label.class_menu import ClassMenu
from app.ui.label.editor import LabelEditor
from app.ui.shell import Shell
from yolocore.class_names import normalize_name
from yolocore.language import tr

_ID = Qt.ItemDataRole.UserRole
_CREATE, _CREATE_AND_ASSIGN = 0, -1  # in place of an id, on rows that create a class
_ENTER = (Qt.Key.Key_Return, Qt.Key.Key_Enter)
_ARROWS = (Qt.Key.Key_Up, Qt.Key.Key_Down)
_DIALOG_GAP = 40  # pixels, allowing for a title bar
_INPUT = (QEvent.Type.ShortcutOverride, QEvent.Type.KeyPress, QEvent.Type.MouseButtonPress)


class ClassPanel(QWidget):
    finished = Signal()  # typing has ended, so the canvas can take the focus

    def __init__(self, shell: Shell, session: Session, editor: LabelEditor) -> None:
        super().__init__()
        self._session, self._editor = session, editor
        self.search = w.set_accessible_name(
            QLineEdit(placeholderText=tr("Find or make a class")), tr("Find or make a class")
        )
        self.list = w.make_table(tr("Classes"), ["", ""])
        self.list.setHeaderHidden(True)
        self.list.header().moveSection(1, 0)  # a digit after the name would read as a count
        self.list.header().setMinimumSectionSize(0)
        self.list.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.list.setDragDropMode(QTreeWidget.DragDropMode.InternalMove)
        self.list.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.menu = ClassMenu(shell, session, self._get_current, self)
        self._single_click = _SingleClick(self.list.viewport(), self._assign_to_selection)
        menu_button = w.set_accessible_name(
            w.make_menu_button("", self.menu, "more"),
            tr("Change the class"),
            tr("Change the class"),
        )
        menu_button.setProperty("role", "link")
        heading = w.make_row(w.make_label(tr("Classes"), "heading"), w.STRETCH, menu_button)
        self.setLayout(w.make_column(heading, self.search, (self.list, 1), margin=10, gap=6))

        for watched in (self.search, self.list, self.list.viewport()):
            watched.installEventFilter(self)
        self.search.textChanged.connect(self._fill_list)
        self.list.itemClicked.connect(self._on_clicked)
        self.list.itemDoubleClicked.connect(self._on_double_clicked)
        self.list.customContextMenuRequested.connect(self._open_menu)
        self.menu.hidden_changed.connect(editor.hide_classes)
        self.menu.hidden_changed.connect(self._fill_list)
        editor.class_used.connect(self._unhide_class)
        editor.first_class_created.connect(self._prompt_first_name)
        session.classes_changed.connect(self._fill_list)
        session.class_selected.connect(self._highlight_selected)
        self._fill_list()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Drop:
            QTimer.singleShot(0, self, self._store_order)
        if not isinstance(event, QKeyEvent):
            return False
        if event.key() not in (*_ENTER, Qt.Key.Key_Escape, *_ARROWS):
            return False
        if event.type() == QEvent.Type.ShortcutOverride:
            event.accept()  # here these keys are the list's and not the page's
        elif event.type() == QEvent.Type.KeyPress:
            if event.key() in _ARROWS:
                self.list.keyPressEvent(event)
            else:
                self._activate_item(self.list.currentItem() if event.key() in _ENTER else None)
        return True

    def _activate_item(self, item: QTreeWidgetItem | None) -> None:
        class_id, query = item.data(0, _ID) if item else None, self.search.text()
        self.search.clear()
        if class_id in (_CREATE, _CREATE_AND_ASSIGN):
            self._editor.create_class(query, assign=class_id == _CREATE_AND_ASSIGN)
        elif class_id:
            self._editor.select_class(class_id)
        self.finished.emit()

    def _on_clicked(self, item: QTreeWidgetItem) -> None:
        if self.search.text():
            self._activate_item(item)
        else:
            self._session.select_class(item.data(0, _ID))
            self.finished.emit()
            self._single_click.start_waiting()

    def _assign_to_selection(self) -> None:
        if self._session.class_id:
            self._editor.select_class(self._session.class_id)

    def _on_double_clicked(self) -> None:
        self._single_click.cancel()
        self.menu.rename_current()

    def _prompt_first_name(self, class_id: int) -> None:
        dialog = self.menu.prompt_name(
            self._session.classes[class_id],
            tr("Name the class"),
            tr("What is in this box? The next boxes get the same name."),
        )
        dialog.move(_find_dialog_position(self._editor.selection_on_screen, dialog))

    def _unhide_class(self, class_id: int) -> None:
        self.menu.set_hidden(self.menu.hidden - {class_id})

    def _fill_list(self) -> None:
        query, classes = normalize_name(self.search.text()), list(self._session.classes.values())
        digits = dict(zip(self._session.classes, "1234567890", strict=False))
        matches = [match for match in classes if query.casefold() in match.name.casefold()]
        if query:
            matches.sort(
                key=lambda match: (
                    match.name != query,
                    not match.name.casefold().startswith(query.casefold()),
                    len(match.name),
                )
            )
        self.list.clear()
        for match in matches:
            is_hidden = match.id in self.menu.hidden
            name = tr("{name} (hidden)", name=match.name) if is_hidden else match.name
            item = self._add_row(match.id, name)
            item.setIcon(0, make_swatch(match.color))
            if digit := digits.get(match.id):
                item.setIcon(1, _render_key_icon(digit))
                item.setToolTip(1, tr("The key {digit} chooses this class.", digit=digit))
        if query and all(match.name != query for match in matches):
            commands = {_CREATE: tr("Make “{name}”", name=query)}
            if self._editor.selected:
                commands[_CREATE_AND_ASSIGN] = tr("Make it and relabel")
            for command, text in commands.items():
                self._add_row(command, text).setForeground(0, QColor(get_theme().accent_text))
        self.list.setDragEnabled(not query)
        if query:
            self.list.setCurrentIndex(self.list.model().index(0, 0))
        else:
            self._highlight_selected()

    def _add_row(self, class_id: int, name: str) -> QTreeWidgetItem:
        item = QTreeWidgetItem(self.list, [name])
        item.setData(0, _ID, class_id)
        item.setFlags(item.flags() & ~Qt.ItemFlag.ItemIsDropEnabled)
        return item

    def _get_listed_ids(self) -> list[int]:
        model = self.list.model()
        return [model.index(row, 0).data(_ID) for row in range(model.rowCount())]

    def _highlight_selected(self) -> None:
        if self._session.class_id in (ids := self._get_listed_ids()):
            self.list.setCurrentIndex(self.list.model().index(ids.index(self._session.class_id), 0))

    def _store_order(self) -> None:
        ids = self._get_listed_ids()
        if ids != list(self._session.classes) and sorted(ids) == sorted(self._session.classes):
            self._session.apply_edit(class_edits.reorder_classes(ids))
        self._fill_list()

    def _get_current(self) -> LabelClass | None:
        item = self.list.currentItem()
        return self._session.classes.get(item.data(0, _ID)) if item else None

    def _open_menu(self, point: QPoint) -> None:
        self.menu.popup(self.list.viewport().mapToGlobal(point))


class _SingleClick(QTimer):
    """Calls `callback` once a click cannot be the start of a double click: after a timeout, or
    just before the next key press or click elsewhere.
    """

    def __init__(self, clicked: QWidget, callback: Callable[[], object]) -> None:
        super().__init__(clicked, singleShot=True, interval=QApplication.doubleClickInterval())
        self._clicked, self._callback = clicked, callback
        self.timeout.connect(self._finish)

    def start_waiting(self) -> None:
        self.start()
        _get_application().installEventFilter(self)

    def cancel(self) -> None:
        self.stop()
        _get_application().removeEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        is_elsewhere = isinstance(watched, QWidget) and watched is not self._clicked
        if is_elsewhere and event.type() in _INPUT and self.isActive():
            self._finish()
        return False

    def _finish(self) -> None:
        self.cancel()
        self._callback()


def _get_application() -> QObject:
    application = QApplication.instance()
    assert application
    return application


@functools.cache
def _render_key_icon(digit: str) -> QIcon:
    """Return `digit` as a keycap icon, in a gray that is legible in both themes."""
    pixmap, gray = QPixmap(64, 64), QColor("#7b8494")
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(gray)
        painter.drawRoundedRect(QRectF(0, 0, 64, 64), 14, 14)
        painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_Clear)
        painter.drawRoundedRect(QRectF(4, 4, 56, 52), 10, 10)
        painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_SourceOver)
        font = painter.font()
        font.setPixelSize(42)
        font.setBold(True)
        painter.setFont(font)
        painter.setPen(gray)
        painter.drawText(QRectF(4, 4, 56, 52), Qt.AlignmentFlag.AlignCenter, digit)
    icon = QIcon(pixmap)
    icon.addPixmap(pixmap, QIcon.Mode.Selected)  # or Qt tints it
    return icon


def _find_dialog_position(box: QRect, dialog: QWidget) -> QPoint:
    """Return the on-screen position next to `box` at which `dialog` overlaps it least."""
    screen, size = dialog.screen().availableGeometry(), dialog.frameSize()
    padded = box.adjusted(-_DIALOG_GAP, -_DIALOG_GAP, _DIALOG_GAP, _DIALOG_GAP)
    points = [
        QPoint(
            max(screen.left(), min(x, screen.right() - size.width())),
            max(screen.top(), min(y, screen.bottom() - size.height())),
        )
        for x, y in (
            (padded.right(), box.top()),
            (padded.left() - size.width(), box.top()),
            (box.left(), padded.bottom()),
            (box.left(), padded.top() - size.height()),
        )
    ]
    covered = [QRect(point, size).intersected(box) for point in points]
    return points[min(range(len(points)), key=lambda n: covered[n].width() * covered[n].height())]

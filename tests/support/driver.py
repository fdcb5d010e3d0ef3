"""Mouse and keyboard automation of the real window, for the tests and the benchmarks."""

import inspect
import time

from PySide6.QtCore import QEvent, QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QLineEdit, QMessageBox

from app.ui.shell import Page

LEFT_BUTTON, NO_MODIFIER = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


def _describe_condition(condition):
    """Return the source code of `condition`, or its name if it has no source."""
    try:
        return " ".join(inspect.getsource(condition).split())
    except (OSError, TypeError):
        return getattr(condition, "__qualname__", repr(condition))


def wait_until(condition, timeout=90):
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, (
            f"`{_describe_condition(condition)}` was still false after timeout={timeout} s"
        )
        QApplication.processEvents()
        # Only a running event loop delivers deferred deletions.
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        time.sleep(0.002)
    return result


def click_tile(grid, index, modifiers=NO_MODIFIER):
    QTest.mouseClick(grid.viewport(), LEFT_BUTTON, modifiers, grid.get_tile_rect(index).center())


def drag_on_canvas(canvas, start, end, modifiers=NO_MODIFIER, button=LEFT_BUTTON):
    """Drag the mouse on `canvas` from `start` to `end`, in image coordinates."""
    start, end = (canvas.to_screen.map(QPointF(*point)).toPoint() for point in (start, end))
    QTest.mousePress(canvas, button, modifiers, start)
    QTest.mouseMove(canvas, (start + end) / 2)
    QTest.mouseRelease(canvas, button, modifiers, end)


class WindowDriver:
    def __init__(self, window):
        self.window = window
        window.setWindowState(Qt.WindowState.WindowNoState)
        window.resize(1280, 720)
        window.show()
        self.activate_window()

    @property
    def session(self):
        return self.window.project.session

    @property
    def canvas(self):
        return self.window.get_page(Page.LABEL).canvas

    def activate_window(self):
        self.window.activateWindow()
        wait_until(self.window.isActiveWindow)

    def wait_until_idle(self):
        QApplication.processEvents()
        wait_until(lambda: not self.window.shell.jobs.running)

    def open_path(self, path):
        self.window.project_opener.open_paths([path])
        self.wait_until_idle()

    def go_to_page(self, page):
        self.click_widget(self.window.page_buttons[page])
        return self.window.get_page(page)

    def click_widget(self, widget):
        assert widget.isVisible()
        assert widget.isEnabled(), widget.toolTip()
        QTest.mouseClick(widget, LEFT_BUTTON, pos=QPoint(8, widget.height() // 2))

    def press_keys(self, *keys):
        for key in keys:
            QTest.keySequence(QApplication.focusWidget() or self.window, QKeySequence(key))

    def type_text(self, text):
        QApplication.focusWidget().insert(text)

    def map_to_screen(self, point):
        return self.canvas.to_screen.map(QPointF(*point)).toPoint()

    def drag_mouse(self, start, end, modifiers=NO_MODIFIER, button=LEFT_BUTTON):
        """Drag on the Label canvas from `start` to `end`, in image coordinates."""
        wait_until(lambda: self.canvas.image)
        drag_on_canvas(self.canvas, start, end, modifiers, button)

    def click_point(self, point, modifiers=NO_MODIFIER):
        self.drag_mouse(point, point, modifiers)

    def read_boxes(self):
        """Return the current image's boxes from the store, rounded to whole pixels."""
        names = {
            label_class.id: label_class.name for label_class in self.session.store.get_classes()
        }
        return [
            (names[box.class_id], *map(round, box.xyxy))
            for box in self.session.store.get_image_boxes(self.session.image.id)
        ]

    def drop_paths(self, *paths):
        mime_data = QMimeData()
        mime_data.setUrls([QUrl.fromLocalFile(path) for path in paths])
        self.window.dropEvent(
            QDropEvent(
                QPointF(300, 300), Qt.DropAction.CopyAction, mime_data, LEFT_BUTTON, NO_MODIFIER
            )
        )

    def find_dialogs(self, dialog_type=QDialog):
        return [dialog for dialog in self.window.findChildren(dialog_type) if dialog.isVisible()]

    def wait_for_dialog(self, dialog_type=QDialog):
        return wait_until(lambda: self.find_dialogs(dialog_type))[-1]

    def answer_message(self, button_text="OK"):
        """Click `button_text` in the visible message box, and return the message."""
        box = self.wait_for_dialog(QMessageBox)
        text = box.text()
        next(
            button for button in box.buttons() if button.text().replace("&", "") == button_text
        ).click()
        if not self.find_dialogs():
            self.activate_window()
        return text

    def select_path(self, path):
        dialog = self.wait_for_dialog(QFileDialog)
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()
        if not self.find_dialogs():
            self.activate_window()

    def trigger_menu_entry(self, menu, *texts):
        """Trigger the entry of `menu` whose path matches the prefixes in `texts`."""
        menu.aboutToShow.emit()
        actions = []  # a submenu may be freed with its action's Python wrapper
        for text in texts:
            actions.append(
                next(action for action in menu.actions() if action.text().startswith(text))
            )
            menu = actions[-1].menu()
        actions[-1].trigger()

    def select_option(self, combo_box, value):
        combo_box.set_value(value)
        assert combo_box.value == value
        combo_box.activated.emit(combo_box.currentIndex())

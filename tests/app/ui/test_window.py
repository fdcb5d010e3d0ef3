import hashlib
import os
import subprocess
import sys
import threading

import numpy as np
import pytest
from PySide6.QtCore import QEventLoop, Qt, QTimer, QUrl
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSlider,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QHeaderView,
    QLabel,
    QLineEdit,
    QScrollBar,
    QWidget,
)

from app.services.labelling import class_edits
from app.services.project.projects import is_project, open_project
from app.services.sharing.packs import pack_project
from app.ui import help_dialogs
from app.ui.actions import ActionId
from app.ui.application import ExceptionReporter
from app.ui.common.theme import DARK, apply_theme, get_theme
from app.ui.shell import Page
from app.ui.window import MainWindow
from tests.support.driver import WindowDriver, wait_until
from tests.support.projects import ROOT, read_labels
from tests.support.synthetic_images import write_blank_image
from tests.support.videos import write_video

CONTROL_TYPES = (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSlider,
    QAbstractSpinBox,
    QComboBox,
    QLineEdit,
)


def visit_every_page(app):
    for page in Page:
        app.go_to_page(page)
        app.wait_until_idle()
        yield app.window.get_page(page)


def find_message_boxes():
    widgets = QApplication.topLevelWidgets()
    return [widget for widget in widgets if widget.inherits("QMessageBox") and widget.isVisible()]


def iter_ancestors(widget):
    while (widget := widget.parentWidget()) is not None:
        yield widget


def is_standalone_control(widget):
    """Return whether `widget` is a control, and not an internal child of another control."""
    is_nested = any(
        isinstance(parent, CONTROL_TYPES) or parent.inherits("QTabBar")
        for parent in iter_ancestors(widget)
    )
    return (
        isinstance(widget, CONTROL_TYPES)
        and not isinstance(widget, QScrollBar | QHeaderView)
        and not is_nested
    )


def test_controls_are_accessible_and_pages_fit_a_small_screen(trained):
    for page in visit_every_page(trained):
        controls = list(filter(is_standalone_control, page.findChildren(QWidget)))
        assert controls
        assert [widget for widget in controls if not widget.accessibleName()] == []
        # Within a button group, the arrow keys move the focus from the checked button.
        ungrouped = [
            widget
            for widget in controls
            if not (isinstance(widget, QAbstractButton) and widget.group())
        ]
        assert [
            widget.accessibleName()
            for widget in ungrouped
            if not widget.focusPolicy() & Qt.FocusPolicy.TabFocus
        ] == []
        disabled = (
            widget
            for widget in controls
            if isinstance(widget, QAbstractButton) and widget.isVisible() and not widget.isEnabled()
        )
        assert [widget.accessibleName() for widget in disabled if not widget.toolTip()] == []
    min_size = trained.window.minimumSizeHint()
    assert min_size.width() <= 1280
    assert min_size.height() <= 680


def test_names_are_never_rich_text(trained):
    name = "<h1>x</h1><img src='y'>"
    trained.session.apply_edit(class_edits.rename_class(trained.session.store, 1, name))
    (trained.session.project.runs_directory / "run-1/name.txt").write_text(name)
    for page in visit_every_page(trained):
        assert {widget.textFormat() for widget in page.findChildren(QLabel)} == {
            Qt.TextFormat.PlainText
        }
        assert not any(name in widget.toolTip() for widget in page.findChildren(QWidget))
    trained.session.apply_edit(lambda: class_edits.add_class(trained.session.store, name))
    assert trained.wait_for_dialog().textFormat() == Qt.TextFormat.PlainText


def test_the_dark_theme_applies_to_plots(labelled, qapp):
    plot = labelled.go_to_page(Page.TRAIN).curves.panels["lbox"].plot
    try:
        apply_theme(qapp, "dark")
        assert get_theme() == DARK
        assert plot.backgroundBrush().color().name() == DARK.panel
    finally:
        apply_theme(qapp, "light")


def test_window_size_recent_projects_and_current_image_persist(labelled, qtbot):
    labelled.press_keys("D", "D")
    labelled.window.resize(700, 600)
    size, directory = labelled.window.size(), labelled.session.project.directory
    labelled.window.close()
    qtbot.addWidget(window := MainWindow())
    assert window.height() == size.height()
    reopened = WindowDriver(window)
    recent = window.get_page(Page.START).recent
    recent.itemActivated.emit(recent.topLevelItem(0), 0)
    reopened.wait_until_idle()
    assert reopened.session.project.directory == directory
    assert reopened.session.row == 2


def test_the_same_directory_opens_the_same_project(app, tmp_path):
    app.open_path(write_blank_image(tmp_path / "photos/a.jpg").parent)
    app.drag_mouse((10, 10), (30, 30))
    app.press_keys("Ctrl+W")
    app.open_path(write_blank_image(tmp_path / "photos/b.jpg").parent)
    assert read_labels(app.session.project) == {
        "a.jpg": [("object", *[pytest.approx(value, abs=0.2) for value in (10, 10, 30, 30)])],
        "b.jpg": [],
    }
    assert sorted(path.name for path in (tmp_path / "photos").iterdir()) == ["a.jpg", "b.jpg"]


@pytest.mark.parametrize("alias", ["link", "PHOTOS"])
def test_a_directory_alias_opens_the_same_project(app, tmp_path, home, alias):
    image_directory = write_blank_image(tmp_path / "photos/a.jpg").parent
    if alias == "link" and sys.platform != "win32":
        (tmp_path / alias).symlink_to(image_directory)
    if not (tmp_path / alias).exists():
        pytest.skip("the file system does not support this alias")
    for path in (image_directory, tmp_path / alias):
        app.open_path(path)
        assert len(app.session.store.get_image_ids()) == 1
        app.press_keys("Ctrl+W")
    assert [path.name for path in (home / "projects").iterdir()] == ["photos"]


def test_settings_keyed_by_an_unnormalized_path_are_migrated(app, tmp_path):
    settings, unnormalized_path = app.window.shell.settings, tmp_path / "a/../b"
    settings.set(
        f"start/{hashlib.sha256(os.fsencode(unnormalized_path)).hexdigest()[:16]}", "random"
    )
    assert settings.get(settings.make_path_key("start", unnormalized_path), "") == "random"
    assert settings.get(settings.make_path_key("start", tmp_path / "b"), "") == "random"


def test_a_cancelled_import_deletes_its_project_and_frees_the_name(app, tmp_path, home):
    dataset = write_blank_image(tmp_path / "first/birds/a.jpg").parent
    (dataset / "a.txt").write_text("0 0.5 0.5 0.2 0.2")
    app.open_path(dataset)
    app.wait_for_dialog().reject()
    wait_until(lambda: not app.window.project)
    assert (
        list((home / "projects").iterdir()) == app.window.shell.settings.get_recent_projects() == []
    )
    app.open_path(write_blank_image(tmp_path / "second/birds/b.jpg").parent)
    app.open_path(dataset)
    assert app.session.project.name == "birds 2"
    app.wait_for_dialog().reject()
    wait_until(lambda: not app.window.project)
    assert [path.name for path in (home / "projects").iterdir()] == ["birds"]


def test_reopening_a_video_reuses_its_project_without_a_prompt(app, tmp_path):
    clip = write_video(tmp_path / "gate.avi", [np.full((48, 64, 3), 90, np.uint8)] * 3)
    app.open_path(clip)
    app.wait_for_dialog().accept()
    wait_until(lambda: app.session.store.count_images() and not app.window.shell.jobs.running)
    app.window.set_project(None)
    app.open_path(clip)
    assert app.session.project.name == "gate"
    assert app.find_dialogs() == []


def test_a_pack_is_unpacked_into_a_new_directory(app, labelled_directory, tmp_path, home):
    with open_project(labelled_directory) as project:
        pack_project(project, tmp_path / "For Ann.boxwright")
        expected = read_labels(project)
    app.open_path(tmp_path / "For Ann.boxwright")
    assert app.session.project.directory == home / "projects/For Ann"
    assert read_labels(app.session.project) == expected


def test_removing_a_recent_entry_does_not_delete_the_project(labelled, labelled_directory):
    labelled.press_keys("Ctrl+W")
    recent = labelled.window.get_page(Page.START).recent
    position = recent.visualRect(recent.model().index(0, 2)).center()
    QTest.mouseClick(recent.viewport(), Qt.MouseButton.LeftButton, pos=position)
    wait_until(lambda: recent.topLevelItemCount() == 0)
    assert labelled.window.shell.settings.get_recent_projects() == []
    assert labelled.window.project is None
    assert is_project(labelled_directory)


def test_the_manual_shows_each_page_and_follows_links(app):
    help_dialogs.show_manual(app.window)
    manual = app.wait_for_dialog(help_dialogs.ManualDialog)
    assert len(manual.pages) > 5
    for row, name in enumerate(manual.pages):
        manual.contents.setCurrentRow(row)
        title = (ROOT / "docs" / name).read_text("utf-8").partition("\n")[0]
        assert manual.view.toPlainText().partition("\n")[0] == title.lstrip("# ").replace("`", "")
    manual.view.anchorClicked.emit(QUrl("keys.md"))
    assert manual.pages[manual.contents.currentRow()] == "keys.md"
    image_name = next(ROOT.glob("docs/*.png")).name
    assert manual.view.loadResource(2, QUrl(image_name)).width() > 100


def test_a_new_project_uses_the_default_directory(app, home):
    app.press_keys("Ctrl+N")
    app.wait_for_dialog().accept()
    assert app.session.project.directory == home / "projects/My project"


def test_a_second_window_is_refused(app, labelled_directory):
    with open_project(labelled_directory):
        app.open_path(labelled_directory)
        assert "open in another" in app.answer_message()
    assert app.window.project is None


def test_a_backup_is_restored_from_the_menu_or_offered_for_a_damaged_store(labelled):
    before, project = labelled.read_boxes(), labelled.session.project
    labelled.press_keys("Ctrl+A", "Del")
    labelled.window.project_opener.prompt_restore()
    labelled.wait_for_dialog().accept()
    wait_until(lambda: labelled.window.project and labelled.session.image)
    assert labelled.read_boxes() == before
    labelled.window.set_project(None)
    project.store.database.path.write_bytes(b"damaged" * 999)
    labelled.open_path(project.directory)
    next(
        button for button in labelled.wait_for_dialog().buttons() if "Restore" in button.text()
    ).click()
    wait_until(lambda: labelled.window.project and labelled.session.image)


@pytest.mark.parametrize("origin", ["gui thread", "job"])
def test_an_unhandled_exception_is_shown_logged_and_not_fatal(fresh, monkeypatch, origin):
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    monkeypatch.setattr(threading, "excepthook", threading.excepthook)
    (reporter := ExceptionReporter(fresh.window)).install_hooks()
    if origin == "job":
        fresh.window.shell.jobs.start(None, lambda job: 1 / 0)
    else:
        # Use a real event loop: older PySide versions propagate the exception from `processEvents`.
        QTimer.singleShot(0, lambda: 1 / 0)
        QTimer.singleShot(0, (loop := QEventLoop()).quit)
        loop.exec()
    box = wait_until(find_message_boxes)[0]
    next(button for button in box.buttons() if "Copy" in button.text()).click()
    assert "ZeroDivisionError" in QApplication.clipboard().text()
    assert "ZeroDivisionError" in reporter.log_file.read_text()
    QApplication.clipboard().clear()
    fresh.drag_mouse((10, 10), (30, 30))
    assert len(fresh.read_boxes()) == 1


def test_importing_the_window_loads_no_slow_libraries():
    script = (
        "import sys; from PySide6.QtWidgets import QApplication; a = QApplication([])\n"
        "import app.ui.window, app.ui.label.page\n"
        "print(sorted({'torch', 'cv2', 'pyqtgraph', 'alembic', 'openvino'} & set(sys.modules)))"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True).strip() == "[]"
    )


def test_the_shortcut_dialog_lists_every_key_and_fits_a_small_screen(app):
    app.press_keys("?")
    dialog = app.wait_for_dialog()
    label_texts = {widget.text() for widget in dialog.findChildren(QLabel)}
    assert {
        action_id.shortcut_text for action_id in ActionId if action_id.value.keys
    } <= label_texts
    assert dialog.width() <= 1280
    assert dialog.height() <= 680


def test_a_notice_does_not_move_the_job_panel(app):
    job_panel = app.window.status.text.parentWidget()
    job_panel.show()
    app.wait_until_idle()
    before = job_panel.x()
    app.window.shell.notice.emit("Accepted 20 frames.")
    app.wait_until_idle()
    assert abs(job_panel.x() - before) < 30

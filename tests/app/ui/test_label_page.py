import shutil
from collections import Counter

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QInputDialog, QLabel

from app.domain.labels import ImageState, Split, Suggestion
from app.services.datasets.validation import WITHHELD_REASON
from app.services.labelling import edits
from app.services.labelling.suggestions import replace_pending
from app.ui.actions import ActionId
from app.ui.shell import Page
from tests.support.driver import wait_until
from tests.support.projects import read_class_names, read_images
from tests.support.synthetic_images import write_blank_image

SHIFT = Qt.KeyboardModifier.ShiftModifier


def read_states(app):
    return [image.state for image in read_images(app.session.project).values()]


def test_draw_move_resize_reclass_delete_and_back(fresh):
    fresh.drag_mouse((50, 40), (10, 10))
    fresh.click_point((30, 25))
    fresh.drag_mouse((30, 25), (40, 30))
    fresh.drag_mouse((60, 45), (70, 60))
    fresh.press_keys("2")
    assert fresh.read_boxes() == [("square", 20, 15, 70, 60)]
    fresh.press_keys("Del")
    assert fresh.read_boxes() == []
    history = []
    for _ in range(5):
        fresh.press_keys("Ctrl+Z")
        history.append(fresh.read_boxes())
    assert history == [
        [("square", 20, 15, 70, 60)],
        [("disc", 20, 15, 70, 60)],
        [("disc", 20, 15, 60, 45)],
        [("disc", 10, 10, 50, 40)],
        [],
    ]
    assert read_states(fresh)[0] == "unlabelled"
    fresh.press_keys("Ctrl+Y", "Ctrl+Shift+Z")
    assert fresh.read_boxes() == [("disc", 20, 15, 60, 45)]


@pytest.mark.parametrize("handle", [(dx, dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1) if dx or dy])
def test_each_of_the_eight_handles(fresh, handle):
    fresh.drag_mouse((30, 30), (70, 70))
    fresh.click_point((50, 50))
    dx, dy = handle
    start = (50 + 20 * dx, 50 + 20 * dy)
    fresh.drag_mouse(start, (start[0] + 5, start[1] + 5))
    assert fresh.read_boxes() == [
        ("disc", 30 + 5 * (dx < 0), 30 + 5 * (dy < 0), 70 + 5 * (dx > 0), 70 + 5 * (dy > 0))
    ]


def test_two_clicks_on_top_of_another_box_and_the_images_edge(fresh):
    fresh.drag_mouse((10, 10), (200, 150))
    fresh.press_keys("W")
    fresh.click_point((40, 40))
    fresh.click_point((50, 55))
    assert fresh.read_boxes() == [("disc", 10, 10, 128, 96), ("disc", 40, 40, 50, 55)]
    fresh.press_keys("Esc")
    fresh.drag_mouse((60, 20), (80, 30))
    fresh.click_point((45, 45))
    fresh.drag_mouse((45, 45), (-20, 45))
    assert fresh.read_boxes()[1:] == [("disc", 0, 40, 10, 55), ("disc", 60, 20, 80, 30)]


def test_a_click_or_a_cancelled_box_draws_nothing(fresh):
    fresh.click_point((20, 20))
    fresh.press_keys("W")
    fresh.click_point((40, 40))
    fresh.press_keys("Esc")
    fresh.click_point((60, 60))
    assert fresh.read_boxes() == []


def test_many_boxes_together_by_mouse_and_keys(fresh):
    for left in (10, 40, 70):
        fresh.drag_mouse((left, 10), (left + 10, 20))
    fresh.press_keys("Esc")
    fresh.drag_mouse((5, 5), (55, 25), SHIFT)
    fresh.press_keys("2", "Down", "Shift+Right", "Ctrl+Down")
    assert fresh.read_boxes() == [
        ("square", 20, 11, 30, 22),
        ("square", 50, 11, 60, 22),
        ("disc", 70, 10, 80, 20),
    ]
    fresh.press_keys("Esc", "Tab", "Tab", "Tab", "Shift+Tab", "Del")
    assert [box[1] for box in fresh.read_boxes()] == [20, 70]
    fresh.press_keys("Ctrl+A", "Ctrl+C", "Ctrl+D")
    assert len(set(fresh.read_boxes())) == 4
    fresh.press_keys("D", "Ctrl+V")
    assert [box[1] for box in fresh.read_boxes()] == [20, 70]
    fresh.press_keys("D", "R", "R")
    assert [box[1] for box in fresh.read_boxes()] == [20, 70]


def test_editing_and_navigation_set_image_states(fresh):
    fresh.drag_mouse((10, 10), (30, 30))
    assert read_states(fresh)[0] == "unfinished"
    fresh.press_keys("D")
    wait_until(lambda: fresh.canvas.image)
    fresh.press_keys("N")
    fresh.drag_mouse((10, 10), (30, 30))
    fresh.press_keys("U", "D")
    fresh.drag_mouse((10, 10), (30, 30))
    fresh.press_keys("Del", "A", "A", "A")
    assert read_states(fresh)[:5] == [
        "labelled",
        "labelled",
        "unfinished",
        "unlabelled",
        "unlabelled",
    ]
    fresh.press_keys("G")
    fresh.wait_until_idle()
    assert fresh.session.row == 3


def test_undo_shows_the_image_that_it_changes(fresh):
    fresh.drag_mouse((10, 10), (30, 30))
    fresh.press_keys("D", "D", "Ctrl+Z")
    assert fresh.session.row == 0
    assert fresh.read_boxes() == []
    assert read_states(fresh)[0] == "unlabelled"


def test_typing_finds_or_makes_a_class_in_any_script(fresh):
    fresh.drag_mouse((10, 10), (30, 30))
    for typed, keys, expected in (
        ("<b>猫</b>", ["Down"], "<b>猫</b>"),
        ("squ", [], "square"),
        ("쌀밥", ["Down"], "쌀밥"),
        ("猫", [], "<b>猫</b>"),
    ):
        fresh.press_keys("C")
        fresh.type_text(typed)
        fresh.press_keys(*keys, "Return")
        assert fresh.read_boxes()[0][0] == expected
        assert fresh.session.row == 0
        assert fresh.canvas.hasFocus()
    fresh.press_keys("C", "D", "A", "1", "Esc")
    assert fresh.session.row == 0
    assert fresh.read_boxes()[0][0] == "<b>猫</b>"


def test_keys_work_as_soon_as_a_directory_is_open(app, shapes):
    app.open_path(shapes[0][0].path.parent)
    app.press_keys("D")
    assert app.session.row == 1
    assert app.canvas.hasFocus()


def test_the_first_box_asks_for_its_class_and_typing_fires_no_shortcut(app, tmp_path):
    for name in "ab":
        write_blank_image(tmp_path / f"photos/{name}.jpg")
    app.open_path(tmp_path / "photos")
    app.drag_mouse((10, 10), (30, 30))
    wait_until(app.wait_for_dialog(QInputDialog).isActiveWindow)
    QTest.keyClicks(QApplication.focusWidget(), "white cell")
    app.press_keys("Return")
    assert app.read_boxes() == [("white cell", 10, 10, 30, 30)]
    assert read_class_names(app.session.project) == ["white cell"]
    assert app.canvas.show_names
    assert not app.canvas.is_armed
    assert app.session.row == 0


def test_making_a_class_is_for_the_next_box_and_not_the_selected_one(fresh):
    fresh.drag_mouse((10, 10), (30, 30))
    fresh.press_keys("C")
    fresh.type_text("ring")
    fresh.press_keys("Return")
    fresh.drag_mouse((50, 50), (70, 70))
    assert [box[0] for box in fresh.read_boxes()] == ["disc", "ring"]


def click_class(app, row, *clicks):
    classes = app.window.get_page(Page.LABEL).classes.list
    point = classes.visualItemRect(classes.topLevelItem(row)).center()
    for click in clicks:
        click(classes.viewport(), Qt.MouseButton.LeftButton, pos=point)


def test_a_double_click_renames_a_class_and_relabels_nothing(fresh):
    fresh.drag_mouse((10, 10), (30, 30))
    click_class(fresh, 1, QTest.mouseClick, QTest.mouseDClick, QTest.mouseRelease)
    (dialog := fresh.wait_for_dialog(QInputDialog)).setTextValue("block")
    QTest.qWait(QApplication.doubleClickInterval() + 50)
    dialog.accept()
    assert fresh.read_boxes()[0][0] == "disc"
    assert read_class_names(fresh.session.project) == ["disc", "block"]


def test_one_click_on_a_class_relabels_the_selected_box_even_if_a_key_follows_at_once(fresh):
    fresh.drag_mouse((10, 10), (30, 30))
    click_class(fresh, 1, QTest.mouseClick)
    wait_until(lambda: fresh.read_boxes()[0][0] == "square")
    click_class(fresh, 0, QTest.mouseClick)
    fresh.press_keys("D", "A")
    assert fresh.read_boxes()[0][0] == "disc"


def test_hiding_names_shows_a_button_that_restores_them(fresh):
    button = fresh.window.get_page(Page.LABEL).view_menu.names_button
    fresh.press_keys("H")
    assert not fresh.canvas.show_names
    fresh.click_widget(button)
    assert fresh.canvas.show_names
    assert not button.isVisible()


def test_suggestions_are_counted_over_the_list(fresh):
    image, heading = fresh.session.image, fresh.window.get_page(Page.LABEL).boxes.heading
    suggestions = [
        Suggestion(image.id, 1, (left, 5, left + 9, 15), 0.9) for left in (5, 25, 45, 65)
    ]
    fresh.session.write_edit(replace_pending([], suggestions))
    assert heading.text() == "Suggested (4)"
    fresh.press_keys("Tab", "E")
    assert heading.text() == "Boxes (1), suggested (3)"


def test_a_withheld_image_shows_why_it_has_no_suggestions(fresh, shapes_model):
    project = fresh.session.project
    shutil.copytree(shapes_model.parent, project.directory / "runs/run-1")
    ids = fresh.session.image_ids
    fresh.session.write_edit(edits.mark_labelled(ids[:2]))
    fresh.session.write_edit(edits.move_to_split(ids[:2], Split.TRAIN))
    fresh.session.write_edit(edits.move_to_split(ids[2:3], Split.VAL))
    fresh.press_keys("D", "D")
    fresh.window.project.assistant.find_model()
    fresh.wait_until_idle()
    assert fresh.window.get_page(Page.LABEL).assist.text.text() == WITHHELD_REASON
    fresh.press_keys("Return")
    assert read_states(fresh)[2] == "unlabelled"
    assert fresh.session.row == 3


def test_the_next_step_button_opens_the_train_page(labelled):
    labelled.click_widget(labelled.window.get_page(Page.LABEL).next_step.train)
    assert labelled.window.current_page is Page.TRAIN


@pytest.mark.parametrize("state", list(ImageState))
def test_the_next_step_calls_a_project_labelled_only_when_no_image_is_left(labelled, state):
    next_step = labelled.window.get_page(Page.LABEL).next_step
    next_step.set_counts(Counter([*[ImageState.LABELLED] * 20, state]))
    expected = state in (ImageState.LABELLED, ImageState.EXCLUDED)
    assert ("Every image is labelled" in next_step.text.text()) == expected


def test_classes_are_renamed_reordered_hidden_merged_and_deleted_undoably(labelled):
    app, menu, store = (
        labelled,
        labelled.window.get_page(Page.LABEL).classes.menu,
        labelled.session.store,
    )
    before, total = store.count_boxes(), store.count_boxes().total()
    app.trigger_menu_entry(menu, "Rename")
    (dialog := app.wait_for_dialog(QInputDialog)).setTextValue("a & b")
    dialog.accept()
    app.activate_window()
    app.trigger_menu_entry(menu, "Move down")
    assert read_class_names(app.session.project) == ["square", "a & b"]
    assert store.count_boxes() == before
    app.trigger_menu_entry(menu, "Hide")
    assert {mark.text for mark in app.canvas.marks.values()} <= {"square"}
    notices, merged = [], store.count_class_boxes(1)
    app.window.shell.notice.connect(notices.append)
    app.trigger_menu_entry(menu, "Merge into", "square")
    app.wait_until_idle()
    assert read_class_names(app.session.project) == ["square"]
    assert store.count_boxes().total() == total
    app.trigger_menu_entry(menu, f"Delete, with its {total} boxes")
    app.wait_until_idle()
    assert store.count_boxes().total() == 0
    assert notices == [
        f"Merged “a & b” and its {merged} boxes into “square”. Undo takes it back.",
        f"Deleted “square” and its {total} boxes. Undo takes it back.",
    ]
    assert list(app.session.project.directory.glob("backups/*bulk*"))
    app.press_keys(*["Ctrl+Z"] * 4)
    assert read_class_names(app.session.project) == ["disc", "square"]
    assert store.count_boxes() == before


def test_drawing_in_a_hidden_class_shows_it_again(fresh):
    fresh.trigger_menu_entry(fresh.window.get_page(Page.LABEL).classes.menu, "Hide")
    fresh.drag_mouse((10, 10), (30, 30))
    assert len(fresh.canvas.marks) == 1


def test_zoom_stays_under_the_cursor_and_can_be_kept(fresh):
    canvas, point = fresh.canvas, QPointF(200, 150)
    wait_until(lambda: canvas.image)
    anchor, fitted = canvas.to_image(point), canvas.zoom
    wheel = QWheelEvent(
        point,
        point,
        QPoint(),
        QPoint(0, 360),
        Qt.MouseButton.NoButton,
        Qt.KeyboardModifier.NoModifier,
        Qt.ScrollPhase.NoScrollPhase,
        False,
    )
    QApplication.sendEvent(canvas, wheel)
    assert canvas.zoom > fitted
    assert canvas.to_image(point).toTuple() == pytest.approx(anchor.toTuple())
    fresh.drag_mouse((40, 40), (50, 40), button=Qt.MouseButton.MiddleButton)
    assert canvas.to_image(point).x() == pytest.approx(anchor.x() - 10, abs=0.2)
    fresh.press_keys("K", "D")
    assert canvas.zoom > fitted
    fresh.press_keys("K", "D")
    assert canvas.zoom == fitted


def test_brightness_changes_only_the_view(fresh):
    wait_until(lambda: fresh.canvas.image)
    before, content = (
        fresh.canvas.grab().toImage().pixelColor(100, 100),
        fresh.session.image.path.read_bytes(),
    )
    fresh.canvas.set_tone(60, 0)
    assert fresh.canvas.grab().toImage().pixelColor(100, 100).lightness() > before.lightness() + 20
    assert fresh.session.image.path.read_bytes() == content


def test_a_large_image_is_decoded_at_full_resolution_only_when_zoomed(app, tmp_path):
    app.open_path(write_blank_image(tmp_path / "photos/big.jpg", (4000, 3000)).parent)
    assert wait_until(lambda: app.canvas.image).levels[0].width() == 2000
    app.press_keys(*["+"] * 4)
    wait_until(lambda: app.canvas.image.levels[0].width() == 4000)


def test_the_banner_relocates_a_directory_and_accepts_a_changed_file(app, tmp_path):
    for name in "ab":
        write_blank_image(tmp_path / f"photos/{name}.jpg")
    app.open_path(tmp_path / "photos")
    directory = app.session.project.directory
    app.window.set_project(None)
    write_blank_image(shutil.move(tmp_path / "photos", tmp_path / "moved") / "b.jpg", (50, 50))
    app.open_path(directory)
    banner = app.window.get_page(Page.LABEL).banner
    app.click_widget(banner.find_button)
    app.select_path(tmp_path / "moved/a.jpg")
    wait_until(lambda: app.canvas.image)
    app.press_keys("D")
    wait_until(banner.accept_button.isVisible)
    app.click_widget(banner.accept_button)
    wait_until(lambda: app.canvas.image and not banner.isVisible())
    assert app.session.image.width == 50


def test_an_edit_that_cannot_be_stored_is_not_shown(fresh):
    fresh.drag_mouse((10, 10), (30, 30))
    fresh.wait_until_idle()
    database = fresh.session.store.database
    database.close()
    with database.open_connection() as connection:
        connection.exec_driver_sql("PRAGMA query_only = ON")
    for attempt in (
        lambda: fresh.drag_mouse((20, 20), (60, 60)),
        lambda: fresh.press_keys("Ctrl+Z"),
    ):
        attempt()
        assert "read-only" in fresh.answer_message()
        assert [tuple(map(round, mark.xyxy)) for mark in fresh.canvas.marks.values()] == [
            (10, 10, 30, 30)
        ]
    database.close()
    fresh.press_keys("Ctrl+Z")
    assert fresh.read_boxes() == []


def test_the_shortcut_dialog_shows_every_bound_key(fresh):
    fresh.press_keys("?")
    texts = {label.text() for label in fresh.wait_for_dialog().findChildren(QLabel)}
    assert {action.shortcut_text for action in ActionId if action.value.keys} <= texts

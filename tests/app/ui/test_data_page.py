import shutil

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QPushButton

from app.domain.labels import Split
from app.services.labelling import edits
from app.ui.data.camera_dialog import CameraDialog
from app.ui.data.frames_dialog import FramesDialog
from app.ui.shell import Page
from tests.support.driver import LEFT_BUTTON, click_tile, wait_until
from tests.support.projects import fill_project, read_images, write_file
from tests.support.synthetic_images import write_blank_image
from tests.support.videos import write_numbered_video
from yolocore.data.sample import Sample


def find_visible_buttons(parent, text):
    buttons = parent.findChildren(QPushButton)
    return [button for button in buttons if text in button.text() and button.isVisible()]


def test_label_page_navigates_the_data_page_selection(labelled):
    browser = labelled.go_to_page(Page.DATA).browser
    labelled.select_option(browser.filters.split, Split.VAL)
    labelled.wait_until_idle()
    assert browser.grid.count == 8
    QTest.mouseDClick(
        browser.grid.viewport(), LEFT_BUTTON, pos=browser.grid.get_tile_rect(6).center()
    )
    labelled.press_keys("D", "D", "D")
    assert labelled.window.current_page == Page.LABEL
    assert labelled.session.row == 7
    assert labelled.session.image.split == "val"


def test_bulk_actions_can_be_undone(labelled):
    browser, project = labelled.go_to_page(Page.DATA).browser, labelled.session.project
    images_before = read_images(project)
    click_tile(browser.grid, 1)
    click_tile(browser.grid, 3, Qt.KeyboardModifier.ShiftModifier)
    labelled.trigger_menu_entry(browser.menu, "Move to a split", "Test")
    labelled.trigger_menu_entry(browser.menu, "Exclude")
    assert [(image.split, image.state) for image in read_images(project).values()][:5] == [
        ("train", "labelled"),
        *[("test", "excluded")] * 3,
        ("train", "labelled"),
    ]
    labelled.press_keys("Ctrl+A", "Del")
    wait_until(lambda: browser.grid.count == 0)
    assert labelled.session.image is None
    labelled.press_keys(*["Ctrl+Z"] * 3)
    wait_until(lambda: browser.grid.count == 32)
    assert read_images(project) == images_before


def test_boxes_can_be_reclassified_in_the_crop_grid(labelled):
    page, store = labelled.go_to_page(Page.DATA), labelled.session.store
    labelled.click_widget(page.views.buttons["boxes"])
    labelled.select_option(page.browser.filters.label_class, 1)
    disc_count = store.count_class_boxes(1)
    wait_until(lambda: page.browser.grid.count == disc_count)
    click_tile(page.browser.grid, 0)
    click_tile(page.browser.grid, 2, Qt.KeyboardModifier.ControlModifier)
    labelled.press_keys("2")
    wait_until(lambda: page.browser.grid.count == disc_count - 2 == store.count_class_boxes(1))


def test_charts_count_all_boxes_and_a_finding_filters_the_grid(labelled):
    labelled.session.apply_edit(edits.add_boxes(labelled.session.image, labelled.session.boxes))
    page = labelled.go_to_page(Page.DATA)
    labelled.click_widget(page.views.buttons["charts"])
    labelled.wait_until_idle()
    bars = page.charts.class_plot.getPlotItem().items
    assert (
        sum(sum(bar.opts["width"]) for bar in bars) == labelled.session.store.count_boxes().total()
    )
    labelled.click_widget(page.views.buttons["findings"])
    labelled.wait_until_idle()
    labelled.click_widget(wait_until(lambda: find_visible_buttons(page.findings, "Show"))[0])
    wait_until(lambda: page.browser.isVisible() and page.browser.grid.count == 1)


def test_dropping_images_and_a_video(fresh, tmp_path):
    fresh.drop_paths(
        write_blank_image(tmp_path / "dropped.png"), write_file(tmp_path / "broken.jpg", "no")
    )
    assert "broken.jpg is not a JPEG" in fresh.answer_message()
    fresh.drop_paths(write_numbered_video(tmp_path / "clip.avi", 25))
    dialog = fresh.wait_for_dialog(FramesDialog)
    wait_until(dialog.confirm_button.isEnabled)
    dialog.interval_box.setValue(1)
    dialog.accept()
    wait_until(lambda: len(fresh.session.image_ids) == 10)


def test_export_writes_a_yolo_dataset(labelled, tmp_path):
    labelled.press_keys("Ctrl+Shift+E")
    labelled.wait_for_dialog().accept()
    labelled.select_path(tmp_path)
    assert "Exported 32 images" in labelled.answer_message()
    assert (tmp_path / "project-yolo/data.yaml").exists()


def test_camera_captures_by_button_and_by_timer(app, tmp_path):
    app.window.project_opener.start_from_camera()
    dialog = app.wait_for_dialog(CameraDialog)
    app.wait_until_idle()
    dialog.cameras.set_options({write_numbered_video(tmp_path / "camera.avi", 25): "fake camera"})
    dialog.open_camera()
    wait_until(dialog.capture_button.isEnabled)
    dialog.capture_button.click()
    dialog.interval_box.setValue(0.2)
    dialog.timer_box.setChecked(True)
    wait_until(lambda: len(app.session.image_ids) >= 2)
    dialog.accept()
    app.wait_until_idle()
    assert app.session.image.path.is_relative_to(app.session.project.directory)


def test_resplit_from_a_finding_fixes_leakage_in_one_undo_step(labelled, tmp_path):
    session = labelled.session
    original = session.store.get_image(1)
    copy = Sample.of(shutil.copy(original.path, tmp_path / "copy.jpg"), [], [])
    (copy_id,) = fill_project(session.project, [copy], split=Split.VAL)
    wait_until(lambda: copy_id in session.image_ids)
    page = labelled.go_to_page(Page.DATA)
    labelled.click_widget(page.views.buttons["findings"])
    button = wait_until(lambda: find_visible_buttons(page.findings, "Split anew"))[0]
    assert button.text() == "Split anew"
    labelled.click_widget(button)
    wait_until(lambda: not find_visible_buttons(page.findings, "Split anew"))
    assert len({image.split for image in session.store.iter_images([1, copy_id])}) == 1
    labelled.press_keys("Ctrl+Z")
    assert [image.split for image in session.store.iter_images([1, copy_id])] == ["train", "val"]


def test_dropping_a_video_directory_opens_the_frames_dialog(fresh, tmp_path):
    (tmp_path / "clips").mkdir()
    write_numbered_video(tmp_path / "clips/clip.avi", 25)
    count_before = len(fresh.session.image_ids)
    fresh.drop_paths(tmp_path / "clips")
    fresh.wait_for_dialog(FramesDialog).reject()
    assert len(fresh.session.image_ids) == count_before

import pytest

from app.ui.data.import_dialog import ImportDialog
from tests.app.formats.support import CAT, CAT_ROW, write_dataset_files
from tests.support.driver import click_tile, wait_until
from tests.support.projects import read_labels
from tests.support.synthetic_images import write_rotated_image


@pytest.fixture
def preview(app, tmp_path):
    def open_preview(files):
        app.drop_paths(write_dataset_files(tmp_path / "set", files))
        dialog = app.wait_for_dialog(ImportDialog)
        wait_until(dialog.confirm_button.isEnabled)
        return dialog

    return open_preview


def confirm_import(app, dialog):
    wait_until(dialog.confirm_button.isEnabled)
    project = app.session.project
    assert read_labels(project) == {}
    app.click_widget(dialog.confirm_button)
    wait_until(lambda: not app.find_dialogs() and read_labels(project))
    return read_labels(project)


def get_boxes_by_caption(dialog):
    return {
        tile.caption: [(mark.text, *map(round, mark.xyxy)) for mark in tile.marks]
        for tile in dialog.preview_grid.tiles
    }


def test_both_exif_interpretations_are_previewed(app, preview, tmp_path):
    write_rotated_image(tmp_path / "set/a.jpg", 6, (100, 80))
    dialog = preview({"a.txt": "0 0.3 0.3125 0.4 0.125"})
    stored = [("class 0", 50, 10, 60, 50)]
    assert list(get_boxes_by_caption(dialog)) == ["As displayed", "As stored"]
    assert get_boxes_by_caption(dialog)["As stored"][0][1:] == stored[0][1:]
    app.select_option(dialog.questions.choices["exif"], "stored")
    assert confirm_import(app, dialog) == {"a.jpg": stored}


def test_clicking_a_tile_selects_its_box_layout(app, preview):
    dialog = preview({"a.jpg": None, "a.txt": "cat 30 40 40 40"})
    assert dialog.questions.choices["layout"].value == "xywh"
    assert get_boxes_by_caption(dialog)["Centre, width, height"] == [("", *CAT[1:])]
    click_tile(dialog.preview_grid, 2)
    assert confirm_import(app, dialog) == {"a.jpg": [CAT]}


def test_unknown_columns_get_a_chooser_with_the_likeliest_roles(app, preview):
    dialog = preview({"a.jpg": None, "l.csv": "pic,what,p,q,r,s\na.jpg,cat,20,10,60,50"})
    choices = dialog.columns.choices
    assert dialog.columns.isVisible()
    assert [choice.value for choice in choices] == [
        "image",
        "class",
        "xmin",
        "ymin",
        "xmax",
        "ymax",
    ]
    app.select_option(choices[2], "ymin")
    assert choices[3].value == "skip"
    assert not dialog.confirm_button.isEnabled()
    app.select_option(choices[4], "ymax")
    app.select_option(choices[5], "xmax")
    app.select_option(choices[3], "xmin")
    assert confirm_import(app, dialog) == {"a.jpg": [CAT]}


def test_each_class_list_is_previewed(app, preview, tmp_path):
    dialog = preview(
        {"x/a.jpg": None, "x/a.txt": CAT_ROW, "x/classes.txt": "dog\ncat", "old.names": "cat\ndog"}
    )
    assert get_boxes_by_caption(dialog)["old.names"] == [CAT]
    assert get_boxes_by_caption(dialog)["x/classes.txt"][0][0] == "dog"
    app.select_option(dialog.questions.choices["names"], str(tmp_path / "set/old.names"))
    assert confirm_import(app, dialog) == {"a.jpg": [CAT]}


@pytest.mark.parametrize("unread", [{}, {"b.json": {"box": [1, 2, 3, 4]}}])
def test_marking_as_empty_is_offered_only_when_all_labels_were_read(preview, unread):
    dialog = preview({"a.jpg": None, "b.jpg": None, "a.txt": CAT_ROW, **unread})
    assert dialog.mark_empty.isVisible() != bool(unread)
    assert dialog.summary.text() == "2 images and 1 box" + "  ·  1 file not read" * bool(unread)
    dialog.reject()


def test_video_paths_are_emitted_after_the_import(app, preview, qtbot, tmp_path):
    dialog = preview({"a.jpg": None, "a.txt": CAT_ROW, "clip.mp4": "x"})
    with qtbot.waitSignal(dialog.clips_discovered, timeout=30_000) as blocker:
        app.click_widget(dialog.confirm_button)
    assert blocker.args == [[tmp_path / "set/clip.mp4"]]


def test_a_wrong_answer_can_be_changed(app, preview):
    dialog = preview({"a.jpg": None, "l.csv": "pic,what,p,q,r,s\na.jpg,cat,10,20,50,60"})
    app.select_option(dialog.columns.choices[1], "xmin")
    wait_until(lambda: "is not a number" in dialog.summary.text())
    app.select_option(dialog.columns.choices[2], "xmin")
    app.select_option(dialog.columns.choices[1], "class")
    assert confirm_import(app, dialog) == {"a.jpg": [CAT]}


def test_an_ignored_label_file_does_not_replace_the_preview(preview):
    files = dict.fromkeys(("a.jpg", "b.jpg", "c.jpg")) | {"a.txt": CAT_ROW, "b.txt": CAT_ROW}
    dialog = preview(files | {"c.txt": "cat|30|40|40|40"})
    assert list(get_boxes_by_caption(dialog)) == ["a.jpg", "b.jpg"]
    assert not dialog.columns.isVisible()
    assert [choice.value for choice in dialog.columns.choices][:2] == ["class", "xmin"]
    dialog.reject()


@pytest.mark.parametrize("height", [520, 600, 680])
def test_no_tile_row_is_clipped(preview, qtbot, height):
    names = [f"{name}.jpg" for name in "abc"]
    table = "pic,what,p,q,r,s\n" + "".join(f"{name},cat,30,40,40,40\n" for name in names)
    dialog = preview(dict.fromkeys(names) | {"l.csv": table})
    dialog.resize(1200, height)
    qtbot.wait(20)
    grid = dialog.preview_grid
    viewport_height = grid.viewport().height()
    tiles = [grid.get_tile_rect(index) for index in range(grid.count)]
    assert len(tiles) == 9
    assert not any(tile.top() + 4 < viewport_height <= tile.bottom() for tile in tiles)
    assert tiles[0].width() > 280
    dialog.reject()

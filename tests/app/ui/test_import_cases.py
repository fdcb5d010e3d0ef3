"""Ambiguous datasets import identically from the command line and the import dialog."""

import pytest
from PySide6.QtWidgets import QLabel

from app.cli.main import run_command
from app.domain.labels import ImageState
from app.services.project.projects import open_project
from app.ui.data.import_controller import ImportController
from app.ui.data.import_dialog import ImportDialog
from tests.app.formats.support import CAT_ROW, deny_listing, write_dataset_files
from tests.support.driver import wait_until
from tests.support.projects import read_images, read_labels

CORNERS = (20, 30, 80, 70)
BRICK, PIPE, ROTATED = ("brick", *CORNERS), ("pipe", 90, 20, 140, 100), ("brick", 60, 10, 100, 110)
ONE_IMAGE, TWO_IMAGES = {"a.png": [BRICK]}, {"a.png": [BRICK], "b.png": [BRICK]}
UPRIGHT = [("brick", 42, 56, 78, 104)]
TREE = ("tree", 9.6, 9.6, 40.32, 40.32)
PREFIXED_NAMES = {"001_temp.jpg", "001_test.jpg", "002_temp.jpg", "002_test.jpg"}
# The expected boxes of each source, and a substring of the expected message.
CASES = {
    "coco-fractions/data": (ONE_IMAGE, "fractions"),
    "coco-nan/data": (ONE_IMAGE, ""),
    "coco-same-file-name-twice/data": ({"frame66.png": [BRICK, PIPE]}, "share this name"),
    "createml-imagefilename/data": (ONE_IMAGE, ""),
    "csv-class-number-beside-name/data": (ONE_IMAGE, ""),
    "csv-common-columns/bbox": ({"a.png": [("object", *CORNERS)]}, "no column of classes"),
    "csv-common-columns/no-class": ({"a.png": [("object", *CORNERS)]}, "no column of classes"),
    "csv-common-columns/no-header": (ONE_IMAGE, ""),
    "csv-common-columns/xywh": (ONE_IMAGE, ""),
    "csv-no-finding-row/data": (ONE_IMAGE | {"b.png": []}, ""),
    "csv-scores-column/data": (
        {"a.jpg": [("Tree", 10, 10, 40, 40)], "b.jpg": []},
        "output was skipped: data/model_output.csv",
    ),
    "bad-yaml-blocks-names/data": ({"a.jpg": [TREE]}, "data.yaml: Not read: it is not valid YAML"),
    "label-name-is-a-prefix/data": (
        {name: [] for name in PREFIXED_NAMES},
        "no image is named 001. The names must match exactly, and these do in part: "
        "001_temp.jpg, 001_test.jpg.",
    ),
    "cvat-rotation-in-coco-and-voc/coco": ({"a.png": [ROTATED]}, "bounding box"),
    "cvat-rotation-in-coco-and-voc/voc": ({"a.png": [ROTATED]}, "bounding box"),
    "dota-rows/data": (ONE_IMAGE, ""),
    "images-twice-in-path/data/yolov5/data/bricks.yaml": (ONE_IMAGE, ""),
    "label-studio-yolo-notes-json/data": (ONE_IMAGE, ""),
    "labelme-groups-and-lines/groups": ({"a.png": [("brick", 20, 30, 140, 70)]}, ""),
    "labelme-groups-and-lines/lines": (ONE_IMAGE, "linestrip"),
    "labels-unread-without-a-word/jsonl": ({"a.png": [("class 0", *CORNERS)]}, ""),
    "labels-unread-without-a-word/keras": (ONE_IMAGE, ""),
    "labels-unread-without-a-word/kitti": ({"000001.png": [("Car", *CORNERS)]}, ""),
    "labels-unread-without-a-word/ndjson": (ONE_IMAGE, ""),
    "mark-empty-over-unread-labels/data": (TWO_IMAGES, ""),
    "missing-image-boxes-on-namesake/coco": ({"001.png": [BRICK]}, "cam2/001.png was not found"),
    "missing-image-boxes-on-namesake/csv": ({"001.png": [BRICK]}, "cam2/001.png was not found"),
    "odd-exif-tag/data": ({"resolution-as-text.jpg": UPRIGHT, "unit-as-text.jpg": UPRIGHT}, ""),
    "open-images-csv/data": ({"00aa.png": [("Brick", *CORNERS), ("Brick", *PIPE[1:])]}, ""),
    "percent-encoded-label-name/data": ({"écran 1.png": [BRICK]}, ""),
    "predictions-read-as-labels/data": (ONE_IMAGE | {"b.png": []}, "runs/detect"),
    "voc-max-below-min/data": ({"a.png": [("brick", 40, 30, 100, 70)]}, "below its xmin"),
    "voc-rotated-object/data": ({"a.png": [BRICK, PIPE]}, ""),
    "yaml-path-not-found/data": (TWO_IMAGES, "listed in two splits"),
    "yolo-duplicate-rows/data": (ONE_IMAGE, "2 boxes were identical"),
    "yolo-extra-columns/angle": ({"a.png": [ROTATED]}, ""),
    "yolo-extra-columns/pose": ({"a.png": [("brick", 90, 60, 140, 100)]}, ""),
    "yolo-extra-columns/tracked": (ONE_IMAGE, ""),
}
NOT_LABELLED = {
    "csv-scores-column/data": {"b.jpg"},
    "label-name-is-a-prefix/data": PREFIXED_NAMES,
    "coco-same-file-name-twice/data": {"frame66.png"},
    "predictions-read-as-labels/data": {"b.png"},
    "voc-max-below-min/data": {"a.png"},
}


def open_preview(app, source, tmp_path):
    app.window.project_opener.open_project(tmp_path / "window", create=True)
    app.wait_until_idle()
    app.drop_paths(source)
    dialog = app.wait_for_dialog(ImportDialog)
    app.wait_until_idle()
    return dialog


def get_not_labelled_names(project):
    return {
        name for name, image in read_images(project).items() if image.state != ImageState.LABELLED
    }


@pytest.mark.parametrize("case", CASES)
def test_cli_and_dialog_import_the_expected_boxes(case, app, shared, tmp_path, capsys):
    source, (expected_boxes, expected_message) = shared / "cases" / case, CASES[case]
    expected_not_labelled = NOT_LABELLED.get(case, set())
    assert run_command(["import", str(tmp_path / "command"), str(source)]) == 0
    assert expected_message in capsys.readouterr().err
    with open_project(tmp_path / "command") as project:
        assert read_labels(project) == expected_boxes
        assert get_not_labelled_names(project) == expected_not_labelled

    dialog = open_preview(app, source, tmp_path)
    assert expected_message in dialog.problems.toPlainText()
    app.click_widget(dialog.confirm_button)
    wait_until(lambda: not app.find_dialogs())
    assert read_labels(app.session.project) == expected_boxes
    assert get_not_labelled_names(app.session.project) == expected_not_labelled


def test_conflicting_class_lists_require_an_answer(app, shared, tmp_path, capsys):
    source = shared / "cases/two-name-lists/data"
    assert run_command(["import", str(tmp_path / "command"), str(source)]) == 1
    assert "different orders" in capsys.readouterr().err
    dialog = open_preview(app, source, tmp_path)
    assert dialog.questions.choices["names"].isVisible()
    assert any(
        "different orders" in label.text() for label in dialog.questions.findChildren(QLabel)
    )


def test_unsupported_image_files_are_reported(app, shared, tmp_path, capsys):
    source = shared / "cases/unsupported-photos-skipped/data"
    assert run_command(["import", str(tmp_path / "command"), str(source)]) == 0
    assert "c.gif" in capsys.readouterr().err
    app.window.project_opener.open_project(tmp_path / "window", create=True)
    app.drop_paths(source)
    assert "c.gif" in app.answer_message()
    assert read_labels(app.session.project) == {"a.jpg": [], "b.avif": []}


def test_the_dialog_names_an_unreadable_directory_and_map_coordinates(app, tmp_path, monkeypatch):
    files = {"a.jpg": None, "a.txt": CAT_ROW, "b.jpg": None, "locked/c.jpg": None}
    files["l.csv"] = "image,xmin,ymin,xmax,ymax\nb.jpg,11.5001,48.1001,11.5009,48.1008\n"
    source = write_dataset_files(tmp_path / "set", files)
    deny_listing(monkeypatch, source / "locked")
    messages = open_preview(app, source, tmp_path).problems.toPlainText()
    assert "set/locked cannot be read" in messages
    assert "cannot be pixels" in messages


def test_adding_and_reopening_name_an_unreadable_directory(app, tmp_path, monkeypatch):
    source = write_dataset_files(tmp_path / "set", {"a.jpg": None, "locked/b.jpg": None})
    deny_listing(monkeypatch, source / "locked")
    app.window.project_opener.open_project(tmp_path / "window", create=True)
    app.drop_paths(source)
    assert "set/locked cannot be read" in app.answer_message()
    app.window.findChild(ImportController).add_paths([source], is_known_source=True)
    assert "set/locked cannot be read" in app.answer_message()

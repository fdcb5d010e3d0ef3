"""Synchronizing a YOLO directory applies its changes and keeps the project's edits."""

import shutil

import pytest

from app.services.exchange.yolo_sync import resolve_project
from app.services.labelling import class_edits, edits
from app.services.project.projects import open_project
from tests.app.formats.support import (
    CAT,
    CAT_ROW,
    deny_listing,
    get_splits,
    get_states,
    import_source,
    write_dataset_files,
)
from tests.support.projects import read_class_names, read_images, read_labels

MOVED_ROW, MOVED = "0 0.5 0.5 0.4 0.5", ("cat", 30, 20, 70, 60)
EDITED = ("cat", 1, 1, 9, 9)


@pytest.fixture
def directory(tmp_path):
    files = {"data.yaml": "train: images/train\nval: images/val\nnames: [cat]"}
    for name in ("train/a", "train/b", "train/c", "val/d"):
        files |= {f"images/{name}.jpg": None, f"labels/{name}.txt": CAT_ROW}
    assert resolve_project(write_dataset_files(tmp_path / "set", files)).problems == []
    return tmp_path / "set"


def edit_box(directory, name):
    with open_project(directory / "boxwright") as project:
        image = read_images(project)[name]
        (box,) = project.store.get_image_boxes(image.id)
        project.store.apply_edit(edits.reshape_boxes(image, {box.id: EDITED[1:]}, ""))


def sync_and_read(directory, view=read_labels):
    result = resolve_project(directory)
    with open_project(result.directory) as project:
        return view(project), [(problem.file.name, problem.message) for problem in result.problems]


def test_changes_are_merged_and_a_conflict_is_reported_until_resolved(directory, tmp_path):
    edit_box(directory, "a.jpg")
    edit_box(directory, "b.jpg")
    write_dataset_files(
        directory, {"labels/train/b.txt": MOVED_ROW, "labels/train/c.txt": MOVED_ROW}
    )
    directory = shutil.move(directory, tmp_path / "moved")
    for _ in range(2):
        boxes, ((name, message),) = sync_and_read(directory)
        assert boxes == {"a.jpg": [EDITED], "b.jpg": [EDITED], "c.jpg": [MOVED], "d.jpg": [CAT]}
        assert name == "b.jpg"
        assert "in the folder and in the project" in message
    with open_project(directory / "boxwright") as project:
        import_source(project, directory / "data.yaml", commit={"replace_labels": True})
    boxes, problems = sync_and_read(directory)
    assert boxes["b.jpg"] == [MOVED]
    assert problems == []


def test_a_deleted_label_file_removes_its_boxes_and_an_invalid_one_does_not(directory):
    (directory / "labels/train/a.txt").unlink()
    write_dataset_files(directory, {"labels/train/b.txt": CAT_ROW + "0 0.5"})
    (boxes, states), problems = sync_and_read(
        directory, lambda project: (read_labels(project), get_states(project))
    )
    assert boxes["a.jpg"] == []
    assert states["a.jpg"] == "unlabelled"
    assert boxes["b.jpg"] == [CAT]
    assert [name for name, _ in problems] == ["b.txt"]


def test_an_image_that_moves_to_another_split_and_back(directory):
    for old, new in (("train", "val"), ("val", "train")):
        for kind, name in (("images", "a.jpg"), ("labels", "a.txt")):
            (directory / kind / old / name).rename(directory / kind / new / name)
        (splits, count), problems = sync_and_read(
            directory, lambda p: (get_splits(p), len(p.store.get_image_ids()))
        )
        assert splits["a.jpg"] == new
        assert count == 4
        assert problems == []


def test_a_class_rename_and_an_image_removal_persist(directory):
    with open_project(directory / "boxwright") as project:
        project.store.apply_edit(class_edits.rename_class(project.store, 1, "lynx"))
        project.store.apply_edit(edits.remove_images([read_images(project)["b.jpg"].id]))
    write_dataset_files(directory, {"labels/train/a.txt": MOVED_ROW})
    (boxes, names), _ = sync_and_read(
        directory, lambda project: (read_labels(project), read_class_names(project))
    )
    assert boxes["a.jpg"] == [("lynx", *MOVED[1:])]
    assert "b.jpg" not in boxes
    assert names == ["lynx"]


def test_edits_survive_a_missing_sync_state(directory):
    edit_box(directory, "a.jpg")
    (directory / "boxwright/folder_labels.json").unlink()
    boxes, problems = sync_and_read(directory)
    assert boxes["a.jpg"] == [EDITED]
    assert [name for name, _ in problems] == ["a.jpg"]


@pytest.mark.parametrize("name", ["labels/train", "images/train"])
def test_an_unreadable_directory_deletes_nothing(directory, monkeypatch, name):
    expected_labels, _ = sync_and_read(directory)
    deny_listing(monkeypatch, directory / name)
    labels, problems = sync_and_read(directory)
    assert labels == expected_labels
    assert f"{name} cannot be read" in problems[0][1]

from PySide6.QtWidgets import QFileDialog

from app.services.labelling import class_edits
from app.services.project.projects import open_project
from app.services.sharing.merge_edit import ConflictResolution
from app.services.sharing.packs import pack_project, unpack_project
from app.ui.actions import ActionId
from app.ui.sharing.merge_dialog import MergeDialog
from tests.app.services.sharing.test_merging import (
    add_new_image,
    clone_project,
    draw,
    write_pack,
)
from tests.support.driver import wait_until
from tests.support.projects import read_class_names, read_images, read_labels


def test_pack_merge_and_resolve_conflicts(labelled, tmp_path):
    local_project, pack_path = labelled.session.project, tmp_path / "out.boxwright"
    labelled.window.shell.actions[ActionId.PACK].trigger()
    labelled.select_path(pack_path)
    assert "out.boxwright" in labelled.answer_message()
    unpack_project(pack_path, tmp_path / "theirs")
    with open_project(tmp_path / "theirs") as remote_project:
        for name in ("picture0.jpg", "picture1.jpg", "picture2.jpg"):
            draw(remote_project, name, "owl")
        pack_project(remote_project, pack_path)
        remote_labels = read_labels(remote_project)
    for name in ("picture0.jpg", "picture1.jpg"):
        draw(local_project, name, "disc")
    local_labels = read_labels(local_project)

    labelled.drop_paths(pack_path)
    assert "“project”" in labelled.answer_message("Merge it into mine")
    dialog = labelled.wait_for_dialog(MergeDialog)
    assert (
        dialog.summary.text()
        == "They changed the labels of 1 image: picture2.jpg.\nNew classes: owl."
    )
    mark_texts = [
        [mark.text for mark in view.marks if mark.text]
        for view in (dialog.local_view, dialog.remote_view)
    ]
    assert mark_texts == [["+ disc"], ["+ owl"]]
    assert not dialog.confirm_button.isEnabled()
    for button in (
        dialog.buttons[ConflictResolution.OURS],
        dialog.buttons[ConflictResolution.THEIRS],
        dialog.confirm_button,
    ):
        labelled.click_widget(button)
    wait_until(lambda: labelled.session.history.stack.count())
    assert read_labels(local_project) == remote_labels | {
        "picture0.jpg": local_labels["picture0.jpg"]
    }
    assert not list(local_project.directory.glob(".merging*"))
    labelled.session.history.undo()
    assert read_labels(local_project) == local_labels


def test_a_class_merge_and_an_absent_file_are_previewed_and_merged(labelled, tmp_path):
    project = labelled.session.project
    with clone_project(project) as other:
        other.store.apply_edit(class_edits.merge_classes(other.store, 2, target_id=1))
        add_new_image(other, tmp_path / "drive/new.png").unlink()
        add_new_image(other, tmp_path / "drive/present.png")
        pack_path, expected = write_pack(other), read_labels(other)
    labelled.window.shell.actions[ActionId.MERGE].trigger()
    labelled.select_path(pack_path)
    dialog = labelled.wait_for_dialog(MergeDialog)
    summary = dialog.summary.text()
    assert summary.startswith("They added 2 images.\n“square” is merged into “disc”.\n")
    assert "Its file is missing" in summary
    labelled.click_widget(dialog.confirm_button)
    wait_until(lambda: labelled.session.history.stack.count())
    assert read_labels(project) == expected
    assert not list(project.directory.glob(".merg*"))
    labelled.session.history.undo()
    assert read_class_names(project) == ["disc", "square"]
    labelled.session.history.redo()
    assert read_images(project)["present.png"].path.is_file()


def test_pack_refuses_to_overwrite_an_unmerged_pack(labelled):
    with clone_project(labelled.session.project) as other:
        draw(other, "picture0.jpg", "owl")
        pack_path = write_pack(other)
    content = pack_path.read_bytes()
    labelled.window.shell.actions[ActionId.PACK].trigger()
    labelled.wait_for_dialog(QFileDialog).setOption(QFileDialog.Option.DontConfirmOverwrite)
    labelled.select_path(pack_path)
    assert "has not merged" in labelled.answer_message()
    assert pack_path.read_bytes() == content

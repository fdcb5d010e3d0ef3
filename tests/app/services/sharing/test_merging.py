import json
import shutil
import tempfile
import zipfile
import zlib

import pytest
from PIL import Image

from app.cli.main import run_command
from app.domain.datasets import ImageRecord
from app.domain.labels import Box, ImageState, Split
from app.domain.tracks import TrackedSuggestion
from app.services.clips.clip import LabelledClip
from app.services.clips.track_edits import start_tracks
from app.services.datasets.image_files import add_images, read_image_metadata
from app.services.labelling import class_edits, edits
from app.services.project.model_in_use import get_run_in_use
from app.services.project.projects import open_project
from app.services.sharing.merge_edit import ConflictResolution, prepare_merge
from app.services.sharing.merge_plan import plan_merge
from app.services.sharing.packs import open_project_copy, pack_project, unpack_project
from app.services.sharing.snapshots import read_contents
from app.storage.bulk_insert import insert_records
from app.storage.tracks import read_track_ends
from tests.support.projects import fill_project, read_class_names, read_images, read_labels
from yolocore.data.sample import Sample
from yolocore.errors import InputError


def write_pack(project):
    pack_path = project.directory.with_suffix(".boxwright")
    pack_project(project, pack_path)
    return pack_path


def clone_project(project):
    unpack_project(write_pack(project), project.directory.with_name("colleague"))
    return open_project(project.directory.with_name("colleague"))


def merge_into(project, source, resolution=ConflictResolution.OURS):
    with open_project_copy(source, project) as other:
        plan = plan_merge(project, other)
        choices = {change.id: resolution for change in plan.conflicts}
        applied = project.store.apply_edit(prepare_merge(project, plan, choices))
    return [change.image.path.name for change in plan.conflicts], applied.inverse


def ensure_class(project, name):
    if name not in read_class_names(project):
        project.store.apply_edit(class_edits.add_class(project.store, name))
    return next(
        label_class.id for label_class in project.store.get_classes() if label_class.name == name
    )


def draw(project, file, name, x=1):
    image = read_images(project)[file]
    box = Box(image.id, ensure_class(project, name), (x, 1, x + 5, 9))
    project.store.apply_edit(edits.add_boxes(image, [box]))


def add_new_image(project, path):
    """Write an image whose content depends on its name, and add it with one box."""
    path.parent.mkdir(exist_ok=True)
    Image.new("RGB", (32, 32), zlib.crc32(path.name.encode()) % 2**24).save(path)
    add_images(project, [path])
    draw(project, path.name, "disc")
    return path


def read_sorted_labels(project):
    return {name: sorted(boxes) for name, boxes in read_labels(project).items()}


@pytest.fixture
def pair(project, shapes):
    fill_project(project, shapes[0][:4])
    with clone_project(project) as other:
        yield project, other


def test_a_pack_opens_without_the_original_image_directory(project, shapes, shapes_model, tmp_path):
    image_directory = tmp_path / "secret place" / "photos"
    image_directory.mkdir(parents=True)
    copies = [
        Sample.of(shutil.copy(sample.path, image_directory / name), sample.xyxy, sample.classes)
        for sample, name in zip(shapes[0], ("猫.jpg", "b.jpg", "gone.jpg"), strict=False)
    ]
    fill_project(project, copies, split=Split.TRAIN)
    shutil.copytree(shapes_model.parent, project.runs_directory / "run-1")
    copies[2].path.unlink()
    report = pack_project(project, tmp_path / "out.zip")
    assert [problem.file.name for problem in report.problems] == ["gone.jpg"]
    with zipfile.ZipFile(tmp_path / "out.zip") as archive:
        assert not any(b"secret place" in archive.read(name) for name in archive.namelist())
    shutil.rmtree(image_directory)
    unpack_project(tmp_path / "out.zip", tmp_path / "there")
    with open_project(tmp_path / "there") as unpacked:
        assert read_labels(unpacked) == read_labels(project)
        assert read_images(unpacked)["猫.jpg"].path.read_bytes() == shapes[0][0].path.read_bytes()
        assert get_run_in_use(unpacked).model.read_bytes() == shapes_model.read_bytes()


def test_a_packed_run_holds_no_temporary_path(project, shapes, shapes_model, tmp_path, monkeypatch):
    fill_project(project, shapes[0][:1])
    shutil.copytree(shapes_model.parent, project.runs_directory / "run-1")
    (temporary_directory := tmp_path / "private-user-name").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary_directory))
    with zipfile.ZipFile(write_pack(project)) as archive:
        assert "runs/run-1/labels.json" in archive.namelist()
        assert not any(b"private-user-name" in archive.read(name) for name in archive.namelist())


def test_a_pack_overwrites_no_other_file(project, tmp_path):
    (tmp_path / "notes.zip").write_text("mine")
    with pytest.raises(InputError, match="exists already"):
        pack_project(project, tmp_path / "notes.zip")


def test_classes_match_by_id_and_then_by_name_and_one_undo_reverts_the_merge(pair, shapes):
    ours, theirs = pair
    draw(ours, "picture0.jpg", "fox")
    draw(ours, "picture0.jpg", "emu")
    draw(theirs, "picture1.jpg", "owl")  # it gets the id that "fox" has in our copy
    draw(theirs, "picture1.jpg", "Emu", 20)
    theirs.store.apply_edit(class_edits.rename_class(theirs.store, 1, "circle"))
    fill_project(theirs, shapes[1][:1], ["circle", "square"])
    theirs.store.apply_edit(edits.remove_images([4]))
    before = read_contents(ours.store)

    for _ in range(2):  # a merge that was undone can be made again
        conflicts, undo = merge_into(ours, write_pack(theirs))
        assert conflicts == []
        assert read_class_names(ours) == ["circle", "square", "fox", "emu", "owl"]
        assert read_labels(ours)["picture1.jpg"][-2:] == [
            ("emu", 20, 1, 25, 9),
            ("owl", 1, 1, 6, 9),
        ]
        assert read_images(ours).keys() == read_images(theirs).keys()
        assert all(image.path.is_file() for image in read_images(ours).values())
        ours.store.apply_edit(undo)
        assert read_contents(ours.store) == before
    assert len(list(ours.directory.glob("merged/*/*"))) == 1


def test_a_class_that_we_deleted_is_added_again_without_its_old_boxes(pair):
    ours, theirs = pair
    ours.store.apply_edit(class_edits.delete_class(ours.store, 1))
    theirs.store.apply_edit(
        edits.mark_empty(theirs.store.get_image(1), theirs.store.get_image_boxes(1), [])
    )
    draw(theirs, "picture0.jpg", "disc")
    merge_into(ours, write_pack(theirs), ConflictResolution.THEIRS)
    discs = [box for boxes in read_labels(ours).values() for box in boxes if box[0] == "disc"]
    assert discs == [("disc", 1, 1, 6, 9)]


def test_keeping_both_applies_both_change_sets_without_duplicates(pair):
    ours, theirs = pair
    first, second = theirs.store.get_image_boxes(2)[:2]
    ours.store.apply_edit(edits.delete_boxes([first.id]))
    theirs.store.apply_edit(edits.delete_boxes([second.id]))
    common_boxes = read_sorted_labels(ours)["picture1.jpg"]
    common_boxes = [
        box for box in common_boxes if box in read_sorted_labels(theirs)["picture1.jpg"]
    ]
    for project, name, x in (
        (ours, "fox", 10),
        (ours, "fox", 30),
        (theirs, "fox", 31),
        (theirs, "owl", 50),
    ):
        draw(project, "picture1.jpg", name, x)
    merge_into(ours, write_pack(theirs), ConflictResolution.BOTH)
    drawn = [("fox", 10, 1, 15, 9), ("fox", 30, 1, 35, 9), ("owl", 50, 1, 55, 9)]
    assert read_sorted_labels(ours)["picture1.jpg"] == sorted(common_boxes + drawn)


def test_projects_with_no_common_history_match_by_content(project, shapes, tmp_path):
    fill_project(project, shapes[0][:2], state=ImageState.UNLABELLED)
    first = shapes[0][0]
    renamed = Sample.of(shutil.copy(first.path, tmp_path / "other name.jpg"), [(1, 1, 9, 9)], [0])
    with open_project(tmp_path / "other", create=True) as other:
        fill_project(other, [renamed], ["square"])
    merge_into(project, other.directory)
    assert read_labels(project) == {"picture0.jpg": [("square", 1, 1, 9, 9)], "picture1.jpg": []}


def test_the_command_refuses_a_conflict_without_the_prefer_option(pair, capsys, tmp_path):
    ours, theirs = pair
    draw(ours, "picture0.jpg", "disc", 1)
    draw(theirs, "picture0.jpg", "disc", 2)
    draw(theirs, "picture1.jpg", "disc", 3)
    before, expected, pack_path = (
        read_sorted_labels(ours),
        read_sorted_labels(theirs),
        str(tmp_path / "back.boxwright"),
    )
    ours.close()
    assert run_command(["pack", str(theirs.directory), pack_path]) == 0
    assert run_command(["merge", str(ours.directory), pack_path]) == 1
    assert "picture0.jpg" in capsys.readouterr().err
    assert read_sorted_labels(ours) == before
    assert (
        run_command(["merge", str(ours.directory), pack_path, "--prefer", "theirs", "--json"]) == 0
    )
    assert json.loads(capsys.readouterr().out)["changed"] == 1
    assert read_sorted_labels(ours) == expected
    assert run_command(["merge", str(tmp_path / "third"), pack_path]) == 0
    with open_project(tmp_path / "third") as third:
        assert read_sorted_labels(third) == expected


@pytest.fixture
def frames(project, shapes):
    """The names of a clip's three frames."""
    records = [
        ImageRecord(read_image_metadata(sample.path, "clip", index))
        for index, sample in enumerate(shapes[0][:3])
    ]
    insert_records(project.store, records)
    return [record.file.path.name for record in records]


def add_tracked_box(project, file, x, track):
    image = read_images(project)[file]
    box = Box(image.id, ensure_class(project, "car"), (x, 1, x + 5, 9), track=track)
    project.store.apply_edit(edits.add_boxes(image, [box]))


def read_tracks_by_x(project):
    labelled = project.store.iter_labels(project.store.get_image_ids())
    return {box.xyxy[0]: box.track for _, boxes in labelled for box in boxes}


def end_track(project, file, x, track):
    image = read_images(project)[file]
    followed = TrackedSuggestion(
        image.id, ensure_class(project, "car"), (x, 1, x + 5, 9), 1, track=track
    )
    project.store.apply_edit(edits.reject_suggestions(image, [followed]))


def summarize_merge(project, source):
    with open_project_copy(source, project) as other:
        return plan_merge(project, other).describe_changes()


def test_their_tracks_continue_ours_or_get_new_ids(project, frames):
    first, second, third = frames
    add_tracked_box(project, first, 10, track=1)
    with clone_project(project) as other:
        add_tracked_box(project, first, 50, track=2)
        add_tracked_box(other, second, 11, track=1)
        add_tracked_box(other, second, 30, track=2)
        add_tracked_box(other, third, 31, track=2)
        merge_into(project, write_pack(other))
    assert read_tracks_by_x(project) == {10: 1, 11: 1, 50: 2, 30: 3, 31: 3}


def test_a_box_that_they_began_to_follow_joins_its_track(project, frames):
    first, second, _ = frames
    add_tracked_box(project, first, 10, track=None)
    with clone_project(project) as other:
        add_tracked_box(project, first, 50, track=1)
        other.store.apply_edit(
            start_tracks(other.store, other.store.get_image_boxes(read_images(other)[first].id))
        )
        assert summarize_merge(project, write_pack(other)) == ["They started or ended tracks."]
        add_tracked_box(other, second, 11, track=1)
        _, undo = merge_into(project, write_pack(other))
    assert read_tracks_by_x(project) == {10: 2, 11: 2, 50: 1}
    project.store.apply_edit(undo)
    assert read_tracks_by_x(project) == {10: None, 50: 1}


def test_a_track_ends_where_they_ended_it_and_only_once(project, frames):
    first, second, third = frames
    add_tracked_box(project, first, 10, track=1)
    with clone_project(project) as other:
        add_tracked_box(project, first, 50, track=2)
        end_track(other, second, 11, track=1)
        add_tracked_box(other, second, 30, track=2)
        end_track(other, third, 31, track=2)
        pack = write_pack(other)
    for _ in range(2):
        merge_into(project, pack)
        tracks = LabelledClip(project.store, "clip").tracks
        assert {index: track.ends for index, track in tracks.items()} == {1: [1], 2: [], 3: [2]}
        assert len(read_track_ends(project.store)) == 2
        assert summarize_merge(project, pack) == []


def test_a_track_that_we_deleted_does_not_receive_their_end_marker(project, frames):
    first, second, _ = frames
    add_tracked_box(project, first, 10, track=1)
    with clone_project(project) as other:
        end_track(other, second, 11, track=1)
        (box,) = project.store.get_image_boxes(read_images(project)[first].id)
        project.store.apply_edit(edits.delete_boxes([box.id]))
        assert summarize_merge(project, write_pack(other)) == []
        merge_into(project, write_pack(other))
    assert read_tracks_by_x(project) == {}
    assert read_track_ends(project.store) == []


def test_a_box_keeps_our_track_when_they_change_its_class(project, frames):
    add_tracked_box(project, frames[0], 10, track=None)
    with clone_project(project) as other:
        (box,) = project.store.get_image_boxes(read_images(project)[frames[0]].id)
        project.store.apply_edit(start_tracks(project.store, [box]))
        other.store.apply_edit(edits.reclass_boxes([box.id], ensure_class(other, "van")))
        merge_into(project, write_pack(other))
    assert read_labels(project)[frames[0]] == [("van", 10, 1, 15, 9)]
    assert read_tracks_by_x(project) == {10: 1}

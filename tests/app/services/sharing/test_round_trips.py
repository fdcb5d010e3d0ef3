"""Packs that go back and forth through the command line."""

import json
import shutil
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing

import msgspec
import pytest

from app.cli.main import run_command
from app.domain.edits import Edit, Update
from app.domain.labels import ImageReview, ImageState, Split
from app.services.corrections.correction_edits import apply_review
from app.services.datasets.image_files import add_images
from app.services.labelling import class_edits, edits
from app.services.project.model_in_use import get_run_in_use
from app.services.project.projects import open_project
from app.services.sharing.merge_journal import recover_from_killed_merge
from app.services.sharing.packs import unpack_project
from app.services.sharing.snapshots import UNKNOWN_LABELS, read_snapshots
from app.storage.label_queries import read_reviews
from tests.app.services.sharing.test_merging import (
    add_new_image,
    clone_project,
    draw,
    ensure_class,
    merge_into,
    read_sorted_labels,
    write_pack,
)
from tests.support.projects import ROOT, fill_project, read_class_names, read_images
from yolocore.training.run_directory import encode_samples

KILLED_MERGE = """
import os, shutil, sys
from app.cli import sharing
from app.cli.main import run_command

def copy_and_exit(source, destination, copy=shutil.copy2):
    copy(source, destination)
    if source.name == "new1.png":
        os._exit(9)

def prepare_and_exit(*arguments, prepare=sharing.prepare_merge):
    prepare(*arguments)
    os._exit(9)

if sys.argv[1] == "copying":
    shutil.copy2 = copy_and_exit
sharing.prepare_merge = prepare_and_exit
run_command(sys.argv[2:])
"""


@pytest.fixture
def pair(project, shapes):
    """A project and its clone, without their locks, which the command line takes."""
    fill_project(project, shapes[0][:4])
    clone_project(project).close()
    project.close()
    with (
        open_project(project.directory, edit=False) as first,
        open_project(project.directory.with_name("colleague"), edit=False) as second,
    ):
        yield first, second


@pytest.fixture
def send_pack(capsys):
    def send_pack(sender, receiver, *options):
        """Pack `sender`, merge that into `receiver`, and return the merge's output."""
        pack_path = str(sender.directory.with_suffix(".boxwright"))
        assert run_command(["pack", str(sender.directory), pack_path]) == 0
        capsys.readouterr()
        assert run_command(["merge", str(receiver.directory), pack_path, *options]) == 0
        return capsys.readouterr().out

    return send_pack


def rename_boxes(labels, new_names):
    return {
        file: sorted((new_names.get(name, name), *xyxy) for name, *xyxy in boxes)
        for file, boxes in labels.items()
    }


@pytest.mark.parametrize(("source", "target"), [("square", "disc"), ("disc", "square")])
def test_a_class_merge_reaches_both_projects_with_no_conflict(pair, send_pack, source, target):
    first, second = pair
    ids = ensure_class(first, source), ensure_class(first, target)
    first.store.apply_edit(class_edits.merge_classes(first.store, *ids))
    draw(second, "picture0.jpg", source)
    expected = rename_boxes(read_sorted_labels(second), {source: target})
    send_pack(second, first)
    assert send_pack(first, second) == f"“{source}” is merged into “{target}”.\n"
    assert send_pack(second, first) == "There was nothing new to merge.\n"
    for project in pair:
        assert read_class_names(project) == [target]
        assert read_sorted_labels(project) == expected


def test_merging_a_class_into_different_ones_conflicts_and_joins_neither(pair, send_pack, capsys):
    first, second = pair
    expected = rename_boxes(read_sorted_labels(first), {"square": "fox"})
    first.store.apply_edit(class_edits.merge_classes(first.store, 2, target_id=1))
    second.store.apply_edit(class_edits.merge_classes(second.store, 2, ensure_class(second, "fox")))
    assert run_command(["merge", str(first.directory), str(write_pack(second))]) == 1
    assert "Both sides changed" in capsys.readouterr().err
    send_pack(second, first, "--prefer", "theirs")
    assert read_sorted_labels(first) == expected


def test_classes_that_get_the_same_name_become_one_with_a_note(pair, send_pack):
    first, second = pair
    expected = rename_boxes(read_sorted_labels(first), {"disc": "shape", "square": "shape"})
    first.store.apply_edit(class_edits.rename_class(first.store, 1, "shape"))
    second.store.apply_edit(class_edits.rename_class(second.store, 2, "shape"))
    assert "Two classes are now called “shape”" in send_pack(second, first)
    send_pack(first, second)
    for project in pair:
        assert read_class_names(project) == ["shape"]
        assert read_sorted_labels(project) == expected


@pytest.mark.parametrize("has_own_class", [False, True])
@pytest.mark.parametrize("names", ["kK", "Kk"])
def test_names_that_differ_in_case_stay_two_classes(pair, send_pack, names, has_own_class):
    first, second = pair
    if has_own_class:
        ensure_class(first, "k")
    for x, name in enumerate(names, 1):
        draw(second, "picture0.jpg", name, x)
        expected = read_sorted_labels(second)
        send_pack(second, first)
    send_pack(first, second)
    for project in pair:
        assert read_sorted_labels(project) == expected


def test_names_that_differ_in_case_stay_two_classes_when_packs_cross(pair, tmp_path):
    first, second = pair
    draw(first, "picture1.jpg", "k")
    draw(second, "picture0.jpg", "K")
    first_pack = write_pack(first).rename(tmp_path / "crossing.boxwright")
    merge_into(first, write_pack(second))
    draw(second, "picture2.jpg", "k")
    merge_into(second, first_pack)
    expected = read_sorted_labels(second)
    assert merge_into(second, write_pack(first))[0] == []
    assert merge_into(first, write_pack(second))[0] == []
    for project in pair:
        assert read_sorted_labels(project) == expected


def test_unplugged_images_survive_a_round_trip_and_their_files_follow(pair, send_pack, tmp_path):
    first, second = pair
    paths = [add_new_image(second, tmp_path / f"drive/new{index}.png") for index in range(3)]
    expected = read_sorted_labels(second)
    (tmp_path / "drive").rename(tmp_path / "unplugged")
    record = json.loads(send_pack(second, first, "--json"))
    assert record["added"] == 3
    assert len(record["problems"]) == 3
    assert send_pack(first, second) == "There was nothing new to merge.\n"
    (tmp_path / "unplugged").rename(tmp_path / "drive")
    assert send_pack(second, first) == "They have 3 files that you were missing.\n"
    for project in pair:
        assert read_sorted_labels(project) == expected
    for path in paths:
        assert read_images(first)[path.name].path.read_bytes() == path.read_bytes()


def test_a_clone_receives_the_files_of_a_directory_that_was_unplugged(project, tmp_path):
    path = add_new_image(project, tmp_path / "drive/new.png")
    path.parent.rename(tmp_path / "unplugged")
    with clone_project(project) as other:
        (tmp_path / "unplugged").rename(path.parent)
        merge_into(other, write_pack(project))
        assert read_images(other)["new.png"].path == other.directory / "images/drive/new.png"
        assert read_images(other)["new.png"].path.read_bytes() == path.read_bytes()


def test_undoing_a_merge_after_packing_removes_nothing_from_the_colleague(pair, tmp_path):
    first, second = pair
    add_new_image(second, tmp_path / "drive/new.png")
    draw(second, "picture0.jpg", "owl")
    expected = read_sorted_labels(second)
    _, undo = merge_into(first, write_pack(second))
    merge_into(second, write_pack(first))
    first.store.apply_edit(undo)
    merge_into(second, write_pack(first))
    merge_into(first, write_pack(second))
    for project in pair:
        assert read_sorted_labels(project) == expected


def test_two_colleagues_merge_with_each_other_from_packs_of_different_ages(pair, tmp_path):
    first, second = pair
    draw(first, "picture0.jpg", "disc")
    first.store.apply_edit(edits.remove_images([4]))
    unpack_project(write_pack(first), tmp_path / "third")
    draw(second, "picture1.jpg", "disc")
    with open_project(tmp_path / "third") as third:
        draw(third, "picture2.jpg", "disc")
        expected = read_sorted_labels(third)
        expected["picture1.jpg"] = read_sorted_labels(second)["picture1.jpg"]
        assert merge_into(third, write_pack(second))[0] == []
        assert read_sorted_labels(third) == expected
        assert merge_into(second, write_pack(third))[0] == []
    assert read_sorted_labels(second) == expected


def test_an_excluded_image_is_labelled_again_when_it_is_included(pair, send_pack):
    first, second = pair
    second.store.apply_edit(edits.exclude_images([1], True))
    send_pack(second, first)
    first.store.apply_edit(edits.exclude_images([1], False))
    assert first.store.get_image(1).state is ImageState.LABELLED


def test_a_review_is_merged_by_class_and_not_by_id(pair, send_pack):
    first, second = pair
    ensure_class(first, "fox")
    second.store.apply_edit(edits.toggle_unfinished(second.store.get_image(1), has_boxes=True))
    owl_ids = frozenset([ensure_class(second, "owl")])
    review = ImageReview(owl_ids, owl_ids)
    second.store.apply_edit(apply_review(second.store, second.store.get_image(1), review))
    send_pack(second, first)
    owl_ids = frozenset([ensure_class(first, "owl")])
    assert read_reviews(first.store.database, [1]) == {1: ImageReview(owl_ids, owl_ids)}


def test_pack_overwrites_only_a_pack_that_the_project_wrote_or_merged(pair, capsys, tmp_path):
    first, second = (str(project.directory) for project in pair)
    path = tmp_path / "exchange.boxwright"
    for _ in range(2):
        assert run_command(["pack", second, str(path)]) == 0
    content = path.read_bytes()
    assert run_command(["pack", first, str(path)]) == 1
    assert "is a pack that this project has not merged" in capsys.readouterr().err
    assert path.read_bytes() == content
    assert run_command(["merge", first, str(path)]) == 0
    assert run_command(["pack", first, str(path)]) == 0
    path.write_bytes(content[:1000])  # as while a synced directory receives it
    assert run_command(["pack", first, str(path)]) == 1
    assert path.read_bytes() == content[:1000]


def test_a_pack_holds_no_removed_data_and_no_local_path(project, shapes, shapes_model, tmp_path):
    store = project.store
    fill_project(project, shapes[0][:3], split=Split.TRAIN)
    shutil.copytree(shapes_model.parent, project.runs_directory / "run-1")
    run_path = project.runs_directory / "run-1"
    (run_path / "labels.json").write_bytes(encode_samples(shapes[0][:3], [], run_path))
    (run_path / "notes.txt").write_text(str(tmp_path))
    add_new_image(project, tmp_path / "secret directory/secret image.png")
    (tmp_path / "secret watched").mkdir()
    add_images(project, [tmp_path / "secret watched"])
    for name in ("secret deleted", "secret merged", "secret renamed"):
        draw(project, "picture0.jpg", name, 77.25 if name == "secret deleted" else 1)
    reviewed_ids = frozenset([1, 3, 4])
    review = msgspec.json.encode(ImageReview(reviewed_ids, reviewed_ids))
    store.apply_edit(Edit("review", [Update("images", [2], {"review": review})]))
    write_pack(project)  # its snapshot has all that is removed next
    store.apply_edit(class_edits.delete_class(store, 3))
    store.apply_edit(class_edits.merge_classes(store, 4, target_id=1))
    store.apply_edit(class_edits.rename_class(store, 5, "owl"))
    store.apply_edit(edits.remove_images([3, 4]))

    assert run_command(["pack", str(project.directory), str(tmp_path / "out.boxwright")]) == 0
    with zipfile.ZipFile(tmp_path / "out.boxwright") as archive:
        for name in archive.namelist():
            for text in ("secret", "picture2.jpg", str(tmp_path), str(shapes[0][0].path.parent)):
                assert text.encode() not in name.encode() + archive.read(name), name
    unpack_project(tmp_path / "out.boxwright", tmp_path / "unpacked")
    with open_project(tmp_path / "unpacked") as unpacked:
        assert read_sorted_labels(unpacked) == read_sorted_labels(project)
        assert len(get_run_in_use(unpacked).directory.load_samples()[0]) == 2
        disc_ids = frozenset([1])
        assert read_reviews(unpacked.store.database, [2]) == {2: ImageReview(disc_ids, disc_ids)}
        old, _ = (
            snapshot.decode_contents() for snapshot in read_snapshots(unpacked.store).values()
        )
    assert set(old.names.values()) == {"disc", "square", ""}
    assert [key for key, labels in old.labels.items() if labels != UNKNOWN_LABELS] == [2]
    with closing(sqlite3.connect(tmp_path / "unpacked/project.sqlite")) as connection:
        query = "SELECT * FROM boxes WHERE x1 = 77.25 OR image_id > 2"
        assert connection.execute(query).fetchall() == []


@pytest.mark.parametrize("stage", ["copying", "applying"])
def test_a_killed_merge_leaves_no_copies(pair, send_pack, tmp_path, stage):
    first, second = pair
    for index in range(3):
        add_new_image(second, tmp_path / f"drive/new{index}.png")
    before = read_sorted_labels(first)
    arguments = [stage, "merge", first.directory, write_pack(second)]

    def run_killed_merge():
        assert subprocess.call([sys.executable, "-c", KILLED_MERGE, *arguments], cwd=ROOT) == 9
        assert read_sorted_labels(first) == before

    run_killed_merge()
    recover_from_killed_merge(first.store)
    assert {path.name for path in first.directory.iterdir()} <= {
        ".lock",
        "backups",
        "project.sqlite",
    }
    run_killed_merge()
    send_pack(second, first)
    assert read_sorted_labels(first) == read_sorted_labels(second)
    assert not list(first.directory.glob(".merg*"))
    copied_names = sorted(path.name for path in first.directory.glob("merged/*/*"))
    assert copied_names == ["new0.png", "new1.png", "new2.png"]


@pytest.fixture
def format_2_pair(tmp_path):
    directory = shutil.copytree(ROOT / "tests/compatibility/format_2", tmp_path / "survey")
    unpack_project(directory / "survey.boxwright", directory / "colleague")
    with (
        open_project(directory / "project", edit=False) as first,
        open_project(directory / "colleague", edit=False) as second,
    ):
        yield first, second


def test_format_2_copies_merge_against_their_snapshot(format_2_pair, send_pack, capsys):
    first, second = format_2_pair
    first.store.apply_edit(class_edits.merge_classes(first.store, 2, target_id=1))
    draw(second, "picture0.jpg", "square")
    second.store.apply_edit(edits.remove_images([read_images(second)["picture1.jpg"].id]))
    expected = rename_boxes(read_sorted_labels(second), {"square": "disc"})
    for sender, receiver in ((second, first), (first, second), (second, first)):
        send_pack(sender, receiver)
    old_pack = str(first.directory.with_name("survey.boxwright"))
    for project in format_2_pair:
        assert run_command(["merge", str(project.directory), old_pack]) == 0
        assert capsys.readouterr().out == "There was nothing new to merge.\n"
        assert read_sorted_labels(project) == expected
    assert run_command(["pack", str(first.directory), old_pack]) == 0


def test_an_image_that_a_format_2_merge_left_out_is_not_removed(format_2_pair, send_pack):
    """Such a merge stored the snapshot with no id for an image whose file was missing."""
    first, second = format_2_pair
    expected, image_id = read_sorted_labels(first), read_images(second)["picture0.jpg"].id
    (snapshot,) = read_snapshots(second.store).values()
    del snapshot.ids.images[image_id]
    with closing(sqlite3.connect(second.store.database.path)) as connection, connection:
        connection.execute("UPDATE snapshots SET ids = ?", [msgspec.msgpack.encode(snapshot.ids)])
        for table, column in (("boxes", "image_id"), ("suggestions", "image_id"), ("images", "id")):
            connection.execute(f"DELETE FROM {table} WHERE {column} = ?", [image_id])
    send_pack(second, first)
    send_pack(first, second)
    for project in format_2_pair:
        assert read_sorted_labels(project) == expected

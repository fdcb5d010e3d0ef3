"""Adding, comparing and relocating images."""

import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image

from app.domain.labels import Split
from app.domain.selection import Order, Selection
from app.services.datasets import image_files
from app.services.datasets.frames import add_video
from app.services.labelling import edits
from app.services.project.projects import open_project
from tests.support.projects import fill_project, write_file
from tests.support.synthetic_images import write_blank_image
from yolocore.data.sample import Sample
from yolocore.errors import InputError


def list_paths(project, **selection):
    return [
        image.path
        for image in project.store.iter_images(project.store.get_image_ids(Selection(**selection)))
    ]


def test_natural_order_the_same_name_twice_and_one_broken_file(project, tmp_path):
    expected = [
        write_blank_image(tmp_path / "photos" / name)
        for name in ("a/img2.JPG", "a/img10.png", "b/img2.JPG", "猫/x.webp")
    ]
    broken = write_file(tmp_path / "photos/broken.jpg", "no picture")
    added, problems = image_files.add_images(project, [tmp_path / "photos"])
    assert added == 4
    assert list_paths(project) == expected
    assert [problem.file for problem in problems] == [broken]


def test_a_rescan_adds_what_is_new_and_not_what_was_removed(project, tmp_path):
    write_blank_image(tmp_path / "photos/old.jpg")
    image_files.add_images(project, [tmp_path / "photos"])
    project.store.apply_edit(edits.remove_images([1]))
    new = write_blank_image(tmp_path / "photos/later/new.jpg")
    image_files.rescan_directories(project)
    assert list_paths(project) == [new]
    assert image_files.add_images(project, [tmp_path / "photos"])[0] == 1


@pytest.mark.parametrize("with_images", [True, False])
def test_a_project_finds_its_images_after_a_move(tmp_path, with_images):
    write_blank_image(tmp_path / "work/photos/a.jpg")
    with open_project(tmp_path / "work/project", create=True) as project:
        image_files.add_images(project, [tmp_path / "work/photos"])
    (tmp_path / "far").mkdir()
    shutil.move(tmp_path / ("work" if with_images else "work/project"), tmp_path / "far")
    with open_project(next(tmp_path.glob("far/**/project.sqlite"))) as project:
        assert list_paths(project)[0].exists()


def test_relocating_one_file_relocates_its_sibling_directories(project, tmp_path):
    write_blank_image(tmp_path / "old/day1/a.jpg")
    write_blank_image(tmp_path / "old/day2/a.jpg", color="red")
    image_files.add_images(project, [tmp_path / "old"])
    moved = shutil.move(tmp_path / "old", tmp_path / "new")
    with pytest.raises(InputError, match="not the same file"):
        image_files.relocate_directories(project, project.store.get_image(1), moved / "day2/a.jpg")
    image_files.relocate_directories(project, project.store.get_image(1), moved / "day1/a.jpg")
    assert list_paths(project) == [moved / "day1/a.jpg", moved / "day2/a.jpg"]


def test_deep_images_share_one_range(project, tmp_path):
    for name, level in (("dark", 100), ("bright", 3000)):
        cv2.imwrite(str(tmp_path / f"{name}.png"), np.full((8, 8), level, np.uint16))
    image_files.add_images(project, [tmp_path / "dark.png", tmp_path / "bright.png"])
    assert project.store.get_intensity() == (100, 3000)


def test_filters_and_orders(project, tmp_path):
    boxes = {"100%.jpg": [(0, 0, 5, 5)], "b.jpg": [(0, 0, 50, 50)] * 3, "c.jpg": []}
    ids = fill_project(
        project,
        [
            Sample.of(write_blank_image(tmp_path / name), xyxy, [len(xyxy) // 3] * len(xyxy))
            for name, xyxy in boxes.items()
        ],
    )
    project.store.apply_edit(
        edits.merge_edits(
            edits.exclude_images(ids[2:], True), edits.move_to_split(ids[:1], Split.VAL)
        )
    )

    def query(**selection):
        return "".join(path.name[0] for path in list_paths(project, **selection))

    assert [query(name="%"), query(name="B"), query(name="' OR 1 --")] == ["1", "b", ""]
    assert [
        query(class_id=2),
        query(box_count=(0, 1)),
        query(box_side=(0, 8)),
        query(split=Split.VAL),
    ] == ["b", "1c", "1", "1"]
    assert [
        query(order=order, descending=True)
        for order in (Order.BOX_COUNT, Order.BOX_SIZE, Order.CLASS)
    ] == ["b1c"] * 3
    assert query(order=Order.STATE) == "c1b"
    assert query(only=(3, 1)) == "c1"


def test_frames_in_which_nothing_changes_can_be_skipped(project, tmp_path):
    writer = cv2.VideoWriter(
        str(tmp_path / "still.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 10, (64, 48)
    )
    for level in [40] * 30 + [200] * 30:
        writer.write(np.full((48, 64, 3), level, np.uint8))
    writer.release()
    assert (
        add_video(project, tmp_path / "still.avi", interval_seconds=0.5, skip_duplicates=True) == 2
    )


def write_dark_bitmap(path, left):
    """Write a bitmap in which `left` changes only bytes that a fingerprint does not sample."""
    path.parent.mkdir(exist_ok=True)
    image = Image.new("RGB", (640, 480))
    image.paste("white", (left, 30, left + 8, 38))
    image.save(path)
    return image_files.read_image_metadata(path)


def test_files_that_differ_only_between_the_sampled_parts_are_not_the_same(tmp_path):
    first, other, copy = (
        write_dark_bitmap(tmp_path / name / "0001.bmp", left)
        for name, left in (("a", 100), ("b", 400), ("c", 100))
    )
    assert image_files.get_content_key(first) == image_files.get_content_key(other)
    first_format = replace(first, fingerprint=image_files.get_content_key(first))
    for stored in (first, first_format):
        assert [image_files.is_same_image(stored, file) for file in (other, copy)] == [False, True]
        assert not image_files.was_replaced(first.path, stored.fingerprint)
    assert image_files.was_replaced(other.path, first.fingerprint)
    first.path.unlink()
    assert [image_files.is_same_image(first, file) for file in (other, copy)] == [False, True]
    assert not image_files.is_same_image(first_format, other)


def test_unsupported_images_and_clips_are_reported(project, tmp_path):
    write_blank_image(tmp_path / "photos/a.jpg")
    gif, clip = (
        write_blank_image(tmp_path / "photos/b.gif"),
        write_file(tmp_path / "photos/c.mp4", ""),
    )
    clips = []
    added, problems = image_files.add_images(project, [gif.parent], on_clips=clips.extend)
    assert added == 1
    assert [problem.file for problem in problems] == [gif]
    assert clips == [clip]

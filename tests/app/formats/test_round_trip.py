import csv
import errno
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from pycocotools.coco import COCO

from app.cli.parser import EXPORT_FORMATS
from app.domain.datasets import ImageRecord, NamedBox
from app.domain.labels import ImageState, Split
from app.domain.progress import Progress
from app.services.datasets.image_files import read_image_metadata
from app.services.exchange.dataset_export import WRITERS, export_project
from app.services.labelling import edits
from app.services.project.projects import open_project
from app.storage.bulk_insert import insert_records
from tests.support.projects import import_source, read_class_names
from tests.support.synthetic_images import find_bright_box, write_blank_image, write_rotated_image
from yolocore.errors import InputError
from yolocore.images import read_header, read_image

NAMES = ["猫", "no", "007", "=1+1", "'=x", 'a, "b"; <c> & d', "- x: y #z", "../up", "쌀 밥"]
STEMS = ["a", "A", "classes", "train", "a.b", "猫 1", "=x", "a&b"]


@st.composite
def generate_image_specs(draw):
    size = draw(st.tuples(st.integers(20, 3000), st.integers(20, 90)))

    def draw_box():
        x1, y1 = (draw(st.floats(0, side - 2)) for side in size)
        return NamedBox(
            draw(st.sampled_from(NAMES)),
            (x1, y1, draw(st.floats(x1 + 1, size[0])), draw(st.floats(y1 + 1, size[1]))),
        )

    return (
        draw(st.sampled_from(STEMS)),
        size,
        list(
            {
                (b.name, round(b.xyxy[0])): b
                for b in (draw_box() for _ in range(draw(st.integers(0, 3))))
            }.values()
        ),
        draw(st.sampled_from(Split)),
    )


def get_contents(project):
    names = {label_class.id: label_class.name for label_class in project.store.get_classes()}
    return {
        image.fingerprint: (
            image.split,
            image.state,
            [(names[box.class_id], box.xyxy) for box in boxes],
        )
        for image, boxes in project.store.iter_labels(project.store.get_image_ids())
    }


def test_the_command_line_offers_every_writer():
    assert set(EXPORT_FORMATS) == set(WRITERS)


@pytest.mark.parametrize("name", WRITERS)
@settings(max_examples=15)
@given(st.lists(generate_image_specs(), min_size=1, max_size=5))
def test_every_box_survives_a_round_trip(tmp_path_factory, name, image_specs):
    directory = tmp_path_factory.mktemp(name)
    records = [
        ImageRecord(
            read_image_metadata(write_blank_image(directory / f"{n}/{stem}.png", size, (n, 0, 0))),
            boxes,
            ImageState.LABELLED,
            split,
        )
        for n, (stem, size, boxes, split) in enumerate(image_specs)
    ]
    with (
        open_project(directory / "first", create=True) as first,
        open_project(directory / "second", create=True) as second,
    ):
        insert_records(first.store, records, NAMES)
        export_project(first, directory / "out", name)
        preview = import_source(second, directory / "out")
        assert preview.format.name == name.replace("roboflow", "voc")
        assert preview.problems == []
        assert get_contents(second) == {
            key: (split, state, [(label, pytest.approx(xyxy, abs=0.01)) for label, xyxy in boxes])
            for key, (split, state, boxes) in get_contents(first).items()
        }
        assert name in ("csv", "labelme", "roboflow") or read_class_names(second) == NAMES


@pytest.fixture
def mixed(project, tmp_path):
    boxes = [NamedBox("=cmd()", (10, 20, 30, 50)), NamedBox("猫", (0, 0, 9, 9), crowd=True)]
    records = [
        ImageRecord(
            read_image_metadata(
                write_rotated_image(tmp_path / "turned.jpg", 6, white_box=(20, 50, 50, 70))
            ),
            boxes,
            ImageState.LABELLED,
            Split.TRAIN,
        ),
        ImageRecord(read_image_metadata(write_blank_image(tmp_path / "new.jpg"))),
        ImageRecord(
            read_image_metadata(write_blank_image(tmp_path / "half.jpg")),
            boxes,
            ImageState.UNFINISHED,
        ),
    ]
    insert_records(project.store, records, ["猫", "=cmd()"])
    return project


def test_yolo_export_has_the_layout_that_trainers_expect(mixed, tmp_path):
    report = export_project(mixed, output_directory := tmp_path / "out", "yolo")
    config = yaml.safe_load((output_directory / "data.yaml").read_text("ascii"))
    assert config == {
        "train": "images/train",
        "val": "images/train",
        "nc": 2,
        "names": ["猫", "=cmd()"],
    }
    (image,) = output_directory.glob("images/*/*")
    assert read_header(image).orientation == 1
    assert find_bright_box(read_image(image)) == (10, 20, 30, 50)
    assert [
        float(word) for word in (output_directory / "labels/train/turned.txt").read_text().split()
    ] == [
        1,
        0.25,
        0.35,
        0.25,
        0.3,
    ]
    assert [note[:7] for note in report.notes] == ["1 crowd", "2 unlab", "For sto"]


def test_pycocotools_loads_the_coco_export(mixed, tmp_path):
    export_project(mixed, tmp_path / "out", "coco")
    coco = COCO(tmp_path / "out/annotations/instances_train.json")
    assert [
        (coco.cats[annotation["category_id"]]["name"], annotation["bbox"], annotation["iscrowd"])
        for annotation in coco.anns.values()
    ] == [("=cmd()", [10, 20, 20, 30], 0), ("猫", [0, 0, 9, 9], 1)]


def test_csv_export_escapes_formulas(mixed, tmp_path):
    export_project(mixed, tmp_path / "out", "csv")
    assert (
        next(csv.DictReader((tmp_path / "out/annotations.csv").read_text().splitlines()))["class"]
        == "'=cmd()"
    )


def test_nothing_is_overwritten(mixed, tmp_path):
    with pytest.raises(InputError, match="already holds files"):
        export_project(mixed, tmp_path, "voc")


def test_the_path_line_is_in_the_message_and_not_in_the_yaml(mixed, tmp_path):
    output_directory = tmp_path / "猫: set #1"
    report = export_project(mixed, output_directory, "yolo")
    content = (output_directory / "data.yaml").read_text("ascii")
    assert tmp_path.name not in content
    assert "\n# path: /" in content
    path_line = report.notes[-1].splitlines()[-1]
    assert yaml.safe_load(content + path_line)["path"] == output_directory.as_posix()


def test_export_to_a_drive_root(mixed, tmp_path):
    """A drive root contains system directories, and has no writable parent."""
    root = tmp_path / "drive"
    for name in ("$RECYCLE.BIN", "System Volume Information"):
        (root / name).mkdir(parents=True)
    sibling_paths = []
    progress = Progress(lambda *_: sibling_paths.extend(tmp_path.glob(".*.partial")))
    mixed.store.apply_edit(edits.mark_labelled(mixed.store.get_image_ids()))
    export_project(mixed, root, "csv", progress)
    assert sibling_paths == []
    assert len(list(root.iterdir())) == 4


@pytest.mark.parametrize("exists", [True, False])
def test_a_full_disk_leaves_no_files_and_reports_the_directory(
    mixed, tmp_path, monkeypatch, exists
):
    def raise_disk_full(path, content):
        raise OSError(errno.ENOSPC, "No space left on device")

    output_directory = tmp_path / "exports/out"
    (output_directory if exists else output_directory.parent).mkdir(parents=True)
    monkeypatch.setattr(Path, "write_bytes", raise_disk_full)
    with pytest.raises(OSError, match="No space") as raised:
        export_project(mixed, output_directory, "voc")
    assert raised.value.filename == str(output_directory)
    assert list(output_directory.parent.rglob("*")) == [output_directory] * exists

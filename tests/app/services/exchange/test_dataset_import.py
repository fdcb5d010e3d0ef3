import shutil
import zipfile

import pytest

from app.domain.progress import Progress
from app.services.exchange import archives
from app.services.exchange.dataset_import import commit_import, preview_import
from app.services.labelling import class_edits, edits
from app.services.project.statistics import read_statistics
from tests.support.projects import (
    import_source,
    read_class_names,
    read_images,
    read_labels,
    write_file,
)
from tests.support.synthetic_images import find_bright_box, write_blank_image, write_rotated_image
from yolocore.errors import InputError, Stopped
from yolocore.images import read_image

REAL_DATASETS = {  # images, boxes, classes, splits, problems
    "bccd": (364, 4886, 3, (205, 87, 72), 2),
    "cards": (363, 670, 6, (296, 0, 67), 0),
    "chess": (289, 2870, 13, (202, 58, 29), 0),
    "coco": (47, 428, 80, (0, 47, 0), 0),
    "layouts/coco_dataset/coco_instances": (2, 3, 3, (1, 1, 0), 0),
    "layouts/coco_dataset/coco_roboflow": (2, 3, 3, (1, 1, 0), 0),
    "layouts/coco_dataset/mmdet_coco": (2, 3, 3, (1, 1, 0), 0),
    "layouts/cvat_dataset/for_images/export_project": (6, 6, 2, (2, 2, 2), 1),
    "layouts/cvat_dataset/for_images/export_task": (2, 2, 3, (2, 0, 0), 2),
    "layouts/voc_dataset/voc_dataset1": (2, 2, 2, (1, 0, 1), 0),
    "layouts/yolo_dataset/annotations": (1, 2, 10, (0, 0, 0), 0),
    "layouts/yolo_dataset/labels": (2, 4, 10, (1, 1, 0), 0),
    "layouts/yolo_dataset/strict": (1, 2, 10, (1, 0, 0), 0),
    "layouts/roboflow_dataset/coco": (3, 4, 2, (2, 1, 0), 0),
    "layouts/roboflow_dataset/createml": (3, 4, 2, (2, 1, 0), 2),
    "layouts/roboflow_dataset/voc": (3, 4, 2, (2, 1, 0), 0),
    "layouts/roboflow_dataset/yolo": (3, 4, 2, (2, 1, 0), 0),
}


@pytest.mark.parametrize("name", REAL_DATASETS)
def test_real_datasets(project, shared, name):
    preview, counts = import_source(project, shared / "data" / name), read_statistics(project)
    splits = tuple(counts.count_in_split(split) for split in ("train", "val", "test"))
    assert (
        counts.images.total(),
        counts.boxes.total(),
        len(counts.classes),
        splits,
        len(preview.problems),
    ) == REAL_DATASETS[name]


def write_yolo_dataset(directory, names="dog\ncat", image="a"):
    write_blank_image(directory / f"{image}.jpg")
    write_file(directory / f"{image}.txt", "1 0.3 0.5 0.4 0.5")
    write_file(directory / "classes.txt", names)
    return directory


def test_classes_are_matched_by_name(project, tmp_path):
    import_source(project, write_yolo_dataset(tmp_path / "one"))
    import_source(project, write_yolo_dataset(tmp_path / "two", "cat\ndog\nemu", "b"))
    assert read_class_names(project) == ["dog", "cat", "emu"]
    assert [boxes[0][0] for boxes in read_labels(project).values()] == ["cat", "dog"]


def test_importing_again_adds_nothing_even_from_a_copy_or_a_zip(project, tmp_path):
    source = write_yolo_dataset(tmp_path / "set")
    import_source(project, source)
    before, archive = read_labels(project), shutil.make_archive(tmp_path / "set", "zip", source)
    for duplicate in (source, shutil.copytree(source, tmp_path / "copy"), tmp_path / archive):
        assert import_source(project, duplicate).unchanged == 1
    assert read_labels(project) == before
    assert len(project.store.get_image_ids()) == 1
    assert not list(project.directory.glob("imported/*"))


def test_edits_are_overwritten_only_when_asked(project, tmp_path):
    import_source(project, source := write_yolo_dataset(tmp_path / "set"))
    store, before = project.store, read_labels(project)
    store.apply_edit(edits.reshape_boxes(store.get_image(1), {1: (1, 1, 9, 9)}, ""))
    store.apply_edit(class_edits.rename_class(store, 1, "hound"))
    assert len(import_source(project, source).conflicts) == 1
    assert read_labels(project) == {"a.jpg": [("cat", 1, 1, 9, 9)]}
    assert read_class_names(project) == ["hound", "cat"]
    import_source(project, source, commit_options={"replace_labels": True})
    assert read_labels(project) == before
    assert list(project.directory.glob("backups/*before import*"))


def test_images_without_labels_can_be_marked_empty_later(project, tmp_path):
    write_blank_image((source := write_yolo_dataset(tmp_path / "set")) / "b.jpg")
    assert import_source(project, source).maybe_empty_count == 1
    import_source(project, source, commit_options={"mark_empty": True})
    assert read_images(project)["b.jpg"].state == "labelled"


def test_a_stopped_import_is_rolled_back(project, tmp_path):
    archive = tmp_path / shutil.make_archive(
        tmp_path / "set", "zip", write_yolo_dataset(tmp_path / "set")
    )
    preview, stages = preview_import(project, archive), []
    with pytest.raises(Stopped):
        commit_import(
            project,
            preview,
            progress=Progress(
                lambda stage, *_: stages.append(stage), lambda: "Preparing" in stages
            ),
        )
    assert read_labels(project) == {}
    assert read_class_names(project) == []
    assert list(project.directory.glob("imported/*")) == []
    import_source(project, archive)
    assert read_images(project)["a.jpg"].path.exists()


@pytest.mark.parametrize("orientation", range(2, 9))
@pytest.mark.parametrize("by_size", [True, False])
def test_labels_on_unrotated_pixels_rotate_with_the_image(project, tmp_path, orientation, by_size):
    image = write_rotated_image(
        tmp_path / "set/a.jpg", orientation, (100, 80), white_box=(10, 20, 50, 30)
    )
    size = "100,80" if by_size else ","
    write_file(
        tmp_path / "set/l.csv",
        f"filename,width,height,class,xmin,ymin,xmax,ymax\na.jpg,{size},x,10,20,50,30",
    )
    is_size_decisive = by_size and orientation >= 5
    preview = import_source(
        project, tmp_path / "set", exif="upright" if is_size_decisive else "stored"
    )
    assert read_labels(project)["a.jpg"] == [("x", *find_bright_box(read_image(image)))]
    assert preview.counts["turned"] == 1
    assert bool(preview.questions) == (not is_size_decisive)


def test_yolo_labels_are_read_as_upright(project, tmp_path):
    write_rotated_image((source := write_yolo_dataset(tmp_path / "set")) / "a.jpg", 6, (80, 100))
    assert [question.option for question in import_source(project, source).questions] == ["exif"]
    assert read_labels(project) == {"a.jpg": [("cat", 10, 20, 50, 60)]}


@pytest.mark.parametrize("entry", ["../escaped.txt", "a\\..\\..\\escaped.txt"])
def test_zip_entries_cannot_escape(project, tmp_path, entry):
    with zipfile.ZipFile(tmp_path / "bad.zip", "w") as archive:
        archive.writestr(entry, "x")
    with pytest.raises(InputError, match="outside"):
        import_source(project, tmp_path / "bad.zip")
    assert not list(tmp_path.rglob("escaped.txt"))


def test_a_zip_past_the_limit_is_refused_before_unpacking(project, tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "MAX_BYTES", 100)
    with pytest.raises(InputError, match="limits"):
        import_source(
            project,
            tmp_path
            / shutil.make_archive(tmp_path / "set", "zip", write_yolo_dataset(tmp_path / "set")),
        )


def test_a_file_in_an_unknown_format_is_reported(project, tmp_path):
    write_blank_image(tmp_path / "set/a.jpg")
    write_file(tmp_path / "set/via.json", '{"_via_settings": {}}')
    assert "Not read" in import_source(project, tmp_path / "set").problems[0].message

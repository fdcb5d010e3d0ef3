"""Every file is counted, and no image is marked empty while its labels are uncertain."""

import pytest

from app.services.exchange.dataset_import import has_label_files
from tests.app.formats.support import (
    CAT,
    CAT_ROW,
    get_messages,
    get_states,
    import_source,
    make_coco,
    make_voc,
    write_dataset_files,
)
from tests.support.projects import read_labels
from yolocore.errors import InputError

BASE = {"images/a.jpg": None, "images/b.jpg": None, "labels/a.txt": CAT_ROW, "classes.txt": "cat"}
MARK_EMPTY = {"mark_empty": True}


def test_each_file_is_in_one_category(project, tmp_path):
    files = BASE | dict.fromkeys(("README.md", "labels.cache", "clip.mp4", "c.gif", "x.mat"), "x")
    files |= {"runs/detect/exp/b.jpg": None, "runs/detect/exp/labels/b.txt": CAT_ROW}
    preview = import_source(project, directory := write_dataset_files(tmp_path / "set", files))
    kinds = {"images": 2, "labels": 2, "clips": 1, "unsupported": 1, "clutter": 4, "unread": 1}
    assert preview.files == kinds
    assert preview.files.total() == len(files)
    assert preview.clips == [directory / "clip.mp4"]
    assert preview.unread == [directory / "x.mat"]
    assert read_labels(project) == {"a.jpg": [CAT], "b.jpg": []}
    for expected in ("1 video clip", "(GIF): c.gif", "skipped: runs/detect", "x.mat: Not read"):
        assert expected in get_messages(preview)


def test_a_directory_may_mix_formats(project, tmp_path):
    files = BASE | {"images/b.xml": make_voc(), "labels/b.txt": ""}
    preview = import_source(
        project,
        directory := write_dataset_files(tmp_path / "set", files),
        format="yolo",
        commit=MARK_EMPTY,
    )
    assert read_labels(project)["b.jpg"] == []
    assert preview.other_formats[0].name == "voc"
    preview = import_source(project, directory, commit={"replace_labels": True})
    assert read_labels(project) == {"a.jpg": [CAT], "b.jpg": [CAT]}
    assert {label_format.name for label_format in preview.formats} == {"voc", "yolo"}


@pytest.mark.parametrize(
    "unread",
    [
        {"labels/b.txt": CAT_ROW + "broken"},
        {"images/b.json": '{"things": [[1, 2, 3, 4]]}'},
        {"images/b.json": '{"things": [[1, 2', "labels/b.txt": ""},
        {"labels/gt_b.txt": CAT_ROW},
        {"everything.json": {"b": [1, 2, 3, 4]}},
        {"everything.xlsx": "x"},
    ],
)
def test_an_image_with_an_unread_file_is_never_empty(project, tmp_path, unread):
    preview = import_source(
        project, write_dataset_files(tmp_path / "set", BASE | unread), commit=MARK_EMPTY
    )
    assert get_states(project)["b.jpg"] == "unlabelled"
    assert preview.maybe_empty_count == 0
    assert next(iter(unread)).split("/")[-1] in get_messages(preview)


def test_a_label_without_an_image_prevents_marking_images_empty(project, tmp_path):
    import_source(
        project,
        write_dataset_files(tmp_path / "set", BASE | {"labels/z.txt": CAT_ROW}),
        commit=MARK_EMPTY,
    )
    assert get_states(project) == {"a.jpg": "labelled", "b.jpg": "unlabelled"}


def test_a_text_file_without_numbers_allows_marking_images_empty(project, tmp_path):
    import_source(
        project,
        write_dataset_files(
            tmp_path / "set", BASE | {"todo.txt": "a box in each image\nx y w h class\nmore cats"}
        ),
        commit=MARK_EMPTY,
    )
    assert get_states(project)["b.jpg"] == "labelled"


@pytest.mark.parametrize(
    ("files", "expected_message"),
    [
        ({"b.xml": make_voc(box=(60, 50, 30, 20))}, "xmax or ymax is below"),
        ({"b.xml": make_voc(box=(200, 200, 300, 300))}, "None of its annotations gave a box"),
        (
            {"b.json": {"shapes": [{"label": "x", "shape_type": "point", "points": [[1, 2]]}]}},
            "None of",
        ),
        (
            {"l.json": make_coco({"b.jpg": [[10, 20, 40, 40], [0.1, 0.2, 0.3, 0.4]]})},
            "look like fractions",
        ),
        (
            {"l.json": make_coco({"b.jpg": [[10, 20, 40, 40], [1, 2, float("nan"), 4]]})},
            "neither a box",
        ),
        (
            {"l.json": make_coco({"b.jpg": [[10, 20, 40, 40]], "./b.jpg": [[1, 2, 3, 4]]})},
            "share this name",
        ),
        (
            {
                "one.json": make_coco({"b.jpg": [[10, 20, 40, 40]]}),
                "two.json": make_coco({"b.jpg": [[1, 2, 3, 4]]}),
            },
            "labels it too",
        ),
    ],
)
def test_invalid_labels_mark_the_image_unfinished(project, tmp_path, files, expected_message):
    preview = import_source(
        project, write_dataset_files(tmp_path / "set", {"b.jpg": None, **files})
    )
    assert get_states(project) == {"b.jpg": "unfinished"}
    assert expected_message in get_messages(preview)


def test_a_test_set_without_annotations_is_unlabelled(project, tmp_path):
    import_source(
        project,
        write_dataset_files(
            tmp_path / "set", {"b.jpg": None, "test.json": make_coco({"b.jpg": []})}
        ),
    )
    assert get_states(project) == {"b.jpg": "unlabelled"}


@pytest.mark.parametrize(
    "output",
    [
        {"out/labels/b.txt": CAT_ROW.strip() + " 0.27"},
        {"predictions/b.txt": CAT_ROW},
        {"found.json": [{"image_id": "b", "category_id": 0, "bbox": [1, 2, 3, 4], "score": 0.3}]},
        {"found.csv": "image,xmin,ymin,xmax,ymax,confidence,name\nb.jpg,1,2,30,40,0.27,cat"},
    ],
)
def test_detector_output_is_skipped_in_any_directory(project, tmp_path, output):
    preview = import_source(project, write_dataset_files(tmp_path / "set", BASE | output))
    assert get_states(project)["b.jpg"] == "unlabelled"
    assert "A detector's output was skipped" in get_messages(preview)


@pytest.mark.parametrize(
    ("row", "options", "box"),
    [
        ("0 .3 .5 .4 .5 .2 .4 2 .4 .6 1", {}, CAT),
        ("0 .8 .8 .1 .1 .78 .78 .82 .82 .79 .81", {}, ("cat", 75, 60, 85, 68)),
        ("0 .3 .5 .4 .5 .91 7", {}, CAT),
        ("0 .1 .25 .5 .25 .5 .75 .1 .75", {}, CAT),
        ("0 .5 .5 .4 .25 90", {}, ("cat", 40, 20, 60, 60)),
        ("0 .5 .5 .4 .25 -1.5708", {}, ("cat", 40, 20, 60, 60)),
        ("0 .3 .5 .4 .5 17", {"extra": "ignore"}, CAT),
        (CAT_ROW * 3, {}, CAT),
    ],
)
def test_yolo_rows_with_extra_columns(project, tmp_path, row, options, box):
    directory = write_dataset_files(tmp_path / "set", BASE | {"labels/a.txt": row})
    if options:
        with pytest.raises(InputError, match=r"an id or an angle.*--extra"):
            import_source(project, directory)
    import_source(project, directory, **options)
    assert read_labels(project)["a.jpg"] == [box]


def test_importing_a_project_is_rejected(project, tmp_path):
    with pytest.raises(InputError, match=r"is a Boxwright project.*merge"):
        import_source(
            project, write_dataset_files(tmp_path / "other", {"a.jpg": None, "project.sqlite": "x"})
        )


def test_label_files_are_detected_by_extension(tmp_path):
    assert not has_label_files(write_dataset_files(tmp_path, {"a.jpg": None, "clip.mp4": "x"}))
    assert has_label_files(write_dataset_files(tmp_path, {"metadata.jsonl": "{}"}))

"""Matching of labels to images, class lists and splits."""

import pytest

from app.formats.common.split_names import parse_split
from tests.app.formats.support import (
    CAT,
    CAT_ROW,
    get_boxes_by_path,
    get_messages,
    get_splits,
    import_source,
    make_coco,
    make_voc,
    write_dataset_files,
)
from tests.support.projects import read_labels
from yolocore.errors import InputError

EXTRA_IMAGES = " ".join(f"extra/{n}.jpg" for n in range(1, 6))
BBOX = [[10, 20, 40, 40]]


def import_labelled_paths(project, directory, image_names, files):
    preview = import_source(
        project, write_dataset_files(directory, dict.fromkeys(image_names.split()) | files)
    )
    return " ".join(sorted(get_boxes_by_path(project, directory))), preview


@pytest.mark.parametrize(
    ("image_names", "label_names", "expected"),
    [
        ("images/train/1.jpg images/val/1.jpg", "labels/valid/1.txt", "images/val/1.jpg"),
        ("images/1.jpg masks/1.png", "labels/1.txt", "images/1.jpg"),
        ("image_2/1.jpg image_3/1.jpg", "label_2/1.txt", "image_2/1.jpg"),
        ("train/1.jpg test/2.jpg", "annotations/1.txt annotations/2.txt", "test/2.jpg train/1.jpg"),
        (
            "images/1.jpg images/more/2.jpg",
            "labels/1.txt labels/2.txt",
            "images/1.jpg images/more/2.jpg",
        ),
        ("1.jpg shots/1.jpg shots/2.jpg", "xml/2.txt", "shots/2.jpg"),
        ("north/raw/1.jpg south/raw/1.jpg", "south/marks/1.txt", "south/raw/1.jpg"),
        (
            "yes/1.jpg yes/2.jpg yes/3.jpg no/1.jpg",
            "gt/1.txt gt/2.txt gt/3.txt",
            "yes/1.jpg yes/2.jpg yes/3.jpg",
        ),
        ("images/é1.jpg", "labels/%C3%A91.txt", "images/é1.jpg"),
        (
            f"images/0.jpg {EXTRA_IMAGES}",
            " ".join(f"labels/{n}.txt" for n in range(6)),
            f"{EXTRA_IMAGES} images/0.jpg",
        ),
        ("a.b.jpg a.jpg", "a.b.txt", "a.b.jpg"),
        ("a.jpg a.png", "a.png.txt", "a.png"),
    ],
)
def test_a_label_file_finds_its_image(project, tmp_path, image_names, label_names, expected):
    files = dict.fromkeys(label_names.split(), CAT_ROW)
    paths, preview = import_labelled_paths(project, tmp_path / "set", image_names, files)
    assert paths == expected
    assert preview.problems == []


@pytest.mark.parametrize(
    ("image_names", "label_names", "expected"),
    [
        ("images/train/1.jpg", "labels/val/1.txt", ""),
        ("cam1/1.jpg", "cam2/1.txt", ""),
        ("north/2.jpg south/1.jpg", "north/1.txt", ""),
        (
            "north/raw/2.jpg south/raw/1.jpg",
            "north/marks/1.txt north/marks/2.txt",
            "north/raw/2.jpg",
        ),
        ("south/1.jpg south/2.jpg", "north/1.txt south/2.txt", "south/2.jpg"),
        ("images/2.jpg drawn/1.jpg", "labels/1.txt labels/2.txt", "images/2.jpg"),
        ("north/1.jpg south/1.jpg", "labels/1.txt", ""),
        ("1.jpg 1.png", "1.txt", ""),
    ],
)
def test_a_label_file_never_matches_an_unrelated_image_of_the_same_name(
    project, tmp_path, image_names, label_names, expected
):
    files = dict.fromkeys(label_names.split(), CAT_ROW)
    paths, preview = import_labelled_paths(project, tmp_path / "set", image_names, files)
    assert paths == expected
    assert [problem.file.name for problem in preview.problems] == ["1.txt"]
    assert not preview.maybe_empty_count


@pytest.mark.parametrize(
    ("image_names", "file", "references", "expected", "missing"),
    [
        ("north/1.jpg south/1.jpg", "l.json", "D:\\old\\south\\1.jpg", "south/1.jpg", 0),
        ("renamed/1.jpg", "l.json", "/content/drive/mine/1.jpg", "renamed/1.jpg", 0),
        (
            "train2017/1.jpg val2017/1.jpg",
            "annotations/instances_val2017.json",
            "1.jpg",
            "val2017/1.jpg",
            0,
        ),
        ("train/1.jpg", "val.json", "1.jpg", "train/1.jpg", 0),
        ("cam1/1.jpg cam2/1.jpg", "annotations/cam2.json", "1.jpg", "cam2/1.jpg", 0),
        ("a/images/1.jpg b/images/1.jpg", "b/l.json", "images/1.jpg", "b/images/1.jpg", 0),
        ("north/1.jpg", "l.json", "north/1.jpg south/1.jpg", "north/1.jpg", 1),
        ("north/1.jpg north/2.jpg", "l.json", "north/2.jpg south/1.jpg", "north/2.jpg", 1),
        ("north/1.jpg south/2.jpg", "l.json", "south/1.jpg", "", 1),
        ("cam1/images/1.jpg", "l.json", "cam2/images/1.jpg", "", 1),
        ("day2/cam1/1.jpg", "l.json", "cam2/1.jpg", "", 1),
        ("1.jpg", "l.json", "north/1.jpg south/1.jpg", "", 2),
        ("1.jpg", "l.json", "1.jpg 1.png", "1.jpg", 1),
        ("train/1.jpg val/2.jpg", "val.json", "1.jpg 2.jpg", "val/2.jpg", 1),
        ("train/1.jpg", "valid/_annotations.json", "1.jpg", "", 1),
    ],
)
def test_paths_in_one_file(project, tmp_path, image_names, file, references, expected, missing):
    files = {file: make_coco(dict.fromkeys(references.split(), BBOX))}
    paths, preview = import_labelled_paths(project, tmp_path / "set", image_names, files)
    assert paths == expected
    assert len(preview.problems) == missing


def test_the_label_of_a_missing_copy_does_not_match_the_original(project, tmp_path):
    assert (
        import_labelled_paths(project, tmp_path / "set", "a.jpg", {"a.flipped.txt": CAT_ROW})[0]
        == ""
    )


def test_only_the_last_images_component_maps_to_labels(project, tmp_path):
    files = {
        "images/set/images/train/a.jpg": None,
        "images/set/labels/train/a.txt": CAT_ROW,
        "yolov5/data/images/bus.jpg": None,
        "yolov5/data/set.yaml": "path: ../images/set\ntrain: images/train\nnames: [cat]",
    }
    import_source(project, write_dataset_files(tmp_path / "all", files) / "yolov5/data/set.yaml")
    assert read_labels(project) == {"a.jpg": [CAT]}


def test_yaml_directories_match_case_insensitively_or_are_reported(project, tmp_path):
    config = "train: Images\\A\nval: IMAGES/b\nnames: [cat]"
    files = {"images/a/1.jpg": None, "images/b/2.jpg": None, "data.yaml": config}
    assert import_source(project, write_dataset_files(tmp_path / "set", files)).problems == []
    assert get_splits(project) == {"1.jpg": "train", "2.jpg": "val"}
    write_dataset_files(tmp_path / "set", {"data.yaml": config.replace("/b", "/c")})
    assert "`val` images, IMAGES/c, were not found" in get_messages(
        import_source(project, tmp_path / "set")
    )


@pytest.mark.parametrize(
    ("name", "siblings", "split"),
    [
        *[(name, [], "train") for name in ("Train", "train2017", "obj_train_data", "trainset")],
        *[(name, [], "val") for name in ("instances_val2017", "oidv6-validation-annotations-bbox")],
        *[(name, [], None) for name in ("train station", "blood_test", "test 3", "trainval")],
        ("birds_train", ["birds_val"], "train"),
        ("train_station", ["bus_station", "val"], None),
    ],
)
def test_a_split_must_match_the_full_name(name, siblings, split):
    assert parse_split(name, siblings) == split


def test_a_word_in_a_file_name_and_a_class_called_train_give_no_split(project, tmp_path):
    files = {"a.jpg": None, "crash_test.json": make_coco({"a.jpg": BBOX}), "train/bus/c.jpg": None}
    files |= {"val/train/b.jpg": None, "val/train/b.xml": make_voc()}
    import_source(project, write_dataset_files(tmp_path / "set", files))
    assert get_splits(project) == {"a.jpg": None, "b.jpg": "val", "c.jpg": "train"}


class TestNames:
    def write_files(self, tmp_path, lists):
        return write_dataset_files(tmp_path / "set", {"x/a.jpg": None, "x/a.txt": CAT_ROW, **lists})

    @pytest.mark.parametrize(
        "unrelated_files",
        [
            {"darknet/data/coco.names": "person\nbicycle\ncar"},
            {"yolov5/data/other.yaml": "train: ../other/train\nnames: [dog, cat]"},
            {"hyp.scratch.yaml": "lr0: 0.01", "notes.json": {"author": "nobody"}},
        ],
    )
    def test_files_of_another_dataset_are_ignored(self, project, tmp_path, unrelated_files):
        import_source(
            project, self.write_files(tmp_path, {"cfg/obj.names": "cat\nemu", **unrelated_files})
        )
        assert read_labels(project) == {"a.jpg": [CAT]}

    def test_a_yaml_outranks_the_default_labelimg_list(self, project, tmp_path):
        lists = {"x/classes.txt": "dog\nperson\ncat\ntv", "data.yaml": "train: x\nnames: [cat]"}
        assert "classes.txt: Not used" in get_messages(
            import_source(project, self.write_files(tmp_path, lists))
        )
        assert read_labels(project) == {"a.jpg": [CAT]}

    def test_a_stock_list_is_ignored(self, project, tmp_path):
        import_source(
            project, self.write_files(tmp_path, {"data/coco.names": "person\nbicycle\ncar"})
        )
        assert read_labels(project)["a.jpg"][0][0] == "class 0"

    @pytest.mark.parametrize(
        "other", [{"old.names": "dog\ncat"}, {"data.yaml": "names: [dog, cat]"}]
    )
    def test_lists_in_different_orders_are_a_question(self, project, tmp_path, other):
        directory = self.write_files(tmp_path, {"x/classes.txt": "cat\ndog", **other})
        with pytest.raises(InputError, match=r"same names in different orders.*--names"):
            import_source(project, directory)
        import_source(project, directory, names="x/classes.txt")
        assert read_labels(project) == {"a.jpg": [CAT]}

    def test_a_list_with_other_names_is_reported(self, project, tmp_path):
        directory = self.write_files(tmp_path, {"x/classes.txt": "cat", "old.names": "Katze"})
        assert "old.names: Not used: its names differ" in get_messages(
            import_source(project, directory)
        )
        assert read_labels(project) == {"a.jpg": [CAT]}

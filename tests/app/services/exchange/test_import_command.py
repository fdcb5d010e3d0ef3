import json

import pytest

from app.cli.main import run_command
from app.services.project.projects import open_project
from tests.app.formats.samples import to_json_lines
from tests.app.formats.support import (
    CAT,
    CAT_ROW,
    deny_listing,
    get_states,
    make_coco,
    make_voc,
    write_dataset_files,
)
from tests.support.projects import read_labels, write_file

HEADER = "image,xmin,ymin,xmax,ymax,label"
CAT_TABLE = f"{HEADER}\na.jpg,10,20,50,60,cat\n"


def run_import(capsys, directory, *options):
    status = run_command(
        ["import", str(directory.with_name("project")), str(directory), "--json", *options]
    )
    stdout, stderr = capsys.readouterr()
    return status, json.loads(stdout or "null"), stderr


def test_the_option_in_the_error_resolves_the_ambiguity(capsys, tmp_path):
    directory = write_dataset_files(
        tmp_path / "set", {"a.jpg": None, "l.csv": "cat,a.jpg,30,40,40,40"}
    )
    status, _, stderr = run_import(capsys, directory)
    assert status == 1
    assert "--columns, which is now class,image,xmin,ymin,width,height" in stderr
    status, report, _ = run_import(
        capsys, directory, "--columns", "class,image,xcenter,ycenter,width,height"
    )
    assert status == 0
    assert report["boxes"] == 1
    assert report["formats"] == ["csv"]


def test_marking_as_empty_is_advised_only_once_every_file_is_read(capsys, tmp_path):
    files = {"a.jpg": None, "b.jpg": None, "a.txt": CAT_ROW, "more.mat": "x"}
    _, report, stderr = run_import(
        capsys, directory := write_dataset_files(tmp_path / "set", files)
    )
    assert "--mark-empty" not in stderr
    assert report["unread"] == [str(directory / "more.mat")]
    assert sum(report["files"].values()) == len(files)
    (directory / "more.mat").unlink()
    assert "--mark-empty" in run_import(capsys, directory)[2]


def read_project(tmp_path, view=read_labels):
    with open_project(tmp_path / "project") as project:
        return view(project)


def make_ndjson(kind, *rows):
    return to_json_lines(
        {"type": "dataset", "class_names": ["cat"]},
        {"type": "image", "file": "a.jpg", "annotations": {kind: rows}},
    )


@pytest.mark.parametrize(
    ("title", "score"),
    [
        ("scores", "0.61"),
        ("Probability", "0.61"),
        ("det_conf", "0.61"),
        ("confidence_score", "61.5"),
        ("Confidence (%)", "61"),
        ("conf", "7%"),
    ],
)
def test_a_table_with_scores_is_skipped_beside_labels(capsys, tmp_path, title, score):
    files = {"a.jpg": None, "b.jpg": None, "labels.csv": CAT_TABLE}
    files["output.csv"] = f"{HEADER},{title}\nb.jpg,10,20,50,60,cat,{score}\n"
    _, report, stderr = run_import(capsys, write_dataset_files(tmp_path / "set", files))
    assert report["boxes"] == 1
    assert "A detector's output was skipped: set/output.csv." in stderr


@pytest.mark.parametrize("grade", ["1", "3", "100"])
def test_a_grade_is_not_a_detector_score(capsys, tmp_path, grade):
    files = {"a.jpg": None, "b.jpg": None, "labels.csv": CAT_TABLE}
    files["more.csv"] = f"{HEADER},score\nb.jpg,10,20,50,60,cat,{grade}\n"
    assert run_import(capsys, write_dataset_files(tmp_path / "set", files))[1]["boxes"] == 2


def test_scores_are_recognized_in_json_and_xml(capsys, tmp_path):
    coco = make_coco({"b.jpg": [[10, 20, 40, 40]]})
    coco["annotations"][0]["confidence"] = 0.6
    box = {"x": 30, "y": 40, "width": 40, "height": 40}
    annotation = {"label": "cat", "coordinates": box, "confidence": 0.6}
    files = {"a.jpg": None, "b.jpg": None, "labels.csv": CAT_TABLE, "coco.json": coco}
    files["createml.json"] = [{"image": "b.jpg", "annotations": [annotation]}]
    files["output/b.xml"] = make_voc().replace("<bndbox>", "<score>0.6</score><bndbox>")
    assert run_import(capsys, write_dataset_files(tmp_path / "set", files))[1]["boxes"] == 1


@pytest.mark.parametrize("selected", ["", "data.yaml"])
def test_an_invalid_yaml_yields_to_the_requested_class_list(capsys, tmp_path, selected):
    files = {"a.jpg": None, "a.txt": CAT_ROW, "data.yaml": " path:\ntrain: .\nnames: [dog]"}
    source = write_dataset_files(tmp_path / "set", files) / selected
    command = ["import", str(tmp_path / "project"), str(source)]
    assert run_command(command) == 1
    assert "data.yaml: it is not valid YAML" in capsys.readouterr().err
    assert run_command([*command, "--names", str(write_file(tmp_path / "list.txt", "cat"))]) == 0
    assert "data.yaml: Not read: it is not valid YAML" in capsys.readouterr().err
    assert read_project(tmp_path) == {"a.jpg": [CAT]}


@pytest.mark.parametrize("labels", [{}, {"a.txt": CAT_ROW}, {"labels.csv": CAT_TABLE}])
def test_stray_files_that_are_not_utf8_do_not_stop_an_import(capsys, tmp_path, labels):
    directory = write_dataset_files(tmp_path / "set", {"a.jpg": None, **labels})
    stray_files = [
        write_file(directory / f"site.{suffix}", "lieu: forêt\n", "cp1252")
        for suffix in ("yaml", "csv", "json", "xml", "txt")
    ]
    status, report, _ = run_import(capsys, directory)
    assert status == 0
    assert report["boxes"] == len(labels)
    assert set(report["unread"]) == set(map(str, stray_files))
    assert sum(report["files"].values()) == 1 + len(labels) + len(stray_files)


@pytest.mark.parametrize(
    ("name", "content", "expected_message"),
    [
        ("001.txt", "10 10 40 40 1", "in part: 001_test.jpg."),
        ("001.txt", CAT_ROW, "in part: 001_test.jpg."),
        ("001.xml", make_voc(), "in part: 001_test.jpg."),
        ("gt_001_test.txt", "10 10 40 40 1", "in part: 001_test.jpg."),
        ("l.csv", f"{HEADER}\n001.jpg,10,20,50,60,cat\n", "in part: 001_test.jpg."),
        ("labels/00.txt", "10 10 40 40 1", "the image 00 was not found."),
    ],
)
def test_a_label_without_an_image_names_similar_images(
    capsys, tmp_path, name, content, expected_message
):
    directory = write_dataset_files(tmp_path / "set", {"001_test.jpg": None, name: content})
    _, report, stderr = run_import(capsys, directory)
    assert report["boxes"] == 0
    assert expected_message in stderr


@pytest.mark.parametrize(
    "corners",
    [
        "404211.9,3285102.1,404215.2,3285106.8",
        "11.50001,48.10001,11.50009,48.10008",
        "10,10,1e30,40",
        "-9999,-9999,40,40",
        "-0.01,0.2,0.5,1.01",
    ],
)
def test_coordinates_that_cannot_be_pixels_give_no_box(capsys, tmp_path, corners):
    files = {"a.jpg": None, "labels.csv": f"{CAT_TABLE}a.jpg,{corners},cat\n"}
    _, _, stderr = run_import(capsys, write_dataset_files(tmp_path / "set", files))
    assert "cannot be pixels of a 100×80 image" in stderr
    assert read_project(tmp_path) == {"a.jpg": [CAT]}
    assert read_project(tmp_path, get_states) == {"a.jpg": "unfinished"}


@pytest.mark.parametrize(
    ("kind", "row", "expected_message"),
    [
        ("segments", [0, 0.1, 0.2, 0.5, 0.2, 0.5, 0.6, 0.9], "7 coordinates"),
        ("obb", [0, 0.1, 0.2, 0.5, 0.2, 0.5, 0.6, 0.9], "needs 8 coordinates, but has 7"),
        ("boxes", [0, 7, 0.3, 0.5, 0.4, 0.5], "needs 4 coordinates, but has 5"),
        ("boxes", [0, 20, 20, 40, 40], "cannot be fractions"),
    ],
)
def test_an_invalid_ndjson_row_gives_no_box(capsys, tmp_path, kind, row, expected_message):
    files = {"a.jpg": None, "set.ndjson": make_ndjson(kind, row)}
    _, report, stderr = run_import(capsys, write_dataset_files(tmp_path / "set", files))
    assert expected_message in stderr
    assert report["boxes"] == 0
    assert report["unfinished"] == 1


@pytest.mark.parametrize(
    "files",
    [
        {"a.txt": "0 .1 .1 .5 .1 .5 .5\n0 .1 .1 .5 .1 .5 .5 .3\n"},
        {"l.csv": 'image,bbox\na.jpg,"[[10,20],[50,20],[50,60],[7]]"\n'},
        {
            "l.xml": '<annotations><image name="a.jpg">'
            '<polygon label="cat" points="10,20;50,20;50,60;7"/></image></annotations>'
        },
        {
            "a.xml": "<annotation><object><name>cat</name><polygon><x1>10</x1><y1>20</y1>"
            "<x2>50</x2><y2>20</y2><x3>50</x3><y3>60</y3><x4>7</x4></polygon></object></annotation>"
        },
    ],
)
def test_an_odd_outline_is_reported_in_other_formats(capsys, tmp_path, files):
    directory = write_dataset_files(tmp_path / "set", {"a.jpg": None, **files})
    assert "7 coordinates, which are not x, y pairs" in run_import(capsys, directory)[2]


def test_supervisely_corners_are_inclusive(capsys, tmp_path):
    objects = [
        {"classTitle": "cat", "geometryType": "rectangle", "points": {"exterior": corners}}
        for corners in ([[0, 0], [99, 79]], [[5, 6], [5, 6]])
    ]
    content = {"tags": [], "size": {"width": 100, "height": 80}, "objects": objects}
    files = {"img/a.jpg": None, "ann/a.jpg.json": content}
    assert run_import(capsys, write_dataset_files(tmp_path / "set", files))[1]["problems"] == []
    assert read_project(tmp_path) == {"a.jpg": [("cat", 0, 0, 100, 80), ("cat", 5, 6, 6, 7)]}


def test_mot_pixels_count_from_one(capsys, tmp_path):
    files = {"img1/000001.jpg": None, "gt/gt.txt": "1,1,1,1,100,80,1,1,1\n"}
    assert run_import(capsys, write_dataset_files(tmp_path / "set", files))[1]["problems"] == []
    assert read_project(tmp_path) == {"000001.jpg": [("pedestrian", 0, 0, 100, 80)]}


def test_an_unreadable_directory_is_named_and_may_hold_labels(capsys, tmp_path, monkeypatch):
    files = {"images/a.jpg": None, "labels/a.txt": CAT_ROW}
    directory = write_dataset_files(tmp_path / "set", files)
    deny_listing(monkeypatch, directory / "labels")
    _, report, stderr = run_import(capsys, directory, "--mark-empty")
    assert "set/labels cannot be read" in stderr
    assert report["unread"] == [str(directory / "labels")]
    assert read_project(tmp_path, get_states) == {"a.jpg": "unlabelled"}


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [
        ("", "it is empty"),
        ("// note\n{}", "does not begin with a JSON"),
        ("a\0", "null characters"),
    ],
)
def test_an_unrecognized_file_is_reported_with_its_cause(
    capsys, tmp_path, content, expected_message
):
    directory = write_dataset_files(tmp_path / "set", {"a.jpg": None, "labels.json": content})
    assert expected_message in run_import(capsys, directory)[2]

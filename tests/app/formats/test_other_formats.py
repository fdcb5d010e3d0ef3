"""Import-only formats, in the layout that their tool or benchmark writes."""

import pytest

from app.cli.import_options import IMPORT_FORMATS
from app.formats.registry import FORMATS
from tests.app.formats.samples import ONE_CAT, REGION, make_task
from tests.app.formats.support import (
    CAT,
    get_boxes_by_path,
    get_messages,
    get_splits,
    get_states,
    import_source,
    write_dataset_files,
)
from tests.support.projects import read_class_names, read_images, read_labels


def test_the_command_line_offers_every_reader():
    assert set(IMPORT_FORMATS) == {
        name for name, label_format in FORMATS.items() if label_format.reader
    }


@pytest.mark.parametrize("kind", ONE_CAT)
def test_each_format_imports_one_box(project, tmp_path, kind):
    preview = import_source(
        project, write_dataset_files(tmp_path / "set", {"a.jpg": None, **ONE_CAT[kind]})
    )
    assert read_labels(project) == {"a.jpg": [CAT]}
    assert preview.problems == []
    assert preview.format.name == kind.split()[0]
    assert get_states(project) == {"a.jpg": "labelled"}


def test_label_studio_rotates_about_the_corner_and_skips_predictions(project, tmp_path):
    rotated = REGION | {"x": 50, "width": 30, "height": 25, "rotation": 90}
    predicted = {
        "data": {"photo": "b.jpg"},
        "annotations": [],
        "predictions": make_task(REGION)["annotations"],
    }
    tasks = [
        make_task(rotated),
        predicted,
        make_task(image="c.jpg", was_cancelled=True),
        make_task(image="d.jpg"),
    ]
    files = dict.fromkeys(("a.jpg", "b.jpg", "c.jpg", "d.jpg")) | {"export.json": tasks}
    import_source(project, write_dataset_files(tmp_path / "set", files))
    assert read_labels(project)["a.jpg"] == [("cat", 30, 20, 50, 50)]
    assert list(get_states(project).values()) == [
        "labelled",
        "unlabelled",
        "unlabelled",
        "labelled",
    ]


def test_visdrone(project, tmp_path):
    files = {}
    for split in ("train", "val"):
        files[f"VisDrone2019-DET-{split}/images/{split}.jpg"] = None
        files[f"VisDrone2019-DET-{split}/annotations/{split}.txt"] = (
            "1,1,30,9,0,0,0,0\n10,20,40,40,1,4,0,1,\n"
        )
    preview = import_source(project, write_dataset_files(tmp_path / "set", files))
    assert list(read_labels(project).values()) == [[("car", *CAT[1:])]] * 2
    assert get_splits(project) == {"train.jpg": "train", "val.jpg": "val"}
    assert "2 regions that the dataset marks to be ignored" in get_messages(preview)


def test_mot_sequences_keep_their_own_frames_and_no_detections(project, tmp_path):
    directory = write_dataset_files(
        tmp_path / "set",
        dict.fromkeys(f"MOT-{seq}/img1/00000{n}.jpg" for seq in ("02", "04") for n in (1, 2))
        | {
            "MOT-02/gt/gt.txt": "1,1,11,21,40,40,1,1,0.8\n1,2,5,5,9,9,0,8,1\n",
            "MOT-02/det/det.txt": "2,-1,10,20,40,40,0.9,-1,-1,-1\n",
            "MOT-02/seqinfo.ini": "[Sequence]\nseqLength=2",
            "MOT-04/gt/gt.txt": "2,1,11,21,40,40,1,-4.2,7.1,0\n",
        },
    )
    assert import_source(project, directory).problems == []
    person = [("pedestrian", *CAT[1:])]
    assert get_boxes_by_path(project, directory) == {
        "MOT-02/img1/000001.jpg": person,
        "MOT-04/img1/000002.jpg": person,
    }


@pytest.mark.parametrize(
    "files",
    [
        {"gt/gt.txt": "2,1,10,20,40,40,1,2,1\n", "gt/labels.txt": "dog\ncat\n"},
        {
            "annotations.xml": '<annotations><track label="cat">'
            '<box frame="0" outside="1" xtl="1" ytl="2" xbr="5" ybr="6"/>'
            '<box frame="1" outside="0" xtl="10" ytl="20" xbr="50" ybr="60"/></track></annotations>'
        },
    ],
)
def test_cvats_frames_count_from_zero(project, tmp_path, files):
    frames = dict.fromkeys(("img1/frame_000000.png", "img1/frame_000001.png"))
    import_source(project, write_dataset_files(tmp_path / "set", frames | files))
    assert read_labels(project) == {"frame_000000.png": [], "frame_000001.png": [CAT]}


def test_wider_face(project, tmp_path):
    rows = "x/a.jpg\n1\n10 20 40 40 0 0 0 0 0 0 \nx/b.jpg\n0\n0 0 0 0 0 0 0 0 0 0 \n"
    files = {"images/x/a.jpg": None, "images/x/b.jpg": None, "split/bbx_gt.txt": rows}
    import_source(project, write_dataset_files(tmp_path / "set", files))
    assert read_labels(project) == {"a.jpg": [("face", *CAT[1:])], "b.jpg": []}


def test_open_images_has_names_and_groups(project, tmp_path):
    files = {
        "data/00aa.jpg": None,
        "validation-annotations-bbox.csv": "ImageID,LabelName,Confidence,XMin,XMax,YMin,YMax,"
        "IsGroupOf\n00aa,/m/01,1,0.1,0.5,0.25,0.75,1\n",
        "class-descriptions-boxable.csv": '/m/02,"dog, small"\n/m/01,cat\n',
    }
    assert import_source(project, write_dataset_files(tmp_path / "set", files)).problems == []
    assert read_labels(project) == {"00aa.jpg": [CAT]}
    assert read_class_names(project) == ["cat"]
    image = read_images(project)["00aa.jpg"]
    assert image.split == "val"
    assert project.store.get_image_boxes(image.id)[0].crowd is True

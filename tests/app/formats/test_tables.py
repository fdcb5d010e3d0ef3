"""Tables of boxes with any header or none, and the questions about ambiguous ones."""

import random

import pytest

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

OBJECT = ("object", *CAT[1:])
LAYOUTS = {
    "xyxy": lambda x1, y1, x2, y2: (x1, y1, x2, y2),
    "xywh": lambda x1, y1, x2, y2: (x1, y1, x2 - x1, y2 - y1),
    "cxcywh": lambda x1, y1, x2, y2: ((x1 + x2) / 2, (y1 + y2) / 2, x2 - x1, y2 - y1),
}


def make_boxes():
    """Return twenty boxes that together touch every edge of the image."""
    rng = random.Random(0)
    corners = [(rng.randrange(0, 80, 2), rng.randrange(0, 60, 2)) for _ in range(18)]
    return [(x, y, x + 20, y + 20) for x, y in {(0, 0), (80, 60), *corners}]


def format_rows(layout, template, scale=(1, 1)):
    numbers = (LAYOUTS[layout](*box) for box in make_boxes())
    return "".join(
        template.format(*(f"{v / s:g}" for v, s in zip(values, scale * 2, strict=True))) + "\n"
        for values in numbers
    )


def get_corners(project):
    return [box[1:] for box in read_labels(project)["a.jpg"]]


@pytest.mark.parametrize(
    ("table", "box"),
    [
        ("image,label,x,y,w,h\na.jpg,cat,10,20,40,40", CAT),
        ("patientId,x,y,width,height,Target\na,10,20,40,40,1", OBJECT),
        ("file,class,x_center,y_center,width,height\na.jpg,cat,.3,.5,.4,.5", CAT),
        ("name,x0,y0,x1,y1,type\na.jpg,10,20,50,60,cat", CAT),
        ("filename,xmin,ymin,xmax,ymax,class,name\na.jpg,10,20,50,60,15,cat", CAT),
        ('image_id,width,height,bbox\na,100,80,"[10.0, 20.0, 40.0, 40.0]"', OBJECT),
        ("image_id,annotations\na,\"[{'x': 10, 'y': 20, 'width': 40, 'height': 40}]\"", OBJECT),
        ('id,image_id,geometry,class\n1,a.jpg,"[(10, 20), (50, 20), (50, 60), (10, 20)]",cat', CAT),
        ("a.jpg,10,20,50,60,cat", CAT),
        ("a.jpg,10,20,50,60,cat,100,80", CAT),
        ('a.jpg 10 20 50 60 "cat"', CAT),
        (
            "Filename;Annotation tag;Upper left corner X;Upper left corner Y;Lower right corner X;"
            "Lower right corner Y\nday/a.jpg;cat;10;20;50;60",
            CAT,
        ),
    ],
)
def test_tables_as_they_are_published(project, tmp_path, table, box):
    preview = import_source(
        project, write_dataset_files(tmp_path / "set", {"a.jpg": None, "boxes.csv": table})
    )
    assert read_labels(project) == {"a.jpg": [box]}
    assert preview.problems == []


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    ("name", "header", "template", "scale"),
    [
        ("gt.txt", "", "a.jpg;{};{};{};{};3", (1, 1)),
        ("l.csv", "图片,类别,甲,乙,丙,丁\n", "a.jpg,cat,{},{},{},{}", (1, 1)),
        ("l.csv", "image,bbox\n", 'a.jpg,"[{}, {}, {}, {}]"', (1, 1)),
        ("l.csv", "", "TRAIN,gs://bucket/a.jpg,cat,{},{},,,{},{},,", (100, 80)),
        ("Label/a.txt", "", "wild cat {} {} {} {}", (1, 1)),
        ("a.txt", "20\n", "2 {} {} {} {}", (1, 1)),
        ("ground truth/a.txt", "", "({},{}),({},{}),1", (1, 1)),
        ("a.txt", "", "cat {} {} {} {}", (100, 80)),
    ],
)
def test_the_only_layout_that_fits_is_selected(
    project, tmp_path, layout, name, header, template, scale
):
    files = {"a.jpg": None, name: header + format_rows(layout, template, scale)}
    assert import_source(project, write_dataset_files(tmp_path / "set", files)).problems == []
    assert get_corners(project) == make_boxes()


def test_xyxy_boxes_in_coco_are_detected(project, tmp_path):
    files = {"a.jpg": None, "l.json": make_coco({"a.jpg": make_boxes()})}
    (question,) = import_source(project, write_dataset_files(tmp_path / "set", files)).questions
    assert get_corners(project) == make_boxes()
    assert question.selected == "xyxy"
    assert "do not fit their images in the usual layout" in question.text


def test_where_several_layouts_fit_the_option_is_named(project, tmp_path):
    directory = write_dataset_files(tmp_path / "set", {"a.jpg": None, "a.txt": "0 30 40 40 40"})
    with pytest.raises(InputError, match=r"a.txt can be read in several ways.*--layout cxcywh"):
        import_source(project, directory)
    assert read_labels(project) == {}
    import_source(project, directory, layout="cxcywh")
    assert get_corners(project) == [CAT[1:]]


def test_columns_can_be_given(project, tmp_path):
    directory = write_dataset_files(
        tmp_path / "set", {"a.jpg": None, "l.csv": "p,q,r,s,t,u\n20,60,10,50,cat,a.jpg"}
    )
    import_source(project, directory, columns=["ymin", "ymax", "xmin", "xmax", "class", "image"])
    assert read_labels(project) == {"a.jpg": [CAT]}
    with pytest.raises(InputError, match="No table has the 2 columns"):
        import_source(project, directory, columns=["image", "box"])


def test_missing_columns_are_named(project, tmp_path):
    directory = write_dataset_files(
        tmp_path / "set", {"a.jpg": None, "l.csv": "image,label,x,y\na.jpg,cat,3,4"}
    )
    assert "no column was found for" in get_messages(import_source(project, directory))
    with pytest.raises(InputError, match=r"no column was found for .*--columns"):
        import_source(project, directory / "l.csv")


@pytest.mark.parametrize(
    "table",
    [
        "file,iso,focal,latitude,longitude\na.jpg,400,35,51.5,-0.12",
        "filename,cat,dog,emu,yak\na.jpg,1,0,0,1",
    ],
)
def test_a_metadata_table_gives_no_boxes(project, tmp_path, table):
    preview = import_source(
        project, write_dataset_files(tmp_path / "set", {"a.jpg": None, "facts.csv": table})
    )
    assert get_states(project) == {"a.jpg": "unlabelled"}
    assert preview.unread == [tmp_path / "set/facts.csv"]


def test_one_ambiguous_file_does_not_block_the_import(project, tmp_path):
    files = dict.fromkeys(("a.jpg", "b.jpg", "c.jpg"))
    files |= {"a.txt": CAT_ROW, "b.txt": CAT_ROW, "c.txt": "0 30 40 40 40"}
    preview = import_source(
        project, write_dataset_files(tmp_path / "set", files), commit={"mark_empty": True}
    )
    assert list(get_states(project).values()) == ["labelled", "labelled", "unlabelled"]
    assert "Not read" in get_messages(preview)


def test_a_row_without_a_box_is_empty_only_if_it_says_so(project, tmp_path):
    table = "image,class,xmin,ymin,xmax,ymax\na.jpg,cat,10,20,50,60\n"
    table += "b.jpg,No finding,,,,\nc.jpg,nodule,,,,\nd.jpg,,NaN,NaN,NaN,NaN\n"
    files = dict.fromkeys(("a.jpg", "b.jpg", "c.jpg", "d.jpg")) | {"l.csv": table}
    import_source(project, write_dataset_files(tmp_path / "set", files))
    assert list(get_states(project).values()) == ["labelled", "labelled", "unfinished", "labelled"]


def test_a_table_that_repeats_other_labels_is_checked_against_them(project, tmp_path):
    table = "filename,class,xmin,ymin,xmax,ymax\na.jpg,cat,11,21,50,60\nb.jpg,cat,1,2,30,40"
    files = {"a.jpg": None, "b.jpg": None, "a.xml": make_voc(), "b.xml": make_voc(), "l.csv": table}
    preview = import_source(project, write_dataset_files(tmp_path / "set", files))
    assert read_labels(project) == {"a.jpg": [CAT], "b.jpg": [CAT]}
    assert "CSV labels differ from those that were read, on 1 image, b.jpg" in get_messages(preview)


def test_classes_that_differ_only_in_case_or_punctuation_are_reported(project, tmp_path):
    table = "image,class,xmin,ymin,xmax,ymax\na.jpg,cat,1,2,3,4\na.jpg,Cat.,5,6,7,8"
    preview = import_source(
        project, write_dataset_files(tmp_path / "set", {"a.jpg": None, "l.csv": table})
    )
    assert "“cat”, “Cat.” differ only in how they are typed" in get_messages(preview)


@pytest.mark.parametrize("row", ["#REF!,20,40,40,1,4,0,1", "10,20,40,NaN,1,4,0,1", "10,20,40"])
def test_an_invalid_first_row_is_not_skipped(project, tmp_path, row):
    files = {
        "a.jpg": None,
        "b.jpg": None,
        "a.txt": f"{row}\n10,20,40,40,1,4,0,1",
        "b.xml": make_voc(),
    }
    preview = import_source(project, write_dataset_files(tmp_path / "set", files), layout="xywh")
    assert get_states(project)["a.jpg"] == "unlabelled"
    assert preview.unread == [tmp_path / "set/a.txt"]


def test_xyxy_boxes_in_yolo_rows_are_detected(project, tmp_path):
    files = {"a.jpg": None, "a.txt": format_rows("xyxy", "0 {} {} {} {}", (100, 80))}
    (question,) = import_source(project, write_dataset_files(tmp_path / "set", files)).questions
    assert get_corners(project) == make_boxes()
    assert question.selected == "xyxy"


def test_boxes_for_larger_images_do_not_train(project, tmp_path):
    table = "image,xmin,ymin,xmax,ymax\n" + format_rows("xyxy", "a.jpg,{},{},{},{}", (0.4, 0.4))
    preview = import_source(
        project, write_dataset_files(tmp_path / "set", {"a.jpg": None, "l.csv": table})
    )
    assert get_states(project) == {"a.jpg": "unfinished"}
    assert "may have been resized" in get_messages(preview)


def test_an_invalid_row_drops_only_its_box(project, tmp_path):
    table = (
        "image,Left px,Top px,Right px,Bottom px\n"
        + format_rows("xyxy", "a.jpg,{},{},{},{}")
        + "b.jpg,,2,30,40"
    )
    preview = import_source(
        project,
        write_dataset_files(tmp_path / "set", {"a.jpg": None, "b.jpg": None, "l.csv": table}),
    )
    assert get_corners(project) == make_boxes()
    assert get_states(project)["b.jpg"] == "unfinished"
    assert "Left px is blank" in get_messages(preview)


@pytest.mark.parametrize(
    ("invalid_rows", "causes", "unfinished"),
    [
        ("b.jpg,cat,,2,30,40", ["line 3: left is blank"], "b"),
        ("b.jpg,cat,1,2,30,4o", ["line 3: for bottom, “4o” is not a number"], "b"),
        ("b.jpg,cat, big,1,2,30,40", ["line 3: the row has more cells"], "b"),
        (",cat,1,2,30,40", ["line 3: the row names no image"], "ab"),
        ("b.jpg,cat,,2,30,40\nb.jpg,cat,1,,30,40", ["line 3: left", "line 4: top"], "b"),
    ],
)
def test_invalid_rows_are_reported_and_the_rest_are_imported(
    project, tmp_path, invalid_rows, causes, unfinished
):
    table = (
        f"image,class,left,top,right,bottom\na.jpg,cat,10,20,50,60\n{invalid_rows}\n"
        "b.jpg,cat,10,20,50,60\n" + format_rows("xyxy", "c.jpg,cat,{},{},{},{}")
    )
    files = dict.fromkeys(("a.jpg", "b.jpg", "c.jpg")) | {"l.csv": table}
    preview = import_source(project, write_dataset_files(tmp_path / "set", files))
    assert read_labels(project)["b.jpg"] == [CAT]
    assert preview.boxes.total() == 2 + len(make_boxes())
    assert get_states(project) == {
        f"{name}.jpg": "unfinished" if name in unfinished else "labelled" for name in "abc"
    }
    assert all(cause in get_messages(preview) for cause in causes)


def test_a_short_table_without_a_header_survives_a_blank_cell(project, tmp_path):
    files = {"a.jpg": None, "l.csv": "a.jpg,10,20,50,60,cat\na.jpg,10,,50,60,cat"}
    preview = import_source(project, write_dataset_files(tmp_path / "set", files), layout="xyxy")
    assert read_labels(project) == {"a.jpg": [CAT]}
    assert get_states(project) == {"a.jpg": "unfinished"}
    assert "line 2: column 3 is blank" in get_messages(preview)


def test_a_missing_image_is_reported_with_the_total_count(project, tmp_path):
    table = "image,class,xmin,ymin,xmax,ymax\na.jpg,cat,10,20,50,60\nz.jpg,cat,10,20,50,60"
    preview = import_source(
        project, write_dataset_files(tmp_path / "set", {"a.jpg": None, "l.csv": table})
    )
    assert [problem.message for problem in preview.problems] == [
        "One of its 2 images was left out: the image z.jpg was not found."
    ]


def test_an_outlier_file_is_excluded_from_the_layout_question(project, tmp_path):
    table = "image,class,p,q,r,s\n" + "".join(
        f"{name}.jpg,cat,{x},20,40,40\n" for name in "abc" for x in (10, 12, 14, 16)
    )
    files = dict.fromkeys(("a.jpg", "b.jpg", "c.jpg", "d.jpg"))
    files |= {"l.csv": table, "d.txt": "30|40|40|42"}
    preview = import_source(project, write_dataset_files(tmp_path / "set", files), layout="xywh")
    assert preview.classes == ["cat"]
    assert get_states(project)["d.jpg"] == "unlabelled"
    assert [q.selected for q in preview.questions] == ["xywh"]
    assert preview.columns.file.name == "l.csv"
    assert ["Not read" in line for line in get_messages(preview).splitlines()] == [True]

"""Parsing of each format, with the variations that tools and users produce."""

import base64
import json
import re

import pytest

from app.domain.labels import ImageState
from tests.app.formats.support import get_splits, import_source, write_dataset_files
from tests.support.projects import read_class_names, read_images, read_labels, write_file
from tests.support.synthetic_images import write_blank_image
from yolocore.errors import InputError

CAT = ("猫", 10, 20, 50, 60)  # on an image of 100×80
YOLO_ROW = "1 0.3 0.5 0.4 0.5\n"
HEADER = "filename,width,height,class,xmin,ymin,xmax,ymax\n"


def make_voc(objects=None, name="a.jpg", size=(100, 80)):
    box = "<bndbox><xmin>10</xmin><ymin>20</ymin><xmax>50</xmax><ymax>60</ymax></bndbox>"
    objects = f"<object><name>猫</name>{box}</object>" if objects is None else objects
    return (
        f'<?xml version="1.0" encoding="utf-8"?>\n<annotation>\n<filename>{name}</filename>\n'
        f"<size><width>{size[0]}</width><height>{size[1]}</height></size>\n{objects}\n</annotation>\n"
    )


def make_coco(**changes):
    content = {
        "images": [{"id": 1, "file_name": "a.jpg", "width": 100, "height": 80}],
        "categories": [{"id": 7, "name": "猫"}],
        "annotations": [{"id": 1, "image_id": 1, "category_id": 7, "bbox": [10, 20, 40, 40]}],
    }
    return json.dumps(content | changes, indent=1, ensure_ascii=False)


def make_labelme(*shapes, **extra_fields):
    shapes = [{"label": "猫", "shape_type": kind, "points": points} for kind, points in shapes]
    return json.dumps(
        {"shapes": shapes, "imagePath": "..\\old\\a.jpg", **extra_fields},
        indent=1,
        ensure_ascii=False,
    )


CLEAN = {
    "voc": {"a.xml": make_voc()},
    "coco": {"labels.json": make_coco()},
    "labelme": {"a.json": make_labelme(("rectangle", [[50, 60], [10, 20]]))},
    "cvat": {
        "annotations.xml": '<annotations>\n<image name="a.jpg">\n'
        '<box label="猫" xtl="10" ytl="20" xbr="50" ybr="60"/></image></annotations>\n'
    },
    "yolo": {"a.txt": YOLO_ROW, "classes.txt": "dog\n猫\n"},
    "yolo with yaml": {"a.txt": YOLO_ROW, "data.yaml": "names:\n  0: dog\n  1: 猫\n"},
    "csv": {"labels.csv": HEADER + "a.jpg,100,80,猫,10,20,50,60\n"},
}
TEXT_VARIANTS = {
    "clean": (str, "utf-8"),
    "BOM and CRLF": (lambda text: text.replace("\n", "\r\n"), "utf-8-sig"),
    "UTF-16": (lambda text: text.replace("\n", "\r\n"), "utf-16"),
    "old Mac line ends": (lambda text: text.replace("\n", "\r"), "utf-8"),
    "trailing blanks": (lambda text: text.replace("\n", " \t\n") + "\n\n", "utf-8"),
}


@pytest.fixture
def source(tmp_path):
    write_blank_image(tmp_path / "source/a.jpg")
    return tmp_path / "source"


@pytest.mark.parametrize("variant", TEXT_VARIANTS)
@pytest.mark.parametrize("kind", CLEAN)
def test_byte_order_marks_and_line_endings_do_not_change_the_labels(project, source, kind, variant):
    change, encoding = TEXT_VARIANTS[variant]
    for name, text in CLEAN[kind].items():
        stem, suffix = name.split(".")
        write_file(
            source / f"{stem}.{suffix if variant == 'clean' else suffix.upper()}",
            change(text),
            encoding,
        )
        write_file(source / f"._{name}", "junk")
        write_file(source / "__MACOSX" / name, "junk")
    preview = import_source(project, source)
    assert read_labels(project) == {"a.jpg": [CAT]}
    assert preview.problems == []
    assert kind.startswith(preview.format.name)


def test_a_legacy_encoding_is_refused_by_line(project, source):
    write_file(source / "labels.csv", HEADER + "a.jpg,100,80,狗,10,20,50,60\n", "gbk")
    with pytest.raises(InputError, match=r"labels.csv, line 2: .*UTF-8"):
        import_source(project, source)


@pytest.mark.parametrize("kind", CLEAN)
def test_a_legacy_encoding_gives_no_labels_in_any_format(project, source, kind):
    for name, text in CLEAN[kind].items():
        write_file(source / name, text.replace("猫", "狗"), "gbk")  # 猫 in GBK is valid UTF-8
    try:
        message = import_source(project, source, commit={"mark_empty": True}).problems[0].message
    except InputError as error:
        message = str(error)
    assert re.search(r"line \d+: this is not UTF-8", message)
    assert all(image.state is ImageState.UNLABELLED for image in read_images(project).values())


class TestYolo:
    @pytest.mark.parametrize(
        "row",
        [
            "1.0\t0.3\t0.5\t0.4\t0.5",
            "1 0.3 0.5 0.4 0.5 0.93",
            "1 0.1 0.25 0.5 0.3 0.2 0.75",
            "1 0,3 0,5 0,4 0,5",
            "1,0.3,0.5,0.4,0.5",
        ],
    )
    def test_rows(self, project, source, row):
        write_file(source / "a.txt", row)
        write_file(source / "obj.names", "dog\n猫")
        import_source(project, source)
        assert read_labels(project) == {"a.jpg": [CAT]}

    def test_roboflow_paths_and_a_test_directory_that_the_yaml_omits(self, project, tmp_path):
        for split in ("train", "valid", "test"):
            write_blank_image(tmp_path / f"set/{split}/images/{split}1.jpg")
            write_file(tmp_path / f"set/{split}/labels/{split}1.txt", YOLO_ROW)
        write_blank_image(tmp_path / "train/images/stranger.jpg")
        import_source(
            project,
            write_file(
                tmp_path / "set/data.yaml",
                "train: ../train/images\nval: ../valid/images\nnames: [no, 007]",
            ),
        )
        assert get_splits(project) == {
            "train1.jpg": "train",
            "valid1.jpg": "val",
            "test1.jpg": "test",
        }
        assert read_class_names(project) == ["no", "007"]

    def test_a_yaml_that_points_elsewhere_and_to_list_files(self, project, tmp_path):
        for name in "ab":
            write_blank_image(tmp_path / f"data/images/{name}.jpg")
            write_file(tmp_path / f"data/labels/{name}.txt", YOLO_ROW)
            write_file(tmp_path / f"data/{name}_list.txt", f"./images/{name}.jpg\n")
        import_source(
            project,
            write_file(
                tmp_path / "config/set.yaml",
                "path: ../data\ntrain: a_list.txt\nval: b_list.txt\nnames: [dog, 猫]",
            ),
        )
        assert get_splits(project) == {"a.jpg": "train", "b.jpg": "val"}
        assert read_labels(project) == {"a.jpg": [CAT], "b.jpg": [CAT]}

    def test_one_directory_for_both_train_and_val_gives_no_split(self, project, source):
        write_file(source / "a.txt", YOLO_ROW)
        preview = import_source(
            project, write_file(source / "data.yaml", "train: .\nval: .\nnames: [dog, 猫]")
        )
        assert "split anew" in preview.problems[0].message
        assert get_splits(project) == {"a.jpg": None}

    def test_each_directory_uses_its_own_classes_txt(self, project, tmp_path):
        for directory, names in (("one", "dog\n猫"), ("two", "猫\ndog")):
            write_blank_image(tmp_path / f"set/{directory}/{directory}.jpg")
            write_file(tmp_path / f"set/{directory}/{directory}.txt", YOLO_ROW)
            write_file(tmp_path / f"set/{directory}/classes.txt", names)
        import_source(project, tmp_path / "set")
        assert {name: boxes[0][0] for name, boxes in read_labels(project).items()} == {
            "one.jpg": "猫",
            "two.jpg": "dog",
        }

    def test_no_names_an_empty_file_and_no_file(self, project, source):
        write_file(source / "a.txt", YOLO_ROW)
        write_file(write_blank_image(source / "empty.jpg").with_suffix(".txt"), "")
        write_blank_image(source / "new.jpg")
        import_source(project, source)
        assert read_class_names(project) == ["class 0", "class 1"]
        assert [image.state for image in read_images(project).values()] == [
            "labelled",
            "labelled",
            "unlabelled",
        ]

    def test_a_class_beyond_the_list_stops_the_import(self, project, source):
        write_file(source / "a.txt", "0 .5 .5 .1 .1\n" + YOLO_ROW)
        write_file(source / "classes.txt", "dog\n")
        with pytest.raises(
            InputError, match=r"a.txt, line 2: class 1 has no name in .*classes.txt.*labelImg"
        ):
            import_source(project, source)
        assert read_labels(project) == {}

    def test_an_invalid_file_is_reported_and_never_marked_empty(self, project, source):
        write_file(source / "a.txt", YOLO_ROW + "0 30 40 40 40")
        preview = import_source(project, source, commit={"mark_empty": True})
        assert "line 2: 40 looks like pixels" in preview.problems[0].message
        assert read_images(project)["a.jpg"].state is ImageState.UNLABELLED

    def test_yaml_executes_no_code(self, project, source, tmp_path):
        write_file(
            source / "data.yaml",
            f"x: !!python/object/apply:os.mkdir ['{tmp_path}/ran']\nnames: [dog]\ndownload: "
            f"mkdir {tmp_path}/ran",
        )
        import_source(project, source)
        assert not (tmp_path / "ran").exists()


class TestVoc:
    def test_a_stale_name_no_size_decimals_parts_and_difficult(self, project, source):
        corners = "<bndbox><xmin>{}</xmin><ymin>2</ymin><xmax>30.25</xmax><ymax>40</ymax></bndbox>"
        part = f"<part><name>head</name>{corners.format(9)}</part>"
        write_blank_image(source / "old.jpg")
        write_file(
            source / "a.xml",
            make_voc(
                f"<object>{part}<name>man</name><difficult>1</difficult>{corners.format(1.5)}</object>",
                "old.jpg",
                (0, 0),
            ),
        )
        import_source(project, source)
        assert read_labels(project) == {"a.jpg": [("man", 1.5, 2, 30.25, 40)], "old.jpg": []}
        assert project.store.get_image_boxes(read_images(project)["a.jpg"].id)[0].difficult

    def test_entities_are_not_expanded(self, project, source):
        write_file(
            source / "a.xml",
            '<!DOCTYPE a [<!ENTITY x "y">]><annotation><filename>&x;</filename></annotation>',
        )
        assert "entities" in import_source(project, source).problems[0].message

    def test_a_size_that_differs_keeps_the_boxes_out_of_training(self, project, source):
        write_file(source / "a.xml", make_voc(size=(200, 160)))
        assert "200×160" in import_source(project, source).problems[0].message
        assert read_labels(project)["a.jpg"] == [CAT]
        assert read_images(project)["a.jpg"].state == "unfinished"


class TestCoco:
    def test_odd_ids_an_unused_parent_and_crowds(self, project, source):
        big = 2**40
        categories = [
            {"id": 0, "name": "pets"},
            {"id": "9", "name": "dog", "supercategory": "pets"},
            {"id": 10, "name": "猫", "supercategory": "pets"},
        ]
        annotations = [
            {
                "image_id": str(big),
                "category_id": 10.0,
                "bbox": ["10", "20", 40, 40.0],
                "iscrowd": 1.0,
            },
            {"image_id": big, "category_id": 9, "segmentation": [[1, 2, 9, 4, 5, 8]]},
        ]
        write_file(
            source / "x.json",
            make_coco(
                images=[{"id": big, "file_name": "C:\\old\\A.JPG"}],
                categories=categories,
                annotations=annotations,
            ),
        )
        preview = import_source(project, source)
        assert read_class_names(project) == ["dog", "猫"]
        assert preview.counts["outlines"] == 1
        assert read_labels(project) == {"a.jpg": [CAT, ("dog", 1, 2, 9, 8)]}
        assert [box.crowd for box in project.store.get_image_boxes(1)] == [True, False]

    def test_images_elsewhere(self, project, source, tmp_path):
        file = write_file(tmp_path / "far/away/val.json", make_coco())
        with pytest.raises(InputError, match=r"a.jpg was not found.*elsewhere"):
            import_source(project, file)
        import_source(project, file, images=source)
        assert read_labels(project) == {"a.jpg": [CAT]}
        assert get_splits(project) == {"a.jpg": "val"}

    def test_an_unlisted_category_stops_the_import(self, project, source):
        write_file(source / "x.json", make_coco(categories=[]))
        with pytest.raises(InputError, match="category 7"):
            import_source(project, source)


class TestLabelMe:
    def test_every_shape(self, project, source):
        four = [[10, 20], [50, 20], [50, 60], [10, 60]]
        write_file(
            source / "a.json",
            make_labelme(
                ("rectangle", four),
                ("polygon", [[10, 30], [50, 20], [30, 60]]),
                ("circle", [[30, 40], [42, 56]]),
                ("point", [[1, 1]]),
            ),
        )
        preview = import_source(project, source)
        assert read_labels(project) == {"a.jpg": [CAT]}
        assert preview.counts["duplicates"] == 2
        assert "1 annotation without an area (point)" in preview.problems[0].message

    def test_an_image_that_is_only_embedded(self, project, source, tmp_path):
        data = base64.b64encode((source / "a.jpg").read_bytes()).decode()
        write_file(
            tmp_path / "lonely/a.json",
            make_labelme(("rectangle", [[10, 20], [50, 60]]), imageData=data),
        )
        import_source(project, tmp_path / "lonely")
        assert read_labels(project) == {"a.jpg": [CAT]}
        assert read_images(project)["a.jpg"].path.is_relative_to(project.directory)


class TestCsv:
    @pytest.mark.parametrize(
        "text",
        [
            "My labels;;\n\nLabel;Y2;X2;Y1;X1;Image Name\n;;;;;\n猫;60;50,0;20,0;10;a.jpg\n",
            "IMAGE\tCLASS\tleft\ttop\tright\tbottom\na.jpg\t猫\t10\t20\t50\t60",
            "label_name,bbox_x,bbox_y,bbox_width,bbox_height,image_name\n猫,10,20,40,40,a.jpg",
            "ImageID,LabelName,XMin,XMax,YMin,YMax\na,猫,0.1,0.5,0.25,0.75",
        ],
    )
    def test_headers_and_separators(self, project, source, text):
        import_source(project, write_file(source / "labels.csv", text))
        assert read_labels(project) == {"a.jpg": [CAT]}

    @pytest.mark.parametrize(
        ("row", "expected_message"),
        [
            ('a.jpg,100,80,猫,10,20,"1,234",60', "line 2: xmax “1,234”.*thousands"),
            ("a.jpg,100,80,猫,ten,20,50,60", "line 2: for xmin, “ten”"),
            ("a.jpg,100,80,猫,10,5,20,50,60", "line 2: .*more cells"),
        ],
    )
    def test_a_row_error_reports_its_line_number(self, project, source, row, expected_message):
        with pytest.raises(InputError, match=expected_message):
            import_source(project, write_file(source / "labels.csv", HEADER + row))

    @pytest.mark.parametrize("cell", ["1,050.5", "1.050,5", "1\xa0050,5"])
    def test_unambiguous_thousands_separators(self, project, source, cell):
        write_blank_image(source / "a.jpg", (2000, 80))
        import_source(
            project, write_file(source / "l.csv", HEADER + f'a.jpg,,,猫,10,20,"{cell}",60')
        )
        assert read_labels(project) == {"a.jpg": [("猫", 10, 20, 1050.5, 60)]}

    def test_boxes_are_clipped_or_dropped_and_counted(self, project, source):
        preview = import_source(
            project,
            write_file(source / "l.csv", HEADER + "a.jpg,,,猫,-5,20,120,60\na.jpg,,,猫,9,9,9,20\n"),
        )
        assert read_labels(project) == {"a.jpg": [("猫", 0, 20, 100, 60)]}
        assert preview.counts["clipped"] == 1
        assert preview.counts["dropped"] == 1
        assert len(preview.problems) == 2


def test_regular_and_irregular_yolo_rows_give_the_same_boxes(project, tmp_path):
    plain = "0 0.3 0.5 0.4 0.5 \r\n\r\n10 0.5 0.5 1 1.0"
    untidy = "# two boxes\n00\t.3 5e-1 0,4 0.5\n10.0  0.5 0.5 1 1.0\n"
    files = {"a.jpg": None, "a.txt": plain, "b.jpg": None, "b.txt": untidy}
    import_source(project, write_dataset_files(tmp_path / "set", files))
    boxes = [("class 0", *CAT[1:]), ("class 10", 0, 0, 100, 80)]
    assert read_labels(project) == {"a.jpg": boxes, "b.jpg": boxes}

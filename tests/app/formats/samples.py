"""One box of class cat on the image a.jpg, in each import-only format."""

import json

REGION = {"x": 10, "y": 25, "width": 40, "height": 50, "rotation": 0, "rectanglelabels": ["cat"]}
SIZE = {"original_width": 100, "original_height": 80}
VIA_RECT = {"name": "rect", "x": 10, "y": 20, "width": 40, "height": 40}
VIA_IMAGE = {
    "filename": "a.jpg",
    "regions": [{"shape_attributes": VIA_RECT, "region_attributes": {"animal": {"cat": True}}}],
}
KITTI_REST = "1.5 1.6 3.9 1.0 1.7 20.0 -1.55"


def to_json_lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def to_csv_cell(content):
    return '"' + json.dumps(content).replace('"', '""') + '"'


def make_task(*values, image="/data/upload/3/0a1b2c3d-a.jpg", **extra_fields):
    results = [{"type": "rectanglelabels", "value": value, **SIZE} for value in values]
    return {"data": {"photo": image}, "annotations": [{"result": results, **extra_fields}]}


ONE_CAT = {
    "labelstudio": {"export.json": [make_task(REGION)]},
    "labelstudio min": {
        "export.json": [{"image": "s3://b/a.jpg?k=1", "annotation_id": 1, "label": [REGION | SIZE]}]
    },
    "labelstudio csv": {
        "export.csv": "annotation_id,annotator,image,label\n"
        f"1,1,a.jpg,{to_csv_cell([REGION | SIZE])}\n"
    },
    "via": {"via_region_data.json": {"a.jpg123": VIA_IMAGE}},
    "via project": {"p.json": {"_via_settings": {}, "_via_img_metadata": {"a": VIA_IMAGE}}},
    "via csv": {
        "via.csv": "#filename,file_size,region_shape_attributes,region_attributes\n"
        f"a.jpg,1,{to_csv_cell(VIA_RECT)},{to_csv_cell({'name': 'cat'})}\n"
    },
    "createml": {
        "a.json": [
            {
                "imagefilename": "a.jpg",
                "annotation": [
                    {"label": "cat", "coordinates": {"x": 30, "y": 40, "width": 40, "height": 40}}
                ],
            }
        ]
    },
    "supervisely": {
        "meta.json": {"classes": [{"title": "cat"}], "tags": []},
        "ann/a.jpg.json": {
            "tags": [],
            "size": {"width": 100, "height": 80},
            "objects": [
                {
                    "classTitle": "cat",
                    "geometryType": "rectangle",
                    "points": {"exterior": [[10, 20], [49, 59]]},
                }
            ],
        },
    },
    "ndjson": {
        "set.ndjson": to_json_lines(
            {"type": "dataset", "class_names": {"0": "dog", "1": "cat"}},
            {
                "type": "image",
                "file": "a.jpg",
                "annotations": {"segments": [[1, 0.1, 0.25, 0.5, 0.3, 0.2, 0.75]]},
            },
        )
    },
    "huggingface": {
        "metadata.jsonl": to_json_lines(
            {"file_name": "a.jpg", "objects": {"bbox": [[10, 20, 40, 40]], "categories": [1]}}
        ),
        "README.md": "---\ndataset_info:\n  features:\n  - dtype:\n      class_label:\n"
        "        names:\n          '0': dog\n          '1': cat\n---\nText",
    },
    "huggingface objects": {
        "metadata.jsonl": to_json_lines(
            {"file_name": "a.jpg", "objects": [{"bbox": [10, 20, 40, 40], "label": "cat"}]}
        )
    },
    "kitti": {
        "label_2/a.txt": f"cat 0 0 -1.5 10 20 50 60 {KITTI_REST}\n"
        f"DontCare -1 -1 -10 1 2 3 4 {KITTI_REST}\n",
        "calib/a.txt": "P0: 1 0 2 0 0 3 4 0 0 0 1 0\n",
    },
    "dota": {"labelTxt/a.txt": "imagesource:drawn\ngsd:null\n10 30 30 20 50 40 20 60 cat 0\n"},
    "keras": {"_annotations.txt": "a.jpg 10,20,50,60,1\n", "_classes.txt": "dog\ncat\n"},
    "yolo darknet": {
        "obj.data": "classes = 2\ntrain = data/mine.txt\nnames = data/obj.names\n",
        "mine.txt": "data/obj/a.jpg\n",
        "obj.names": "dog\ncat\n",
        "a.txt": "1 0.3 0.5 0.4 0.5",
    },
    "yolo from label studio": {
        "labels/0a1b2c3d-a.txt": "1 0.3 0.5 0.4 0.5",
        "notes.json": {
            "categories": [{"id": 0, "name": "dog"}, {"id": 1, "name": "cat"}],
            "info": {},
        },
    },
    "csv without a header": {"gt.txt": "a.jpg;10;20;50;60;cat\n"},
    "csv with lists": {"l.csv": 'image_id,label,bbox\na,cat,"[10, 20, 40, 40]"\n'},
    "csv for each image": {"a.txt": "1\ncat .3 .5 .4 .5\n"},
    "voc polygon": {
        "a.xml": "<annotation><object><name>cat</name><polygon><pt><x>10</x><y>60</y></pt>"
        "<pt><x>50</x><y>20</y></pt><pt><x>20</x><y>30</y></pt></polygon></object></annotation>"
    },
    "coco under another extension": {
        "labels.txt": '{"annotations": [{"image_id": 1, "category_id": 1, "area": NaN, '
        '"bbox": [10, 20, 40, 40]}], "categories": [{"id": 1, "name": "cat"}], '
        '"images": [{"id": 1, "coco_url": "http://example.org/val/a.jpg"}]}'
    },
}

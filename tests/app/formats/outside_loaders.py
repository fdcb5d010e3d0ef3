"""Loads exports with other tools, in their own environment, and prints what they found as JSON.

Each loader gives {image's stem: [split, [[class, x1, y1, x2, y2], ...]]}.
"""

import json
import sys
from pathlib import Path


def load_with_datumaro(directory, name):
    import datumaro as dm

    dataset = dm.Dataset.import_from(str(directory), name)
    classes = dataset.categories()[dm.AnnotationType.label]
    return {
        Path(item.id).name: [
            item.subset,
            [
                [classes[annotation.label].name, *map(float, annotation.points)]
                for annotation in item.annotations
                if annotation.type == dm.AnnotationType.bbox
            ],
        ]
        for item in dataset
        if Path(item.media.path).is_file()
    }


def load_with_supervision(directory):
    import supervision as sv

    images_by_stem = {}
    for images in (directory / "images").iterdir():
        labels = directory / "labels" / images.name
        dataset = sv.DetectionDataset.from_yolo(
            str(images), str(labels), str(directory / "data.yaml")
        )
        for path, _, boxes in dataset:
            rows = zip(boxes.class_id.tolist(), boxes.xyxy.tolist(), strict=True)
            images_by_stem[Path(path).stem] = [
                images.name,
                [[dataset.classes[n], *xyxy] for n, xyxy in rows],
            ]
    return images_by_stem


def load_with_labelme(directory):
    from labelme._label_file import read_label_file  # it has no public loader

    return {
        path.stem: [
            path.parent.name,
            [
                [shape["label"], *(float(v) for point in shape["points"] for v in point)]
                for shape in read_label_file(filename=str(path)).shapes
            ],
        ]
        for path in directory.glob("*/*.json")
    }


def load_with_roboflow(directory):
    """Return label file names instead of boxes, since Roboflow's uploader only pairs files."""
    from roboflow.util.folderparser import parsefolder

    return {
        image["key"]: [image["split"], image.get("annotationfile", {}).get("name")]
        for image in parsefolder(str(directory))["images"]
    }


if __name__ == "__main__":
    exports = Path(sys.argv[1])
    loaded = {
        "datumaro voc": load_with_datumaro(exports / "voc", "voc"),
        "datumaro cvat": load_with_datumaro(exports / "cvat", "cvat"),
        "datumaro coco": load_with_datumaro(exports / "coco", "coco_instances"),
        "supervision yolo": load_with_supervision(exports / "yolo"),
        "labelme": load_with_labelme(exports / "labelme"),
        "roboflow": load_with_roboflow(exports / "roboflow"),
        "roboflow yolo": load_with_roboflow(exports / "yolo"),
    }
    print(json.dumps(loaded))

"""Reference mAP values from pycocotools."""

import contextlib
import io
import json

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from yolocore.data.sample import Sample


def compute_reference_map(samples, detections, class_count, max_detections=100_000):
    """Return {class index: (mAP50, mAP50-95)} for the classes that have boxes."""

    def build_coco(rows):
        coco = COCO()
        annotations = [
            {
                "id": annotation_id,
                "bbox": [x1, y1, x2 - x1, y2 - y1],
                "area": (x2 - x1) * (y2 - y1),
                **fields,
            }
            for annotation_id, ((x1, y1, x2, y2), fields) in enumerate(rows, 1)
        ]
        images, categories = (
            [{"id": index} for index in range(count)] for count in (len(samples), class_count)
        )
        coco.dataset = {"images": images, "categories": categories, "annotations": annotations}
        coco.createIndex()
        return coco

    ground_truth = [
        (xyxy, {"image_id": image_id, "category_id": int(class_index), "iscrowd": int(crowd)})
        for image_id, sample in enumerate(samples)
        for xyxy, class_index, crowd in zip(
            sample.xyxy.tolist(), sample.classes, sample.crowd, strict=True
        )
    ]
    predictions = [
        (
            xyxy,
            {
                "image_id": image_id,
                "category_id": int(class_index),
                "score": float(score),
                "iscrowd": 0,
            },
        )
        for image_id, result in enumerate(detections)
        for xyxy, class_index, score in zip(
            result.xyxy.tolist(), result.classes, result.scores, strict=True
        )
    ]
    with contextlib.redirect_stdout(io.StringIO()):
        evaluator = COCOeval(build_coco(ground_truth), build_coco(predictions), "bbox")
        evaluator.params.maxDets, evaluator.params.areaRng, evaluator.params.areaRngLbl = (
            [max_detections],
            [[0, 1e12]],
            ["all"],
        )
        evaluator.evaluate()
        evaluator.accumulate()
    precision = evaluator.eval["precision"][..., 0, 0]  # [threshold, recall, class]
    return {
        index: (precision[0, :, index].mean(), precision[:, :, index].mean())
        for index in range(class_count)
        if precision[0, 0, index] >= 0
    }


def average_over_classes(by_class):
    return tuple(np.mean(list(by_class.values()), axis=0))


def load_coco_samples(directory, names):
    """Load the COCO validation samples in `directory`, with class indices from `names`."""
    content = json.loads((directory / "instances_val2017.json").read_text())
    class_indices = {
        category["id"]: names.index(category["name"]) for category in content["categories"]
    }
    samples = []
    for image in content["images"]:
        annotations = [
            annotation
            for annotation in content["annotations"]
            if annotation["image_id"] == image["id"]
        ]
        xyxy = [
            (x, y, x + width, y + height)
            for x, y, width, height in (annotation["bbox"] for annotation in annotations)
        ]
        path = directory / "images" / image["file_name"]
        samples.append(
            Sample.of(
                path,
                xyxy,
                [class_indices[annotation["category_id"]] for annotation in annotations],
                [annotation["iscrowd"] for annotation in annotations],
            )
        )
    return samples

"""Large inputs, made once: 100,000 images with 1,000,000 boxes, and a few 12-megapixel images."""

import io
import json
import os
import random

import numpy as np
from PIL import Image

from benchmarks.common import SHARED, WORK_DIRECTORY, run_boxwright

IMAGES = int(os.environ.get("BOXWRIGHT_LARGE_IMAGES", 100_000))  # fewer make a quick trial


def ensure_dataset():
    """Write a COCO dataset of distinct 320×240 JPEGs, with ten boxes each in twenty classes."""
    directory = WORK_DIRECTORY / f"many-{IMAGES}"
    if not (directory / "instances.json").exists():
        (directory / "images").mkdir(parents=True, exist_ok=True)
        jpegs, rng = [], random.Random(0)
        for path in sorted((SHARED / "data/bccd/JPEGImages").iterdir()):
            Image.open(path).resize((320, 240)).save(encoded := io.BytesIO(), "JPEG")
            jpegs.append(encoded.getvalue())
        for index in range(IMAGES):
            (directory / f"images/img{index}.jpg").write_bytes(
                jpegs[index % len(jpegs)] + b"%d" % index
            )
        images = [
            {"id": n, "file_name": f"img{n}.jpg", "width": 320, "height": 240}
            for n in range(IMAGES)
        ]
        boxes = [
            {
                "id": n,
                "image_id": n // 10,
                "category_id": rng.randrange(20),
                "bbox": [
                    round(rng.uniform(*span), 2) for span in ((0, 250), (0, 170), (8, 70), (8, 70))
                ],
            }
            for n in range(10 * IMAGES)
        ]
        categories = [{"id": n, "name": f"class {n}"} for n in range(20)]
        content = {"images": images, "annotations": boxes, "categories": categories}
        (directory / "instances.json").write_text(json.dumps(content))
    return directory


def ensure_project():
    if not (directory := WORK_DIRECTORY / f"projects/many-{IMAGES}").exists():
        run_boxwright("import", directory, ensure_dataset())
    return directory


def ensure_large_images(count=12):
    directory = WORK_DIRECTORY / "photos"
    if not directory.exists():
        directory.mkdir()
        noise = np.random.default_rng(0).normal(0, 5, (3000, 4000, 1)).astype(np.int16)
        for index, path in enumerate(sorted((SHARED / "data/coco/images").iterdir())[:count]):
            smooth = np.asarray(Image.open(path).convert("RGB").resize((4000, 3000)))
            Image.fromarray((smooth + noise).clip(0, 255).astype(np.uint8)).save(
                directory / f"{index}.jpg", quality=92
            )
    return directory

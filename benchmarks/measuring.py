"""The error of measured sizes, and the time that a changed setting takes on many images."""

import json
import math
import time
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from app.domain.measurement import Grouping, ImageRegion, Length, MeasureSettings
from app.services.analysis.measurements import Quantity, measure_objects
from app.services.analysis.objects import ObjectTable
from app.services.reporting.measurement_charts import build_group_chart
from app.services.reporting.measurement_sheets import build_groups_sheet, describe_omissions
from benchmarks.common import SHARED, load_foundation, make_parser, print_metrics
from tests.support.synthetic_images import draw_ellipses
from yolocore.boxes import Detections, get_areas, get_sizes
from yolocore.few_shot.outlines import trace_outlines
from yolocore.few_shot.pooling import jitter_boxes
from yolocore.images import read_image
from yolocore.inference.predictor import DecodedImage


def print_errors(name, xyxy, records, true_areas, true_length=None):
    by_box = np.pi / 4 * get_areas(xyxy), get_sizes(xyxy).max(1)
    by_outline = records["area"], np.linalg.norm(records["axis"], axis=1)
    for method, (areas, lengths) in (("boxes", by_box), ("outlines", by_outline)):
        ratios = {"area": areas / true_areas, "diameter": np.sqrt(areas / true_areas)}
        ratios |= {"length": lengths / true_length} if true_length else {}
        errors = {
            key: float(np.median(np.nan_to_num(abs(r - 1), nan=1))) for key, r in ratios.items()
        }
        print_metrics(f"{name}, {method}, median error of {len(xyxy)}", **errors)


def measure_drawn():
    """The boxes' edges are off by 3% of their size, as a good detector's are."""
    sam, rng, size_wh = load_foundation().sam, np.random.default_rng(0), (640, 480)
    for long, short in ((8, 8), (30, 30), (12, 5), (40, 12)):
        image, xyxy = draw_ellipses(size_wh, (long, short), 24, seed=1)
        xyxy = jitter_boxes(xyxy, 0.03, size_wh, rng)
        records = trace_outlines(sam, DecodedImage(np.asarray(image), size_wh), xyxy)
        print_errors(f"{2 * long}×{2 * short} px", xyxy, records, math.pi * long * short, 2 * long)


def measure_coco():
    """Compare with the area of each annotated mask of at least 16×16 px, in 20 images."""
    sam, parts = load_foundation().sam, []
    dataset = json.loads((SHARED / "data/coco/instances_val2017.json").read_bytes())
    for image in dataset["images"][:20]:
        rows = [
            [*item["bbox"], item["area"]]
            for item in dataset["annotations"]
            if item["image_id"] == image["id"] and not item["iscrowd"] and item["area"] >= 256
        ]
        x, y, width, height, areas = np.reshape(rows, (-1, 5)).T
        xyxy = np.column_stack([x, y, x + width, y + height])
        pixels = read_image(SHARED / "data/coco/images" / image["file_name"])
        records = trace_outlines(sam, DecodedImage(pixels, pixels.shape[1::-1]), xyxy)
        parts.append((xyxy, records, areas))
    print_errors("COCO", *map(np.concatenate, zip(*parts, strict=True)))


def create_table(image_count, objects_per_image):
    rng, count = np.random.default_rng(0), image_count * objects_per_image
    corners = rng.uniform(0, 400, (count, 2)).astype(np.float32)
    objects = Detections(
        np.hstack([corners, corners + rng.uniform(20, 80, (count, 2)).astype(np.float32)]),
        np.ones(count),
        rng.integers(0, 3, count),
        columns={"image": np.arange(count) // objects_per_image},
    )
    results = SimpleNamespace(
        title="all",
        paths=[Path(f"dose{index % 5}_{index}.jpg") for index in range(image_count)],
        directories=[""],
        directory_indices=np.zeros(image_count, int),
    )
    summary = SimpleNamespace(
        table=results,
        is_counted=np.ones(image_count, bool),
        class_names="abc",
        capture_times=np.full(image_count, "NaT", "datetime64[s]"),
    )
    sizes_wh = np.tile((640, 480), (image_count, 1))
    return ObjectTable(summary, objects, sizes_wh, np.full((image_count, 2), np.nan))


def measure_changes():
    """Time each change, on top of those before it, up to the chart's and the table's data."""
    angles = np.linspace(0, 2 * np.pi, 72, endpoint=False)
    ellipse = tuple(zip(240 + 200 * np.cos(angles), 240 + 200 * np.sin(angles), strict=True))
    changes = {
        "opening": {},
        "scale": {"pixel_size": Length(0.5, "um")},
        "region": {"regions": (ImageRegion("dish", ellipse, (640, 480)),)},
        "group": {"grouping": Grouping("^([^_]+)")},
    }
    for image_count in (10_000, 100_000):
        table, settings, seconds = create_table(image_count, 10), MeasureSettings(), {}
        for name, change in changes.items():
            settings, start_time = replace(settings, **change), time.perf_counter()
            measurements = measure_objects(table, settings)
            build_group_chart(measurements, 0, Quantity.DIAMETER)
            list(build_groups_sheet(measurements, [0], [Quantity.DIAMETER]).rows)
            describe_omissions(measurements)
            seconds[name] = time.perf_counter() - start_time
        print_metrics(f"{image_count:,} images of 10 objects, seconds", **seconds)


if __name__ == "__main__":
    parts = {"drawn": measure_drawn, "coco": measure_coco, "changes": measure_changes}
    for part in make_parser(__doc__, parts).parse_args().parts:
        parts[part]()

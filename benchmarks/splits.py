"""Splitting many images: the time, the memory, and whether related images share a split.

python -m benchmarks.splits [--images 100000]
"""

import time

import psutil

from app.services.datasets import image_set
from app.services.datasets.splitting import assign_splits, reassign_splits
from app.services.project.projects import open_project
from benchmarks.common import make_parser, print_metrics, reset_work_path
from tests.app.services.datasets.related_sets import draw_mixture


def measure_time(function):
    image_set._relations_cache.clear()
    wall, cpu = time.perf_counter(), time.process_time()
    function()
    return {"seconds": time.perf_counter() - wall, "cpu_seconds": time.process_time() - cpu}


def main():
    parser = make_parser(__doc__)
    parser.add_argument("--images", type=int, default=5000)
    directory = reset_work_path("splits")
    dataset = draw_mixture(directory / "images", parser.parse_args().images, seed=1)
    with open_project(directory / "project", create=True) as project:
        dataset.add_to_project(project)
        print_metrics("first split", **measure_time(lambda: assign_splits(project)))
        print_metrics(
            "split anew, from the cache", **measure_time(lambda: reassign_splits(project))
        )
        splits = {
            image.path: image.split
            for image in project.store.iter_images(project.store.get_image_ids())
        }
    print_metrics(
        f"{len(splits):,} images",
        validation_fraction=list(splits.values()).count("val") / len(splits),
        groups=len(dataset.groups),
        leaking_groups=sum(
            {"train", "val"} <= set(map(splits.get, group)) for group in dataset.groups
        ),
        resident_mb=psutil.Process().memory_info().rss // 10**6,
    )


if __name__ == "__main__":
    main()

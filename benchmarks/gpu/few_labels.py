"""Semi-supervised training and the search for similar objects, on the GPU."""

import time
from dataclasses import replace

from benchmarks.common import load_foundation, print_metrics
from yolocore.boxes import Detections
from yolocore.few_shot.examples import Example
from yolocore.few_shot.finder import SimilarFinder


def time_semi_supervised(context):
    """Train on a tenth of the labels, without and with the other images."""
    dataset, step = context.load_dataset(), 2 if context.rehearse else 10
    labelled = dataset.train[::step]
    unlabelled = [s.with_pseudo_labels(Detections()) for s in dataset.train if s not in labelled]
    options = context.make_options(epochs=3 if context.rehearse else None)
    for name, foundation in (("supervised", None), ("semi", load_foundation(context.device))):
        finished, _, notices = context.train_boxwright(
            replace(dataset, train=labelled),
            options,
            validate=True,
            unlabelled=unlabelled,
            foundation=foundation,
        )
        print_metrics(
            name, map50_95=finished.map50_95, seconds=finished.seconds, notices=len(notices)
        )


def time_find(context):
    dataset = context.load_dataset()
    first, *others = dataset.val[: 2 if context.rehearse else 40]
    examples = (Example(first.path, first.size_wh, tuple(box)) for box in first.xyxy[:3].tolist())
    finder = SimilarFinder(load_foundation(context.device), ("object",), tuple(examples))
    finder.detect_batch([finder.read(first.path)])
    start_time = time.perf_counter()
    box_count = sum(len(finder.detect_batch([finder.read(s.path)])[0]) for s in others)
    seconds = (time.perf_counter() - start_time) / len(others)
    print_metrics("find", seconds_per_image=seconds, boxes=box_count)

"""F1 at IoU 0.5 and the default threshold, from three random example boxes in each image.

The examples do not count. No scored image was used to fit the finder's weights.
"""

import time

import numpy as np
from PIL import Image

from benchmarks.common import WORK_DIRECTORY, load_foundation, make_parser, print_metrics
from benchmarks.counting import load_splits
from yolocore import boxes
from yolocore.data.sample import Sample, subsample_evenly
from yolocore.few_shot.examples import Example
from yolocore.few_shot.finder import SimilarFinder
from yolocore.images import read_image

DATASETS = ("bccd", "aquarium", "trees")
MIN_OBJECT_COUNT = 6


def load_images(dataset, is_held_out=True, count=12):
    """Return samples with only the boxes of their commonest class."""
    train, held_out, _ = load_splits(dataset)
    if dataset == "trees":  # two images, of which the upper half of the larger fitted the weights
        small, large = sorted(train, key=lambda sample: sample.size_wh)
        return [crop_half(large, is_held_out), *[small] * is_held_out]
    samples = []
    for sample in held_out if is_held_out else train:
        xyxy, classes = sample.objects
        if (counts := np.bincount(classes, minlength=1)).max() >= MIN_OBJECT_COUNT:
            samples.append(
                Sample.of(sample.path, xyxy[classes == counts.argmax()], [0] * counts.max())
            )
    return subsample_evenly(samples, count)


def crop_half(sample, is_lower):
    width, height = sample.size_wh[0], sample.size_wh[1] // 2
    region = np.array([0, 0, width, height]) + np.array([0, height] * 2) * is_lower
    path = WORK_DIRECTORY / f"half-{is_lower}-{sample.path.stem}.png"
    Image.fromarray(read_image(sample.path)).crop(region.tolist()).save(path)
    xyxy = sample.xyxy[boxes.compute_ioa(sample.xyxy, region[None])[:, 0] > 0.4]
    return Sample.of(path, boxes.clip_boxes(xyxy, region) - np.tile(region[:2], 2), [0] * len(xyxy))


def draw_examples(sample, seed, count=3):
    """Return `count` random boxes as examples, and the other boxes."""
    shuffled = np.random.default_rng(seed).permutation(sample.xyxy)
    examples = (
        Example(sample.path, sample.size_wh, tuple(xyxy)) for xyxy in shuffled[:count].tolist()
    )
    return tuple(examples), shuffled[count:]


def measure_dataset(dataset, draw_count):
    models, counts, prepare_times, search_times = load_foundation(), np.zeros(3), [], []
    for sample in load_images(dataset):
        for seed in range(draw_count):
            examples, others = draw_examples(sample, seed)
            finder, start_time = SimilarFinder(models, ("object",), examples), time.perf_counter()
            finder.prepare_image(sample.path)
            prepare_times += [time.perf_counter() - start_time] * (seed == 0)
            start_time = time.perf_counter()
            (detections,) = finder.detect_batch([finder.read(sample.path)])
            search_times.append(time.perf_counter() - start_time)
            is_match = boxes.compute_iou(detections.xyxy[len(examples) :], others) >= 0.5
            counts += min(is_match.any(0).sum(), is_match.any(1).sum()), *is_match.shape
    match_count, found_count, true_count = counts
    print_metrics(
        dataset,
        f1=2 * match_count / (found_count + true_count),
        precision=match_count / found_count,
        recall=match_count / true_count,
        prepare_seconds=np.median(prepare_times),
        search_seconds=np.median(search_times),
        max_search_seconds=max(search_times[1:]),  # the first loads the networks
    )


if __name__ == "__main__":
    parser = make_parser(__doc__, DATASETS)
    parser.add_argument("--draws", type=int, default=3)
    options = parser.parse_args()
    for part in options.parts:
        measure_dataset(part, options.draws)

"""Whether the ranges that are shown hold on shifted batches, and how a mosaic is counted.

The held-out images are halved at random. One half calibrates the model, and the other is counted as
it is and after each change. A foreign batch is another dataset's images, which hold no such object.
"""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageEnhance, ImageFilter

from app.services.inference.predictors import ModelChoice, open_detector
from benchmarks.common import make_parser, print_metrics, reset_work_path
from benchmarks.counting import load_splits, train_model
from yolocore.data.sample import subsample_evenly
from yolocore.evaluation.calibration import measure_calibration
from yolocore.evaluation.count_intervals import check_calibration, estimate_from_validation
from yolocore.evaluation.count_thresholds import filter_for_display
from yolocore.evaluation.domain_shift import compute_descriptor
from yolocore.evaluation.evaluate import configure_for_scoring
from yolocore.images import read_image
from yolocore.inference.predictor import DecodedImage
from yolocore.inference.thresholds import filter_by_score

DATASETS = ("bccd", "aquarium", "cards")
MAX_IMAGE_COUNT = 100


def shrink_in_frame(image, factor):
    """Return `image` reduced by `factor`, on a canvas of its size and mean color."""
    canvas = image.resize((1, 1), Image.Resampling.BOX).resize(image.size)
    canvas.paste(image.resize([round(side * factor) for side in image.size]))
    return canvas


def blur(image, fraction):
    return image.filter(ImageFilter.GaussianBlur(fraction * max(image.size)))


CHANGES = {
    "ordinary": lambda image: image,
    "darkened to 0.7": lambda image: ImageEnhance.Brightness(image).enhance(0.7),
    "darkened to 0.25": lambda image: ImageEnhance.Brightness(image).enhance(0.25),
    "blurred by 0.2%": lambda image: blur(image, 0.002),
    "blurred by 1%": lambda image: blur(image, 0.01),
    "objects scaled by 0.7": lambda image: shrink_in_frame(image, 0.7),
    "objects scaled by 0.35": lambda image: shrink_in_frame(image, 0.35),
    "a quarter of the resolution": lambda image: image.reduce(4),
}


def predict(detector, images):
    """Return each image's decoded form and detections. Large ones are reduced, to save memory."""
    outputs = []
    for image in images:
        size_wh = image.size
        image.thumbnail((640, 640))
        decoded = DecodedImage(np.asarray(image), size_wh)
        outputs.append((decoded, detector(*decoded)))
    return outputs


def describe(outputs, indices, calibration):
    """Return the descriptors and the class counts of `outputs` at `indices`."""
    thresholds, descriptors, classes = np.array(calibration.class_confidences), [], []
    for image, detections in map(outputs.__getitem__, indices):
        displayed = filter_for_display(detections, calibration.exclusive_classes)
        counted = filter_by_score(displayed, thresholds)
        descriptors.append(compute_descriptor(image, counted))
        classes += counted.classes.tolist()
    return np.array(descriptors), np.bincount(classes, minlength=len(thresholds))


def measure_ranges(dataset, model, samples, rounds):
    detector = configure_for_scoring(open_detector(model).one_pass())
    class_count = len(detector.info.classes)

    def load(sample):
        return Image.fromarray(read_image(sample.path))

    outputs = {name: predict(detector, map(f, map(load, samples))) for name, f in CHANGES.items()}
    foreign = load_splits(DATASETS[DATASETS.index(dataset) - 1])[0][: len(samples)]
    outputs["foreign"] = predict(detector, map(load, foreign))
    rng, shown, held = np.random.default_rng(0), defaultdict(list), defaultdict(list)
    for _ in range(rounds):
        validation, batch = np.array_split(rng.permutation(len(samples)), 2)
        detections = {samples[index]: outputs["ordinary"][index][1] for index in validation}
        calibration = measure_calibration(detections, class_count)[1]
        reference = describe(outputs["ordinary"], validation, calibration)[0]
        calibration = replace(calibration, descriptors=tuple(map(tuple, reference)))
        labels = np.concatenate([samples[index].objects[1] for index in batch])
        for name, changed in outputs.items():
            truth = np.bincount(labels, minlength=class_count) * (name != "foreign")
            descriptors, counts = describe(changed, batch, calibration)
            shown[name].append(check_calibration(calibration, descriptors) is None)
            for index, count in enumerate(counts.tolist() if shown[name][-1] else ()):
                if interval := estimate_from_validation(
                    calibration, index, count, len(batch)
                ).interval:
                    held[name].append(interval[0] <= truth[index] <= interval[1])
    for name in outputs:
        figures = {"ranges": len(held[name]), "held": sum(held[name])}
        print_metrics(f"{dataset}, {name}", batches_with_range=np.mean(shown[name]), **figures)


def measure_mosaic(dataset, model, samples):
    """Count 48 images of one size apart, as one mosaic, and the first of them enlarged."""
    predictor = ModelChoice(model).open_for_images()
    size_wh = max({s.size_wh for s in samples}, key=[s.size_wh for s in samples].count)
    images = [read_image(sample.path) for sample in samples if sample.size_wh == size_wh][:48]
    columns = len(images) // 6
    images = images[: 6 * columns]
    mosaic = np.vstack([np.hstack(images[row * columns :][:columns]) for row in range(6)])
    enlarged_wh = tuple(5 * side for side in size_wh)
    enlarged = [np.asarray(Image.fromarray(image).resize(enlarged_wh)) for image in images[:6]]

    def count(arrays):
        decoded = (DecodedImage(array, array.shape[1::-1]) for array in arrays)
        return sum(len(predictor.detect_batch([image])[0]) for image in decoded)

    print_metrics(f"{dataset}, {len(images)} images", apart=count(images), mosaic=count([mosaic]))
    print_metrics(f"{dataset}, 6 images", original=count(images[:6]), enlarged=count(enlarged))


if __name__ == "__main__":
    parser = make_parser(__doc__, DATASETS)
    parser.add_argument("--models", type=Path, help="a directory that caches DATASET.safetensors")
    parser.add_argument("--rounds", type=int, default=20)
    options = parser.parse_args()
    models = options.models or reset_work_path("range-models")
    models.mkdir(exist_ok=True)
    for dataset in options.parts:
        train, held_out, names = load_splits(dataset)
        if not (model := models / f"{dataset}.safetensors").exists():
            model.write_bytes(train_model(train, names, "quick").read_bytes())
        measure_ranges(dataset, model, subsample_evenly(held_out, MAX_IMAGE_COUNT), options.rounds)
        measure_mosaic(dataset, model, held_out)

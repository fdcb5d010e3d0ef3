"""Batches whose stored results are written down, for tests of what follows detection."""

import shutil
from types import SimpleNamespace

import numpy as np
from PIL import Image

from app.domain.results import DetectionFilter, ImageResult, read_stat
from app.services.corrections.correction_edits import (
    BoxChange,
    CountedBox,
    describe_change,
    to_counted_boxes,
)
from app.services.corrections.manual_labels import ManualLabelReader
from app.services.inference.batch import ImageBatch, open_cache
from app.services.inference.sources import find_media
from yolocore.boxes import Detections
from yolocore.evaluation.domain_shift import FEATURE_COUNT
from yolocore.images.capture_metadata import CaptureMetadata
from yolocore.inference.detector import Detector
from yolocore.weights.model_file import ModelCard

CARD = ModelCard("v7", "n", ("deer", "fox"), confidence=0.5)
DESCRIPTOR = np.zeros(FEATURE_COUNT, np.float32)


def make_detections(*scored):
    """Detections from (class number, score) pairs."""
    xyxy = np.array([(n, 2, n + 10, 12) for n in range(len(scored))], float).reshape(-1, 4)
    return Detections(
        xyxy, np.array([score for _, score in scored]), np.array([n for n, _ in scored], int)
    )


def make_result(detections, *metadata):
    capture = CaptureMetadata(*metadata)
    return ImageResult("", (64, 48), detections, metadata=capture, descriptor=DESCRIPTOR)


def make_cached_batch(directory, results, card=CARD, project=None):
    """`results` gives each image's `Detections` or `ImageResult` by its name. None is pending."""
    for index, name in enumerate(results):
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (64, 48), (index % 256, index // 256, 0)).save(directory / name)
    batch = reopen_batch(directory, card)
    entries = [
        (
            directory / name,
            read_stat(directory / name),
            r if isinstance(r, ImageResult) else make_result(r),
        )
        for name, r in results.items()
        if r is not None
    ]
    batch.cache.put(batch.key, entries)
    batch.close()
    return reopen_batch(directory, card, project)


def reopen_batch(directory, card=CARD, project=None):
    source, label_reader = find_media([directory])[0], ManualLabelReader(project, card.classes)
    detector = Detector.from_card(card, runtime=None)
    batch = ImageBatch(source, detector, repr(card), open_cache(), label_reader)
    batch.add(source.paths)
    return batch


def summarize_batch(batch, confidence=None, classes=None):
    return batch.summarize(DetectionFilter.from_info(batch.predictor.info, confidence, classes))


def correct_image(batch, index, *names, in_sample=False, classes=None, checked=True):
    """Replace the boxes of `classes` on an image by one box for each of `names`, as Detect does."""
    info, reader = batch.predictor.info, batch.label_reader
    selected = tuple(map(info.classes.index, classes or info.classes))
    result = batch.take_snapshot().read_one(index, DetectionFilter.from_info(info, None, selected))
    after = [
        CountedBox(info.classes.index(name), (n, 20, n + 9, 30), True)
        for n, name in enumerate(names)
    ]
    before = to_counted_boxes(result.detections)
    change = BoxChange("", frozenset(selected), before, after, checked, in_sample)
    file = batch.paths[index], batch.get_stat(index)
    edit, correction = describe_change(reader, *file, change)
    if edit:
        reader.project.store.apply_edit(edit)
    if correction:
        reader.corrections.put(*file, correction)
    batch.read_labels([index])


def copy_images(samples, directory):
    directory.mkdir(parents=True, exist_ok=True)
    for sample in samples:
        shutil.copyfile(sample.path, directory / sample.path.name)
    return directory


def record_inputs(batch):
    """Return a list that gains each image that the batch's predictor is run on."""
    calls, detect_batch = [], batch.predictor.detect_batch

    def record_call(images):
        calls.extend(images)
        return detect_batch(images)

    batch.predictor = SimpleNamespace(
        info=batch.predictor.info,
        batch_size=batch.predictor.batch_size,
        read=batch.predictor.read,
        detect_batch=record_call,
    )
    return calls

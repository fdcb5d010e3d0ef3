"""Running a predictor over image files or video frames.

A file that cannot be read gives no result, and is reported to `on_skipped`.
"""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from app.domain.datasets import Problem
from app.domain.progress import SILENT, Progress
from app.domain.results import ImageResult
from app.services.media.live import LiveCapture
from app.services.media.video import Frame, VideoReader, VideoSource, describe_open_failure
from yolocore.boxes import Detections, Floats
from yolocore.errors import InputError
from yolocore.evaluation.domain_shift import compute_descriptor
from yolocore.images import read_header_checking_size
from yolocore.inference.pipeline import run_pipeline
from yolocore.inference.predictor import DecodedImage, Predictor
from yolocore.inference.thresholds import filter_by_score
from yolocore.language import tr, tr_noop
from yolocore.threads import map_ahead

OnSkipped = Callable[[Problem], object]
_DETECTING = tr_noop("Detecting")


def predict_images(
    predictor: Predictor,
    paths: Sequence[Path],
    on_skipped: OnSkipped | None,
    progress: Progress = SILENT,
    *,
    labelled_sizes: Mapping[Path, tuple[int, int]] | None = None,
    stage: str = _DETECTING,
    with_descriptors: bool = False,
) -> Iterator[ImageResult]:
    """Yield a result for each readable image, in order. Without `on_skipped`, the others raise.

    An image that no longer has its size in `labelled_sizes` is skipped, as its labels do not fit.
    """
    done_counts = itertools.count()

    def read(path: Path) -> DecodedImage:
        if labelled_sizes:
            read_header_checking_size(path, labelled_sizes[path])
        try:
            return predictor.read(path)
        except MemoryError:
            raise InputError(tr("{path} needs more memory than is free.", path=path)) from None

    def predict(images: Sequence[DecodedImage]) -> list[tuple[Detections, Floats | None]]:
        with progress.hold_device():
            outputs = predictor.detect_batch(images)
        if not with_descriptors:
            return [(detections, None) for detections in outputs]
        thresholds = predictor.info.get_thresholds()
        return [
            (detections, compute_descriptor(image, filter_by_score(detections, thresholds)))
            for image, detections in zip(images, outputs, strict=True)
        ]

    def skip(path: Path, error: InputError) -> None:
        if on_skipped is None:
            raise error
        progress.report(stage, next(done_counts), len(paths))
        on_skipped(Problem(path, str(error)))

    outputs = run_pipeline(paths, read, predict, predictor.batch_size, skip, concurrent=True)
    for path, size_wh, (detections, descriptor) in outputs:
        progress.report(stage, next(done_counts), len(paths))
        is_tiled = "is_tiled" in detections.columns
        yield ImageResult(path, size_wh, detections, descriptor=descriptor, is_tiled=is_tiled)


def predict_frame(predictor: Predictor, frame: Frame, progress: Progress = SILENT) -> ImageResult:
    with progress.hold_device():
        (detections,) = predictor.detect_batch([DecodedImage(frame.image, frame.size_wh)])
    return create_frame_result(frame, detections)


def create_frame_result(frame: Frame, detections: Detections) -> ImageResult:
    source = frame.source if isinstance(frame.source, Path) else str(frame.source)
    return ImageResult(source, frame.size_wh, detections, frame.index, frame.seconds)


def predict_frames(
    predictor: Predictor,
    source: VideoSource,
    on_status: Callable[[str], object] = lambda status: None,
    progress: Progress = SILENT,
) -> Iterator[tuple[ImageResult, Frame]]:
    """Yield every frame of a file, or a live source's newest frame until a stop is requested."""

    def predict(frame: Frame) -> tuple[ImageResult, Frame]:
        return predict_frame(predictor, frame, progress), frame

    if isinstance(source, Path):
        with VideoReader(source) as reader:
            if not (first := reader.read()):
                raise InputError(describe_open_failure(source))
            results = map_ahead(predict, itertools.chain([first], reader))
            yield from progress.iterate(_DETECTING, results, reader.frame_count)
        return
    with LiveCapture(source) as capture:
        status = ""
        while not progress.should_stop():
            if status != capture.status:
                on_status(status := capture.status)
            if frame := capture.take_frame():
                yield predict(frame)

"""The `detect`, `find` and `export-model` commands."""

import functools
from argparse import Namespace
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from app.cli.console import Console, OutputClosed
from app.cli.measure_options import (
    IMAGE_OPTIONS,
    REPORT_OPTIONS,
    VIDEO_OPTIONS,
    create_measure_settings,
)
from app.domain.measurement import MeasureSettings, ReportOptions, TimeSettings
from app.domain.results import DetectionFilter, ImageResult
from app.services.analysis.counts import CountSummary
from app.services.analysis.groups import get_listed_classes
from app.services.analysis.regions import append_region, validate_regions
from app.services.analysis.video_counts import VideoCounts
from app.services.inference import model_export
from app.services.inference.job import DetectionJob
from app.services.inference.predictors import ModelChoice, PredictorChoice, SimilarChoice
from app.services.inference.sources import ImageFiles, VideoFiles, create_no_media_error, find_media
from app.services.inference.stream import predict_images
from app.services.inference.video_jobs import VideoJobRunner
from app.services.media.certificates import trust_fingerprint
from app.services.media.video import Camera, Stream, parse_source
from app.services.reporting import messages
from app.services.reporting.sinks import SinkOptions
from app.services.reporting.video_sheets import iter_total_rows
from app.services.system.foundation import describe_download, download_foundation, has_foundation
from app.services.system.paths import to_absolute_path
from yolocore.class_names import match_names
from yolocore.errors import InputError
from yolocore.few_shot.examples import Example
from yolocore.images import read_header
from yolocore.inference.detector import DEFAULT_IOU
from yolocore.inference.predictor import Predictor, PredictorInfo
from yolocore.tracking.counting import Region
from yolocore.weights.calibration import MIN_CONFIDENCE

_OUTPUT_OPTIONS = (
    "crops",
    "labels",
    "sort",
    "watch",
    *IMAGE_OPTIONS,
    *VIDEO_OPTIONS,
    *REPORT_OPTIONS,
)
_IMAGE_ONLY_OPTIONS = ("sort", "watch", *IMAGE_OPTIONS)
_SIZE_SAMPLE_COUNT = 200


def run_detect(options: Namespace, console: Console) -> None:
    options.track = bool(
        options.track or options.line or _find_given_option(options, VIDEO_OPTIONS)
    )
    if not options.out and (option := _find_given_option(options, _OUTPUT_OPTIONS)):
        raise InputError(f"{option} needs --out DIR.")
    source = _find_source(options, console)
    if fingerprint := options.trust_certificate:
        trust_fingerprint(source.url if isinstance(source, Stream) else "", fingerprint)
    is_images, measure = isinstance(source, ImageFiles), create_measure_settings(options)
    if not is_images and (option := _find_given_option(options, _IMAGE_ONLY_OPTIONS)):
        raise InputError(f"{option} is for a folder of photos, not for video.")
    if isinstance(source, ImageFiles):
        _prepare_measuring(options, measure, source, console)
    options.track = options.track or bool(options.zone)
    iou = DEFAULT_IOU if options.iou is None else options.iou
    settings = options.image_size, iou, options.tiles, options.device
    choice = ModelChoice(options.model, *settings, one_pass=options.fast or not is_images)
    model_name = "/".join(to_absolute_path(options.model).parts[-2:])  # with a run's directory
    job = replace(
        _create_job(options, console, choice, model_name, is_images and not options.watch),
        files=SinkOptions(crops=options.crops, label_format=options.labels),
        sort=options.sort,
        measure=measure,
        time=TimeSettings(options.interval, options.start_time),
        report_options=ReportOptions(options.title, options.author, options.notes),
        device=options.device,
    )
    if not isinstance(source, ImageFiles):
        _detect_video(VideoJobRunner(job, choice.open()), source, options, console)
    elif options.out:
        _count_images(job, choice, source, options.watch, console)
    else:
        _detect_images(job, choice.open_for_images(options.conf), source)


def _prepare_measuring(
    options: Namespace, settings: MeasureSettings, source: ImageFiles, console: Console
) -> None:
    """Refuse settings that cannot apply before any image is counted, and fetch what they need."""
    if not settings.is_enabled:
        return
    from app.services.analysis.grouping import validate_grouping
    from app.services.analysis.result_table import get_relative_path

    if not options.out:
        raise InputError("--zone on photos needs --out DIR.")
    if options.outlines and options.watch:
        raise InputError("--outlines cannot be used with --watch.")
    root = to_absolute_path(source.directory or Path())
    validate_grouping(
        settings.grouping, [get_relative_path(path, root).as_posix() for path in source.paths]
    )
    if settings.regions and (sizes_wh := list(_iter_sizes(source.paths))):
        regions = [Region(region.points, region.name) for region in settings.regions]
        validate_regions(regions, max(sizes_wh))
    if options.outlines and not has_foundation():
        console.print_message(describe_download())
        download_foundation(console.progress)


def _iter_sizes(paths: Sequence[Path]) -> Iterator[tuple[int, int]]:
    for path in paths[:: 1 + len(paths) // _SIZE_SAMPLE_COUNT]:
        with suppress(InputError):
            header = read_header(path)
            yield header.width, header.height


def run_find(options: Namespace, console: Console) -> None:
    options.classes = None
    examples = [
        _parse_example(file, text, is_rejected)
        for is_rejected, pairs in ((False, options.example), (True, options.counterexample))
        for file, text in pairs
    ]
    if not (name := options.name.strip()):
        raise InputError("--name must not be empty.")
    source, clips = find_media(options.source)
    if not source.paths:
        raise (
            InputError("find takes images, not videos.")
            if clips.paths
            else create_no_media_error(source)
        )
    if clips.paths:
        console.print_message(f"Videos left out: {len(clips.paths):,}.")
    if not has_foundation():
        if not options.download:
            raise InputError(f"{describe_download()} Add --download to fetch them.")
        download_foundation(console.progress)
    choice = SimilarChoice((name,), tuple(examples), device=options.device)
    job = _create_job(
        options, console, choice, f"Objects like {len(options.example)} examples", True
    )
    if options.out:
        from app.services.inference.image_jobs import count_images

        _print_image_totals(count_images(job, source, None), console)
    else:
        _detect_images(job, choice.open().with_confidence(job.min_confidence), source)


def _parse_example(file: str, text: str, is_rejected: bool) -> Example:
    header = read_header(path := to_absolute_path(Path(file)))
    try:
        x1, y1, x2, y2 = map(float, text.split(","))
    except ValueError:
        raise InputError(f"The box “{text}” is not like X1,Y1,X2,Y2.") from None
    if not (0 <= x1 <= x2 - 1 <= header.width - 1 and 0 <= y1 <= y2 - 1 <= header.height - 1):
        raise InputError(
            f"The box “{text}” must give the top-left and the bottom-right corner in pixels, "
            f"inside the {header.width}×{header.height} of {path}."
        )
    return Example(path, (header.width, header.height), (x1, y1, x2, y2), 0, is_rejected)


def _create_job(
    options: Namespace, console: Console, choice: PredictorChoice, name: str, is_batch: bool
) -> DetectionJob:
    return DetectionJob(
        choice,
        name,
        functools.partial(_create_filter, options),
        console.progress,
        functools.partial(_print_result, console, bool(options.out and is_batch)),
        console.print_message,
        options.out,
        min_confidence=MIN_CONFIDENCE
        if options.conf is None
        else min(options.conf, MIN_CONFIDENCE),
    )


def _detect_images(job: DetectionJob, predictor: Predictor, source: ImageFiles) -> None:
    detection_filter, result, tiled_count = job.create_filter(predictor.info), None, 0
    job.on_message("\n".join(source.notes))
    for result in predict_images(predictor, source.paths, job.report_skipped, job.progress):
        detections = detection_filter.apply(result.detections)
        tiled_count += result.is_tiled
        job.on_result(replace(result, detections=detections), predictor.info.classes)
    if result is None:
        raise InputError("No image could be read.")
    job.on_message(messages.describe_tiling(tiled_count))


def _count_images(
    job: DetectionJob, choice: ModelChoice, source: ImageFiles, watch: bool, console: Console
) -> None:
    # These load SQLAlchemy, which a command without --out need not wait for.
    from app.services.inference.image_jobs import count_images, watch_directory
    from app.services.inference.project_models import choose_predictor, open_project_of

    with open_project_of(choice.path) or nullcontext() as project:
        if project and choice.path.is_dir():
            job = replace(job, choice=choose_predictor(project, choice))
        if watch:
            summary = watch_directory(job, source, project, console.stop_requested.wait)
        else:
            summary = count_images(job, source, project)
    _print_image_totals(summary, console)


def _detect_video(
    runner: VideoJobRunner,
    source: VideoFiles | Camera | Stream,
    options: Namespace,
    console: Console,
) -> None:
    points = [*(options.line or ()), *(options.zone or ())]
    regions = functools.reduce(append_region, points, tuple[Region, ...]())
    print_totals = functools.partial(_print_video_totals, console, options.json)
    if isinstance(source, VideoFiles) and (options.track or source.is_batch):
        runner.count_clips(source, regions, print_totals, report_frames=options.json)
    elif isinstance(source, VideoFiles):
        runner.detect(source.paths[0])
    elif options.track:
        runner.count_live(source, regions, print_totals)
    else:
        runner.detect(source)


def _create_filter(options: Namespace, info: PredictorInfo) -> DetectionFilter:
    """Return the filter for `--classes` and `--conf`, which is one threshold for all classes."""
    classes = tuple(_parse_classes(options, info.classes))
    if options.conf is None:
        return DetectionFilter.from_info(info, classes=classes)
    return DetectionFilter(np.full(len(info.classes), options.conf), classes)


def _parse_classes(options: Namespace, classes: Sequence[str]) -> list[int]:
    """Return the indices for `--classes`, or all of them. A name may contain a comma."""
    if options.classes is None:
        return list(range(len(classes)))
    if exact_match := match_names([options.classes], classes):
        return [exact_match[0]]
    names = list(dict.fromkeys(name.strip() for name in options.classes.split(",")))
    matched = {name: match_names([name], classes).get(0) for name in names}
    if unknown := [f"“{name}”" for name, index in matched.items() if index is None]:
        raise InputError(
            f"The model has no class {' or '.join(unknown)}. It knows: {', '.join(classes)}."
        )
    return sorted({index for index in matched.values() if index is not None})


def _print_result(
    console: Console, ignore_closed: bool, result: ImageResult, class_names: Sequence[str]
) -> None:
    counts = Counter(class_names[index] for index in result.detections.classes).most_common()
    text = ", ".join(f"{count} {name}" for name, count in counts) or "nothing"
    location = result.source if result.is_still else f"{result.source}, frame {result.frame_index}"
    try:
        console.print_result(result.to_json(class_names), f"{location}: {text}")
    except OutputClosed:
        if not ignore_closed:  # otherwise the files are still to be written
            raise


def _print_image_totals(summary: CountSummary, console: Console) -> None:
    for index in get_listed_classes(summary):
        total = summary.totals[index]
        interval = "" if total.low is None else f" ({total.low:,} to {total.high:,})"
        console.print_message(f"Total {summary.class_names[index]}: {total.count:,}{interval}")
    if count := np.count_nonzero(summary.provenance):
        console.print_message(f"Photos labelled or corrected by a person: {count:,}.")
    console.print_message("\n".join(messages.describe_method(summary)))
    console.print_message("\n".join(messages.describe_omitted_images(summary)))


def _print_video_totals(console: Console, as_json: bool, title: str, counts: VideoCounts) -> None:
    rows = [
        f"  {region}, {name}: {total:,} {quantity}"
        for region, name, quantity, total in iter_total_rows(counts)
    ]
    text = "\n".join([f"{title}:", *(rows or ["  nothing"])])
    if as_json:  # standard output then holds only frames
        console.print_message(text)
    else:
        console.print_result({}, text)


def _find_given_option(options: Namespace, names: Iterable[str]) -> str | None:
    return next((f"--{name.replace('_', '-')}" for name in names if getattr(options, name)), None)


def _find_source(options: Namespace, console: Console) -> ImageFiles | VideoFiles | Camera | Stream:
    sources = [parse_source(text) for text in options.source]
    paths = [source for source in sources if isinstance(source, Path)]
    if live := [source for source in sources if not isinstance(source, Path)]:
        if len(sources) > 1:
            raise InputError("A camera or a stream must be the only source.")
        return live[0]
    images, clips = find_media(paths)
    if options.watch and not images.directory:
        raise InputError("--watch needs one folder as its source.")
    if options.track and not clips.paths:
        raise InputError("Tracking needs a video, a camera or a stream.")
    prefers_clips = options.track or (
        options.zone and not _find_given_option(options, _IMAGE_ONLY_OPTIONS)
    )
    if options.watch or (images.paths and not (prefers_clips and clips.paths)):
        if clips.paths:
            console.print_message(
                f"Videos left out: {len(clips.paths):,}. Add --track to count in them."
            )
        return images
    if not clips.paths:
        raise create_no_media_error(images)
    if images.paths:
        console.print_message(
            f"Photos left out: {len(images.paths):,}. Leave out --track to count in them."
        )
    return clips


def run_export_model(options: Namespace, console: Console) -> None:
    report = model_export.export_model(
        options.model, options.out, options.image_size, options.dynamic
    )
    console.print_message("\n".join(report.notes))
    console.print_result(
        {"model": str(options.out), "largest_difference": report.largest_difference},
        str(options.out),
    )

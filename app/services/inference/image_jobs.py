"""Jobs that count a batch of images into an output directory, once or continuously."""

import itertools
import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import replace

import numpy as np

from app.domain.colors import get_default_colors
from app.domain.datasets import Problem
from app.domain.errors import describe_error
from app.services.analysis.counts import CountSummary
from app.services.inference.batch import ImageBatch, open_batch
from app.services.inference.directory_watcher import DirectoryWatcher
from app.services.inference.job import DetectionJob
from app.services.inference.outline_tracing import trace_missing_outlines
from app.services.inference.sources import ImageFiles
from app.services.inference.watched_output import LOG_NAME, WatchedOutput
from app.services.project.projects import Project
from app.services.reporting.image_export import ExportOptions, export_images
from app.services.reporting.output_directory import OutputDirectory
from app.services.system.paths import to_absolute_path
from yolocore.errors import InputError, Stopped


def count_images(job: DetectionJob, source: ImageFiles, project: Project | None) -> CountSummary:
    assert job.output_directory
    if (job.output_directory / LOG_NAME).exists():
        raise InputError(
            f"{job.output_directory} holds the history of a --watch. Add --watch, or choose "
            "another --out."
        )
    batch = open_batch(source, job.choice, project, job.progress, job.min_confidence)
    with closing(batch), closing(batch.predict_pending(job.progress)) as commits:
        info, reported_count = batch.predictor.info, 0
        detection_filter = job.create_filter(info)
        output = OutputDirectory(job.output_directory)  # a wrong path fails before the long part
        for _ in itertools.chain([None], commits):
            first_pending = int(batch.pending_indices.min(initial=len(batch)))
            indices, reported_count = np.arange(reported_count, first_pending), first_pending
            table = batch.take_snapshot()
            for problem in filter(None, map(table.problems.get, indices.tolist())):
                job.report_skipped(problem)
            for index, result in table.read(indices, detection_filter):
                if info.architecture or index in table.manual_labels:
                    job.on_result(result, info.classes)
        summary = batch.summarize(detection_filter, job.progress)
        if not summary.image_count:
            unlabelled = "There is no model, and none of the images is labelled."
            raise InputError(unlabelled if summary.unlabelled_count else "No image could be read.")
        if job.measure.uses_outlines:
            trace_missing_outlines(summary, job.report_skipped, job.progress, job.device)
        for problem in export_images(summary, output, _get_options(job, batch), job.progress):
            job.report_skipped(problem)
    job.on_message("\n".join(output.notes))
    return summary


def watch_directory(
    job: DetectionJob,
    source: ImageFiles,
    project: Project | None,
    wait_for_stop: Callable[[float], bool],
) -> CountSummary:
    """Count the images of `source`, and then each new one, until `wait_for_stop` returns True."""
    assert source.directory
    assert job.output_directory
    empty_source = replace(source, paths=[])
    batch = open_batch(empty_source, job.choice, project, job.progress, job.min_confidence)
    with closing(batch):
        detection_filter = job.create_filter(batch.predictor.info)
        directory = OutputDirectory(job.output_directory)
        output = WatchedOutput(batch, detection_filter, directory, _get_options(job, batch))
        with closing(output.history):
            job.on_message(f"Watching {source.directory}. Press Ctrl+C to stop.")
            with suppress(Stopped):
                watcher = DirectoryWatcher(batch, to_absolute_path(source.directory))
                _watch(job, batch, watcher, output, wait_for_stop)
            summary = output.refresh(job.report_skipped)
    job.on_message("\n".join(directory.notes))
    return summary


def _watch(
    job: DetectionJob,
    batch: ImageBatch,
    watcher: DirectoryWatcher,
    output: WatchedOutput,
    wait_for_stop: Callable[[float], bool],
) -> None:
    progress = replace(job.progress, on_report=lambda *_: None)
    reported: set[object] = set()
    is_stale, refresh_time = True, 0.0

    def report_once(problem: Problem) -> None:
        if problem not in reported:
            reported.add(problem)
            job.report_skipped(problem)

    while True:
        is_stale |= watcher.poll(progress)
        for problem in watcher.unreadable_directories:
            report_once(problem)
        with closing(batch.predict_pending(progress)) as commits:
            for _ in commits:
                for result in output.save_new(report_once, progress):
                    job.on_result(result, batch.predictor.info.classes)
                for problem in batch.problems.values():
                    report_once(problem)
        if is_stale and (start_time := time.monotonic()) > refresh_time:
            try:
                output.refresh()
                is_stale = False
            except PermissionError as error:  # open in Excel; it is tried again
                job.on_message("" if error.filename in reported else describe_error(error) or "")
                reported.add(error.filename)
            refresh_time = start_time + 10 * (time.monotonic() - start_time)
        if wait_for_stop(watcher.poll_interval):
            return


def _get_options(job: DetectionJob, batch: ImageBatch) -> ExportOptions:
    colors = get_default_colors(len(batch.predictor.info.classes))
    return ExportOptions(
        job.model_name,
        colors,
        sort=job.sort,
        files=job.files,
        measure=job.measure,
        report_options=job.report_options,
    )

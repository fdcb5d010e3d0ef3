"""Tracing the outlines of a count's objects into the cache."""

import functools
from collections.abc import Callable
from contextlib import closing

import numpy as np

from app.domain.datasets import Problem
from app.domain.progress import SILENT, Progress
from app.services.analysis.counts import CountSummary
from app.services.analysis.objects import find_records, iter_outlined_results, open_outline_cache
from app.services.system.foundation import open_foundation
from yolocore.errors import InputError
from yolocore.inference.predictor import DecodedImage
from yolocore.language import tr_noop


def trace_missing_outlines(
    summary: CountSummary,
    on_skipped: Callable[[Problem], object],
    progress: Progress = SILENT,
    device: str = "auto",
) -> None:
    """Each image is stored as it is done, so a stopped job continues where it was."""
    from yolocore.few_shot.outlines import trace_outlines

    table, results = summary.table, iter_outlined_results(summary)
    with closing(open_outline_cache()) as cache, closing(results):
        for done, (index, result, records) in enumerate(results):
            report = functools.partial(
                progress.report, tr_noop("Tracing outlines"), done, summary.image_count
            )
            xyxy = result.detections.xyxy
            if not len(xyxy := xyxy[find_records(xyxy, records) < 0]):
                continue
            try:
                image = DecodedImage(table.read_image(index), result.size_wh)
            except InputError as error:
                on_skipped(Problem(table.paths[index], str(error)))
                continue
            traced = trace_outlines(open_foundation(device).sam, image, xyxy, report)
            cache.write_records(
                table.paths[index], table.get_stat(index), np.append(records, traced)
            )

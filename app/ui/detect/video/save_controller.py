"""Saving from the video view: the dialogs, the job, and the message at its end."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from PySide6.QtWidgets import QWidget

from app.domain.measurement import ReportOptions
from app.domain.results import DetectionFilter, ImageResult
from app.services.analysis.video_counts import VideoCounts
from app.services.inference.predictors import ModelChoice
from app.services.inference.stream import predict_frames
from app.services.media.damage import DamageLog
from app.services.reporting.output_directory import OutputDirectory
from app.services.reporting.sinks import SinkInput, SinkOptions
from app.services.reporting.video_export import VideoExporter
from app.services.reporting.video_report import VideoReportInfo
from app.services.system.model_queue import Priority
from app.services.system.paths import find_unused_path
from app.state.tracking import ClipCounter
from app.ui.common import dialogs
from app.ui.detect.save_dialog import ReportFields, find_openable_files, prompt_save_options
from app.ui.shell import Shell
from app.workers.jobs import Job
from yolocore.images import RgbImage
from yolocore.language import tr

_Export = Callable[[VideoExporter, Job], None]


@dataclass(frozen=True)
class SaveController:
    parent: QWidget
    shell: Shell
    info: VideoReportInfo
    source_path: Path | None

    def prompt_for_clips(
        self, counter: ClipCounter, start_tracking: Callable[[Callable[[], object]], object]
    ) -> None:
        """`start_tracking` tracks the clips that still need it, and then calls its argument."""

        def save(directory: Path, options: SinkOptions, report: ReportOptions) -> None:
            clips = [counter.counted[path] for path in counter.paths if path in counter.counted]
            skipped, is_batch = list(counter.skipped.values()), len(counter.paths) > 1

            def export(exporter: VideoExporter, job: Job) -> None:
                exporter = replace(exporter, is_batch=is_batch)
                for counted in clips:
                    exporter.write_clip(counted.clip, counted.counts, job.progress)
                exporter.write_summaries([counted.counts for counted in clips], skipped)

            self._start_export(export, directory, options, report)

        self._prompt_with_report(
            tr("A spreadsheet and a report of the counts, and also:"),
            lambda *choices: start_tracking(lambda: save(*choices)),
        )

    def prompt_for_live_source(
        self, counts: VideoCounts, result: ImageResult, image: RgbImage
    ) -> None:
        def export(exporter: VideoExporter, job: Job) -> None:
            exporter.write_frames([SinkInput(result, image)], as_video=False)
            exporter.write_summaries([counts], view=image)

        scope = tr("A spreadsheet and a report of the counts so far, and for this frame:")
        self._prompt_with_report(scope, functools.partial(self._start_export, export))

    def prompt_for_frames(
        self, clip: Path, model: ModelChoice, detection_filter: DetectionFilter
    ) -> None:
        def export(exporter: VideoExporter, job: Job) -> None:
            predictor = model.open().with_confidence(float(detection_filter.thresholds.min()))
            damage = DamageLog(clip)

            def iter_frames() -> Iterator[SinkInput]:
                for result, frame in predict_frames(predictor, clip, progress=job.progress):
                    damage.add_frame(frame)
                    detections = detection_filter.apply(result.detections)
                    yield SinkInput(replace(result, detections=detections), frame.image)

            exporter.write_frames(iter_frames())
            exporter.write_notes(damage.describe())

        scope = tr("Each frame's boxes. For totals and a report, count the whole clip first.")
        start = functools.partial(self._start_export, export, priority=Priority.LONG)
        prompt_save_options(self.parent, scope, start, self.source_path)

    def _prompt_with_report(
        self, scope: str, on_accepted: Callable[[Path, SinkOptions, ReportOptions], object]
    ) -> None:
        fields = ReportFields(self.shell.settings, self.info.title)
        prompt_save_options(self.parent, scope, on_accepted, self.source_path, fields)

    def _start_export(
        self,
        export: _Export,
        parent_directory: Path,
        options: SinkOptions,
        report: ReportOptions,
        priority: Priority | None = None,
    ) -> None:
        directory = find_unused_path(parent_directory / "detections")

        def run_export(job: Job) -> None:
            with OutputDirectory(directory).replace_all() as staging:
                export(VideoExporter(staging, options, replace(self.info, options=report)), job)

        def show_message(_: None) -> None:
            message = tr("The results are in {path}.", path=directory)
            dialogs.show_saved(
                self.parent, message, directory, files=find_openable_files(directory)
            )

        self.shell.jobs.start(
            self.parent, run_export, show_message, title=tr("Saving"), priority=priority
        )

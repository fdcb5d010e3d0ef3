"""Jobs that detect or count in clips, a camera or a stream."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from app.domain.colors import get_default_colors
from app.domain.datasets import Problem
from app.domain.results import ImageResult
from app.services.analysis.regions import RegionLayout, validate_regions
from app.services.analysis.timeline import describe_overlaps
from app.services.analysis.video_counts import VideoCounts, merge_counts
from app.services.inference.clip_tracking import configure_for_tracking, track_clips
from app.services.inference.job import DetectionJob
from app.services.inference.live_counter import LiveCounter
from app.services.inference.sources import VideoFiles
from app.services.inference.stream import predict_frames
from app.services.media.damage import DamageLog
from app.services.media.video import Camera, Frame, Stream, VideoSource, read_frame_size
from app.services.reporting.sinks import ClassInfo, SinkInput
from yolocore.errors import InputError
from yolocore.inference.predictor import Predictor
from yolocore.tracking.counting import Region

if TYPE_CHECKING:
    from app.services.reporting.video_export import VideoExporter

OnCounts = Callable[[str, VideoCounts], object]  # with a title


class VideoJobRunner:
    def __init__(self, job: DetectionJob, predictor: Predictor) -> None:
        self._job, self._predictor = job, predictor
        self._filter = job.create_filter(predictor.info)
        self._failure: InputError | None = None

    def detect(self, source: VideoSource) -> None:
        """Report and save each frame's boxes, without tracking."""
        predictor = self._predictor.with_confidence(float(self._filter.thresholds.min()))
        damage = DamageLog(source) if isinstance(source, Path) else None

        def iter_frames() -> Iterator[SinkInput]:
            for result, frame in self._predict(predictor, source):
                if damage:
                    damage.add_frame(frame)
                detections = self._filter.apply(result.detections)
                yield SinkInput(replace(result, detections=detections), frame.image)

        with self._open_exporter(str(source)) as exporter:
            self._write(exporter, iter_frames())
            notes = damage.describe() if damage else ()
            self._job.on_message("\n".join(notes))
            if exporter:
                exporter.write_notes(notes)

    def count_clips(
        self, clips: VideoFiles, regions: Sequence[Region], on_counts: OnCounts, report_frames: bool
    ) -> None:
        job, classes = self._job, self._filter.classes
        batch: list[VideoCounts] = []
        skipped: list[Problem] = []
        on_result = self._report if report_frames else lambda result: None

        def skip(problem: Problem) -> None:
            skipped.append(problem)
            job.report_skipped(problem)

        sizes_wh = map(read_frame_size, job.progress.iterate("", clips.paths)) if regions else ()
        layout = RegionLayout.from_sizes(regions, filter(None, sizes_wh))
        job.on_message("\n".join(clips.notes))
        with self._open_exporter(clips.title, clips.is_batch, clips.notes) as exporter:
            for clip in track_clips(
                self._predictor, clips.paths, self._filter.thresholds, skip, job.progress
            ):
                clip = clip.select_classes(classes)
                batch.append(counts := clip.count_regions(layout).select_classes(classes))
                if exporter:
                    exporter.write_clip(clip, counts, job.progress, on_result)
                elif report_frames:
                    for index in range(len(clip.times)):
                        self._report(clip.get_result(index))
                job.on_message("\n".join(counts.notes))
                on_counts(str(clip.path), counts)
            if len(batch) > 1:
                job.on_message("\n".join(describe_overlaps(batch)))
                on_counts(f"All {len(batch):,} clips", merge_counts(batch))
            if exporter:
                exporter.write_summaries(batch, skipped)

    def count_live(
        self, source: Camera | Stream, regions: Sequence[Region], on_counts: OnCounts
    ) -> None:
        thresholds, classes = self._filter.thresholds, self._filter.classes
        predictor = configure_for_tracking(self._predictor, thresholds)
        counter, view = LiveCounter(source, predictor.info), None
        counter.set_regions(regions)

        def iter_frames() -> Iterator[SinkInput]:
            nonlocal view
            for result, frame in self._predict(predictor, source):
                if view is None:
                    view = frame.image
                    validate_regions(regions, frame.size_wh)
                tracked = counter.update(result, frame, thresholds).detections
                result = replace(result, detections=tracked.select_classes(classes))
                yield SinkInput(result, frame.image)

        with self._open_exporter(str(source)) as exporter:
            self._write(exporter, iter_frames(), counter.get_counts())
            counter.finish()
            counts = counter.get_counts().select_classes(classes)
            if exporter and view is not None:
                exporter.write_summaries([counts], view=view)
            self._job.on_message("\n".join(counts.notes))
            on_counts(str(source), counts)

    def _predict(
        self, predictor: Predictor, source: VideoSource
    ) -> Iterator[tuple[ImageResult, Frame]]:
        """Defer an error after the first frame, so that an unplugged camera's frames are saved."""
        has_started, job = False, self._job
        try:
            for item in predict_frames(predictor, source, job.on_message, job.progress):
                has_started = True
                yield item
        except InputError as error:
            if not has_started:
                raise
            self._failure = error

    def _write(
        self,
        exporter: "VideoExporter | None",
        frames: Iterable[SinkInput],
        counts: VideoCounts | None = None,
    ) -> None:
        if exporter:
            exporter.write_frames(frames, counts, self._report)
        else:
            for frame in frames:
                self._report(frame.result)

    def _report(self, result: ImageResult) -> None:
        self._job.on_result(result, self._predictor.info.classes)

    @contextmanager
    def _open_exporter(
        self, title: str, is_batch: bool = False, notes: tuple[str, ...] = ()
    ) -> Iterator["VideoExporter | None"]:
        job, info = self._job, self._predictor.info
        if job.output_directory:
            from app.services.reporting.output_directory import OutputDirectory
            from app.services.reporting.video_export import VideoExporter
            from app.services.reporting.video_report import VideoReportInfo

            classes = ClassInfo(info, get_default_colors(len(info.classes)), self._filter.classes)
            report_info = VideoReportInfo(
                title,
                job.model_name,
                self._filter.thresholds,
                classes,
                notes,
                job.time,
                job.report_options,
            )
            output = OutputDirectory(job.output_directory)
            with output.replace_all() as staging:
                yield VideoExporter(staging, job.files, report_info, is_batch)
            job.on_message("\n".join(output.notes))
        else:
            yield None
        if self._failure:
            raise self._failure

"""Writing video results into a directory."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from app.domain.datasets import Problem
from app.domain.file_names import UniqueNames
from app.domain.progress import SILENT, Progress
from app.domain.results import ImageResult
from app.formats.spreadsheet import write_csv, write_table, write_xlsx
from app.services.analysis.timeline import apply_start_time, build_timelines
from app.services.analysis.tracks import ClipTracks
from app.services.analysis.video_counts import VideoCounts, merge_counts
from app.services.media.video import VideoReader, describe_open_failure
from app.services.reporting import video_sheets
from app.services.reporting.overlay import Overlay
from app.services.reporting.sinks import SinkInput, SinkOptions, open_sinks
from app.services.reporting.timeline_tables import build_intervals_sheet, iter_interval_rows
from app.services.reporting.video_report import VideoReportInfo, write_report
from yolocore.errors import InputError
from yolocore.images import RgbImage
from yolocore.language import tr_noop

OnResult = Callable[[ImageResult], object]


@dataclass(frozen=True)
class VideoExporter:
    """Writes each source's frames, and then the summaries of all sources."""

    directory: Path
    options: SinkOptions
    info: VideoReportInfo
    is_batch: bool = False  # each clip's files go into a subdirectory of its name
    _clip_names: UniqueNames = field(default_factory=UniqueNames)

    def write_frames(
        self,
        frames: Iterable[SinkInput],
        counts: VideoCounts | None = None,
        on_result: OnResult = lambda result: None,
        as_video: bool = True,
    ) -> None:
        """Pass `frames` to the sinks. With `counts` they are tracked, and show running totals."""
        directory, classes = self.directory, self.info.classes
        if self.is_batch and counts:
            (directory := directory / self._clip_names.allocate(Path(counts.title).stem)).mkdir()
        render = Overlay(counts, classes).draw if counts else None
        with ExitStack() as stack:
            sinks = open_sinks(directory, self.options, classes, lambda _: None, render, as_video)
            write, mot_file = stack.enter_context(sinks), None
            if counts:
                path = directory / "tracks.txt"
                mot_file = stack.enter_context(path.open("w", encoding="ascii", newline="\n"))
            for frame in frames:
                write(frame)
                if mot_file:
                    mot_file.writelines(format_mot_rows(frame.result))
                on_result(frame.result)

    def write_clip(
        self,
        clip: ClipTracks,
        counts: VideoCounts,
        progress: Progress = SILENT,
        on_result: OnResult = lambda result: None,
    ) -> None:
        needs_images = self.options.needs_images or bool(self.options.label_format)
        frames = _iter_clip_frames(clip, needs_images)
        self.write_frames(
            progress.iterate(tr_noop("Saving"), frames, len(clip.times)), counts, on_result
        )

    def write_notes(self, notes: Sequence[str]) -> None:
        """Write the `notes` of a source that was not tracked, and so has no summaries."""
        if notes:
            (self.directory / "summary.json").write_bytes(json.dumps({"notes": notes}).encode())
            write_csv(self.directory / "notes.csv", video_sheets.build_notes_sheet(notes))

    def write_summaries(
        self,
        batch: Sequence[VideoCounts],
        skipped: Sequence[Problem] = (),
        view: RgbImage | None = None,
    ) -> None:
        """Write the summary, the tables and the report. A live source needs a frame as `view`."""
        timelines = build_timelines(batch, self.info.time)
        batch = apply_start_time(batch, self.info.time.start_time)
        summary = merge_counts(batch).to_json()
        sheets = {"totals": video_sheets.build_totals_sheet(batch)}
        if notes := self.info.list_notes(batch, skipped):
            summary["notes"], sheets["notes"] = notes, video_sheets.build_notes_sheet(notes)
        if self.is_batch:
            summary["clips"] = [{"source": str(c.source), **c.to_json()} for c in batch]
            summary["skipped"] = [str(problem.file) for problem in skipped]
            sheets["clips"] = video_sheets.build_clips_sheet(batch, skipped)
        (self.directory / "summary.json").write_bytes(json.dumps(summary).encode())
        for name, sheet in {**sheets, "events": video_sheets.build_events_sheet(batch)}.items():
            write_csv(self.directory / f"{name}.csv", sheet)
        details = video_sheets.build_events_sheet(batch), build_intervals_sheet(timelines)
        write_table(self.directory / "intervals.csv", list(iter_interval_rows(timelines)))
        write_xlsx(self.directory / "results.xlsx", [*sheets.values(), *details])
        view = _read_first_frame(batch[0]) if view is None else view
        write_report(self.directory, self.info, timelines, batch, skipped, view)


def format_mot_rows(result: ImageResult) -> Iterator[str]:
    """Yield MOTChallenge rows: frame, id, left, top, width, height, score. All are 1-based."""
    detections, frame = result.detections, result.frame_index + 1
    assert detections.track_ids is not None
    for track_id, (x1, y1, x2, y2), score in zip(
        detections.track_ids.tolist(),
        detections.xyxy.tolist(),
        detections.scores.tolist(),
        strict=True,
    ):
        box = f"{x1 + 1:.2f},{y1 + 1:.2f},{x2 - x1:.2f},{y2 - y1:.2f}"
        yield f"{frame},{track_id},{box},{score:.4f},-1,-1,-1\n"


def _iter_clip_frames(clip: ClipTracks, needs_images: bool) -> Iterator[SinkInput]:
    if needs_images:
        with VideoReader(clip.path) as reader:
            yield from (SinkInput(clip.get_result(frame.index), frame.image) for frame in reader)
    else:
        yield from (SinkInput(clip.get_result(index)) for index in range(len(clip.times)))


def _read_first_frame(counts: VideoCounts) -> RgbImage:
    with VideoReader(counts.source) as reader:
        if not (frame := reader.read()):
            raise InputError(describe_open_failure(counts.source))
    return frame.image

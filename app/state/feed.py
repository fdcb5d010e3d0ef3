"""A source and a model at work on a thread, with the newest result ready for the window."""

import time
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QCameraPermission, QCoreApplication, QObject, Signal

from app.domain.results import ImageResult
from app.services.analysis.regions import RegionLayout
from app.services.analysis.video_counts import VideoCounts
from app.services.inference.live_counter import LiveCounter
from app.services.inference.predictors import ModelChoice
from app.services.inference.stream import create_frame_result, predict_frame
from app.services.media.certificates import UntrustedCertificateError
from app.services.media.live import LiveCapture
from app.services.media.video import Camera, Frame, VideoSource
from app.services.system.model_queue import DeviceLease, Priority
from app.state.qt_images import ImagePyramid, to_pyramid
from app.workers.jobs import Job, JobRunner, LatestJobRunner
from yolocore.boxes import Detections, Floats
from yolocore.inference.predictor import PredictorInfo
from yolocore.weights.calibration import MIN_CONFIDENCE

_SECONDS_BETWEEN_COUNTS = 0.5


@dataclass(frozen=True)
class DisplayedFrame:
    """A frame with its picture and its own boxes, so that boxes never lie on another frame."""

    frame: Frame
    pyramid: ImagePyramid
    result: ImageResult
    info: PredictorInfo | None  # None without a model
    seconds: float | None  # that detection took, if it ran


class Feed(QObject):
    """Its public attributes may be changed while it runs. A live source is tracked and counted."""

    model_opened = Signal(object)  # its `PredictorInfo`, before any of its results
    frame_ready = Signal(DisplayedFrame)
    counted = Signal(VideoCounts)
    status_changed = Signal(str)
    failed = Signal(str)
    certificate_rejected = Signal(object)  # an `UntrustedCertificateError`, after `failed`
    running_changed = Signal()

    def __init__(self, jobs: JobRunner, parent: QObject) -> None:
        super().__init__(parent)
        self.model: ModelChoice | None = None
        self.is_detecting = True  # False where the boxes are known already
        self.thresholds: tuple[ModelChoice, Floats] | None = None  # with the model they are for
        self.layout = RegionLayout()
        self.capture: LiveCapture | None = None
        self._work, self._queue = LatestJobRunner(jobs), jobs.queue
        self._live: tuple[ModelChoice, LiveCounter] | None = None  # outlasts a stop
        self._counted_at = 0.0
        self._newest: DisplayedFrame | None = None
        self._delivered: DisplayedFrame | None = None

    def start(self, source: VideoSource, paused_at: int | None = None) -> None:
        def run_job(job: Job) -> None:
            with capture:
                self._run(job, capture)

        def start_job(*_: object) -> None:
            if self.capture is capture:
                self._work.submit(run_job, lambda _: None, on_error=self._fail)

        # A resumed count keeps its frame size, since its lines and zones are in those pixels.
        tracker = self._live[1].tracker if self._live and self._live[1].source == source else None
        capture = LiveCapture(source, tracker.size_wh if tracker and all(tracker.size_wh) else None)
        if paused_at is not None:
            capture.set_paused(True)
            capture.seek(paused_at)
        self.capture, self._newest = capture, None
        self._work.cancel()
        application = QCoreApplication.instance()
        if isinstance(source, Camera) and application:
            # macOS shows its prompt only for the main thread. A refusal is reported by the capture.
            application.requestPermission(QCameraPermission(), self, start_job)
        else:
            start_job()
        self.running_changed.emit()

    def stop(self) -> None:
        self._work.cancel()
        self.capture = None
        self.running_changed.emit()

    def reset_counts(self) -> None:
        self._live = None

    def _fail(self, message: str) -> None:
        error = self.capture.error if self.capture else None
        self.stop()
        self.failed.emit(message)
        if isinstance(error, UntrustedCertificateError):
            self.certificate_rejected.emit(error)

    def _run(self, job: Job, capture: LiveCapture) -> None:
        model, detector, frame, status, displayed_state = None, None, None, "", None
        lease = DeviceLease(
            self._queue, Priority.INTERACTIVE, lambda: job.is_stopping
        )  # for each frame
        while not job.is_stopping:
            if (requested := self.model) and requested != model:
                with lease:
                    model, detector = requested, requested.open().with_confidence(MIN_CONFIDENCE)
                job.post_callback(self.model_opened.emit, detector.info)
            new_frame, is_detecting = capture.take_frame(), self.is_detecting
            if status != capture.status:
                job.post_callback(self.status_changed.emit, status := capture.status)
            if not (frame := new_frame or frame) or (
                not new_frame and displayed_state == (model, is_detecting)
            ):
                continue
            displayed_state, info = (model, is_detecting), detector.info if detector else None
            result, seconds = create_frame_result(frame, Detections()), None
            if model and detector and is_detecting:
                with lease:
                    start_time = time.perf_counter()
                    result = predict_frame(detector, frame)
                    seconds = time.perf_counter() - start_time
                    if not isinstance(frame.source, Path):
                        result = self._track_frame(job, result, frame, model, detector.info)
            if not job.is_stopping:
                # If the window has not taken the last one yet, it is dropped and not queued.
                self._newest = DisplayedFrame(frame, to_pyramid(frame.image), result, info, seconds)
                job.post_callback(self._deliver_frame)

    def _track_frame(
        self, job: Job, result: ImageResult, frame: Frame, model: ModelChoice, info: PredictorInfo
    ) -> ImageResult:
        cached, selected = self._live, self.thresholds
        if not cached or cached[0] != model or cached[1].source != frame.source:
            cached = self._live = model, LiveCounter(frame.source, info)
        live = cached[1]
        live.set_regions(self.layout.scale_to(frame.size_wh))
        thresholds = selected[1] if selected and selected[0] == model else info.get_thresholds()
        result = live.update(result, frame, thresholds)
        if frame.capture_time - self._counted_at > _SECONDS_BETWEEN_COUNTS:
            self._counted_at = frame.capture_time
            job.post_callback(self.counted.emit, live.get_counts().copy())
        return result

    def _deliver_frame(self) -> None:
        newest = self._newest
        if newest and newest is not self._delivered:
            self._delivered = newest
            self.frame_ready.emit(newest)

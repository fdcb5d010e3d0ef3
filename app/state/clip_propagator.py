"""Loads the session's clip, and propagates its tracks ahead of the current frame."""

import functools
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from app.domain.progress import Progress
from app.services.clips.clip import LabelledClip, fill_gaps
from app.services.system.model_queue import Priority
from app.state.assistant import Assistant
from app.state.session import Session
from app.workers.jobs import Job, JobRunner, LatestJobRunner
from app.workers.loader import BackgroundCache
from yolocore.weights.model_file import ModelCard

if TYPE_CHECKING:
    from app.services.clips.observer import FrameObserver
    from yolocore.inference.detector import Detector

_FRAMES_AHEAD = 40
_ROUND_SECONDS = 0.1  # of propagation, after which its boxes are shown and new edits are read


class ClipPropagator(QObject):
    changed = Signal()  # the clip was read, or more of it was propagated
    failed = Signal(str)

    def __init__(
        self, session: Session, assistant: Assistant, jobs: JobRunner, parent: QObject
    ) -> None:
        super().__init__(parent)
        self._session, self._assistant, self._jobs = session, assistant, jobs
        self._reader = LatestJobRunner(jobs)
        self._loading_name: str | None = None
        self._tracking_overrides: dict[str, bool] = {}  # by clip, where the user toggled tracking
        self._is_running = False
        self._observer: Callable[[], FrameObserver] | None = None  # made on the worker's thread
        self._detectors = BackgroundCache(
            jobs, _open_detector, lambda _: None, capacity=1, priority=Priority.REQUESTED
        )
        session.image_changed.connect(self._read_if_new)
        session.list_changed.connect(self._read_clip)
        session.edited.connect(self._reread_if_outdated)
        session.content_changed.connect(self._start_round)
        self._read_clip()

    def set_tracking(self, enabled: bool) -> None:
        if clip := self._session.clip:
            clip.is_tracking = self._tracking_overrides[clip.name] = enabled
            self._session.set_clip(clip)

    def _read_if_new(self) -> None:
        image = self._session.image
        if image and self._session.frame is None and image.clip != self._loading_name:
            self._read_clip()

    def _reread_if_outdated(self, tables: frozenset[str]) -> None:
        if self._loading_name and tables != {"suggestions"}:
            self._read_clip(self._loading_name)

    def _read_clip(self, name: str | None = None) -> None:
        """Reload the clip `name`, by default the current image's clip, or else the last one."""
        store, image, clip = self._session.store, self._session.image, self._session.clip
        current = image.clip if image and image.seconds is not None else None
        if name := name or current or (clip.name if clip else None):
            self._loading_name = name
            self._reader.submit(lambda job: LabelledClip(store, name), self._on_clip_read)

    def _on_clip_read(self, clip: LabelledClip) -> None:
        self._loading_name = None
        previous = self._session.clip
        if previous and previous.frame_of == clip.frame_of:
            clip.reuse_propagations(previous)
        else:
            self._observer = functools.cache(functools.partial(_create_observer, clip))
        clip.is_tracking = self._tracking_overrides.get(clip.name, clip.is_tracking)
        self._session.set_clip(clip)
        self.changed.emit()

    def _start_round(self) -> None:
        get_observer = self._observer
        if self._is_running or not (self._session.tracked_frame and get_observer):
            return
        clip, frame = self._session.tracked_frame
        if not (fills := clip.get_pending_fills(frame + _FRAMES_AHEAD)):
            return
        detector = self._get_loaded_detector()

        def run_round(job: Job) -> None:
            observer = get_observer()
            observer.set_detector(detector)
            deadline = time.monotonic() + _ROUND_SECONDS
            progress = Progress(should_stop=lambda: job.is_stopping or time.monotonic() > deadline)
            fill_gaps(fills, observer, frame, frame + _FRAMES_AHEAD, progress)

        self._is_running = True
        self._jobs.start(
            self,
            run_round,
            on_error=self.failed.emit,
            on_end=self._on_round_ended,
            priority=Priority.INTERACTIVE if detector else None,
        )

    def _get_loaded_detector(self) -> "Detector | None":
        """Return the detector in use, or None while it loads. Tracking then uses appearance."""
        assistant = self._assistant
        if not (assistant.is_suggesting and assistant.model and assistant.card):
            return None
        self._detectors.request_keys([(assistant.model, assistant.card)])
        detector = self._detectors.get((assistant.model, assistant.card))
        return None if isinstance(detector, str) else detector

    def _on_round_ended(self) -> None:
        self._is_running = False
        self._session.refresh_tracked()
        self._start_round()
        self.changed.emit()


def _create_observer(clip: LabelledClip) -> "FrameObserver":
    from app.services.clips.observer import FrameObserver

    return FrameObserver(clip.frames)


def _open_detector(model: tuple[Path, ModelCard]) -> "Detector":
    """Open a model for video. Its card is in the key, as a resumed run rewrites it in place."""
    from app.services.inference.predictors import ModelChoice

    return ModelChoice(model[0], one_pass=True).open()

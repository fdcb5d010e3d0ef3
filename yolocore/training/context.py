"""The context that all parts of a run use, and its stop signal."""

import threading
from collections.abc import Callable
from dataclasses import dataclass

from yolocore.devices import Device
from yolocore.foundation.models import FoundationModels
from yolocore.language import tr
from yolocore.training.dataloader import RunData
from yolocore.training.distributed import Distributed
from yolocore.training.events import Notice, TrainingEvent
from yolocore.training.run_directory import RunDirectory
from yolocore.training.settings import Plan


class StopSignal:
    """A thread-safe `should_stop` that calls the wrapped function only on the training thread.

    That function may block to let other jobs use the device, which is safe only on the thread that
    drives the device. Other threads get its latest result.
    """

    def __init__(self, should_stop: Callable[[], bool]) -> None:
        self._should_stop, self._thread_id = should_stop, threading.get_ident()
        self._is_set = False

    def __call__(self) -> bool:
        if not self._is_set and threading.get_ident() == self._thread_id:
            self._is_set = self._should_stop()
        return self._is_set


@dataclass(frozen=True)
class RunContext:
    """The objects that are constant throughout a run."""

    run_directory: RunDirectory
    plan: Plan
    data: RunData
    device: Device
    distributed: Distributed
    on_event: Callable[[TrainingEvent], None]
    should_stop: Callable[[], bool]
    foundation: FoundationModels | None = None

    def emit_notice(self, message: str) -> None:
        self.on_event(Notice(message))

    def report_unreadable(self) -> None:
        """Emit a notice for each image that was found unreadable since the last call."""
        for message in self.data.take_unreadable_messages():
            self.emit_notice(tr("{message} It is left out.", message=message))

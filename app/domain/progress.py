"""Progress reporting and cancellation for long-running work."""

from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

from yolocore.errors import Stopped


@dataclass(frozen=True)
class Progress:
    on_report: Callable[[str, int, int], None] = lambda stage, done, total: None
    should_stop: Callable[[], bool] = lambda: False
    # Wraps model work on a job's other threads, so that the job keeps the device meanwhile.
    hold_device: Callable[[], AbstractContextManager[object]] = nullcontext

    def report(self, stage: str, done: int = 0, total: int = 0) -> None:
        """Report progress, or raise `Stopped` if cancelled. A `total` of 0 is unknown."""
        if self.should_stop():
            raise Stopped
        self.on_report(stage, done, total)

    def iterate[Item](self, stage: str, items: Iterable[Item], total: int = 0) -> Iterator[Item]:
        total = len(items) if isinstance(items, Sized) else total
        for done, item in enumerate(items):
            self.report(stage, done, total)
            yield item


SILENT = Progress()

"""The queue that grants the device to one model job at a time.

Two threads on Apple's MPS crash the process, CUDA allows one graph capture at a time, and on a CPU
two networks only slow each other.
"""

import itertools
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import IntEnum

from yolocore.errors import Stopped

_TIME_SLICE_SECONDS = 2.0  # after which a job also yields to jobs of equal priority
_STOP_POLL_SECONDS = 0.05


class Priority(IntEnum):
    """A job's priority. A lower value is more urgent."""

    INTERACTIVE = 1  # a click, a suggestion, a live frame
    REQUESTED = 2  # seconds of work that the user waits for, such as scoring
    LONG = 3  # training, the audit, a batch of images
    BACKGROUND = 4  # learning while the user labels


class ModelQueue:
    """The lease that holds the device, and the leases that wait for it."""

    def __init__(self) -> None:
        self.condition = threading.Condition()
        self.holder: DeviceLease | None = None
        self.waiting: list[DeviceLease] = []
        self.sequence_numbers = itertools.count()

    def grant_next_lease(self) -> None:
        """Grant the device to the most urgent waiting lease. The caller must hold `condition`."""
        self.holder = min(
            self.waiting,
            key=lambda lease: (lease.effective_priority, lease.sequence_number),
            default=None,
        )
        if self.holder:
            self.waiting.remove(self.holder)
        self.condition.notify_all()


class DeviceLease:
    """One job's claim on the device. `with lease:` waits for the device, and holds it."""

    def __init__(
        self, queue: ModelQueue, priority: Priority, should_stop: Callable[[], bool] = lambda: False
    ) -> None:
        self.sequence_number = 0
        self._queue, self._priority, self._should_stop = queue, priority, should_stop
        self._thread_id: int | None = None  # of the thread that runs inside `with`
        self._is_paused = False
        self._borrower_count = 0
        self._state_start_time = 0.0  # when it started waiting or holding

    @property
    def effective_priority(self) -> int:
        """The priority, or 0 for a cancelled job, which needs the device only to clean up."""
        return 0 if self._should_stop() else self._priority

    @property
    def seconds_waiting(self) -> float:
        return time.monotonic() - self._state_start_time if self in self._queue.waiting else 0

    def __enter__(self) -> None:
        with self._queue.condition:
            self._join_queue()
            while self._queue.holder is not self:
                if self._should_stop():
                    self._queue.waiting.remove(self)
                    raise Stopped
                self._queue.condition.wait(_STOP_POLL_SECONDS)
            self._thread_id, self._state_start_time = threading.get_ident(), time.monotonic()

    def __exit__(self, *_: object) -> None:
        with self._queue.condition:
            self._thread_id = None
            self._queue.condition.wait_for(lambda: not self._borrower_count)
            self._queue.grant_next_lease()

    def bind_to_current_thread(self) -> None:
        """Transfer the lease to the calling thread, while the thread that acquired it waits."""
        self._thread_id = threading.get_ident()

    def yield_device(self) -> None:
        """Yield the device to more urgent jobs, and return once it is reacquired."""
        if not self._queue.waiting or self._thread_id != threading.get_ident():
            return
        with self._queue.condition:
            is_slice_expired = time.monotonic() - self._state_start_time > _TIME_SLICE_SECONDS
            if self._should_stop() or all(
                other.effective_priority >= self.effective_priority + is_slice_expired
                for other in self._queue.waiting
            ):
                return
            self._is_paused = True
            self._queue.condition.wait_for(lambda: not self._borrower_count)
            self._queue.grant_next_lease()
            self._join_queue()
            self._queue.condition.wait_for(lambda: self._queue.holder is self)
            self._is_paused, self._state_start_time = False, time.monotonic()
            self._queue.condition.notify_all()

    @contextmanager
    def borrow_device(self) -> Iterator[None]:
        """Use the lease from another thread of its job. It cannot be released during the block."""
        with self._queue.condition:
            self._queue.condition.wait_for(lambda: not self._is_paused)
            if self._thread_id is None:
                raise Stopped
            self._borrower_count += 1
        try:
            yield
        finally:
            with self._queue.condition:
                self._borrower_count -= 1
                self._queue.condition.notify_all()

    def _join_queue(self) -> None:
        self.sequence_number, self._state_start_time = (
            next(self._queue.sequence_numbers),
            time.monotonic(),
        )
        self._queue.waiting.append(self)
        if self._queue.holder is None:
            self._queue.grant_next_lease()

"""Reusable QThreads, for platforms where torch leaks resources whenever a thread exits."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future

from PySide6.QtCore import QThread, QThreadPool

_NO_EXPIRY = -1
# Single-thread pools, reused last in, first out: torch starts workers for every calling thread.
_idle_pools: deque[QThreadPool] = deque()


def run_on_persistent_thread[Result](task: Callable[[], Result]) -> Result:
    """Run `task` at the caller's priority, and return its result or raise its exception."""
    caller = QThread.currentThread()
    priority = caller.priority()
    future: Future[Result] = Future()

    def run_task() -> None:
        QThread.currentThread().setPriority(priority)
        try:
            future.set_result(task())
        except BaseException as error:
            future.set_exception(error)

    try:
        pool = _idle_pools.pop()
    except IndexError:
        pool = QThreadPool(expiryTimeout=_NO_EXPIRY, maxThreadCount=1, stackSize=caller.stackSize())
    pool.start(run_task)
    try:
        return future.result()
    finally:
        _idle_pools.append(pool)

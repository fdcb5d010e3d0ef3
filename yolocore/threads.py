"""Prefetching on threads, so that decoding overlaps inference."""

import os
import sys
from collections import defaultdict, deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait

MAX_THREADS = min(8, os.cpu_count() or 2)  # additional threads only contend for the GIL
# On Windows, a thread that has run torch leaks its OpenMP workers when it exits, so such threads
# are reused. On Linux the workers exit with it.
KEEP_THREADS = sys.platform == "win32"

_idle_pools: defaultdict[int, deque[ThreadPoolExecutor]] = defaultdict(deque)
# Without this reference, a garbage-collected generator would release a pool with no threads.
_pools_in_use: set[ThreadPoolExecutor] = set()


def map_ahead[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], thread_count: int = 2
) -> Generator[Result, None, None]:
    """Yield `function(item)` for `items` in order, computing up to `thread_count` in advance."""
    try:
        pool = _idle_pools[thread_count].pop()
    except IndexError:
        pool = ThreadPoolExecutor(thread_count, "ahead")
    _pools_in_use.add(pool)
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > thread_count:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        wait([future for future in pending if not future.cancel()])
        _pools_in_use.remove(pool)
        if KEEP_THREADS:
            _idle_pools[thread_count].append(pool)
        else:
            pool.shutdown()

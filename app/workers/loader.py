"""An LRU cache that loads the requested keys in background jobs."""

from collections import OrderedDict, deque
from collections.abc import Callable, Hashable, Iterable

from app.domain.errors import describe_error
from app.services.system.model_queue import Priority
from app.workers.jobs import Job, JobRunner


class BackgroundCache[Key: Hashable, Value]:
    """Caches the results of `load`. If loading fails, the cached value is the error message."""

    def __init__(
        self,
        jobs: JobRunner,
        load: Callable[[Key], Value],
        on_loaded: Callable[[Key], object],
        capacity: int,
        thread_count: int = 1,
        priority: Priority | None = None,
    ) -> None:
        self._priority = priority
        self._jobs, self._load, self._on_loaded = jobs, load, on_loaded
        self._capacity, self._idle_thread_count = capacity, thread_count
        self._values: OrderedDict[Key, Value | str] = OrderedDict()
        self._pending_keys: deque[Key] = deque()
        self._loading_keys: set[Key] = set()

    def get(self, key: Key) -> Value | str | None:
        if key in self._values:
            self._values.move_to_end(key)
        return self._values.get(key)

    def request_keys(self, keys: Iterable[Key]) -> None:
        """Load `keys` in order. Earlier requests that have not started are dropped."""
        self._pending_keys = deque(
            key for key in keys if self.get(key) is None and key not in self._loading_keys
        )
        self._start_workers()

    def clear(self) -> None:
        self._values.clear()

    def _start_workers(self) -> None:
        for _ in range(min(self._idle_thread_count, len(self._pending_keys))):
            self._idle_thread_count -= 1
            self._jobs.start(
                self, self._load_pending, on_end=self._on_worker_ended, priority=self._priority
            )

    def _on_worker_ended(self) -> None:
        self._idle_thread_count += 1
        self._start_workers()

    def _load_pending(self, job: Job) -> None:
        while not job.is_stopping:
            try:
                key = self._pending_keys.popleft()
            except IndexError:
                return
            self._loading_keys.add(key)
            try:
                job.post_callback(self._store_value, key, self._load(key))
            except Exception as error:
                if (message := describe_error(error)) is None:
                    raise
                job.post_callback(self._store_value, key, message)

    def _store_value(self, key: Key, value: Value | str) -> None:
        self._loading_keys.discard(key)
        self._values[key] = value
        while len(self._values) > self._capacity:
            self._values.popitem(last=False)
        self._on_loaded(key)

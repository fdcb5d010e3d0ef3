import gc
import threading
import time

import pytest
from PySide6.QtCore import QThread

from app.services.system.model_queue import Priority
from app.workers.jobs import JobRunner
from tests.support.driver import wait_until
from yolocore import threads
from yolocore.errors import InputError


@pytest.fixture(autouse=True)
def persistent_threads(monkeypatch):
    monkeypatch.setattr(threads, "KEEP_THREADS", True)


def run_job(task, priority=Priority.REQUESTED):
    jobs, outcomes = JobRunner(), []
    jobs.start(None, task, outcomes.append, on_error=outcomes.append, priority=priority)
    return wait_until(lambda: outcomes)[0]


def test_model_jobs_reuse_one_thread(qapp):
    assert len({run_job(lambda job: threading.get_native_id()) for _ in range(10)}) == 1


def test_a_persistent_thread_has_the_stack_size_of_its_job(qapp):
    thread_stack_size, job_stack_size = run_job(
        lambda job: (QThread.currentThread().stackSize(), job.stackSize())
    )
    assert thread_stack_size == job_stack_size


def test_a_persistent_thread_inherits_priority_and_propagates_errors(qapp):
    def get_priority(job):
        return QThread.currentThread().priority()

    def raise_error(job):
        raise InputError("No such image.")

    assert run_job(get_priority, Priority.LONG) == QThread.Priority.LowPriority
    assert run_job(raise_error) == "No such image."
    assert run_job(get_priority) == QThread.Priority.NormalPriority


def test_map_ahead_reuses_threads_and_leaves_no_task_running():
    used_threads, active_items = set(), []

    def process_item(item):
        used_threads.add(threading.current_thread())
        active_items.append(item)
        time.sleep(0.005)
        active_items.remove(item)

    for _ in range(5):
        results = threads.map_ahead(process_item, range(100))
        next(results)
        results.close()
        assert not active_items
    assert len(used_threads) <= 2


def test_threads_outlive_a_garbage_collected_iterator():
    cycle = [threads.map_ahead(lambda _: threading.current_thread(), range(100))]
    cycle.append(cycle)
    worker = next(cycle[0])
    del cycle
    gc.collect()
    worker.join(0.2)
    assert worker.is_alive()

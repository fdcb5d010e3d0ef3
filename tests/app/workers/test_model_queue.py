import threading
import time

import pytest

from app.services.system import model_queue
from app.services.system.model_queue import Priority
from app.workers.jobs import JobRunner
from tests.support.driver import wait_until
from yolocore import threads
from yolocore.threads import map_ahead


class FakeDevice:
    """Records which jobs use it, and how often two of them overlap."""

    def __init__(self):
        self.log, self.overlap_count, self._users = [], 0, []

    def record_use(self, name):
        self._users.append(name)
        time.sleep(0.001)
        self.overlap_count += len(set(self._users)) > 1
        self.log.append(name)
        self._users.remove(name)

    def make_looping_task(self, name):
        def run_steps(job):
            while not job.progress.should_stop():
                self.record_use(name)
            self.record_use(f"{name} cleanup")

        return run_steps


@pytest.fixture(params=[False, True], ids=["transient threads", "persistent threads"])
def jobs(qapp, request, monkeypatch):
    monkeypatch.setattr(threads, "KEEP_THREADS", request.param)
    jobs = JobRunner()
    yield jobs
    jobs.stop_all()
    wait_until(lambda: not jobs.running)


def test_an_interactive_job_preempts_training_and_a_background_job_waits(jobs):
    device = FakeDevice()
    training = jobs.start(None, device.make_looping_task("train"), priority=Priority.LONG)
    wait_until(lambda: device.log)
    learning = jobs.start(None, device.make_looping_task("learn"), priority=Priority.BACKGROUND)
    jobs.start(None, lambda job: device.record_use("click"), priority=Priority.INTERACTIVE)
    wait_until(lambda: "click" in device.log and device.log[-1] == "train")
    wait_until(lambda: learning.device_lease.seconds_waiting)
    assert "learn" not in device.log
    training.stop()
    wait_until(lambda: "learn" in device.log)
    assert device.overlap_count == 0


def test_a_preempted_job_cleans_up_when_stopped_before_the_holder_ends(jobs):
    device = FakeDevice()
    learning = jobs.start(None, device.make_looping_task("learn"), priority=Priority.BACKGROUND)
    wait_until(lambda: device.log)
    jobs.start(None, device.make_looping_task("train"), priority=Priority.LONG)
    wait_until(lambda: "train" in device.log)
    learning.stop()
    wait_until(lambda: "learn cleanup" in device.log and device.log[-1] == "train")
    assert device.overlap_count == 0


def test_a_job_that_is_stopped_while_it_waits_never_runs(jobs):
    device, release = FakeDevice(), threading.Event()
    holder = jobs.start(None, lambda job: release.wait(), priority=Priority.LONG)
    wait_until(lambda: jobs.queue.holder is holder.device_lease)
    jobs.start(None, device.make_looping_task("audit"), priority=Priority.LONG).stop()
    wait_until(lambda: len(jobs.running) == 1)
    release.set()
    assert device.log == []


def test_equal_priorities_alternate_and_worker_threads_never_overlap(jobs, monkeypatch):
    monkeypatch.setattr(model_queue, "_TIME_SLICE_SECONDS", 0.005)
    device = FakeDevice()

    def run_batch(job):
        def detect_image(_):
            with job.progress.hold_device():
                device.record_use("batch")

        return list(job.progress.iterate("", map_ahead(detect_image, range(150))))

    jobs.start(None, device.make_looping_task("train"), priority=Priority.LONG)
    jobs.start(None, run_batch, priority=Priority.LONG)
    wait_until(lambda: device.log.count("batch") == 150)
    switch_count = sum(
        first != second for first, second in zip(device.log, device.log[1:], strict=False)
    )
    assert device.overlap_count == 0
    assert switch_count > 4

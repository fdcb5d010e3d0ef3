"""A window on a new project, which reports how long each action takes and its longest stall."""

from app.ui.window import MainWindow
from benchmarks.common import print_metrics, reset_work_path
from benchmarks.window import StallMonitor, measure_seconds
from tests.support.driver import WindowDriver, wait_until


class TimedWindow(WindowDriver):
    def __init__(self, subject):
        super().__init__(MainWindow())
        self._subject = subject
        self.window.status.detect_device()
        wait_until(lambda: not self.window.status.jobs.running)
        self.window.project_opener.open_project(reset_work_path("features"), create=True)
        self.wait_until_idle()

    def is_idle(self):
        return not self.window.shell.jobs.running

    def measure(self, name, action, condition=None):
        with StallMonitor() as stalls:
            seconds = measure_seconds(self, action, condition or self.is_idle)
        print_metrics(
            f"{self._subject} window, {name}", seconds=seconds, stall_ms=stalls.longest_ms
        )

"""A command's output: results on standard output, everything else on standard error."""

import errno
import json
import os
import sys
import threading
from typing import Any, TextIO

from tqdm import tqdm

from app.domain.progress import Progress
from yolocore.errors import Stopped


class OutputClosed(Stopped):
    """The reader of standard output has closed the pipe, as `| head` does."""


class Console:
    def __init__(self, as_json: bool, start_time: float) -> None:
        self.start_time = start_time
        self.stop_requested = threading.Event()
        self.progress = Progress(self.show_progress, self.stop_requested.is_set)
        self._as_json = as_json
        self._progress_bar: tqdm[Any] | None = None
        self._stage = ""

    def print_result(self, record: dict[str, Any], text: str | None = None) -> None:
        """Print `record` with --json, and otherwise `text`, if there is one."""
        line = json.dumps(record) if self._as_json else text
        if line and not _print_line(line, sys.stdout):
            raise OutputClosed

    def print_message(self, message: str) -> None:
        if message:
            _print_line(message, sys.stderr)

    def show_progress(self, stage: str, done: int, total: int, detail: str = "") -> None:
        if self._progress_bar is None or stage != self._stage:
            self.close()
            self._stage = stage
            self._progress_bar = tqdm(
                desc=stage, total=total or None, leave=False, disable=None, delay=0.3
            )
        if detail:
            self._progress_bar.set_postfix_str(detail, refresh=False)
        self._progress_bar.update(done - self._progress_bar.n)

    def close(self) -> None:
        if self._progress_bar is not None:
            self._progress_bar.close()
            self._progress_bar = None


def _print_line(line: str, stream: TextIO) -> bool:
    """Print `line` above the progress bar. Return False if `stream` is a broken pipe."""
    try:
        with tqdm.external_write_mode(stream):
            print(line, file=stream, flush=True)
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.EINVAL):  # Windows raises EINVAL
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())  # or the flush at exit fails
        return False
    return True

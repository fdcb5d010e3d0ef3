import subprocess
import sys
from contextlib import contextmanager

from tests.support.projects import ROOT


@contextmanager
def run_until_killed(script, *arguments):
    """Run `script`, yield its first line of output, and kill it when the context exits."""
    command = [sys.executable, "-c", script, *arguments]
    with subprocess.Popen(
        command, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as process:
        yield process.stdout.readline()
        process.kill()

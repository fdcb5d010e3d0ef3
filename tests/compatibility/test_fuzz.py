"""Corrupt files give a result or a clear error, within a memory limit and a timeout."""

import os
import subprocess
import sys

import pytest

from tests.support.projects import ROOT

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="caps memory as Linux does")


@pytest.mark.parametrize("kind", ["labels", "weights"])
def test_fuzz(tmp_path, published_weights, kind):
    arguments = [
        sys.executable,
        "-m",
        "tests.compatibility.fuzz",
        kind,
        tmp_path,
        published_weights,
        os.environ.get("BOXWRIGHT_FUZZ", "120"),
    ]
    process = subprocess.run(arguments, cwd=ROOT, capture_output=True, text=True, check=False)
    assert process.returncode == 0, process.stderr[-3000:]
    accepted_count, rejected_count = map(int, process.stdout.split())
    assert accepted_count > 0
    assert rejected_count > 0

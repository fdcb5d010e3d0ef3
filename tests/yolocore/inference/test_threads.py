import subprocess
import sys

import pytest

from yolocore.inference.detector import Detector

CONCURRENT_CALLS_SCRIPT = """
import sys, threading
from pathlib import Path
import numpy as np
from yolocore.inference.detector import Detector

detector, barrier = Detector.load(sys.argv[1], "cpu", Path(sys.argv[2])), threading.Barrier(8)
images, counts = np.zeros((1, 64, 64, 3), np.uint8), []
sys.setswitchinterval(1e-6)

def run_network():
    barrier.wait()
    counts.append(len(detector.runtime(images)))

threads = [threading.Thread(target=run_network) for _ in range(8)]
for action in (threading.Thread.start, threading.Thread.join):
    list(map(action, threads))
assert counts == [3] * 8
"""


@pytest.mark.slow
def test_concurrent_first_calls_do_not_deadlock(published_weights, tmp_path):
    Detector.load(published_weights, "cpu", tmp_path)  # with this cache, the child needs no torch
    command = [sys.executable, "-c", CONCURRENT_CALLS_SCRIPT, published_weights, tmp_path]
    assert subprocess.call(command, timeout=120) == 0

import threading
from types import SimpleNamespace

import pytest

from tests.yolocore.training.runs import run_training


@pytest.fixture(scope="session")
def small_shapes(shapes):
    """14 training and 2 validation samples."""
    return shapes[0][:14], shapes[1][:2]


@pytest.fixture(scope="session")
def reference_run(small_shapes, tmp_path_factory):
    """An uninterrupted run with `SHORT_OPTIONS`, and the threads that called its `should_stop`."""
    run = SimpleNamespace(path=tmp_path_factory.mktemp("reference"), thread_ids=set())

    def should_stop():
        run.thread_ids.add(threading.get_ident())
        return False

    run_training(small_shapes, run.path, should_stop=should_stop)
    return run

"""SIGKILL at random moments. BOXWRIGHT_KILLS=200 runs the long form."""

import json
import os
import random
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

from app.services.project.projects import open_project
from app.services.project.runs import list_runs
from tests.compatibility.kill_target import IMAGES_PER_IMPORT
from tests.support.projects import ROOT, fill_project
from yolocore.weights.model_file import read_tensors

OPERATIONS = (
    "draw_boxes",
    "import_datasets",
    "merge_classes",
    "migrate_store",
    "write_checkpoints",
)


@pytest.mark.parametrize("seed", range(int(os.environ.get("BOXWRIGHT_KILLS", 10))))
def test_a_killed_process_loses_no_operation_that_it_reported(tmp_path, shapes, seed):
    operation = OPERATIONS[seed % len(OPERATIONS)]
    with open_project(tmp_path / "project", create=True) as project:
        fill_project(project, shapes[0])
        image_count, box_count = (
            len(project.store.get_image_ids()),
            project.store.count_boxes().total(),
        )
    arguments = [
        sys.executable,
        "-m",
        "tests.compatibility.kill_target",
        operation,
        project.directory,
    ]
    with subprocess.Popen(arguments, cwd=ROOT, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == "0\n"
        time.sleep(random.Random(seed).uniform(0, 0.4))
        assert process.poll() is None
        process.kill()
        reported_count = int(["0", *process.stdout.read().split()][-1])

    with open_project(project.directory) as project:
        store = project.store
        new_image_count, new_box_count = (
            len(store.get_image_ids()) - image_count,
            store.count_boxes().total() - box_count,
        )
        if operation == "import_datasets":
            assert new_image_count == new_box_count
            assert new_image_count in (
                reported_count * IMAGES_PER_IMPORT,
                (reported_count + 1) * IMAGES_PER_IMPORT,
            )
        elif operation == "draw_boxes":
            assert new_box_count in (reported_count, reported_count + 1)
        else:
            assert new_image_count == 0
            assert new_box_count == 0
        if operation == "merge_classes":
            assert len(store.get_member_ids(store.get_classes()[0].id)) >= reported_count + 1
        if operation == "write_checkpoints":
            (run,) = list_runs(project)
            assert run.can_resume
            assert (
                json.loads(read_tensors(run.directory.checkpoint_path)[1]["position"])["step"]
                >= reported_count - 1
            )
    with closing(sqlite3.connect(project.directory / "project.sqlite")) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert connection.execute("PRAGMA foreign_key_check").fetchall() == []

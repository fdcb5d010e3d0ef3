"""Two processes with gloo on loopback."""

import os
import subprocess
import sys

import numpy as np
import pytest
import safetensors.numpy

from app.cli.main import run_command
from app.domain.labels import Split
from app.services.exchange.dataset_export import export_project
from app.services.project.projects import open_project
from app.services.project.runs import list_runs
from tests.support.projects import (
    ROOT,
    build_cli_command,
    fill_project,
    parse_json_lines,
    write_file,
)
from yolocore.training.events import Step
from yolocore.training.run_directory import RunDirectory

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's loopback interface")

# Each rank saves its final weights to a file, for comparison.
LAUNCH_SCRIPT = """
import os, sys, safetensors.numpy
from app.launch import main
from yolocore.training.learner import Learner
run_step, last = Learner.run_step, []
Learner.run_step = lambda self, *args: last.append(self) or run_step(self, *args)
status = main()
weights = {name: p.detach().contiguous().numpy() for name, p in last[-1].network.named_parameters()}
path = f"{os.path.dirname(__file__)}/rank{os.environ['RANK']}.safetensors"
safetensors.numpy.save_file(weights, path)
sys.exit(status)
"""


@pytest.fixture
def environment(project, shapes):
    fill_project(project, shapes[0], split=Split.TRAIN)
    fill_project(project, shapes[1], split=Split.VAL)
    return os.environ | {
        "GLOO_SOCKET_IFNAME": "lo",
        "OMP_NUM_THREADS": "1",
        "PYTHONPATH": str(ROOT),
    }


@pytest.mark.slow
def test_two_ranks_have_equal_weights_and_match_single_process_accuracy(
    project, environment, shapes_model, tmp_path, unused_port
):
    export_project(project, tmp_path / "yolo", "yolo")
    launcher = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
        f"--master-port={unused_port}",
    ]
    train_arguments = [
        "train",
        tmp_path / "yolo",
        "--from-scratch",
        "--image-size=96",
        "--epochs=90",
        "--device=cpu",
        "--json",
    ]
    output = subprocess.check_output(
        [*launcher, write_file(tmp_path / "launch.py", LAUNCH_SCRIPT), *train_arguments],
        env=environment,
        text=True,
    )
    first, second = (
        safetensors.numpy.load_file(tmp_path / f"rank{rank}.safetensors") for rank in (0, 1)
    )
    assert all(np.array_equal(first[name], second[name]) for name in first)
    assert (
        parse_json_lines(output)[-1]["map50"]
        > RunDirectory(shapes_model.parent).load_result().map50 - 0.1
    )
    with open_project(tmp_path / "yolo/boxwright") as created_project:
        (run,) = list_runs(created_project)
    assert [step.step for step in run.directory.load_curve(Step)] == list(range(1, 271))


@pytest.mark.slow
def test_a_dead_rank_ends_the_job_with_a_message_and_a_resumable_run(
    project, environment, unused_port
):
    arguments = build_cli_command(
        "train",
        project.directory,
        "--from-scratch",
        "--image-size=64",
        "--epochs=15",
        "--device=cpu",
        "--json",
    )
    group_environment = environment | {
        "WORLD_SIZE": "2",
        "MASTER_ADDR": "127.0.0.1",
        "MASTER_PORT": str(unused_port),
    }
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with (
        subprocess.Popen(arguments, env=group_environment | {"RANK": "0"}, **pipes) as main_rank,
        subprocess.Popen(arguments, env=group_environment | {"RANK": "1"}, **pipes) as worker_rank,
    ):
        next(line for line in main_rank.stdout if "lbox" in line)
        worker_rank.kill()
        stderr = main_rank.communicate(timeout=60)[1]
    assert main_rank.returncode == 1
    assert "has died" in stderr
    assert "Traceback" not in stderr
    assert run_command(["train", str(project.directory), "--resume"]) == 0
    assert list_runs(project)[0].result.complete

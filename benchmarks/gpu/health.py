"""GPU health checks: diagnostics, the CUDA tests, a profile, and stress tests of training."""

import gc
import subprocess
import sys
from dataclasses import replace
from unittest import mock

import torch

from app.services.system.diagnostics import run_diagnostics
from benchmarks.common import ROOT, WORK_DIRECTORY, print_metrics
from yolocore import devices
from yolocore.training.trainer import resume

_PROFILED_STEPS = 5


def print_diagnostics(context):
    print(run_diagnostics(probe_qt=False))
    device = devices.find_device(context.device)
    print_metrics(
        device.name, precision=device.precision, megabytes=(device.memory_bytes or 0) >> 20
    )


def run_cuda_tests(context):
    args = ["-q", "-m", "cuda", "-p", "no:pytest-qt", "-p", "no:cacheprovider", "--tb=short"]
    sys.exit(subprocess.call([sys.executable, "-m", "pytest", *args, "tests/yolocore"], cwd=ROOT))


def profile_steps(context):
    """Print the time per operator in a training step, after the warm-up."""
    warmup_steps = 2 if context.rehearse else 30
    schedule = torch.profiler.schedule(
        wait=warmup_steps, warmup=1, active=_PROFILED_STEPS, repeat=1
    )
    with torch.profiler.profile(schedule=schedule) as profiler:
        context.train_boxwright(
            context.load_dataset(),
            context.make_options(epochs=100, batch=context.batch_sizes[0]),
            lambda step: profiler.step(),
            should_stop=lambda: profiler.step_num > warmup_steps + 1 + _PROFILED_STEPS,
        )
    rows = profiler.key_averages()
    for column in ("self_device_time_total", "self_cpu_time_total")[context.device == "cpu" :]:
        print(rows.table(sort_by=column, row_limit=12, max_name_column_width=48))

    def count_calls(substring):
        return sum(row.count for row in rows if substring in row.key) / _PROFILED_STEPS

    print_metrics(
        "in each step",
        kernel_launches=count_calls("LaunchKernel"),
        graph_launches=count_calls("GraphLaunch"),
        waits=count_calls("Synchronize"),
    )


def run_stress_checks(context):
    """Check stopping and resuming, float16, a GPU with little memory, and memory release."""
    dataset, on_gpu = context.load_dataset(), context.device != "cpu"
    options, completed_steps = context.make_options(epochs=2, batch=context.batch_sizes[0]), []

    def check_stop_and_resume():
        stopped = context.train_boxwright(
            dataset, options, completed_steps.append, should_stop=lambda: len(completed_steps) > 1
        )[0]
        assert stopped.stopped
        assert not resume(WORK_DIRECTORY / "gpu-run").stopped

    def check_float16():
        with mock.patch.object(devices, "choose_cuda_precision", return_value="float16"):
            _, steps, notices = context.train_boxwright(dataset, options)
        assert not notices
        assert steps[-1].lbox < 2 * steps[0].lbox  # false for NaN

    def check_low_memory():
        total_bytes = devices.find_device(context.device).memory_bytes

        def get_memory_info(_):
            return max(0, 2 * 2**30 - torch.cuda.memory_reserved()), total_bytes

        with mock.patch.object(torch.cuda, "mem_get_info", get_memory_info):
            finished, _, notices = context.train_boxwright(dataset, replace(options, batch=128))
        assert notices
        assert not finished.stopped

    def check_memory_release():
        gc.collect()
        print_metrics(
            "after the runs",
            reserved_megabytes=(reserved_megabytes := torch.cuda.memory_reserved() >> 20),
        )
        assert reserved_megabytes < 256

    has_failed = False
    for check in (
        check_stop_and_resume,
        check_float16,
        *[check_low_memory, check_memory_release] * on_gpu,
    ):
        try:
            check()
            print(f"{check.__name__}: passed")
        except Exception:  # the remaining checks still run
            has_failed = True
            print(f"{check.__name__}: failed")
            sys.excepthook(*sys.exc_info())
    sys.exit(has_failed)

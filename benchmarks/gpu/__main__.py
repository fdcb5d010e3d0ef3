"""Check training and detection on an NVIDIA GPU, compared with stock YOLOv5 on the same GPU.

Each part runs in its own process and prints as it runs, so a failure or a hang affects only that
part. It needs neither Qt nor SQLAlchemy, and generates images if the datasets are missing.
"""

import contextlib
import importlib
import os
import signal
import subprocess
import sys
import time

from benchmarks.common import ROOT, make_parser

# Each part's module, function and timeout in seconds on a GPU, the most informative first.
PARTS = {
    "machine": ("health", "print_diagnostics", 30),
    "tests": ("health", "run_cuda_tests", 100),
    "train": ("training", "time_default_training", 170),
    "profile": ("health", "profile_steps", 30),
    "strain": ("health", "run_stress_checks", 60),
    "pace": ("training", "compare_throughput", 200),
    "detect": ("detection", "compare_detection", 70),
    "sooner": ("training", "compare_with_estimated_peer", 150),
    "semi": ("few_labels", "time_semi_supervised", 200),
    "find": ("few_labels", "time_find", 60),
    "yolo26": ("training", "measure_yolo26", 50),
    "window": ("window", "measure_window", 70),
}
EXTRA_PARTS = {"race": ("training", "compare_with_measured_peer", 3600)}


def parse_options():
    parser = make_parser(__doc__)
    parser.add_argument("parts", nargs="*", help=f"{', '.join(PARTS)}; or race, which is long")
    parser.add_argument(
        "--peer", help="the Python of the peer's environment; omit it to skip the peer"
    )
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--minutes", type=float, default=7.8, help="for all parts together")
    parser.add_argument("--datasets", nargs="+", default=["bccd", "aquarium"])
    parser.add_argument("--rehearse", action="store_true", help="use tiny sizes, for a CPU")
    parser.add_argument("--in-process", action="store_true", help="run one part here, to debug it")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS | EXTRA_PARTS):
        parser.error(f"there is no part {min(unknown)}")
    return options


def run_in_subprocess(part, options, timeout_seconds):
    """Run `part`, and return its outcome. Its descendant processes are killed when it ends."""
    args = ["--device", options.device, "--datasets", *options.datasets]
    args += ["--peer", options.peer] * bool(options.peer) + ["--rehearse"] * options.rehearse
    command = [
        sys.executable,
        "-u",
        "-m",
        "benchmarks.gpu",
        part,
        "--in-process",
        *args,
    ]
    process = subprocess.Popen(command, cwd=ROOT, stderr=subprocess.STDOUT, start_new_session=True)
    try:
        return "failed" if process.wait(timeout_seconds) else "done"
    except subprocess.TimeoutExpired:
        return "timed out"
    finally:
        if sys.platform != "win32":
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        elif process.poll() is None:
            subprocess.call(["taskkill", "/F", "/T", "/PID", str(process.pid)])
        process.wait()


def main():
    options, all_parts = parse_options(), PARTS | EXTRA_PARTS
    if options.in_process:
        from benchmarks.gpu.context import BenchmarkContext

        (part,) = options.parts
        module_name, function_name, _ = all_parts[part]
        module = importlib.import_module(f"benchmarks.gpu.{module_name}")
        getattr(module, function_name)(BenchmarkContext(options))
        return
    deadline, outcomes = time.monotonic() + 60 * options.minutes, {}
    for part in options.parts or PARTS:
        start_time = time.monotonic()
        # A part that is named, or rehearsed, may use all the remaining time.
        timeout_seconds = deadline - start_time
        timeout_seconds = (
            timeout_seconds
            if options.parts or options.rehearse
            else min(timeout_seconds, all_parts[part][2])
        )
        print(f"\n== {part}", flush=True)
        outcomes[part] = (
            run_in_subprocess(part, options, timeout_seconds)
            if timeout_seconds > 5
            else "had no time left"
        )
        print(f"== {part} {outcomes[part]}, {time.monotonic() - start_time:.0f} s", flush=True)
    unfinished = [f"{part} {outcome}" for part, outcome in outcomes.items() if outcome != "done"]
    sys.exit("\nNot finished: " + "; ".join(unfinished) if unfinished else 0)


if __name__ == "__main__":
    main()

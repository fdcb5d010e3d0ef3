"""Installation of the optional components that are too large to bundle.

Each has its own directory, which is prepended to `sys.path`. The bundled libraries are never
modified, so a failed or cancelled download changes nothing.
"""

import importlib
import json
import os
import shutil
import site
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from app.domain.progress import SILENT, Progress
from app.services.system.paths import get_data_directory
from yolocore.errors import InputError
from yolocore.files import move_path, remove_directory
from yolocore.language import tr, tr_noop

# Without this flag, a program that the window starts on Windows opens a console.
NO_CONSOLE = getattr(subprocess, "CREATE_NO_WINDOW", 0)
GPU_EXTRA_NAME = "gpu"
_UNPACKED_RATIO = 3  # size of the wheels plus their unpacked content, over that of the wheels


@dataclass(frozen=True)
class Extra:
    name: str
    requirements: tuple[str, ...]
    megabytes: int  # of the download, roughly
    self_test: str  # Python code that fails unless the extra works on this computer
    index_url: str | None = None  # searched in addition to pip's default index


def get_extras_directory() -> Path:
    """Return the directory of this Python version's extras. Compiled code is version-specific."""
    return get_data_directory() / "extras" / f"{sys.version_info.major}.{sys.version_info.minor}"


def activate_installed_extras() -> None:
    """Put the installed extras on `sys.path`. Call it before torch is imported."""
    if (directory := get_extras_directory() / GPU_EXTRA_NAME).is_dir():
        add_to_search_path(str(directory))


def add_to_search_path(directory: str) -> None:
    """Give the packages in `directory` precedence over the bundled ones."""
    sys.path.insert(0, directory)
    # torch locates NVIDIA's DLLs with cuda-pathfinder, which searches `site.getsitepackages()`
    # and not `sys.path`. On Windows that list includes each prefix itself.
    site.PREFIXES.insert(0, directory)
    importlib.invalidate_caches()


def is_installed(extra: Extra) -> bool:
    return (get_extras_directory() / extra.name).is_dir()


def install_extra(extra: Extra, progress: Progress = SILENT) -> None:
    """Download and unpack `extra`, and move it to its directory once it passes its self-test."""
    import filelock

    get_extras_directory().mkdir(parents=True, exist_ok=True)
    temporary_directory = get_extras_directory() / f".{extra.name}"
    try:
        with filelock.FileLock(
            temporary_directory.with_name(f"{temporary_directory.name}.lock"), timeout=0
        ):
            if temporary_directory.exists():  # left by a crash
                remove_directory(temporary_directory)
            try:
                _stage_and_install(temporary_directory, extra, progress)
            finally:
                with suppress(OSError):
                    remove_directory(temporary_directory)
    except filelock.Timeout:
        raise InputError(tr("Another Boxwright window is already fetching this.")) from None


def _stage_and_install(temporary_directory: Path, extra: Extra, progress: Progress) -> None:
    wheel_directory = temporary_directory / "wheels"
    staging_directory = temporary_directory / "new"
    total_bytes = extra.megabytes * 10**6
    temporary_directory.mkdir()
    if shutil.disk_usage(temporary_directory).free < total_bytes * _UNPACKED_RATIO:
        raise InputError(
            tr(
                "This needs {size:.1f} GB of free space on the drive of {folder}.",
                size=total_bytes * _UNPACKED_RATIO / 10**9,
                folder=get_data_directory(),
            )
        )

    def run_pip(failure_message: str, on_poll: Callable[[], None], *arguments: str | Path) -> None:
        common_options = ("--quiet", "--no-input", "--no-cache-dir", "--disable-pip-version-check")
        _run_python(
            ["-m", "pip", *common_options, *arguments],
            temporary_directory,
            failure_message,
            on_poll,
        )

    def report_download() -> None:
        progress.report(
            tr_noop("Downloading"),
            min(_count_downloaded_bytes(temporary_directory), total_bytes),
            total_bytes,
        )

    def report_install() -> None:
        progress.report(tr_noop("Installing"))

    download_failure = tr("The download failed. Check the connection, and try again.")
    index_options = [
        "--only-binary=:all:",
        *([f"--extra-index-url={extra.index_url}"] if extra.index_url else []),
    ]

    def download_wheels(*requirements: str) -> None:
        command = ("download", "--no-deps", "--dest", str(wheel_directory), *index_options)
        run_pip(download_failure, report_download, *command, *requirements)

    # Resolving from the downloaded wheels avoids a second download where the index has no metadata.
    download_wheels(*extra.requirements)
    report_path = temporary_directory / "report.json"
    resolve_command = ("install", "--dry-run", "--report", str(report_path), *index_options)
    run_pip(download_failure, report_download, *resolve_command, *wheel_directory.iterdir())
    if missing_dependencies := [
        "{name}=={version}".format_map(item["metadata"])
        for item in json.loads(report_path.read_bytes())["install"]
        if not item["requested"]
    ]:
        download_wheels(*missing_dependencies)
    run_pip(
        tr("What was downloaded could not be installed."),
        report_install,
        *("install", "--no-deps", "--no-index", "--no-compile", "--target", staging_directory),
        *wheel_directory.iterdir(),
    )
    setup = (
        f"import sys; sys.path[:] = {sys.path!a}\n"
        f"from {__name__} import add_to_search_path; add_to_search_path({str(staging_directory)!a})"
    )
    _run_python(
        ["-c", f"{setup}\n{extra.self_test}"],
        temporary_directory,
        tr("What was downloaded does not work on this computer, and was removed again."),
        lambda: progress.report(tr_noop("Checking")),
    )
    if is_installed(extra):
        remove_directory(get_extras_directory() / extra.name)
    move_path(staging_directory, get_extras_directory() / extra.name)


def _run_python(
    arguments: Sequence[str | Path],
    temporary_directory: Path,
    failure_message: str,
    on_poll: Callable[[], None],
) -> None:
    """Run Python with `arguments` and its temporary files in `temporary_directory`.

    The process is killed if `on_poll` raises.
    """
    with (
        tempfile.TemporaryFile(dir=temporary_directory) as output,
        subprocess.Popen(
            [sys.executable, "-X", "utf8", *arguments],
            cwd=temporary_directory.parent,
            env=os.environ | {"TMPDIR": str(temporary_directory)},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            creationflags=NO_CONSOLE,
        ) as process,
    ):
        try:
            while process.returncode is None:
                on_poll()
                with suppress(subprocess.TimeoutExpired):
                    process.wait(0.2)
        finally:
            process.kill()
        if process.returncode:
            output.seek(0)
            last_lines = output.read().decode(errors="replace").strip().splitlines()[-1:]
            raise InputError("\n\n".join([failure_message, *last_lines]))


def _count_downloaded_bytes(directory: Path) -> int:
    """Return the size of the wheels in `directory`, which pip may be moving concurrently."""
    with suppress(OSError):
        return sum({path.name: path.stat().st_size for path in directory.glob("*/*.whl")}.values())
    return 0

"""The run whose model a project uses for suggestions, detection and retraining."""

import contextlib
from collections.abc import Iterable
from pathlib import Path

from app.services.project.projects import Project
from app.services.project.runs import Run, read_runs
from yolocore.files import write_atomically

# A file and not a row, since `train` may run while a window holds the store.
_CHOICE_FILE = "model-in-use.txt"


def get_run_in_use(project: Project) -> Run | None:
    """Return the stored run. If there is none, store and return the newest complete run.

    An incomplete run is returned only if no run is complete, and is never stored implicitly.
    """
    run, is_stored = _find_run(project.directory)
    with contextlib.suppress(OSError):  # a project that can only be read
        if run and not is_stored and run.result.complete:
            use_run(project, run)
        elif not is_stored:
            (project.directory / _CHOICE_FILE).unlink(missing_ok=True)  # its name may be reused
    return run


def get_model_in_use(project: Project) -> Path | None:
    run = get_run_in_use(project)
    return run.model if run else None


def use_run(project: Project, run: Run) -> None:
    write_atomically(project.directory / _CHOICE_FILE, run.directory.path.name.encode())


def find_models_in_use(project_directories: Iterable[Path]) -> dict[Path, str]:
    """Map the model in use of each of `project_directories` to its name, without opening it."""
    runs = ((directory, _find_run(directory)[0]) for directory in project_directories)
    return {run.directory.model_path: directory.name for directory, run in runs if run}


def _find_run(directory: Path) -> tuple[Run | None, bool]:
    runs = {run.directory.path.name: run for run in read_runs(directory / "runs") if run.model}
    with contextlib.suppress(OSError):
        if stored := runs.get((directory / _CHOICE_FILE).read_text("utf-8", "replace")):
            return stored, True
    return max(runs.values(), key=lambda run: run.result.complete, default=None), False

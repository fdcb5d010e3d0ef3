"""A project's training runs."""

import re
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from app.domain.file_names import make_sort_key
from app.formats.spreadsheet import write_table
from app.services.project.projects import Project
from yolocore.class_names import normalize_name
from yolocore.errors import InputError
from yolocore.files import remove_directory, write_atomically
from yolocore.language import tr, tr_noop
from yolocore.training.events import Step, Validation
from yolocore.training.run_directory import RunDirectory, RunResult
from yolocore.training.settings import Plan

INFLATED_WARNING = tr_noop(
    "Possibly inflated: the model comes from a file that may have seen these images."
)
IN_PROGRESS_FILE = "still-learning"  # a file in the directory of a background run, until it is done


@dataclass(frozen=True)
class Run:
    directory: RunDirectory
    name: str
    plan: Plan
    result: RunResult
    started_at: datetime

    @property
    def model(self) -> Path | None:
        return self.directory.model_path if self.directory.model_path.exists() else None

    def format_title(self, is_in_use: bool, is_running: bool = False) -> str:
        """Return the run's name for a list, marked as stopped or in use where that applies."""
        is_stopped = not self.result.complete and not is_running
        name = tr("{name} (stopped)", name=self.name) if is_stopped else self.name
        return tr("{name} · in use", name=name) if is_in_use else name

    @property
    def can_resume(self) -> bool:
        return self.directory.checkpoint_path.exists() and not self.result.complete


def list_runs(project: Project) -> list[Run]:
    return read_runs(project.runs_directory)


def read_runs(directory: Path) -> list[Run]:
    """Return the runs in `directory`, newest first, except background runs in progress."""
    runs = []
    for path in sorted(directory.glob("[!.]*/"), key=lambda p: make_sort_key(p.name), reverse=True):
        if (path / IN_PROGRESS_FILE).exists():
            continue
        try:
            runs.append(read_run(path))
        except (InputError, FileNotFoundError):
            continue  # it was stopped before it had a plan, or is being deleted
    return sorted(runs, key=lambda run: run.started_at, reverse=True)


def read_run(path: Path) -> Run:
    directory, name_file = RunDirectory(path), path / "name.txt"
    plan = directory.load_plan()
    name = (
        name_file.read_text("utf-8")
        if name_file.exists()
        else re.sub(r"^run-(\d+)$", lambda match: tr("Run {number}", number=match[1]), path.name)
    )
    return Run(
        directory,
        name,
        plan,
        directory.load_result(),
        datetime.fromtimestamp(directory.plan_path.stat().st_mtime),
    )


def create_run_directory(project: Project) -> Path:
    numbers = (path.name.removeprefix("run-") for path in project.runs_directory.glob("run-*"))
    path = (
        project.runs_directory
        / f"run-{max(map(int, filter(str.isdecimal, numbers)), default=0) + 1}"
    )
    path.mkdir(parents=True)
    return path


def rename_run(run: Run, name: str) -> None:
    if name := normalize_name(name):
        write_atomically(run.directory.path / "name.txt", name.encode())


def delete_run(run: Run) -> None:
    remove_directory(run.directory.path)


def save_curves(run: Run, path: Path) -> None:
    """Write one row per step of `run` to `path`, with validation columns where available."""
    columns = ("map50", "map50_95", "val_lbox", "val_lobj", "val_lcls")
    scores_by_step = {
        point.step: [getattr(point, name) for name in columns]
        for point in run.directory.load_curve(Validation)
    }
    rows = [
        [
            point.step,
            point.epoch,
            point.seconds,
            point.lbox,
            point.lobj,
            point.lcls,
            *scores_by_step.get(point.step, [""] * 5),
        ]
        for point in run.directory.load_curve(Step)
    ]
    write_table(path, [["step", "epoch", "seconds", "lbox", "lobj", "lcls", *columns], *rows])

"""Background retraining while the user labels: its schedule, and the promotion of its runs."""

import contextlib
import math
from dataclasses import replace
from pathlib import Path

from app.domain.progress import SILENT, Progress
from app.services.assist.promotion import Promotion, PromotionOutcome, promote_if_no_worse
from app.services.project.model_in_use import get_run_in_use
from app.services.project.projects import Project
from app.services.project.runs import IN_PROGRESS_FILE, Run, read_run, rename_run
from app.services.training.train import train_project
from yolocore.errors import Stopped
from yolocore.files import remove_directory
from yolocore.language import tr
from yolocore.training.events import RunStarted, Step, TrainingEvent
from yolocore.training.settings import TrainOptions

MIN_LABELLED_COUNT = 8  # labelled images
_MARKER_NAME = "learned-while-labelling"


def get_next_run_image_count(last_run_count: int) -> int:
    """Return the number of labelled images at which to retrain, since a model goes stale.

    The interval grows with the square root of `last_run_count`, as the length of a run does.
    """
    interval = min(last_run_count // 3, math.isqrt(last_run_count))
    return max(MIN_LABELLED_COUNT, last_run_count + max(4, interval))


def get_last_run_image_count(project: Project) -> int:
    previous_run = get_run_in_use(project)
    return previous_run.directory.count_images() if previous_run else 0


def retrain_model(
    project: Project, initial_options: TrainOptions, progress: Progress = SILENT
) -> Promotion:
    """Fine-tune the model in use, or start from `initial_options`, and promote unless worse.

    Of the two runs, only an automatic one that lost the comparison is deleted.
    """
    for stale_marker in list(project.runs_directory.glob(f"*/{IN_PROGRESS_FILE}")):
        _discard_run(stale_marker.parent)
    previous_run = get_run_in_use(project)
    weights = previous_run.model if previous_run else initial_options.weights
    new_run = _train_hidden_run(
        project,
        replace(initial_options, effort="quick", weights=weights, semi_supervised=False),
        progress,
    )
    name = tr("Learned while labelling")
    rename_run(new_run, name)
    (new_run.directory.path / _MARKER_NAME).write_text(name, "utf-8")
    (new_run.directory.path / IN_PROGRESS_FILE).unlink()
    is_still_in_use = (
        previous_run
        and (current_run := get_run_in_use(project))
        and current_run.directory == previous_run.directory
    )
    promotion = promote_if_no_worse(
        project,
        new_run,
        progress,
        initial_options.device,
        prefer_new=bool(previous_run and _is_automatic(previous_run)),
    )
    if promotion.outcome is PromotionOutcome.WORSE:
        _discard_run(new_run.directory.path)
    elif (
        promotion.outcome is PromotionOutcome.PROMOTED
        and previous_run
        and is_still_in_use
        and _is_automatic(previous_run)
    ):
        _discard_run(previous_run.directory.path)
    return promotion


def _train_hidden_run(project: Project, options: TrainOptions, progress: Progress) -> Run:
    directories = []

    def on_event(event: TrainingEvent) -> None:
        if isinstance(event, RunStarted):
            directories.append(event.run_directory)
            (event.run_directory / IN_PROGRESS_FILE).touch()
        elif isinstance(event, Step):
            progress.on_report("Learning from your labels", round(1000 * event.progress), 1000)

    try:
        if train_project(project, options, on_event, progress, catch_up=True).stopped:
            raise Stopped
    except BaseException:
        for directory in directories[:1]:
            _discard_run(directory)
        raise
    return read_run(directories[0])


def _is_automatic(run: Run) -> bool:
    """Return whether `retrain_model` created `run`, and the user has not renamed it."""
    marker = run.directory.path / _MARKER_NAME
    return marker.exists() and marker.read_text("utf-8") == read_run(run.directory.path).name


def _discard_run(directory: Path) -> None:
    with contextlib.suppress(OSError):  # it is open elsewhere, and stays in the list of runs
        remove_directory(directory)

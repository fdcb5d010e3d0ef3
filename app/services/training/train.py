"""Training on a project. torch loads only when one of these is called."""

import contextlib
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import filelock

from app.domain.progress import SILENT, Progress
from app.services.datasets.image_files import get_content_key
from app.services.datasets.lineage import read_seen_keys, write_seen_keys
from app.services.datasets.samples import format_missing_note, get_class_indices, load_samples
from app.services.datasets.splitting import assign_splits, plan_run_split
from app.services.datasets.unlabelled_pool import load_unlabelled, select_pool_ids
from app.services.project.model_in_use import get_run_in_use
from app.services.project.projects import Project
from app.services.project.runs import Run, create_run_directory
from app.services.system.foundation import find_foundation
from app.services.training.eta import save_throughput
from yolocore.errors import InputError
from yolocore.language import tr
from yolocore.training.events import Notice, RunFinished, RunStarted, Step, TrainingEvent
from yolocore.training.settings import TrainOptions

OnEvent = Callable[[TrainingEvent], None]


def train_project(
    project: Project,
    options: TrainOptions,
    on_event: OnEvent = lambda event: None,
    progress: Progress = SILENT,
    started: float | None = None,
    *,
    catch_up: bool = False,
) -> RunFinished:
    """Train a new run. The labels are read once, so later edits do not affect it.

    With `catch_up`, the run is short and favors the images that its initial model has not seen.
    """
    started = started or time.monotonic()
    assign_splits(project, progress)
    classes, class_indices = (
        [label_class.name for label_class in project.store.get_classes()],
        get_class_indices(project),
    )
    seen_keys = read_seen_keys(project, options.weights)
    run_split = plan_run_split(project, progress, seen_keys)
    train, validation = (
        load_samples(project, ids, class_indices, progress)
        for ids in (run_split.train, run_split.validation)
    )
    if not train.samples:
        cause = tr("Their files are missing.") if train.missing_count else tr("Label some first.")
        raise InputError(tr("There are no labelled images to train on. {cause}", cause=cause))
    if catch_up and seen_keys:
        keys = map(get_content_key, project.store.iter_images(train.image_ids))
        train.samples = [
            replace(sample, is_new=key not in seen_keys)
            for sample, key in zip(train.samples, keys, strict=True)
        ]
    for note in run_split.notes:
        on_event(Notice(note))
    if missing_count := train.missing_count + validation.missing_count:
        on_event(Notice(format_missing_note(missing_count)))

    foundation = find_foundation(options.device) if options.semi_supervised else None
    pool_ids = select_pool_ids(project, run_split.validation, progress) if foundation else []

    progress.report("Getting ready")
    from yolocore.training import trainer

    get_run_in_use(project)  # resolved first, so that the new run is not promoted unevaluated
    directory, record_throughput = create_run_directory(project), _ThroughputRecorder(on_event)

    def relay_event(event: TrainingEvent) -> None:
        if isinstance(event, RunStarted):
            write_seen_keys(project, directory, train.image_ids, seen_keys)
        record_throughput(event)

    try:
        with _lock_run(directory):
            return trainer.train(
                train.samples,
                validation.samples,
                classes,
                directory,
                replace(options, intensity=project.store.get_intensity()),
                on_event=relay_event,
                should_stop=progress.should_stop,
                started=started,
                unlabelled=load_unlabelled(project, pool_ids),
                foundation=foundation,
            )
    finally:
        with contextlib.suppress(OSError):
            directory.rmdir()  # only if the run never began


def resume_run(
    run: Run,
    on_event: OnEvent = lambda event: None,
    progress: Progress = SILENT,
    device: str | None = None,
) -> RunFinished:
    progress.report("Getting ready")
    from yolocore.training import trainer

    with _lock_run(run.directory.path):
        return trainer.resume(
            run.directory.path,
            on_event=on_event,
            should_stop=progress.should_stop,
            device=device,
            foundation=find_foundation(device or run.plan.device),
        )


@contextlib.contextmanager
def _lock_run(directory: Path) -> Iterator[None]:
    """Lock a run's `directory`, so that a run in progress cannot also be resumed."""
    lock_file = directory.with_name(f".{directory.name}.lock")
    try:
        with filelock.FileLock(lock_file, timeout=0):
            yield
    except filelock.Timeout:
        raise InputError(
            tr("The run in {folder} is training right now.", folder=directory)
        ) from None
    with contextlib.suppress(OSError):
        lock_file.unlink()


class _ThroughputRecorder:
    """An event handler that forwards events, and saves the throughput for the next ETA."""

    def __init__(self, on_event: OnEvent) -> None:
        self._on_event = on_event
        self._started: RunStarted | None = None
        self._step: Step | None = None

    def __call__(self, event: TrainingEvent) -> None:
        if isinstance(event, RunStarted):
            self._started = event
        elif isinstance(event, Step):
            self._step = event
        elif (
            isinstance(event, RunFinished) and self._started and self._step and self._step.step > 50
        ):
            save_throughput(self._started, self._step.images_per_second)
        self._on_event(event)

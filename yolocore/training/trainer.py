"""The entry points that start a run, resume one, and join one under torchrun."""

import os
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import msgspec
import torch

from yolocore.cpu import reuse_freed_memory
from yolocore.data.augmentation_limits import collect_crops, limit_augmentation
from yolocore.data.sample import Sample, subsample_evenly
from yolocore.devices import Device, find_device
from yolocore.errors import InputError, Stopped
from yolocore.few_shot.diversity import MAX_CANDIDATE_COUNT
from yolocore.foundation.models import FoundationModels
from yolocore.inference.cuda_runtime import create_torch_runtime
from yolocore.inference.detector import Detector
from yolocore.language import tr
from yolocore.model.network import YOLOv5
from yolocore.training.checkpoint import save_initial_checkpoint
from yolocore.training.context import RunContext, StopSignal
from yolocore.training.dataloader import RunData
from yolocore.training.distributed import Distributed, get_local_device, init_distributed
from yolocore.training.events import RunFinished, TrainingEvent
from yolocore.training.loop import run_from_checkpoint
from yolocore.training.planner import make_plan
from yolocore.training.run_directory import RunDirectory, decode_samples, encode_samples
from yolocore.training.settings import Plan, TrainOptions
from yolocore.training.state import TrainState
from yolocore.training.zero_shot import FAMILIAR_MAP50, probe_pretrained, protect_pretrained
from yolocore.weights.model_file import Model, load_model
from yolocore.weights.transfer import adapt_network, build_network


def train(
    samples: Sequence[Sample],
    validation: Sequence[Sample],
    classes: Sequence[str],
    output_directory: Path | str,
    options: TrainOptions | None = None,
    *,
    on_event: Callable[[TrainingEvent], None] = lambda event: None,
    should_stop: Callable[[], bool] = lambda: False,
    started: float | None = None,
    unlabelled: Sequence[Sample] = (),
    foundation: FoundationModels | None = None,
) -> RunFinished:
    """Train a model into `output_directory`.

    Time counts from `started`, a value of `time.monotonic()`, or from now. `should_stop` is called
    on this thread only, so it may block to let another job use the device. With `foundation`, the
    run also learns from the images of `unlabelled`, except under torchrun.
    """
    started = started or time.monotonic()
    options = options or TrainOptions()
    run_directory = RunDirectory(Path(output_directory))
    should_stop = StopSignal(should_stop)
    is_semi_supervised = foundation and int(os.environ.get("WORLD_SIZE", 1)) == 1
    unlabelled = subsample_evenly(unlabelled, MAX_CANDIDATE_COUNT) if is_semi_supervised else []
    try:
        plan, data = _prepare_run(
            run_directory, samples, validation, unlabelled, classes, options, should_stop
        )
    except Stopped:
        return RunFinished(None, None, None, time.monotonic() - started, stopped=True)
    return _run_as_main(run_directory, plan, data, on_event, should_stop, started, foundation)


def resume(
    directory: Path | str,
    *,
    on_event: Callable[[TrainingEvent], None] = lambda event: None,
    should_stop: Callable[[], bool] = lambda: False,
    device: str | None = None,
    foundation: FoundationModels | None = None,
) -> RunFinished:
    """Resume the run in `directory` from its checkpoint, with its original plan and labels."""
    start_time, run_directory = time.monotonic(), RunDirectory(Path(directory))
    should_stop = StopSignal(should_stop)
    if not run_directory.checkpoint_path.exists() or run_directory.load_result().complete:
        raise InputError(
            tr("The run in {folder} has no checkpoint to resume from.", folder=directory)
        )
    plan = run_directory.load_plan()
    plan = replace(plan, device=device or plan.device)
    return _run_as_main(
        run_directory,
        plan,
        RunData(plan, *run_directory.load_samples(), should_stop, run_directory.load_unlabelled()),
        on_event,
        should_stop,
        start_time,
        foundation,
    )


def run_worker_rank() -> None:
    """Train as a rank other than 0. Rank 0 calls `train` or `resume`, and broadcasts the labels."""
    with init_distributed() as distributed:
        plan = msgspec.json.decode(distributed.broadcast_bytes(), type=Plan)
        run_path = Path(distributed.broadcast_bytes().decode())
        data = RunData(
            plan, *decode_samples(distributed.broadcast_bytes(), run_path), lambda: False
        )
        _run_rank(
            RunDirectory(run_path),
            plan,
            data,
            distributed,
            lambda event: None,
            lambda: False,
            time.monotonic(),
        )


def _prepare_run(
    run_directory: RunDirectory,
    samples: Sequence[Sample],
    validation: Sequence[Sample],
    unlabelled: Sequence[Sample],
    classes: Sequence[str],
    options: TrainOptions,
    should_stop: Callable[[], bool],
) -> tuple[Plan, RunData]:
    """Make the plan, adapt it to the images, and write the run's initial checkpoint."""
    initial_model = load_model(options.weights) if options.weights else None
    device = find_device(get_local_device(options.device))
    plan = make_plan(
        samples,
        classes,
        options,
        initial_model.card if initial_model else None,
        device,
        unlabelled=unlabelled,
    )
    unlabelled = unlabelled if plan.pool_size else []
    data, class_rows = RunData(plan, samples, validation, should_stop, unlabelled), None
    if options.preset == "default":
        plan, class_rows = _adapt_to_images(plan, data, initial_model, device)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(plan.seed)
        if initial_model:
            network = adapt_network(initial_model, classes, class_rows)
        else:
            network = YOLOv5(plan.card.network, plan.card.size, len(classes))
    run_directory.create_run(plan, samples, validation, unlabelled)
    save_initial_checkpoint(run_directory, network, TrainState(plan.batch, plan.float32))
    return plan, data


def _adapt_to_images(
    plan: Plan, data: RunData, initial_model: Model | None, device: Device
) -> tuple[Plan, dict[int, int]]:
    """Return `plan` with its augmentation and learning rate adapted, and the class rows to copy."""
    classes = plan.card.classes
    augmentation = limit_augmentation(
        plan.recipe.augmentation, collect_crops(data.train, data.cache), classes
    )
    recipe = msgspec.structs.replace(plan.recipe, augmentation=augmentation)
    zero_shot_map50, class_rows = 0.0, {}
    if initial_model:
        detector = Detector.from_card(
            initial_model.card.to_one_pass(),
            create_torch_runtime(build_network(initial_model), device),
        )
        probe = probe_pretrained(detector, data.train, data.cache, classes)
        # A Boxwright model scores high on its own training images, which does not measure the
        # pretrained knowledge that it may lose.
        inherited_map50 = initial_model.card.zero_shot_map50
        zero_shot_map50 = probe.zero_shot_map50 if inherited_map50 is None else inherited_map50
        recipe, class_rows = protect_pretrained(recipe, zero_shot_map50), probe.class_rows
        plan = replace(plan, starts_able=probe.zero_shot_map50 >= FAMILIAR_MAP50)
    card = replace(plan.card, zero_shot_map50=zero_shot_map50)
    return replace(plan, recipe=recipe, card=card), class_rows


def _run_as_main(
    run_directory: RunDirectory,
    plan: Plan,
    data: RunData,
    on_event: Callable[[TrainingEvent], None],
    should_stop: Callable[[], bool],
    start_time: float,
    foundation: FoundationModels | None = None,
) -> RunFinished:
    with init_distributed() as distributed:
        if distributed.world_size > 1:
            data.cache.should_stop = lambda: False  # the ranks stop together, between steps
            distributed.broadcast_bytes(msgspec.json.encode(plan))
            distributed.broadcast_bytes(str(run_directory.path.absolute()).encode())
            distributed.broadcast_bytes(
                encode_samples(data.untiled_train, data.untiled_validation, run_directory.path)
            )
        return _run_rank(
            run_directory, plan, data, distributed, on_event, should_stop, start_time, foundation
        )


def _run_rank(
    run_directory: RunDirectory,
    plan: Plan,
    data: RunData,
    distributed: Distributed,
    on_event: Callable[[TrainingEvent], None],
    should_stop: Callable[[], bool],
    start_time: float,
    foundation: FoundationModels | None = None,
) -> RunFinished:
    device = find_device(get_local_device(plan.device))
    try:
        with reuse_freed_memory():
            return run_from_checkpoint(
                RunContext(
                    run_directory,
                    plan,
                    data,
                    device,
                    distributed,
                    on_event,
                    should_stop,
                    foundation,
                ),
                start_time,
            )
    finally:
        device.release_memory()

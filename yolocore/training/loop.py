"""The training loop: steps, validation, checkpoints, and recovery from failures."""

import itertools
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from typing import Any

import msgspec
from torch import Tensor

from yolocore import cuda_graphs
from yolocore.data.sample import Sample
from yolocore.errors import InputError, Stopped
from yolocore.language import tr
from yolocore.training.best_model import BestModel
from yolocore.training.checkpoint import (
    DivergedError,
    extract_model,
    load_checkpoint,
    restore_learner,
    save_checkpoint,
    save_initial_checkpoint,
)
from yolocore.training.context import RunContext
from yolocore.training.dataloader import BatchTensors, DataLoader
from yolocore.training.events import ImagePreview, RunFinished, RunStarted, Step, Validation
from yolocore.training.learner import Learner
from yolocore.training.memory import is_out_of_memory
from yolocore.training.pseudo_labels import get_pseudo_labelled
from yolocore.training.step_log import StepLog

CHECKPOINT_SECONDS = 30


def run_from_checkpoint(context: RunContext, start_time: float) -> RunFinished:
    """Train to completion. Every round starts here, and so do resumed and rolled-back runs."""
    state_overrides: dict[str, Any] = {}
    while True:
        loop = _Loop(context, state_overrides, start_time)
        try:
            with context.device.as_current():
                if finished := loop.run_attempt():
                    return finished
        except DivergedError:
            state_overrides |= _recover_from_divergence(context, loop.device.precision)
        except Exception as error:
            if not is_out_of_memory(error):
                context.report_unreadable()
                raise
            state_overrides |= _recover_from_out_of_memory(context, loop.state.batch)
        state_overrides["seconds"], start_time = loop.state.seconds, time.monotonic()
        del loop
        context.device.release_memory()


def _recover_from_divergence(context: RunContext, precision: str) -> dict[str, Any]:
    if precision == "float32":
        raise InputError(
            tr(
                "The loss is NaN or infinite, even in float32. Undo any changes to the loss "
                "settings."
            )
        ) from None
    context.emit_notice(
        tr(
            "The loss became NaN or infinite in {precision}. Training continues in float32 "
            "from the last checkpoint.",
            precision=precision,
        )
    )
    return {"float32": True}


def _recover_from_out_of_memory(context: RunContext, batch_size: int) -> dict[str, Any]:
    if batch_size == 1 or context.distributed.world_size > 1:
        raise InputError(
            tr(
                "The device ran out of memory at batch size {batch_size}. Choose a smaller model, "
                "image size or batch size.",
                batch_size=batch_size,
            )
        ) from None
    context.emit_notice(
        tr(
            "The device ran out of memory. Training continues with batch size {batch_size}.",
            batch_size=batch_size // 2,
        )
    )
    return {"batch": batch_size // 2}


class _Loop:
    """One attempt at a round, from its checkpoint with `state_overrides` applied."""

    def __init__(
        self, context: RunContext, state_overrides: dict[str, Any], start_time: float
    ) -> None:
        self._context, self._plan = context, context.plan
        self._is_main = context.distributed.is_main
        self._world_size = context.distributed.world_size
        self._tensors, state = load_checkpoint(context)
        self.state = replace(state, **state_overrides)
        self.state.batch = max(1, self.state.batch // self._world_size) * self._world_size
        self.device = (
            replace(context.device, precision="float32") if self.state.float32 else context.device
        )
        self._last_tick_time = start_time
        self._is_stopping = False

    def run_attempt(self) -> RunFinished | None:
        """Return the run's result, or None if the checkpoint now begins another round."""
        context, state = self._context, self.state
        best_model, learner = BestModel(context, self.device), None
        try:
            self._emit_started()
            local_batch_size = state.batch // self._world_size
            dataloader = DataLoader(
                self._plan,
                context.data,
                self.device,
                local_batch_size,
                context.emit_notice,
                self._get_pseudo_labelled(),
            )
            learner = self._make_learner(dataloader)
            self._run_steps(learner, dataloader, best_model)
            if state.round_index + 1 < len(self._plan.round_ends):
                best_model.finish_round(learner, state)
                state.add_elapsed_time(self._take_elapsed_seconds())
                state.round_index += 1
                save_initial_checkpoint(context.run_directory, learner.ema.network, state)
                return None
            if self._is_main:
                best_model.finalize_model(learner, state)
        except Stopped:
            if self._is_main and learner:
                save_checkpoint(context.run_directory, learner, state)
                best_model.save_if_unscored(learner, state)
        state.add_elapsed_time(self._take_elapsed_seconds())
        if self._is_main:
            return best_model.save_result(state)
        return RunFinished(None, None, None, state.seconds, self._is_stopping)

    def _get_pseudo_labelled(self) -> list[Sample]:
        def add_elapsed_time() -> None:
            self.state.add_elapsed_time(self._take_elapsed_seconds())

        if not (round_index := self.state.round_index):
            return []
        model = extract_model(self._tensors, self._context)
        return get_pseudo_labelled(self._context, round_index, model, add_elapsed_time)

    def _make_learner(self, dataloader: DataLoader) -> Learner:
        context = self._context
        learner = restore_learner(self._tensors, context, self.device, dataloader.render_images)
        self._tensors = {}
        if self._world_size == 1 and self.device.kind == "cuda":
            learner.use_cuda_graphs(cuda_graphs.capture_graph, context.emit_notice)
        elif self._world_size == 1 and self.device.kind == "cpu":
            learner.install_stop_hooks(context.should_stop)
        return learner

    def _emit_started(self) -> None:
        run_directory, device = self._context.run_directory, self.device
        if self._is_main:
            run_directory.truncate_curves(self.state.step)
            curves = run_directory.load_curve(Step), run_directory.load_curve(Validation)
            device_info = device.name, device.precision, device.memory_bytes
            self._context.on_event(
                RunStarted(run_directory.path, self._plan, *device_info, *curves)
            )

    def _run_steps(self, learner: Learner, dataloader: DataLoader, best_model: BestModel) -> None:
        context, state = self._context, self.state
        preview = dataloader.render_preview(state.images)
        context.on_event(ImagePreview(is_validation=False, items=preview.to_labelled_images()))
        state.add_elapsed_time(self._take_elapsed_seconds())
        log, checkpoint_seconds = StepLog(context, state), state.seconds
        with closing(dataloader.iter_batches(state, context.distributed.rank)) as batches:
            try:
                while state.get_round_progress(self._plan) < 1 and not self._is_stopping:
                    if state.is_validation_due(self._plan, best_model.validation_image_count):
                        log.flush_steps()
                        self._run_validation(best_model, learner)
                    if state.seconds - checkpoint_seconds >= CHECKPOINT_SECONDS:
                        log.flush_steps()
                        checkpoint_seconds = state.seconds
                        if self._is_main:
                            save_checkpoint(context.run_directory, learner, state)
                    log.add_step(
                        state, self._run_step(learner, batches, best_model.seconds_to_finish)
                    )
            except Stopped:
                self._is_stopping = True
        log.flush_steps()
        if self._is_stopping and state.progress < 1:
            raise Stopped

    def _run_validation(self, best_model: BestModel, learner: Learner) -> None:
        if self._is_main:
            start_time = time.monotonic()
            try:
                best_model.run_validation(learner, self.state)
            except Stopped:
                if self._world_size == 1:  # several ranks stop together, after their next step
                    raise
            # A CPU run of fixed length must be reproducible, so it cannot depend on the clock.
            if self.device.kind != "cpu" or self._plan.total_seconds:
                self.state.postpone_validation(time.monotonic() - start_time)
        self.state.record_validation()

    def _run_step(
        self, learner: Learner, batches: Iterator[BatchTensors], reserved_seconds: float
    ) -> Tensor:
        """Make one update. A timed run leaves `reserved_seconds` for its finalization."""
        plan, state = self._plan, self.state
        warmup_fraction = state.get_warmup_fraction(plan)
        max_batch_count = plan.recipe.images_per_update / state.batch
        batch_count = round(1 + warmup_fraction * max(0, max_batch_count - 1))
        losses = learner.run_step(
            itertools.islice(batches, batch_count),
            state.step + 1,
            state.get_round_progress(plan),
            warmup_fraction,
        )
        state.record_step(
            plan, batch_count * state.batch, self._take_elapsed_seconds(), reserved_seconds
        )
        # The ranks' clocks differ, so all use rank 0's.
        timing = state.progress, state.seconds, state.validate_after_seconds
        payload = msgspec.json.encode((timing, self._context.should_stop()))
        timing, self._is_stopping = msgspec.json.decode(
            self._context.distributed.broadcast_bytes(payload)
        )
        state.progress, state.seconds, state.validate_after_seconds = timing
        return losses

    def _take_elapsed_seconds(self) -> float:
        previous_time, self._last_tick_time = self._last_tick_time, time.monotonic()
        return self._last_tick_time - previous_time

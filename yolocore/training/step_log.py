"""Logging of each step's losses without stalling the GPU."""

from collections import deque
from dataclasses import replace

import torch
from torch import Tensor

from yolocore.training.checkpoint import DivergedError
from yolocore.training.context import RunContext
from yolocore.training.state import TrainState

_STEPS_IN_FLIGHT = 10


class StepLog:
    """Converts losses to `Step` events and rows of steps.csv.

    On CUDA a step is reported a few steps late. The host waits only for that old step, so the GPU
    always has work queued.
    """

    def __init__(self, context: RunContext, initial_state: TrainState) -> None:
        self._context, self._initial_state = context, replace(initial_state)
        self._pending: deque[tuple[TrainState, Tensor, torch.cuda.Event | None]] = deque()

    def add_step(self, state: TrainState, losses: Tensor) -> None:
        on_host = losses.to("cpu", non_blocking=losses.is_cuda)
        copy_event = torch.cuda.current_stream().record_event() if losses.is_cuda else None
        self._pending.append((replace(state), on_host, copy_event))
        self.flush_steps(max_pending=_STEPS_IN_FLIGHT if losses.is_cuda else 0)

    def flush_steps(self, max_pending: int = 0) -> None:
        """Report all but the latest `max_pending` steps."""
        context = self._context
        while len(self._pending) > max_pending:
            state, local_losses, copy_event = self._pending.popleft()
            if copy_event:
                copy_event.synchronize()
            losses = context.distributed.reduce_mean(local_losses)
            if not losses.isfinite().all():
                raise DivergedError
            if context.distributed.is_main:
                step = state.to_step_event(context.plan, self._initial_state, *losses.tolist())
                context.run_directory.append_point(step)
                context.on_event(step)
        context.report_unreadable()

"""A training step as two CUDA graphs, so that Python launches no kernels and never synchronizes.

One graph augments a batch and runs it forward and backward. The other applies the gradients. They
are separate because the stock recipe accumulates several batches into one update. Each wraps an
eager function, and falls back to it unless their results match.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor

from yolocore.cuda_graphs import Recorder, is_close
from yolocore.language import tr
from yolocore.training.memory import is_out_of_memory

Backward = Callable[[Tensor, Tensor], Tensor]  # (images, targets) to the loss terms


class _GraphedFunction:
    def __init__(self, recorder: Recorder[Any], notify: Callable[[str], None]) -> None:
        self._recorder, self._notify = recorder, notify
        self._replay: Callable[[], Any] | None = None
        self._has_failed = False

    @property
    def is_replaying(self) -> bool:
        return self._replay is not None

    @contextmanager
    def _guard_capture(self, state: list[Tensor]) -> Iterator[Callable[[], None]]:
        """Yield a function that restores `state`. A block that sets no `_replay` has failed."""
        self._replay = None  # frees the old graph first
        snapshot = [tensor.detach().clone() for tensor in state]

        @torch.no_grad()
        def restore_state() -> None:
            torch._foreach_copy_(state, snapshot)

        try:
            yield restore_state
        except RuntimeError as error:
            if is_out_of_memory(error):
                raise
        finally:
            restore_state()
        if self._replay is None:
            self._has_failed = True
            self._notify(
                tr("CUDA graph replay failed its self-test, so the slower eager mode is used.")
            )


class GraphedBackward(_GraphedFunction):
    """Augmentation, forward and backward pass, with the targets padded to a fixed length.

    `eager` adds to `gradients` and modifies `buffers`. Capturing leaves both unchanged.
    """

    def __init__(
        self,
        eager: Backward,
        gradients: list[Tensor],
        buffers: list[Tensor],
        recorder: Recorder[Any],
        notify: Callable[[str], None],
    ) -> None:
        super().__init__(recorder, notify)
        self._eager, self._gradients, self._buffers = eager, gradients, buffers
        self._images = self._targets = torch.empty(0)  # the graph's inputs

    def __call__(self, images: Tensor, targets: Tensor) -> Tensor:
        fits = images.shape == self._images.shape and len(targets) <= len(self._targets)
        if not (fits or self._has_failed):
            self._capture_graph(images, targets)
        if not self._replay:
            return self._eager(images, targets)
        return self._replay_graph(self._replay, images, targets)

    def invalidate_graph(self) -> None:
        """Force a new capture, since the behavior of `eager` has changed."""
        self._images = torch.empty(0)

    def _replay_graph(
        self, replay: Callable[[], Tensor], images: Tensor, targets: Tensor
    ) -> Tensor:
        self._images.copy_(images)
        self._targets.zero_()[: len(targets)] = targets
        return replay().clone()

    def _capture_graph(self, images: Tensor, targets: Tensor) -> None:
        eager, gradients = self._eager, self._gradients
        with self._guard_capture([*gradients, *self._buffers]) as restore_state:

            def compute_outputs(run: Callable[[], Tensor]) -> tuple[Tensor, Tensor]:
                restore_state()
                torch._foreach_zero_(gradients)
                return run(), _flatten_tensors(gradients)

            # Capture and check use different inputs, so that a graph that ignores them fails.
            static_images = self._images = images.flip(0)
            static_targets = self._targets = targets.new_zeros(
                (2 * len(targets) + 64, targets.shape[1])
            )
            expected = compute_outputs(lambda: eager(images, targets))
            replay = self._recorder(lambda: eager(static_images, static_targets))
            actual = compute_outputs(lambda: self._replay_graph(replay, images, targets))
            if is_close(actual[0], expected[0]) and is_close(actual[1], expected[1], tolerance=0.2):
                self._replay = replay


class GraphedUpdate(_GraphedFunction):
    """The update by Muon, AdamW or SGD, and of the EMA. `state` lists all that `eager` modifies."""

    def __init__(
        self,
        eager: Callable[[], None],
        weights: list[Tensor],
        state: list[Tensor],
        recorder: Recorder[Any],
        notify: Callable[[str], None],
    ) -> None:
        super().__init__(recorder, notify)
        self._eager, self._weights, self._state = eager, weights, state

    def __call__(self) -> None:
        if not (self._replay or self._has_failed):
            self._capture_graph()
        (self._replay or self._eager)()

    def _capture_graph(self) -> None:
        with self._guard_capture(self._state) as restore_state:
            initial_weights = _flatten_tensors(self._weights)

            def compute_delta(run: Callable[[], None]) -> Tensor:
                restore_state()
                run()
                return _flatten_tensors(self._weights) - initial_weights

            replay = self._recorder(self._eager)
            if is_close(compute_delta(replay), compute_delta(self._eager)):
                self._replay = replay


def _flatten_tensors(tensors: list[Tensor]) -> Tensor:
    return torch.cat([tensor.detach().flatten() for tensor in tensors]).nan_to_num(0, 0, 0)

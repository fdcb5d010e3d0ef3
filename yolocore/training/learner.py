"""The network with its loss, optimizers and EMA, and one training step on them."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, cast

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from yolocore.cuda_graphs import Recorder
from yolocore.devices import DTYPES, Device
from yolocore.errors import Stopped
from yolocore.loss.loss import Loss
from yolocore.model.blocks import fold_batch_norm
from yolocore.model.network import YOLOv5, to_network_input
from yolocore.training.cuda_graph_step import Backward, GraphedBackward, GraphedUpdate
from yolocore.training.ema import ModelEMA
from yolocore.training.muon import Muon
from yolocore.training.optimizer import is_for_muon, make_optimizer, set_lr
from yolocore.training.settings import Plan

EMA_KEY = "average"  # the EMA's name in a checkpoint
_MAX_GRADIENT_NORM = 10.0
Render = Callable[[Tensor], Tensor]  # `DataLoader.render_images`


def get_memory_format(device: Device) -> torch.memory_format:
    """Return channels-last, which is faster, unless `device` is MPS.

    There, batch norm's gradients are wrong in that format (pytorch issue 175189).
    """
    return torch.contiguous_format if device.kind == "mps" else torch.channels_last


class Learner:
    """The mutable state of training. It takes ownership of `network`."""

    def __init__(
        self,
        network: YOLOv5,
        plan: Plan,
        device: Device,
        world_size: int = 1,
        render: Render = lambda pixels: pixels,
    ) -> None:
        self.device, self.recipe = device, plan.recipe
        self.network = network.to(device.id, memory_format=get_memory_format(device)).train()  # type: ignore[call-overload]
        self.ema = ModelEMA(network, self.recipe)
        for layer in network.backbone.layers[: self.recipe.frozen_layers]:
            fold_batch_norm(layer)
        for module in network.modules():
            if isinstance(module, nn.BatchNorm2d) and self.recipe.norm_momentum:
                module.momentum = self.recipe.norm_momentum
        self.loss = Loss(self.recipe.loss, plan.card.anchors).to(device.id)
        self.optimizer = make_optimizer(network, self.recipe)
        self._weights: list[Tensor] = [
            parameter for parameter in network.parameters() if parameter.requires_grad
        ]
        # A CUDA graph and Muon require the gradients to keep their memory addresses.
        self._gradients = [torch.zeros_like(weight) for weight in self._weights]
        for weight, gradient in zip(self._weights, self._gradients, strict=True):
            weight.grad = gradient
        kernels = (
            parameter
            for name, parameter in network.named_parameters()
            if is_for_muon(name, parameter, self.recipe)
        )
        self._muon = Muon(kernels, self.recipe.momentum, DTYPES[device.precision])
        self._muon_lr = torch.zeros((), device=device.id)
        # A forward pass modifies these, so a cancelled step must restore them.
        self._buffers = [*network.buffers(), self.loss.balance]
        self._buffer_snapshot: list[Tensor] = []
        scaler = torch.GradScaler(device.kind, enabled=device.precision == "float16")
        wrapped_network = DistributedDataParallel(network) if world_size > 1 else network
        # Neither refers to the learner, so that its memory is freed as soon as it is dropped.
        self.backward: Backward = partial(
            _run_backward, wrapped_network, self.loss, scaler, device, world_size, render
        )
        self.update: Callable[[], None] = partial(
            _apply_gradients,
            self._muon,
            self._muon_lr,
            self.optimizer,
            scaler,
            self.ema,
            self._gradients,
        )
        self._pending_capture: tuple[Recorder[Any], Callable[[str], None]] | None = None

    def use_cuda_graphs(self, recorder: Recorder[Any], notify: Callable[[str], None]) -> None:
        self.backward = GraphedBackward(
            self.backward, self._gradients, self._buffers, recorder, notify
        )
        self._pending_capture = recorder, notify

    def install_stop_hooks(self, should_stop: Callable[[], bool]) -> None:
        """Poll `should_stop` between layers, since a large model's step takes seconds on a CPU."""

        def check_stop(*_: object) -> None:
            if should_stop():
                raise Stopped

        self._buffer_snapshot = [tensor.clone() for tensor in self._buffers]
        for module in self.network.modules():
            if isinstance(module, nn.Conv2d) and module.kernel_size != (1, 1):
                module.register_forward_pre_hook(check_stop)
                if module.weight.requires_grad:
                    module.weight.register_hook(check_stop)

    def run_step(
        self,
        batches: Iterable[tuple[Tensor, Tensor]],
        update_count: int,
        progress: float,
        warmup_fraction: float,
    ) -> Tensor:
        """Make one update from `batches`, and return lbox, lobj and lcls.

        A step that is stopped changes nothing.
        """
        if self.network.training and progress >= self.recipe.freeze_norm_from:
            self._freeze_batch_norm()
        if self._buffer_snapshot:
            torch._foreach_copy_(self._buffer_snapshot, self._buffers)
        try:
            parts = torch.stack([self.backward(*batch) for batch in batches]).mean(0)
        except Stopped:
            torch._foreach_zero_(self._gradients)
            if self._buffer_snapshot:
                torch._foreach_copy_(self._buffers, self._buffer_snapshot)
            raise
        self._muon_lr.fill_(set_lr(self.optimizer, self.recipe, progress, warmup_fraction))
        self.ema.set_decay(update_count)
        self.update()
        # The optimizer's state exists only after the first update. A graph would freeze SGD's
        # momentum, which rises during the warm-up.
        if self._pending_capture and (self.recipe.optimizer != "sgd" or warmup_fraction == 1):
            slots = [
                slot
                for parameter_state in self.optimizer.state.values()
                for slot in parameter_state.values()
            ]
            updated_weights = [*self._weights, *self.ema.averages]
            modified_tensors = [*updated_weights, *self._gradients, *self._muon.buffers(), *slots]
            self.update = GraphedUpdate(
                self.update, updated_weights, modified_tensors, *self._pending_capture
            )
            self._pending_capture = None
        return parts

    def _freeze_batch_norm(self) -> None:
        """Normalize by the running statistics from now on, as inference does.

        A small batch's statistics are noisy, and the last steps should fit the weights to the real
        ones.
        """
        self.network.eval()
        if isinstance(self.backward, GraphedBackward):
            self.backward.invalidate_graph()

    def state_dict(self) -> dict[str, Tensor]:
        state = self._collect_modules().state_dict()
        for index, slots in self.optimizer.state_dict()["state"].items():
            state |= {f"optimizer.{index}.{slot}": tensor for slot, tensor in slots.items()}
        return state

    def load_state_dict(self, state: dict[str, Tensor]) -> None:
        modules, parameters = self._collect_modules(), _list_parameters(self.optimizer)
        modules.load_state_dict({name: state[name] for name in modules.state_dict()})
        slots: dict[int, dict[str, Tensor]] = {}
        for name, tensor in state.items():
            if name.startswith("optimizer."):
                _, index, slot = name.split(".")
                # A fused optimizer needs its state laid out in memory as the parameter is.
                destination = torch.empty_like(parameters[int(index)]) if tensor.ndim else tensor
                slots.setdefault(int(index), {})[slot] = destination.copy_(tensor)
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": slots})

    def _collect_modules(self) -> nn.Module:
        return nn.ModuleDict(
            {
                "network": self.network,
                EMA_KEY: self.ema.network,
                "loss": self.loss,
                "muon": self._muon,
            }
        )


def _run_backward(
    network: nn.Module,
    loss: Loss,
    scaler: torch.GradScaler,
    device: Device,
    world_size: int,
    render: Render,
    images: Tensor,
    targets: Tensor,
) -> Tensor:
    """Accumulate one batch's gradients, and return the loss terms."""
    dtype = DTYPES[device.precision]
    inputs = to_network_input(render(images), dtype).contiguous(
        memory_format=get_memory_format(device)
    )
    with torch.autocast(device.kind, dtype, enabled=dtype != torch.float32, cache_enabled=False):
        levels = network(inputs)
    total, parts = loss.forward(levels, targets)
    # DDP averages the gradients of the ranks, where a single process would sum them.
    scaler.scale(total * world_size).backward()
    return parts


def _apply_gradients(
    muon: Muon,
    muon_lr: Tensor,
    optimizer: torch.optim.Optimizer,
    scaler: torch.GradScaler,
    ema: ModelEMA,
    gradients: list[Tensor],
) -> None:
    """Apply the gradients, and clear them."""
    if scaler.is_enabled():
        # The scaler inspects only the optimizer's gradients, so an overflow in Muon's is copied
        # into one of those. Both then skip the step, and the scale is reduced.
        zero_or_nan = 0 * nn.utils.get_total_norm(gradients, torch.inf)
        cast(Tensor, _list_parameters(optimizer)[0].grad).add_(zero_or_nan)
        muon.step(muon_lr, is_finite=zero_or_nan.isfinite().float())
    else:
        muon.step(muon_lr)
    scaler.unscale_(optimizer)
    nn.utils.clip_grad_norm_(
        _list_parameters(optimizer), _MAX_GRADIENT_NORM, foreach=not muon_lr.is_mps
    )
    scaler.step(optimizer)
    scaler.update()
    ema.update_averages()
    torch._foreach_zero_(gradients)


def _list_parameters(optimizer: torch.optim.Optimizer) -> list[Tensor]:
    return [parameter for group in optimizer.param_groups for parameter in group["params"]]

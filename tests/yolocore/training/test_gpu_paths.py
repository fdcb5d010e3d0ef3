"""The GPU training paths, on the CPU where possible, and on a GPU if there is one."""

import functools
import itertools
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from tests.support.synthetic_images import SHAPES, draw_shapes
from tests.yolocore.doubles import capture_stale, capture_unsupported
from yolocore import cuda_graphs
from yolocore.data.settings import Augmentation
from yolocore.devices import Device, find_device
from yolocore.evaluation.evaluate import evaluate
from yolocore.inference.detector import Detector
from yolocore.model.network import YOLOv5
from yolocore.training import gpu_augmenter, learner
from yolocore.training.dataloader import DataLoader, RunData
from yolocore.training.events import Notice
from yolocore.training.gpu_augmenter import GpuAugmenter
from yolocore.training.learner import Learner
from yolocore.training.optimizer import is_for_muon, set_lr
from yolocore.training.planner import make_plan
from yolocore.training.settings import TrainOptions
from yolocore.training.state import TrainState
from yolocore.training.trainer import train

DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)]
CPU = Device("cpu", "CPU", "float32")
aten = torch.ops.aten
HOST_SYNC_OPERATORS = {aten._local_scalar_dense, aten.nonzero, aten.equal, aten.lift_fresh}


class Tape(TorchDispatchMode):
    """Records torch's operations with their tensors and scalars, as a CUDA graph does.

    It rejects what a graph rejects: reading a result on the host, and uploading a new tensor.
    """

    def __init__(self):
        super().__init__()
        self.calls = []

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        kind = operation.overloadpacket
        is_indexing = kind in (aten.index, aten.index_put_, aten.index_put)
        by_mask = is_indexing and any(i is not None and i.dtype == torch.bool for i in args[1])
        assert kind not in HOST_SYNC_OPERATORS, operation
        assert not by_mask
        result = operation(*args, **(kwargs or {}))
        if not operation.is_view and operation.namespace == "aten":
            self.calls.append((operation, args, kwargs or {}, result))
        return result


def capture_on_tape(function):
    """Emulate `capture_graph`: the replay runs none of the Python code of `function`."""
    with Tape() as tape:
        result = function()

    @torch.no_grad()
    def replay_tape():
        for operation, args, kwargs, outputs in tape.calls:
            fresh = operation(*args, **kwargs)
            for old, new in zip(tree_leaves(outputs), tree_leaves(fresh), strict=True):
                if old is not None and old is not new:
                    old.data.copy_(new)
        return result

    return replay_tape


def make_loader(shapes, batch=4, **options):
    plan = make_plan(shapes[0], SHAPES, TrainOptions(image_size=96, batch=4, **options), None, CPU)
    return plan, DataLoader(plan, RunData(plan, *shapes, lambda: False), CPU, batch, print)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("max_atlas_bytes", [0, 2**30], ids=["streamed", "resident"])
@pytest.mark.parametrize(
    "augmentation", [Augmentation(), Augmentation(mosaic=0.5, fill=True, hue=0.1)]
)
def test_torch_augmentation_matches_opencv(shapes, device, max_atlas_bytes, augmentation):
    stream = make_loader(shapes)[1].stream
    augmenter = GpuAugmenter(stream, shapes[0], device, max_atlas_bytes, batch_size=16)
    assert augmenter.is_resident == bool(max_atlas_bytes)
    for start in (0, 16, 32):
        layouts, targets = augmenter.upload_batch(augmenter.prepare_batch(start, 16, augmentation))
        images = augmenter.render_layouts(layouts)
        expected = stream.render_batch(start, 16, augmentation)
        assert np.abs(images.cpu().numpy().astype(int) - expected.images).mean((1, 2, 3)).max() < 2
        assert np.array_equal(targets.cpu(), expected.targets)


def test_an_augmenter_is_used_only_if_it_passes_its_check(shapes, monkeypatch):
    (_, loader), notices = make_loader(shapes, batch=2), []
    with monkeypatch.context() as broken:
        broken.setattr(gpu_augmenter, "_apply_color_tables", lambda tables, rgb: rgb.flip(-1))
        loader.use_augmenter(GpuAugmenter(loader.stream, shapes[0], "cpu", 0, 2), notices.append)
    assert loader.augmenter is None
    assert len(notices) == 1
    loader.use_augmenter(GpuAugmenter(loader.stream, shapes[0], "cpu", 2**30, 2), notices.append)
    assert loader.augmenter
    layouts, _ = next(loader.iter_batches(TrainState(4, False), rank=1))
    assert loader.render_images(layouts).shape == (2, 64, 96, 3)


def run_four_steps(recorder, shapes, device="cpu", preset="default"):
    """Run four steps of two batches, at changing learning rates.

    In the default recipe batch norm freezes before the third. The last outgrows the padding.
    """
    torch.manual_seed(0)
    (plan, loader), notices, losses = make_loader(shapes, preset=preset), [], []
    loader.use_augmenter(GpuAugmenter(loader.stream, shapes[0], device, 0, 4), notices.append)
    target_device = replace(find_device(device), precision="float32")
    trained = Learner(YOLOv5("v7", "n", 2), plan, target_device, render=loader.render_images)
    if recorder:
        trained.use_cuda_graphs(recorder, notices.append)
    batches = loader.iter_batches(TrainState(4, False))
    for step in range(4):
        copies = 30 if step == 3 else 1
        step_batches = (
            (images, boxes.repeat(copies, 1)) for images, boxes in itertools.islice(batches, 2)
        )
        losses += trained.run_step(
            step_batches, 50 * step + 1, progress=0.62 + step / 10, warmup_fraction=1
        ).tolist()
    return trained, notices, losses


@pytest.fixture(scope="module")
def eager_run(shapes):
    """A function of the device and preset that returns `run_four_steps` without graphs, cached."""
    return functools.cache(lambda device, preset: run_four_steps(None, shapes, device, preset))


def assert_same_state(first, second):
    for (name, actual), expected in zip(
        first.state_dict().items(), second.state_dict().values(), strict=True
    ):
        assert torch.allclose(actual, expected, rtol=0.01, atol=2e-4), name


@pytest.mark.slow
@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("preset", ["default", "stock"])
def test_replayed_steps_match_eager_steps(shapes, eager_run, device, preset):
    recorder = cuda_graphs.capture_graph if device == "cuda" else capture_on_tape
    graphed, notices, losses = run_four_steps(recorder, shapes, device, preset)
    eager, _, expected = eager_run(device, preset)
    assert graphed.backward.is_replaying
    assert graphed.update.is_replaying
    assert notices == []
    assert losses == pytest.approx(expected, rel=0.01)
    assert graphed.network.backbone.layers[0].norm.num_batches_tracked == (
        4 if preset == "default" else 8
    )
    if device == "cpu":  # a GPU sums in no fixed order, and so drifts
        assert_same_state(graphed, eager)


@pytest.mark.slow
@pytest.mark.parametrize("recorder", [capture_stale, capture_unsupported])
def test_a_graph_that_fails_its_check_falls_back(shapes, eager_run, recorder):
    trained, notices, losses = run_four_steps(recorder, shapes)
    assert not trained.backward.is_replaying
    assert not trained.update.is_replaying
    assert len(notices) == 2
    assert losses == eager_run("cpu", "default")[2]


@pytest.mark.slow
def test_the_mps_memory_format_matches_channels_last(shapes, eager_run, monkeypatch):
    expected = eager_run("cpu", "default")[2]
    on_mps = learner.get_memory_format(Device("mps", "Apple GPU", "float32"))
    monkeypatch.setattr(learner, "get_memory_format", lambda device: on_mps)
    is_contiguous = []
    with torch.nn.modules.module.register_module_forward_pre_hook(
        lambda module, inputs: (
            is_contiguous.append(inputs[0].is_contiguous())
            if isinstance(module, torch.nn.BatchNorm2d)
            else None
        )
    ):
        assert run_four_steps(None, shapes)[2] == pytest.approx(expected, rel=0.01)
    assert set(is_contiguous) == {True}


@pytest.mark.cuda
def test_gpu_training_uses_every_fast_path_and_releases_its_memory(shapes, tmp_path):
    events, options = [], TrainOptions(image_size=96, epochs=150, device="cuda")
    finished = train(*shapes, SHAPES, tmp_path / "run", options, on_event=events.append)
    assert not [event for event in events if isinstance(event, Notice)]
    assert torch.cuda.memory_reserved() < 256 * 2**20
    assert (
        evaluate(Detector.load(finished.model, "cuda"), draw_shapes(tmp_path, 20, seed=1)).map50
        > 0.85
    )


@pytest.mark.parametrize("preset", ["default", "stock"])
def test_cpu_training_never_queries_a_broken_gpu(shapes, tmp_path, monkeypatch, preset):
    def raise_error(*_):
        raise RuntimeError("CUDA error: out of memory")

    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: torch.device("cuda"))
    monkeypatch.setattr(torch.accelerator, "current_stream", raise_error)
    monkeypatch.setattr(torch.cuda, "_lazy_init", raise_error)
    options = TrainOptions(image_size=64, epochs=1, batch=2, device="cpu", preset=preset)
    assert train(shapes[0][:4], [], SHAPES, tmp_path / "run", options).model.exists()


@pytest.mark.parametrize("device", DEVICES)
def test_float16_overflow_in_a_muon_kernel_skips_the_step_and_halves_the_scale(shapes, device):
    plan, _ = make_loader(shapes)
    trained = Learner(YOLOv5("v7", "n", 2), plan, replace(find_device(device), precision="float16"))
    scaler = trained.update.args[3]
    scaler.scale(torch.ones((), device=device))
    initial_scale = scaler.get_scale()
    parameters = dict(trained.network.named_parameters())
    for parameter in parameters.values():
        if parameter.grad is not None:
            parameter.grad.normal_()
    kernel = next(p for name, p in parameters.items() if is_for_muon(name, p, plan.recipe))
    kernel.grad[0, 0, 0, 0] = torch.inf
    before = [parameter.clone() for parameter in parameters.values()]
    trained._muon_lr.fill_(set_lr(trained.optimizer, plan.recipe, 0, 1))
    trained.update()
    assert scaler.get_scale() == initial_scale / 2
    assert all(map(torch.equal, before, parameters.values()))
    assert not any(momentum.any() for momentum in trained._muon.buffers())

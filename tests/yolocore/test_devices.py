from types import SimpleNamespace
from unittest.mock import Mock

import pytest
import torch

from app.services.system.diagnostics import run_diagnostics
from yolocore import devices
from yolocore.cuda_graphs import is_close
from yolocore.devices import find_device
from yolocore.errors import InputError

NO_KERNELS = RuntimeError("CUDA error: no kernel image is available for execution on the device\n…")


@pytest.fixture
def mock_gpus(monkeypatch):
    """A function that mocks GPUs: each a name, a capability, and an error or output transform."""
    real_step = devices._run_self_test

    def patch_torch(*gpus):
        def get_gpu(device):
            return gpus[int(str(device).removeprefix("cuda:"))]

        def get_properties(index):
            name, (major, _), _ = get_gpu(index)
            return SimpleNamespace(name=name, major=major, total_memory=8 * 2**30)

        def run_self_test(device_id, precision):
            output = real_step("cpu", "float32")
            outcome = None if device_id == "cpu" else get_gpu(device_id)[2]
            if isinstance(outcome, Exception):
                raise outcome
            return outcome(output, precision) if outcome else output

        monkeypatch.setattr(devices, "_run_self_test", run_self_test)
        monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
        monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
        monkeypatch.setattr(torch.cuda, "device_count", lambda: len(gpus))
        monkeypatch.setattr(torch.cuda, "get_device_properties", get_properties)
        monkeypatch.setattr(torch.cuda, "get_device_capability", lambda device: get_gpu(device)[1])
        monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: ["sm_75", "sm_86", "sm_90a"])
        monkeypatch.setattr(torch.cuda, "mem_get_info", lambda device: (5 * 2**30, 8 * 2**30))
        monkeypatch.setattr(torch.cuda, "memory_reserved", lambda device: 2**30)
        monkeypatch.setattr(torch.cuda, "set_per_process_memory_fraction", set_limit := Mock())
        return set_limit

    devices._validate_device.cache_clear()
    yield patch_torch
    devices._validate_device.cache_clear()


@pytest.mark.parametrize(
    ("gpu", "message"),
    [
        (("GTX 1080", (6, 1), NO_KERNELS), "older than .* CUDA 12.6"),
        (("RTX 5090", (12, 0), NO_KERNELS), "newer than .* newest CUDA build"),
        (("RTX 3060", (8, 6), RuntimeError("CUDA error: out of memory")), "memory is full"),
        (("RTX 4060", (8, 9), RuntimeError("unknown error\nmore")), r"\(unknown error\)\. Update"),
        (("RTX 3060", (8, 6), lambda answer, precision: answer * 0), "wrong answers"),
    ],
)
def test_a_gpu_that_fails_its_self_test_falls_back_to_the_cpu_with_a_reason(
    mock_gpus, gpu, message
):
    mock_gpus(gpu)
    with pytest.raises(InputError, match=f"{gpu[0]} is not used.*{message}") as error:
        find_device("cuda")
    assert find_device().id == "cpu"
    assert find_device().fallback_reason == str(error.value)
    assert str(error.value) in run_diagnostics(probe_qt=False).problems


def test_allocator_is_capped_below_the_memory_that_other_programs_leave(mock_gpus):
    set_limit = mock_gpus(("RTX 3060", (8, 6), None))
    find_device()
    set_limit.assert_called_once_with(pytest.approx((1 + 0.9 * 5) / 8), "cuda:0")


def test_the_next_gpu_is_tried(mock_gpus):
    mock_gpus(("GTX 1080", (6, 1), NO_KERNELS), ("RTX 3060", (8, 6), None))
    assert find_device().id == "cuda:1"
    assert find_device().precision == "bfloat16"


def test_a_gpu_that_is_wrong_in_half_precision_runs_in_float32(mock_gpus):
    def corrupt_half_precision(output, precision):
        return output if precision == "float32" else output * torch.nan

    mock_gpus(("Some card", (7, 5), corrupt_half_precision))
    assert find_device().id == "cuda:0"
    assert find_device().precision == "float32"


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
@pytest.mark.parametrize("precision", ["bfloat16", "float16"])
def test_half_precision_passes_the_self_test_and_preserves_the_rng_state(device, precision):
    state = torch.get_rng_state()
    with torch.inference_mode():
        output = devices._run_self_test(device, precision)
    assert is_close(output, devices._run_self_test("cpu", "float32"), tolerance=0.02)
    assert torch.equal(state, torch.get_rng_state())

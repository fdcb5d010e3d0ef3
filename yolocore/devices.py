"""Detection of the available devices and of the precision that each supports."""

import functools
import re
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from typing import Literal

import torch
from torch.nn import functional

from yolocore.cpu import is_capped_below_bfloat16
from yolocore.cuda_graphs import is_close
from yolocore.errors import InputError
from yolocore.language import tr, tr_noop

Precision = Literal["float32", "bfloat16", "float16"]
_FLOAT32: Precision = "float32"
_FREE_MEMORY_FRACTION = 0.9  # cuDNN and CUDA graphs allocate the rest outside torch's allocator
DTYPES = {"float32": torch.float32, "bfloat16": torch.bfloat16, "float16": torch.float16}


@dataclass(frozen=True)
class Device:
    id: str  # torch's device string: "cpu", "cuda:0", "mps"
    name: str
    precision: Precision  # the fastest that is numerically safe on the device
    memory_bytes: int | None = None
    fallback_reason: str | None = None  # the reason for not using a GPU that is present

    @property
    def kind(self) -> str:
        return self.id.partition(":")[0]

    def as_current(self) -> AbstractContextManager[object]:
        return torch.cuda.device(self.id) if self.kind == "cuda" else nullcontext()

    def get_free_bytes(self) -> int | None:
        return torch.cuda.mem_get_info(self.id)[0] if self.kind == "cuda" else None

    def release_memory(self) -> None:
        """Release the memory that torch's allocator has cached."""
        if self.kind != "cpu":
            getattr(torch, self.kind).empty_cache()


def find_device(requested: str = "auto") -> Device:
    """Return the device that `requested` names: auto, cpu, mps, cuda, cuda:N or N.

    A GPU must pass a self-test first. With auto, a failure falls back to the CPU and sets
    `fallback_reason`. For a device that is requested by name, it raises `InputError`.
    """
    if requested == "cpu":
        return Device("cpu", "CPU", _choose_cpu_precision())
    if requested != "auto":
        return _limit_memory(_validate_device(_describe_gpu(requested)))
    gpu_indices = range(torch.cuda.device_count() if torch.cuda.is_available() else 0)
    reasons = []
    for name in [*map(str, gpu_indices), *["mps"] * torch.backends.mps.is_available()]:
        try:
            return find_device(name)
        except InputError as error:
            reasons.append(str(error))
    return replace(find_device("cpu"), fallback_reason=" ".join(reasons) or None)


def _describe_gpu(requested: str) -> Device:
    if requested == "mps":
        if not torch.backends.mps.is_available():
            raise InputError(tr("Apple's MPS is not available here. Use the device cpu."))
        return Device("mps", "Apple GPU", "float32")
    index = "0" if requested == "cuda" else requested.removeprefix("cuda:")
    if not index.isdecimal():
        raise InputError(
            tr("There is no device “{name}”. Use auto, cpu, mps, cuda or cuda:N.", name=requested)
        )
    if int(index) >= torch.cuda.device_count():
        raise InputError(
            tr(
                "There is no device cuda:{index}: torch detects {gpu_count} CUDA devices. Use the "
                "device cpu.",
                index=index,
                gpu_count=torch.cuda.device_count(),
            )
        )
    try:
        properties = torch.cuda.get_device_properties(int(index))
    except RuntimeError as error:
        raise InputError(
            _describe_failure(Device(f"cuda:{index}", "CUDA", "float32"), error)
        ) from error
    return Device(
        f"cuda:{index}",
        properties.name,
        choose_cuda_precision(properties.name, properties.major),
        properties.total_memory,
    )


def _limit_memory(device: Device) -> Device:
    """Cap torch's allocator at the GPU memory that is available now, and return `device`.

    Past that, the Windows driver spills into system RAM and raises no out-of-memory error, so an
    oversized batch would run slowly and never be halved.
    """
    if device.kind == "cuda":
        try:
            free_bytes, total_bytes = torch.cuda.mem_get_info(device.id)
        except RuntimeError as error:
            raise InputError(_describe_failure(device, error)) from error
        limit = torch.cuda.memory_reserved(device.id) + _FREE_MEMORY_FRACTION * free_bytes
        torch.cuda.set_per_process_memory_fraction(min(1.0, limit / total_bytes), device.id)
    return device


@functools.cache  # failures are not cached, since a GPU that is full now may be free later
def _validate_device(device: Device) -> Device:
    """Return `device`, in float32 if its results are correct only in that precision."""
    try:
        expected = _run_self_test("cpu", "float32")
        for precision in dict.fromkeys((device.precision, _FLOAT32)):
            if is_close(_run_self_test(device.id, precision), expected):
                return replace(device, precision=precision)
    except RuntimeError as error:
        raise InputError(_describe_failure(device, error)) from error
    raise InputError(
        tr("{name} is not used, as it gives wrong answers. Update its driver.", name=device.name)
    )


def _run_self_test(device_id: str, precision: Precision) -> torch.Tensor:
    """Return the output and gradient of one convolution, batch norm and SiLU on fixed inputs."""
    with torch.inference_mode(False), torch.enable_grad():
        generator = torch.Generator().manual_seed(0)
        images, weight = (
            torch.randn(shape, generator=generator).to(device_id, DTYPES[precision])
            for shape in ((2, 8, 16, 16), (8, 8, 3, 3))
        )
        features = functional.conv2d(images, weight.requires_grad_())
        output = functional.silu(functional.batch_norm(features, None, None, training=True)).float()
        (gradient,) = torch.autograd.grad(output.square().sum(), weight)
        parts = [output.detach().flatten(), gradient.float().flatten()]
        return torch.cat([functional.normalize(part, dim=0) for part in parts]).cpu()


def _describe_failure(device: Device, error: RuntimeError) -> str:
    """Return a message with the cause of `error` on `device`, and its remedy."""
    message = str(error).strip().partition("\n")[0]
    if "out of memory" in message:
        return tr(
            "{name} is not used, as its memory is full. Close the other programs that use it.",
            name=device.name,
        )
    if device.kind == "cuda" and (comparison := _compare_architecture(device)):
        too_old_message = tr_noop(
            "{name} is not used, as it is older than the cards that this build of torch supports. "
            "Install torch 2.14 for CUDA 12.6, as docs/gpu.md describes."
        )
        too_new_message = tr_noop(
            "{name} is not used, as it is newer than the cards that this build of torch supports. "
            "Install torch's newest CUDA build, as docs/gpu.md describes."
        )
        return tr(too_old_message if comparison < 0 else too_new_message, name=device.name)
    return tr(
        "{name} is not used, as its self-test failed ({error}). Update its driver, and restart "
        "the computer.",
        name=device.name,
        error=message,
    )


def _compare_architecture(device: Device) -> int:
    """Return -1 if `device` is older than torch's kernels support, 1 if it is newer, or else 0."""
    try:
        major, minor = torch.cuda.get_device_capability(device.id)
    except RuntimeError:
        return 0
    supported_capabilities = [
        int(capability)
        for capability in re.findall(r"sm_(\d+)", " ".join(torch.cuda.get_arch_list()))
    ]
    if not supported_capabilities:
        return 0
    return (
        -1
        if 10 * major + minor < min(supported_capabilities)
        else int(major > max(supported_capabilities) // 10)
    )


def choose_cuda_precision(name: str, major: int) -> Precision:
    """Return the fastest safe precision for the GPU `name` with compute capability `major`."""
    # GTX 16xx GPUs and their Quadro equivalents give NaN in float16; older ones gain nothing.
    if major < 7 or any(
        model in name
        for model in ("GTX 16", "T400", "T500", "T550", "T600", "T1000", "T1200", "T2000")
    ):
        return "float32"
    return "bfloat16" if major >= 8 else "float16"


def _choose_cpu_precision() -> Precision:
    # Without AVX-512 BF16, bfloat16 is emulated, and slower than float32.
    has_native_bfloat16 = (
        torch.backends.mkldnn.is_available() and torch.cpu._is_avx512_bf16_supported()
    )
    return "bfloat16" if has_native_bfloat16 and not is_capped_below_bfloat16() else "float32"

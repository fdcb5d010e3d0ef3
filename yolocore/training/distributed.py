"""Distributed training under torchrun. With a single process, every call is a no-op."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import torch
from torch import Tensor, distributed

from yolocore.errors import InputError
from yolocore.language import tr

_TIMEOUT = timedelta(hours=2)  # the others wait while rank 0 imports or validates
_LOST_PEER_MARKERS = ("Connection", "connection", "gloo", "NCCL", "Socket", "Broken pipe")


@dataclass(frozen=True)
class Distributed:
    """This process's rank, and the collective operations that synchronize the ranks."""

    rank: int = 0
    world_size: int = 1
    _control_group: Any = None  # on the CPU, so that a collective never waits for a GPU

    @property
    def is_main(self) -> bool:
        """Whether this is rank 0, which alone decides, validates and writes."""
        return self.rank == 0

    def broadcast_bytes(self, content: bytes = b"") -> bytes:
        """Return rank 0's `content` on every rank."""
        if self.world_size == 1:
            return content
        length = torch.tensor([len(content)])
        distributed.broadcast(length, 0, self._control_group)
        data = torch.frombuffer(
            bytearray(content if self.is_main else int(length)), dtype=torch.uint8
        )
        distributed.broadcast(data, 0, self._control_group)
        return data.numpy().tobytes()

    def reduce_mean(self, values: Tensor) -> Tensor:
        """Return the mean of `values`, a CPU tensor, over the ranks."""
        if self.world_size > 1:
            distributed.all_reduce(values, group=self._control_group)
        return values / self.world_size


def get_local_device(requested: str) -> str:
    """Return `requested`, or under torchrun the GPU of this process's local rank."""
    if "LOCAL_RANK" in os.environ and requested in ("auto", "cuda") and torch.cuda.is_available():
        return f"cuda:{os.environ['LOCAL_RANK']}"
    return requested


@contextmanager
def init_distributed() -> Iterator[Distributed]:
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield Distributed()
        return
    has_nccl = torch.cuda.is_available() and distributed.is_nccl_available()
    try:
        distributed.init_process_group(
            "cpu:gloo,cuda:nccl" if has_nccl else "gloo", timeout=_TIMEOUT
        )
        control_group: Any = distributed.new_group(backend="gloo", timeout=_TIMEOUT)
        yield Distributed(distributed.get_rank(), distributed.get_world_size(), control_group)
        distributed.barrier(control_group)
        distributed.destroy_process_group()
    except RuntimeError as error:
        if not any(marker in str(error) for marker in _LOST_PEER_MARKERS):
            raise
        raise InputError(
            tr(
                "Another process of this run has died. Its last checkpoint is kept: go on with "
                "--resume."
            )
        ) from error

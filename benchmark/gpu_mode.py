"""The switches of torch that decide whether a GPU's results repeat and agree with a CPU's."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import torch


class GpuMode(NamedTuple):
    """The defaults are torch's own."""

    deterministic: bool = False
    warn_only: bool = False
    tf32: bool = True
    fill_empty_tensors: bool = True
    backward_in_own_thread: bool = True

    @staticmethod
    def current() -> GpuMode:
        return GpuMode(
            torch.are_deterministic_algorithms_enabled(),
            torch.is_deterministic_algorithms_warn_only_enabled(),
            torch.backends.cudnn.allow_tf32,
            torch.utils.deterministic.fill_uninitialized_memory,  # type: ignore[attr-defined]
            torch.autograd.is_multithreading_enabled(),
        )

    def apply(self) -> None:
        torch.use_deterministic_algorithms(self.deterministic, warn_only=self.warn_only)
        torch.backends.cudnn.allow_tf32 = self.tf32
        torch.utils.deterministic.fill_uninitialized_memory = self.fill_empty_tensors  # type: ignore[attr-defined]
        torch.autograd.set_multithreading_enabled(self.backward_in_own_thread)


# A step's time is that of launching its kernels, which fills and a second thread add to. So does
# CUBLAS_WORKSPACE_CONFIG, and it is not needed: torch gives each stream a workspace of its own.
REPEATABLE = GpuMode(
    deterministic=True,
    warn_only=True,
    tf32=False,
    fill_empty_tensors=False,
    backward_in_own_thread=False,
)


@contextmanager
def repeatable(device: torch.device) -> Iterator[None]:
    """For work in a caller's process, whose own switches are put back."""
    if device.type != "cuda":
        yield
        return
    before = GpuMode.current()
    REPEATABLE.apply()
    try:
        yield
    finally:
        before.apply()

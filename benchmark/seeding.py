"""Separate random streams from one seed, whatever ran before in the process."""

import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch

_STREAMS = ("backbone", "heads", "order", "augmentation", "control", "labels")


def stream_seed(seed: int, stream: str) -> int:
    return int(np.random.SeedSequence([seed, _STREAMS.index(stream)]).generate_state(1)[0])


@contextmanager
def seeded(seed: int, stream: str, device: torch.device | None = None) -> Iterator[None]:
    """Lend the default generators to one stream. NumPy's and Python's are there for plug-ins."""
    value = stream_seed(seed, stream)
    python_state, numpy_state = random.getstate(), np.random.get_state()  # noqa: NPY002
    with torch.random.fork_rng([device] if device and device.type == "cuda" else []):
        torch.manual_seed(value)
        random.seed(value)
        np.random.seed(value)  # noqa: NPY002
        try:
            yield
        finally:
            random.setstate(python_state)
            np.random.set_state(numpy_state)  # noqa: NPY002

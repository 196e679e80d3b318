"""Without a GPU: a step stays on its training device, and never waits for it."""

import pytest
import torch
from building import job, labelled
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from twinbench.benchmark.batches import batches
from twinbench.benchmark.checks import waves
from twinbench.benchmark.registry import METHODS
from twinbench.methods.augmentations import AUGMENTATIONS

aten = torch.ops.aten
META = torch.device("meta")


class NeverWaits(TorchDispatchMode):
    """Only scalars may meet `meta` tensors from the CPU, and no copy may block.

    Reading a value back needs no rule: `meta` tensors have none, and raise.
    """

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        if func is aten._to_copy.default and args[0].is_cpu and kwargs.get("device") == META:
            assert kwargs.get("non_blocking"), "a copy blocks"
        tensors = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, torch.Tensor)]
        devices = {tensor.device for tensor in tensors if tensor.ndim or tensor.is_meta}
        assert len(devices) < 2, f"{func} mixes devices"
        return func(*args, **kwargs)


@pytest.mark.parametrize(
    ("misstep", "message"),
    [
        (lambda values: values[torch.arange(2)], "mixes devices"),
        (lambda values: torch.ones(3).to(values.device), "a copy blocks"),
        (lambda values: values.sum().item(), "meta"),
        (lambda values: values.cpu(), "meta"),
    ],
)
def test_the_rule_is_enforced(misstep, message):
    with NeverWaits(), pytest.raises((AssertionError, RuntimeError), match=message):
        misstep(torch.ones(3, device=META))


EVERY_AUGMENTATION = f"simclr:augment={'+'.join(AUGMENTATIONS)}+jitter/scale"


@pytest.mark.parametrize(
    "name", [*METHODS, "supervised", EVERY_AUGMENTATION, "tfc:joint=true", "cost:branches=true"]
)
def test_a_step_and_an_encoding_stay_on_the_device(name):
    values = waves(4, 20)
    values[0, 9:] = float("nan")
    training = job(name, labelled(values), device=META)
    model = training.start()
    with NeverWaits():
        batch = next(batches(training.series, 4, training.recipe, 0))
        model.loss(batch).backward()
        model.after_step(0.5)
        assert model.eval().represent(batch).is_meta

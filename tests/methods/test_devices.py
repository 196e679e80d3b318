"""Without a GPU: no method mixes CPU tensors with those of its training device."""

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


class LikeCuda(TorchDispatchMode):
    """Holds the `meta` device to CUDA's rule: only scalars and indices may come from the CPU."""

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        if func is aten._to_copy.default and kwargs.get("device") == torch.device("cpu"):
            return torch.ones(args[0].shape, dtype=kwargs.get("dtype", args[0].dtype))
        if func is aten._local_scalar_dense.default and args[0].is_meta:
            return 3
        checked = (args, kwargs)
        if func.overloadpacket in (aten.index, aten.index_put, aten.index_put_) and args[0].is_meta:
            checked = args[0], args[2:]
        tensors = [leaf for leaf in tree_leaves(checked) if isinstance(leaf, torch.Tensor)]
        devices = {tensor.device for tensor in tensors if tensor.ndim or tensor.is_meta}
        assert len(devices) < 2 or func is aten.copy_.default, f"{func} mixes devices"
        return func(*args, **kwargs)


def test_the_rule_is_enforced():
    with LikeCuda(), pytest.raises(AssertionError, match="mixes devices"):
        torch.ones(3, device=META).index_select(0, torch.arange(2))


EVERY_AUGMENTATION = f"simclr:augment={'+'.join(AUGMENTATIONS)}+jitter/scale"


@pytest.mark.parametrize(
    "name", [*METHODS, "supervised", EVERY_AUGMENTATION, "tfc:joint=true", "cost:branches=true"]
)
def test_a_step_and_an_encoding_stay_on_the_device(name):
    values = waves(4, 20)
    values[0, 9:] = float("nan")
    training = job(name, labelled(values), device=META)
    model = training.start()
    with LikeCuda():
        batch = next(batches(training.series, 4, training.recipe, 0))
        model.loss(batch).backward()
        assert model.eval().represent(batch).is_meta

"""Nominal FLOPs: two per multiply-add of a matrix product, tripled where gradients flow back.

Products are counted from the shapes in torch's Python calls, before any choice of kernel. Code
that takes a short cut declares its textbook cost with `nominal`, so optimising changes no count.
"""

import functools
import math
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.overrides import TorchFunctionMode, handle_torch_function, has_torch_function

P = ParamSpec("P")
R = TypeVar("R")


def _product(out: Tensor, left: Tensor, *_: Any, **__: Any) -> int:
    return out.numel() * left.shape[-1] * (4 if out.is_complex() else 1)


def _added_product(out: Tensor, _bias: Tensor, left: Tensor, *_: Any, **__: Any) -> int:
    return _product(out, left)


def _convolution(out: Tensor, _input: Tensor, weight: Tensor, *_: Any, **__: Any) -> int:
    return out.numel() * math.prod(weight.shape[1:])


def _transposed_convolution(_: Tensor, input: Tensor, weight: Tensor, *__: Any, **___: Any) -> int:
    return _convolution(input, input, weight)


def _einsum(out: Tensor, equation: str, *operands: Any) -> int:
    tensors = operands if isinstance(operands[0], Tensor) else operands[0]
    inputs = equation.replace(" ", "").partition("->")[0].split(",")
    sizes: dict[str | int, int] = {}
    for letters, tensor in zip(inputs, tensors):
        head, _, tail = letters.partition("...")
        unnamed = range(tensor.ndim - len(head) - len(tail), 0, -1)
        for axis, size in zip([*head, *unnamed, *tail], tensor.shape):
            sizes[axis] = max(size, sizes.get(axis, 1))
    return (len(tensors) - 1) * math.prod(sizes.values()) * (4 if out.is_complex() else 1)


def _recurrence(_: Tensor, input: Tensor, *rest: Any) -> int:
    weights = next(argument for argument in rest if isinstance(argument, list))
    return math.prod(input.shape[:-1]) * sum(w.numel() for w in weights if w.ndim == 2)


def _attention(out: Tensor, query: Tensor, key: Tensor, *_: Any, **__: Any) -> int:
    return (query.numel() + out.numel()) * key.shape[-2]


def _multi_head_attention(_: Tensor, query: Tensor, key: Tensor, *__: Any, **___: Any) -> int:
    projections = 2 * (query.numel() + key.numel()) * query.shape[-1]
    return projections + 2 * query.numel() * len(key)


_MULTIPLY_ADDS: dict[Any, Callable[..., int]] = {
    **dict.fromkeys([F.linear, torch.matmul, torch.mm, torch.bmm, torch.cdist], _product),
    **dict.fromkeys([Tensor.matmul, Tensor.__matmul__, Tensor.mm, Tensor.bmm], _product),
    **dict.fromkeys([torch.addmm, torch.baddbmm, Tensor.addmm, Tensor.baddbmm], _added_product),
    **dict.fromkeys([F.conv1d, F.conv2d], _convolution),
    **dict.fromkeys([F.conv_transpose1d, F.conv_transpose2d], _transposed_convolution),
    **dict.fromkeys([torch.gru, torch.lstm, torch.rnn_tanh, torch.rnn_relu], _recurrence),
    torch.einsum: _einsum,
    F.scaled_dot_product_attention: _attention,
    F.multi_head_attention_forward: _multi_head_attention,
}
_ANY_TENSOR = (torch.empty(0),)


def nominal(multiply_adds: Callable[..., int]) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Count `multiply_adds(*arguments)` for a function, and nothing that it calls."""

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        @functools.wraps(function)
        def counted(*args: P.args, **kwargs: P.kwargs) -> R:
            if has_torch_function(_ANY_TENSOR):
                return handle_torch_function(counted, _ANY_TENSOR, *args, **kwargs)
            return function(*args, **kwargs)

        _MULTIPLY_ADDS[counted] = lambda _out, *args, **kwargs: multiply_adds(*args, **kwargs)
        return counted

    return decorate


class FlopCounter(TorchFunctionMode):
    """Adds to `total` the cost of the forward passes run inside it, and of their backward ones."""

    total = 0

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        if rule := _MULTIPLY_ADDS.get(func):
            out = result[0] if isinstance(result, tuple | list) else result
            self.total += rule(out, *args, **(kwargs or {})) * (6 if out.requires_grad else 2)
        return result

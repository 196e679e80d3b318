"""The dilated CNN's last output for every trailing window, without encoding every window.

A value whose receptive field lies inside its window equals the value that one ordinary pass over
the series gives there, and that pass is shared by all windows. Only the few values that feel an
edge of the window are computed apart, each as one matrix product over all windows.
"""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from ..core.kernels import product
from .block import Block


class _Windows:
    """Layer 0 is the input; layers 2k + 1 and 2k + 2 are the convolutions of block k."""

    def __init__(self, blocks: Sequence[Block], inputs: Tensor, window: int, hide_last: bool):
        self.blocks, self.window = blocks, window
        self.count = len(inputs) - window + 1
        self.visible = window - hide_last
        self.reach = [(0, 0)]
        for block in blocks:
            for _ in range(2):
                back, ahead = self.reach[-1]
                self.reach.append((back - block.offsets[0], ahead + block.offsets[-1]))
        # Keyed by (layer, position in the window, after GELU); the shared pass has position None.
        self.known: dict[tuple[int, int | None, bool], Tensor] = {(0, None, False): inputs}
        if hide_last:
            self.known[0, window - 1, False] = torch.zeros_like(inputs[: self.count])

    def value(self, layer: int, position: int | None, active: bool = False) -> Tensor:
        """One row for each window. The shared pass has one for each whole receptive field."""
        back, ahead = self.reach[layer]
        if position is not None and back <= position < self.visible - ahead:
            return self.value(layer, None, active)[position - back :][: self.count]
        key = layer, position, active
        if key not in self.known:
            self.known[key] = (
                F.gelu(self.value(layer, position)) if active else self._convolve(layer, position)
            )
        return self.known[key]

    def _convolve(self, layer: int, position: int | None) -> Tensor:
        block, closes = self.blocks[(layer - 1) // 2], layer % 2 == 0
        convolution = block.second if closes else block.first
        offsets = block.offsets
        if position is None:
            below = self.value(layer - 1, None, active=True)
            rows = len(below) - (offsets[-1] - offsets[0])
            taps = {k: below[o - offsets[0] :][:rows] for k, o in enumerate(offsets)}
        else:
            taps = {
                k: self.value(layer - 1, position + o, active=True)
                for k, o in enumerate(offsets)
                if 0 <= position + o < self.window
            }
        weight = convolution.weight[min(taps) : max(taps) + 1].transpose(0, 1).flatten(1)
        columns = torch.cat(list(taps.values()), 1) if len(taps) > 1 else taps[min(taps)]
        result = product(columns, weight, convolution.bias)
        if closes:
            start = -2 * offsets[0] if position is None else 0
            result += block.skipped(self.value(layer - 2, position)[start:][: len(result)])
        return result


def last_outputs(blocks: Sequence[Block], inputs: Tensor, window: int, hide_last: bool) -> Tensor:
    """The blocks' output at the end of each `window` consecutive rows of `inputs`."""
    return _Windows(blocks, inputs, window, hide_last).value(2 * len(blocks), window - 1)

"""TS2Vec's dilated CNN, the shared backbone, and its causal form with the same weights."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..core.kernels import dropout_mask
from ..core.series import Series, send
from .base import Encoder, chunk_size
from .block import Block
from .packed import Packing, padded_count
from .peaks import linear_maximum, peak_rows
from .sliding import last_outputs


class Dilated(Encoder):
    def __init__(self, channels: int, causal: bool = False, dropout: float = 0.1) -> None:
        super().__init__()
        self.width, self.dropout = 320, dropout
        self.project = nn.Linear(channels, 64)
        self.stack = [
            Block(64, 64 if depth < 10 else self.width, 2**depth, causal) for depth in range(11)
        ]
        self.blocks = nn.ModuleList(self.stack)

    def _inputs(self, values: Tensor) -> Tensor:
        missing = values.isnan().any(1, keepdim=True)
        return self.project(values.masked_fill(missing, 0)) * ~missing

    def _packed_inputs(self, series: Series, packing: Packing) -> Tensor:
        places = send(packing.series * series.length + packing.steps, series.device)
        values = series.values.flatten(0, 1).index_select(0, places)
        rows = self._inputs(F.pad(values, (0, 0, 0, packing.size - packing.count)))
        return rows.to(self.precision) if self.reduced else rows

    def _outputs(self, rows: Tensor) -> Tensor:
        rows = rows.to(self.project.weight.dtype)
        if self.training and self.dropout:
            return rows * dropout_mask(rows, self.dropout).div_(1 - self.dropout)
        return rows

    def _spans(self, series: Series, starts: Tensor, length: int) -> Tensor:
        """The outputs at `length` steps from each series' start."""
        packing = Packing(series.lengths, series.device)
        steps = starts[:, None] + torch.arange(length)
        inside = steps < series.lengths[:, None]
        places = ((packing.starts[:, None] + steps) * inside).flatten()
        wanted = send(F.pad(places, (0, padded_count(len(places)) - len(places))), series.device)
        # Once the dilation reaches past the series no row reads another, so the rest can go.
        reaching = sum(block.dilation < packing.longest for block in self.stack)
        rows = self._packed_inputs(series, packing)
        for block in self.stack[:reaching]:
            rows = block(rows, packing)
        rows = rows.index_select(0, wanted)
        for block in self.stack[reaching:]:
            rows = block(rows, packing)
        spans = self._outputs(rows[: len(places)]).view(len(series), length, -1)
        return spans if inside.all() else spans * send(inside, series.device)[..., None]

    def _steps(self, series: Series) -> Tensor:
        return self._spans(series, torch.zeros_like(series.lengths), series.length)

    def _overlap(self, first: Series, second: Series, lead: int, length: int) -> Tensor:
        count = len(first)
        in_pairs = Series.join(first, second).take(torch.arange(2 * count).view(2, -1).T.flatten())
        spans = self._spans(in_pairs, torch.tensor([lead, 0]).repeat(count), length)
        return spans.unflatten(0, (count, 2))

    def _maxima(self, series: Series) -> Tensor:
        packing = Packing(series.lengths, series.device)
        *body, last = self.stack
        rows = self._packed_inputs(series, packing)
        for block in body:
            rows = block(rows, packing)
        if last.dilation >= packing.longest:
            dropout = self.dropout if self.training else 0
            return linear_maximum(*last.as_linear(rows), packing, dropout)
        rows = self._outputs(last(rows, packing))
        return rows.gather(0, peak_rows(rows, packing))

    def _pooled(self, views: tuple[Series, ...]) -> tuple[Tensor, ...]:
        series = Series.join(*views)
        parts = max(1, int(series.lengths.sum()) // chunk_size(series.device))
        chunks = torch.arange(len(series)).chunk(parts)
        maxima = torch.cat([self._maxima(series.take(members)) for members in chunks])
        return maxima.split([len(view) for view in views])

    @torch.no_grad()
    def trailing(self, values: Tensor, window: int, hide_last: bool = False) -> Tensor:
        return last_outputs(self.stack, self._inputs(values), window, hide_last)

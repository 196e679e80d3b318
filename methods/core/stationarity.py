"""The augmented Dickey-Fuller test for many series at once, with statsmodels' defaults."""

import torch
import torch.nn.functional as F
from torch import Tensor

from .flops import nominal

# MacKinnon's (1994) fit of the p-value, for a regression with a constant.
_LOW_TAIL = (2.1659, 1.4412, 0.038269)
_HIGH_TAIL = (1.7339, 0.93202, -0.12745, -0.010368)
_SWITCH, _LOWEST, _HIGHEST = -1.61, -18.83, 2.74


def _triangle(columns: Tensor, used: Tensor) -> tuple[Tensor, Tensor]:
    """The target's row of the Cholesky factor, and the number of complete observations.

    Its squares are what each column explains beyond those before it; the last is the residual.
    """
    columns = columns.masked_fill(~used[:, None], 0)
    complete = ~columns.isnan().any(2, keepdim=True)
    columns = columns.masked_fill(~complete, 0)
    gram = columns.mT @ columns
    diagonal = gram.diagonal(dim1=1, dim2=2)
    diagonal += 1e-12 * diagonal + 1e-30
    return torch.linalg.cholesky_ex(gram).L[:, -1], complete.sum(1)


def _lag_limits(counts: Tensor, most: int | None) -> Tensor:
    usual = (12 * (counts / 100) ** 0.25).ceil().long()
    return (counts // 2 - 2).clamp(max=usual) if most is None else (counts // 2 - 2).clamp(max=most)


@nominal(lambda *_, **__: 0)
def adf_p_values(rows: Tensor, most_lags: int | None = None) -> Tensor:
    """The p-value of each (series, time) row, its lag order chosen by AIC.

    NaN marks gaps and padding. A row that is constant or too short gets NaN.
    """
    rows = rows.double() - rows.double().nanmean(1, keepdim=True)
    limits = _lag_limits((~rows.isnan()).sum(1, keepdim=True), most_lags)
    lags = int(_lag_limits(torch.tensor(rows.shape[1]), most_lags))
    if lags < 0:
        return torch.full_like(rows[:, 0], torch.nan)
    changes = F.pad(rows.diff(dim=1), (lags, 0), value=torch.nan).unfold(1, lags + 1, 1).flip(2)
    target, earlier, level = changes[..., :1], changes[..., 1:], rows[:, :-1, None]
    constant = torch.ones_like(level)
    orders = torch.arange(lags + 1, device=rows.device)

    used = F.pad(orders[1:] <= limits, (2, 1), value=True)
    explained, size = _triangle(torch.cat([constant, level, earlier, target], 2), used)
    residuals = explained.square().flip(1).cumsum(1).flip(1)[:, 2:]
    criterion = (size * residuals.log() + 2 * orders).masked_fill(orders > limits, torch.inf)
    best = criterion.argmin(1, keepdim=True)

    used = F.pad(orders[1:] <= best, (1, 2), value=True)
    explained, size = _triangle(torch.cat([constant, earlier, level, target], 2), used)
    statistic = explained[:, -2] / explained[:, -1] * (size - best - 2)[:, 0].sqrt()

    low, high = (sum(c * statistic**k for k, c in enumerate(t)) for t in (_LOW_TAIL, _HIGH_TAIL))
    p = torch.special.ndtr(torch.where(statistic <= _SWITCH, low, high))
    p = p.masked_fill(statistic < _LOWEST, 0).masked_fill(statistic > _HIGHEST, 1)
    flat = (rows.diff(dim=1).nan_to_num() == 0).all(1)
    return p.masked_fill(flat | (limits[:, 0] < 0), torch.nan)

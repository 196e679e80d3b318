import numpy as np
import pytest
import torch
from aeon.distances import dtw_distance
from statsmodels.tsa.stattools import adfuller
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

from twinbench.methods import Series
from twinbench.methods.core.dtw import dtw_distances
from twinbench.methods.core.flops import FlopCounter
from twinbench.methods.core.stationarity import adf_p_values
from twinbench.methods.encoders import Dilated
from twinbench.methods.tnc import neighbourhood_sizes


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("most_lags", [None, 1])
def test_adf_equals_statsmodels(most_lags):
    random = np.random.default_rng(0)
    rows, expected = np.full((40, 300), np.nan), []
    for row in rows:
        noise = random.standard_normal(random.integers(9, 301))
        series = np.convolve(noise, random.uniform(0.5, 1) ** np.arange(50))[: len(noise)]
        series += 100 + random.integers(2) * np.sin(np.arange(len(noise)))
        row[: len(series)] = series
        expected.append(adfuller(series, most_lags)[1])
    np.testing.assert_allclose(adf_p_values(torch.from_numpy(rows), most_lags), expected, atol=1e-5)


def test_adf_has_no_answer_for_constant_or_tiny_series():
    rows = torch.tensor([[2.0] * 20, [1, 2, 3] + [torch.nan] * 17, [torch.nan] * 20])
    assert adf_p_values(rows).isnan().all()


def test_neighbourhoods_grow_while_the_series_is_stationary():
    noise = torch.randn(600)
    drifting = torch.where(
        (torch.arange(600) - 300).abs() > 100, 0.2 * noise.abs().cumsum(0), noise
    )
    series = Series.whole(torch.stack([noise.cumsum(0), drifting, noise])[..., None])
    sizes = neighbourhood_sizes(series, torch.tensor([300] * 3), torch.tensor([100] * 3))
    assert sizes.tolist() == [1, 2, 3]


def test_dtw_equals_aeon():
    lengths, values = [12, 1, 7, 12, 3], torch.randn(5, 12, 2, dtype=torch.float64)
    series = Series(values, torch.tensor(lengths)).with_values(values)
    arrays = [v[:n].T.contiguous().numpy() for v, n in zip(values, lengths)]
    expected = [[dtw_distance(one, other) ** 0.5 for other in arrays] for one in arrays]
    np.testing.assert_allclose(dtw_distances(series), expected, atol=1e-9)


@pytest.mark.parametrize(
    "compute",
    [
        lambda x: nn.Linear(6, 5)(x),
        lambda x: nn.Conv1d(7, 4, 3, groups=1)(x),
        lambda x: nn.ConvTranspose1d(7, 4, 3)(x),
        lambda x: x @ x.mT,
        lambda x: torch.einsum("btc,bsc->bts", x, x),
        lambda x: torch.einsum("...tc,...sc->...ts", x, x),
        lambda x: nn.GRU(6, 5)(x)[0],
        lambda x: nn.MultiheadAttention(6, 2)(x, x, x)[0],
    ],
)
def test_flops_equal_torchs_own_count_and_triple_with_gradients(compute):
    values = torch.randn(2, 7, 6, requires_grad=True)
    with torch.no_grad(), FlopCounterMode(display=False) as expected:
        compute(values)
    with torch.no_grad(), FlopCounter() as forward:
        compute(values)
    with FlopCounter() as both:
        compute(values)
    assert (forward.total, both.total) == (expected.get_total_flops(), 3 * forward.total)


def test_the_encoder_counts_every_weight_at_every_real_timestamp():
    values = torch.randn(2, 9, 1)
    with FlopCounter() as counter:
        Dilated(1).pooled(Series(values, torch.tensor([9, 4])))
    weights = 64 + 20 * 64 * 64 * 3 + 64 * 320 * 3 + 320 * 320 * 3 + 64 * 320
    assert counter.total == 6 * 13 * weights

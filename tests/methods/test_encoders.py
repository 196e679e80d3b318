import numpy as np
import pytest
import torch
import torch.nn.functional as F
from building import installable

from twinbench.methods import Series
from twinbench.methods.core.kernels import dropout_mask
from twinbench.methods.encoders import BACKBONES, Dilated
from twinbench.methods.encoders.base import Encoder
from twinbench.methods.encoders.causal_cnn import CausalCNN
from twinbench.methods.encoders.packed import Packing
from twinbench.methods.encoders.peaks import linear_maximum
from twinbench.methods.encoders.strided import Strided
from twinbench.methods.encoders.trend_season import Season, Trend


def ragged(lengths, channels=2, dtype=torch.float32):
    values = torch.randn(len(lengths), max(lengths), channels, dtype=dtype)
    return Series(values, torch.tensor(lengths)).with_values(values)


def plain_dilated(encoder, values, causal):
    """One unpadded (time, channels) series through ordinary convolutions."""
    rows = encoder.project(values).T[None]
    for block in encoder.stack:
        padding = (2 * block.dilation, 0) if causal else (block.dilation, block.dilation)
        hidden = rows
        for layer in (block.first, block.second):
            padded, weight = F.pad(F.gelu(hidden), padding), layer.weight.permute(1, 2, 0)
            hidden = F.conv1d(padded, weight, layer.bias, dilation=block.dilation)
        rows = hidden + (rows if block.skip is None else block.skip(rows.mT).mT)
    return rows[0].T


@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize("lengths", [[1], [16, 16], [3, 70, 1, 33], [1100, 40]])
def test_packed_pass_and_gradients_equal_plain_convolutions(lengths, causal):
    encoder, series = Dilated(2, causal, dropout=0).double(), ragged(lengths, dtype=torch.float64)
    steps, pooled = encoder(series), encoder.pooled(series)[0]
    plain = [plain_dilated(encoder, v[:n], causal) for v, n in zip(series.values, lengths)]
    plain_steps = torch.nn.utils.rnn.pad_sequence(plain, batch_first=True)
    for actual, expected in [
        (steps, plain_steps),
        (pooled, torch.stack([p.amax(0) for p in plain])),
    ]:
        torch.testing.assert_close(actual, expected)
        direction, weights = torch.randn_like(actual), list(encoder.parameters())
        gradients = [torch.autograd.grad(o, weights, direction, True) for o in (actual, expected)]
        torch.testing.assert_close(*gradients)


def test_fused_maximum_has_the_gradient_of_its_dropout():
    packing = Packing(torch.tensor([2, 5]), torch.device("cpu"))
    inputs = [
        torch.randn(*s, dtype=torch.float64, requires_grad=True) for s in [(16, 3), (8, 3), (8,)]
    ]

    def fused(*inputs):
        torch.manual_seed(1)
        return linear_maximum(*inputs, packing, 0.5)

    torch.manual_seed(1)
    dropped = F.linear(*inputs) * dropout_mask(torch.empty(16, 8), 0.5) * 2
    torch.testing.assert_close(
        fused(*inputs), torch.stack([dropped[:2].amax(0), dropped[2:7].amax(0)])
    )
    assert torch.autograd.gradcheck(fused, inputs)


def test_dropout_rate():
    assert dropout_mask(torch.empty(999, 401), 0.1).mean() == pytest.approx(0.9, abs=0.002)


ENCODERS = {
    **{name: lambda build=build: build(2, False) for name, build in BACKBONES.items()},
    "strided": lambda: Strided(2, 320),
    "causal-cnn": lambda: CausalCNN(2),
}


@pytest.mark.parametrize("name", installable(ENCODERS))
def test_a_series_embeds_as_if_alone_and_unpadded(name):
    encoder, series = ENCODERS[name]().eval(), ragged([40, 1, 17, 17, 8])
    alone = [encoder.pooled(series.take(torch.tensor([i])))[0] for i in range(len(series))]
    torch.testing.assert_close(encoder.pooled(series)[0], torch.cat(alone))


@pytest.mark.parametrize("name", installable(BACKBONES))
def test_causal_forms_share_weights_and_see_no_future(name):
    forms = []
    for causal in (False, True):
        torch.manual_seed(0)
        forms.append(BACKBONES[name](2, causal).eval())
    torch.testing.assert_close(*(form.state_dict() for form in forms), rtol=0, atol=0)
    values = torch.randn(2, 60, 2)
    changed = torch.cat([values[:, :30], values[:, 30:] + 1], 1)
    blind = [torch.equal(*(f(Series.whole(v))[:, :30] for v in (values, changed))) for f in forms]
    assert blind == [name == "causal", True]


@pytest.mark.parametrize("hide_last", [False, True])
@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize("window", [1, 2, 7, 64, 201, 1030])
def test_shared_pass_equals_window_by_window(window, causal, hide_last):
    encoder, values = Dilated(2, causal).eval(), torch.randn(window + 5, 2)
    values[torch.rand_like(values) < 0.1] = torch.nan
    with torch.no_grad():
        expected = Encoder.trailing(encoder, values, window, hide_last)
    np.testing.assert_allclose(encoder.trailing(values, window, hide_last), expected, atol=1e-5)


def test_bf16_trains_close_to_fp32_and_infers_in_fp32():
    encoder, series = Dilated(2, dropout=0), ragged([50, 20])
    exact = encoder.pooled(series)[0]
    encoder.precision = torch.bfloat16
    assert 0 < (encoder.pooled(series)[0] - exact).abs().max() < 0.05
    assert torch.equal(encoder.eval().pooled(series)[0], exact)


def test_trend_is_the_mean_of_causal_convolutions():
    trend, steps, times = Trend(3, 2, 10), torch.randn(2, 10, 3), torch.tensor([2, 9])
    outputs = [
        F.conv1d(F.pad(steps.mT, (k - 1, 0)), e.weight.view(2, k, 3).mT.flip(2), e.bias)
        for k, e in zip([1, 2, 4, 8], trend.experts, strict=True)
    ]
    torch.testing.assert_close(trend(steps, times), torch.stack(outputs).mean(0)[[0, 1], :, times])


def test_season_is_a_complex_map_for_each_frequency():
    season, steps = Season(3, 2, 9).eval(), torch.randn(2, 9, 3)
    weight, bias = (torch.complex(*p.chunk(2, 2)) for p in (season.weight, season.bias))
    mapped = torch.einsum("bfi,fio->bfo", torch.fft.rfft(steps, dim=1), weight) + bias[:, 0]
    torch.testing.assert_close(season(steps), torch.fft.irfft(mapped, 9, dim=1))


@pytest.mark.parametrize("length", [1, 2, 9, 70])
def test_the_causal_cnn_equals_padded_convolutions(length):
    encoder, values = CausalCNN(2).double(), torch.randn(3, length, 2).double()
    plain = values.mT
    for block in encoder.layers:
        hidden = plain
        for layer in block.path.values():
            hidden = F.leaky_relu(layer(F.pad(hidden, (2 * layer.dilation[0], 0))), 0.01)
        plain = hidden + (block.skip(plain) if block.skip else plain)
    results = encoder(Series.whole(values)), plain.mT
    weights = list(encoder.layers.parameters())
    torch.testing.assert_close(*results)
    torch.testing.assert_close(*(torch.autograd.grad(r.square().sum(), weights) for r in results))

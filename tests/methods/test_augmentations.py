import pytest
import torch

from twinbench.methods import Series, augment
from twinbench.methods.augmentations import AUGMENTATIONS


def ramps(*lengths):
    values = torch.arange(float(max(lengths))).repeat(len(lengths), 1)[..., None]
    return Series(values, torch.tensor(lengths)).with_values(values)


@pytest.mark.parametrize("length", [1, 8, 17, 3000])
@pytest.mark.parametrize("name", AUGMENTATIONS)
def test_constant_channels_stay_distinct_and_padding_stays_padding(name, length):
    shape = ramps(length, length, (length + 1) // 2)
    series = shape.with_values(torch.tensor([1.0, 50.0]).expand(3, length, 2))
    result = augment(series, name)
    assert result.values[~result.inside].isnan().all()
    kept = result.values[result.inside]
    assert name == "mask" or kept.isfinite().all()
    kept = kept[kept.isfinite().all(1)]
    assert (kept[:, 0] != kept[:, 1]).all()


@pytest.mark.parametrize("name", AUGMENTATIONS)
def test_views_differ_between_draws_and_repeat_under_a_seed(name):
    series = Series.whole(torch.randn(8, 50, 2))

    def draws():
        torch.manual_seed(1)
        return [augment(series, name).values.nan_to_num() for _ in range(2)]

    first, again = draws(), draws()
    assert not torch.equal(*first)
    assert all(map(torch.equal, first, again, strict=True))


def test_any_two_crops_overlap():
    series = ramps(2, 3, 10, 11, 40)
    for _ in range(100):
        first, second = augment(series, "crop"), augment(series, "crop")
        for one, other in zip(first.values, second.values):
            assert torch.isin(one, other).any()


def test_permutation_moves_whole_segments():
    series = ramps(*[30] * 40, 9)
    result = augment(series, "permute@5").values[..., 0]
    torch.testing.assert_close(result.sort().values, series.values[..., 0], equal_nan=True)
    assert set((result[:40].diff() != 1).sum(1).tolist()) == {0, 1, 2, 3}


def test_warp_keeps_order_and_ends():
    result = augment(ramps(50, 20), "warp@0.5").values[..., 0]
    for row, length in zip(result, (50, 20)):
        assert (row[:length].diff() > 0).all()
        assert [row[0], row[length - 1]] == pytest.approx([0, length - 1])


def test_strengths():
    ones = Series.whole(torch.ones(400, 200, 1))
    assert augment(ones, "mask@0.3").values.isnan().float().mean() == pytest.approx(0.3, abs=0.01)
    assert augment(ones, "jitter@0.4").values.std() == pytest.approx(0.4, abs=0.01)
    assert augment(ones, "scale@0.4").values[:, 0].std() == pytest.approx(0.4, abs=0.05)
    assert augment(ones, "gain").values.mean() == pytest.approx(2, abs=0.02)


def test_spectral_changes_touch_a_tenth_of_the_bins():
    series = Series.whole(torch.randn(50, 401, 1, dtype=torch.float64))
    before = torch.fft.rfft(series.values, dim=1)
    removed, added = (
        torch.fft.rfft(augment(series, n).values, dim=1) for n in ("freq_remove", "freq_add")
    )
    assert (removed.abs() < 1e-9).double().mean() == pytest.approx(0.1, abs=0.01)
    assert ((added - before).abs() > 1e-9).double().mean() == pytest.approx(0.1, abs=0.01)
    assert ((added - before).abs() <= 0.1 * before.abs().amax(1, keepdim=True)).all()


def test_alternatives_and_chance_act_series_by_series():
    ones = Series.whole(torch.ones(1000, 4, 1))
    either = augment(ones, "mask@1/shift@1").values[:, 0, 0]
    assert either.isnan().float().mean() == pytest.approx(0.5, abs=0.05)
    assert (either != 1).all()
    assert (augment(ones, "shift", chance=0.25).values == 1).float().mean() == pytest.approx(
        0.75, abs=0.05
    )


@pytest.mark.parametrize(
    ("recipe", "message"), [("crop+jiter", "did you mean 'jitter'"), ("mask@2", "between 0 and 1")]
)
def test_bad_recipes(recipe, message):
    with pytest.raises(ValueError, match=message):
        augment(ramps(4), recipe)

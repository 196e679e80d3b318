"""The ETT series, and a small forecasting case that needs no download."""

from pathlib import Path

import numpy as np
import pandas as pd

from .anomaly import read_timed_series
from .catalogue import ETT_DAYS, ETT_STEPS_PER_DAY
from .dates import SECOND
from .tables import read_table
from .tasks import DataError, Forecasting

_ETT_CHANNELS = ("HUFL", "HULL", "MUFL", "MULL", "LUFL", "LULL", "OT")
_ETT_START = pd.Timestamp("2016-07-01")
# The TS2Vec paper's horizons, by steps per day.
_ETT_HORIZONS = {24: (24, 48, 168, 336, 720), 96: (24, 48, 96, 288, 672)}


def load_ett(name: str, path: Path) -> Forecasting:
    steps_per_day = ETT_STEPS_PER_DAY[name]
    step, length = 86400 // steps_per_day, ETT_DAYS * steps_per_day
    table = read_table(path, ("date", *_ETT_CHANNELS))
    seconds = table.dates(0) // SECOND
    values = table.on_grid(seconds, table.numbers(*range(1, len(table.columns))), step)[:length]
    if len(values) < length:
        raise DataError(
            f"{path}: the file spans {len(values):,} steps, and the splits of {name} need "
            f"{length:,}. Get a complete copy."
        )
    # 12, 4 and 4 months of 30 days.
    train_end, validation_end = 360 * steps_per_day, 480 * steps_per_day
    empty = np.isnan(values[:train_end]).all(axis=0)
    if empty.any():
        raise DataError(
            f"{path}: the column {_ETT_CHANNELS[empty.argmax()]} has no value in the training "
            "split. Get a complete copy."
        )
    times = pd.to_datetime(seconds.min() + step * np.arange(length), unit="s")
    caveats = []
    if times[0] != _ETT_START:
        caveats.append(f"this copy starts at {times[0]}, the published one at {_ETT_START}")
    if missing := np.isnan(values).sum():
        caveats.append(f"this copy lacks {missing:,} of the published values")
    return Forecasting(
        name,
        values,
        times,
        target=_ETT_CHANNELS.index("OT"),
        train_end=train_end,
        validation_end=validation_end,
        horizons=_ETT_HORIZONS[steps_per_day],
        long_horizons=(96, 192, 336, 720),
        season=steps_per_day,
        caveat="; ".join(caveats),
    )


def main_cycle(values: np.ndarray) -> int:
    """The lag of the highest autocorrelation after it first turns negative."""
    centred = np.nan_to_num(values - np.nanmean(values))
    correlation = np.fft.irfft(np.abs(np.fft.rfft(centred, 2 * len(values))) ** 2)[: len(values)]
    first_negative = (correlation < 0).argmax()
    return max(1, int(first_negative + correlation[first_negative:].argmax()))


def load_kdd135_forecast(name: str, path: Path) -> Forecasting:
    """The steps before the labelled anomaly, split 60:20:20 like ETT."""
    series = read_timed_series(name, path)
    values = series.values[: series.labels.argmax()]
    train_end = len(values) * 3 // 5
    return Forecasting(
        name,
        values[:, None],
        times=None,
        target=0,
        train_end=train_end,
        validation_end=len(values) * 4 // 5,
        horizons=(24, 48),
        long_horizons=(96,),
        season=main_cycle(values[:train_end]),
    )

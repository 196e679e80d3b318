"""Forecasts against the truth, and anomaly scores against the labels: a row for each method."""

import io
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..store import Record

_INK, _ACCENT, _ANOMALY = "#333333", "#0072b2", "#e69f00"


def _curve(values: list[float | None]) -> np.ndarray:
    return np.array(values, dtype=float)


def _forecast(axes: Any, panel: dict[str, Any]) -> None:
    horizon, truth = len(panel["forecast"]), _curve(panel["truth"])
    axes.plot(
        np.arange(horizon - len(truth), horizon) + 1, truth, color=_INK, lw=0.9, label="truth"
    )
    axes.plot(np.arange(horizon) + 1, panel["forecast"], color=_ACCENT, lw=1.4, label="forecast")
    axes.axvline(0, color="0.75", lw=0.6)


def _anomalies(axes: Any, panel: dict[str, Any], show_values: bool) -> None:
    rows = panel["start"] + panel["step"] * (np.arange(len(panel["score"])) + 0.5)
    for start, end in panel["anomalies"]:
        axes.axvspan(start, end, color=_ANOMALY, alpha=0.45, lw=1.5, label="labelled anomaly")
    if show_values:
        axes.fill_between(rows, _curve(panel["low"]), _curve(panel["high"]), color=_INK, lw=0.7)
    else:
        axes.plot(rows, _curve(panel["score"]), color=_ACCENT, lw=0.9, label="score")


def _figure(records: list[Record]) -> bytes:
    from matplotlib.figure import Figure

    first = records[0]
    forecasting, panels = first["task"] == "forecasting", first["picture"]
    rows = records if forecasting else [first, *records]
    width, height = max(8, 4 * len(panels)), 1.25 * len(rows) + 1.3
    figure = Figure(figsize=(width, height))
    # Fixed margins: working them out takes longer than all the drawing.
    margins = {
        "left": 0.9 / width,
        "right": 0.99,
        "top": 1 - 0.75 / height,
        "bottom": 0.55 / height,
    }
    grid = figure.subplots(len(rows), len(panels), squeeze=False, gridspec_kw=margins)
    for index, (line, record) in enumerate(zip(grid, rows)):
        show_values = not forecasting and index == 0
        for axes, panel in zip(line, record["picture"]):
            _forecast(axes, panel) if forecasting else _anomalies(axes, panel, show_values)
            axes.tick_params(labelsize=8, labelbottom=index == len(rows) - 1)
            axes.locator_params(nbins=4)
            axes.spines[["top", "right"]].set_visible(False)
        label = "series" if show_values else record["method"].replace(":", "\n")
        line[0].set_ylabel(label, fontsize=9, parse_math=False)
    for top, bottom, panel in zip(grid[0], grid[-1], panels):
        name = f"from row {panel['origin']}" if forecasting else panel["series"]
        top.set_title(name, fontsize=9, parse_math=False)
        bottom.set_xlabel("steps ahead (values are z-scored)" if forecasting else "row", fontsize=9)
    title = f"{first['dataset']}, {first['protocol']}, {first['budget']}, seed {first['seed']}"
    figure.text(0.01, 1 - 0.25 / height, title, fontsize=11, parse_math=False)
    handles = {label: handle for handle, label in zip(*grid[-1][0].get_legend_handles_labels())}
    figure.legend(handles.values(), handles, loc="upper right", ncols=2, frameon=False)
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=100)
    return image.getvalue()


def draw(records: list[Record]) -> Iterator[tuple[str, bytes]]:
    """A PNG for each data set of one comparison, from its lowest seed."""
    pictured = sorted(
        (r for r in records if r.get("picture")),
        key=lambda r: (r["family"] == "control", r["method"]),
    )
    for dataset in sorted({record["dataset"] for record in pictured}):
        own = [record for record in pictured if record["dataset"] == dataset]
        seed = min(record["seed"] for record in own)
        yield dataset, _figure([record for record in own if record["seed"] == seed])

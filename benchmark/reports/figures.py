"""A ranking's three figures: critical differences, pairwise scatter, and score against compute."""

import io
import textwrap
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd

from .comparison import Comparison
from .statistics import differences, wins_ties_losses

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = {
    "contrastive": "#0072b2",
    "non-contrastive": "#d55e00",
    "other": "#009e73",
    "control": "#555555",
}
_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    # TrueType, as publishers refuse the default Type 3 fonts.
    "pdf.fonttype": 42,
}
_PANELS_ACROSS = 4
_DASHES = ("--", ":", "-.", "-")
_MARKERS = [
    {"fmt": shape, "fillstyle": fill} for fill in ("full", "none") for shape in "osD^vP<>X*"
]


def _ranks(figure: Any, comparison: Comparison) -> None:
    ranks = comparison.ranks.mean().sort_values(kind="stable")
    count, bars = len(ranks), comparison.tests.cliques(list(ranks.index))
    half, top = (count + 1) // 2, 0.6 + 0.45 * len(bars)
    figure.set_size_inches(5, 0.2 * (top + half) + 0.2)
    axes = figure.add_axes((0, 0, 1, 1), xlim=(1, count), ylim=(top + half, 0), yticks=[])
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.spines["top"].set_visible(True)
    axes.xaxis.tick_top()
    axes.set_xticks(range(1, count + 1, 1 + count // 21))
    axes.set_title(f"Average rank: {comparison.title}", fontsize=9)
    for place, (method, rank) in enumerate(ranks.items()):
        left, colour = place < half, _COLOURS[comparison.family(str(method))]
        depth = top + 0.4 + (place if left else count - 1 - place)
        edge = 1 - 0.03 * (count - 1) if left else count + 0.03 * (count - 1)
        axes.plot([rank, rank, edge], [0, depth, depth], color=colour, lw=0.9, clip_on=False)
        label = f"{method}  {rank:.2f} " if left else f" {rank:.2f}  {method}"
        axes.text(edge, depth, label, color=colour, va="center", ha="right" if left else "left")
    for level, ends in enumerate(bars):
        span = ranks.iloc[list(ends)]
        axes.plot(span, [0.6 + 0.45 * level] * 2, "k", lw=3, solid_capstyle="round", clip_on=False)
    note = comparison.tests.summary + " A bar joins methods not shown to differ." * bool(bars)
    families = set(map(comparison.family, ranks.index))
    key = [
        axes.plot([], color=c, label=name)[0] for name, c in _COLOURS.items() if name in families
    ]
    beneath = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "frameon": False, "fontsize": 8}
    legend = axes.legend(handles=key, ncols=len(key), borderaxespad=0, **beneath)
    legend.set_title(textwrap.fill(note, 105), {"size": 8})
    legend.get_title().set_multialignment("center")


def _scatter(figure: Any, comparison: Comparison) -> None:
    """The researcher's own method, or else the best learned one, against each other."""
    ranked = comparison.order[: len(comparison.ranked)]
    focus = min(
        ranked,
        key=lambda m: (not comparison.by_method[m][0]["plugin"], comparison.family(m) == "control"),
    )
    rivals, means, merits = [m for m in ranked if m != focus], comparison.means, comparison.merits
    across = min(len(rivals), _PANELS_ACROSS)
    down = -(-len(rivals) // across)
    figure.set_size_inches(2.2 * across, 2.35 * down)
    margins = {"left": 0, "right": 1, "bottom": 0, "top": 1, "wspace": 0.3, "hspace": 0.45}
    grid = figure.add_gridspec(down, across, **margins)
    for place, rival in enumerate(rivals):
        axes, gaps = (
            figure.add_subplot(grid[place], aspect=1),
            differences(merits[focus], merits[rival]),
        )
        colours = np.select([gaps > 0, gaps < 0], ["#0072b2", "#d55e00"], "#555555")
        axes.scatter(means[rival], means[focus], 14, colours, alpha=0.8, lw=0)
        low, *_, high = sorted([*axes.get_xlim(), *axes.get_ylim()])
        span = low - 0.04 * (high - low), high + 0.04 * (high - low)
        axes.plot(span, span, color="0.7", lw=0.7, zorder=0)
        axes.set(xlim=span, ylim=span, xlabel=textwrap.fill(rival, 30))
        axes.set_ylabel(textwrap.fill(focus, 30) if place % across == 0 else "")
        axes.set_title("won {}, tied {}, lost {}".format(*wins_ties_losses(gaps)), fontsize=8)
        axes.locator_params(nbins=4)
    title = f"{comparison.headline.title}: {comparison.title}"
    figure.text(0.5, 1 + 0.14 / down, textwrap.fill(title, 34 * across), ha="center")


def _compute(figure: Any, comparison: Comparison, standings: pd.DataFrame) -> None:
    from matplotlib.ticker import FormatStrFormatter, LogLocator, NullFormatter

    name, trained = comparison.metrics[0], standings[standings["teraflops"] > 0]
    # By name and not by rank, so that a method looks the same in every figure of a suite.
    markers = dict(zip(sorted(trained.index), cycle(_MARKERS)))
    dashes = dict(zip(sorted(standings.index[standings["teraflops"] == 0]), cycle(_DASHES)))
    low, high = trained[name].min(), trained[name].max()
    # A hopeless control would squeeze all the others onto one line.
    reach = max(2 * (high - low), 0.1 * high)
    figure.set_size_inches(5.5, 3.8)
    axes, legend = figure.add_subplot(xscale="log", ylabel=comparison.headline.title), {}
    for method, row in standings.dropna(subset=name).iterrows():
        style, score = {"color": _COLOURS[row["family"]], "lw": 0.8}, row[name]
        if row["teraflops"]:
            spread = None if np.isnan(row["spread"]) else row["spread"]
            legend[method] = axes.errorbar(
                row["teraflops"], score, spread, **markers[method], **style
            )
        elif low - reach <= score <= high + reach:
            legend[method] = axes.axhline(score, ls=dashes[method], zorder=0, **style)
        else:
            (legend[f"{method} (off the scale: {score:.3g})"],) = axes.plot([], [], lw=0)
    axes.set_xlim(trained["teraflops"].min() / 2, trained["teraflops"].max() * 2)
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter(FormatStrFormatter("%g"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.set_xlabel("TFLOP for one pretraining (lines: controls without one)")
    axes.set_title(comparison.title, fontsize=9)
    beside = {"loc": "upper left", "bbox_to_anchor": (1, 1), "frameon": False, "fontsize": 8}
    axes.legend(legend.values(), legend, **beside)


def figures(comparison: Comparison, standings: pd.DataFrame) -> Iterator[tuple[str, bytes]]:
    """Each file's ending and content. A figure with nothing to compare is left out."""
    drawings: dict[str, Any] = (
        {"ranks": _ranks, "scatter": _scatter} if len(comparison.ranked) > 1 else {}
    )
    if (standings["teraflops"] > 0).any():
        drawings["compute"] = partial(_compute, standings=standings)
    for name, draw in drawings.items():
        yield from rendered(name, partial(draw, comparison=comparison))


def rendered(name: str, draw: Callable[[Any], None]) -> Iterator[tuple[str, bytes]]:
    """A drawing as PDF and PNG, with no date in either."""
    import matplotlib
    from matplotlib.figure import Figure

    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        draw(figure := Figure())
        box, images = figure.get_tightbbox().padded(0.08), {}
        for kind, undated in (("pdf", "CreationDate"), ("png", "Software")):
            image = io.BytesIO()
            figure.savefig(image, format=kind, dpi=150, bbox_inches=box, metadata={undated: None})
            images[f"{name}.{kind}"] = image.getvalue()
    yield from images.items()

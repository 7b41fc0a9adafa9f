"""The book's one visual language: its palette, its canvas and its two ways of showing seeds."""

from collections.abc import Callable, Iterable
from itertools import cycle, islice
from typing import Any, Literal

import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter

from ..stats import SHARE, UNBOUNDED, Bounds, ends, estimate

# Okabe and Ito's colours and Tol's indigo and wine, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PINK, SKY, INDIGO, WINE = "#CC79A7", "#56B4E9", "#332288", "#882255"
INK, GREY, PALE = "#222222", "#777777", "#BBBBBB"
_MEANINGS = {
    BLUE: [
        "SRN",
        "SRN, attention over words",
        "network",
        "one-hot",
        "male noun",
        "reproduced",
        "decoded",
    ],
    ORANGE: [
        "best Markov",
        "counter",
        "similar words",
        "table of frames",
        "counting",
        "WCD",
        "animal noun",
        "partly",
        "ambiguous",
    ],
    GREEN: ["class Markov", "WordNet", "linear RAAM", "verb"],
    RED: ["Kneser-Ney", "female noun", "not reproduced", "unrecognized terminal"],
    PINK: ["preposition", "wrong terminal", "copula", "Transformer"],
    SKY: ["SRN, class output", "terminating non-terminal", "new", "SRN, nouns erased"],
    INDIGO: ["SRN, swapped words", "that", "search"],
    WINE: ["human noun", "LSTM"],
    INK: ["grammar", "published", "[end]"],
    GREY: ["neutral", "training grammar", "inconclusive"],
    PALE: ["uniform", "floor", "chance", "by construction", "not judged"],
}
COLOURS = {name: colour for colour, names in _MEANINGS.items() for name in names}
SPARE = INDIGO, SKY, WINE, GREEN, PINK, RED, GREY
MARKERS = "osD^vPX*<>"
STYLE = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 12,
    "axes.titleweight": "bold",
    "axes.labelsize": 11.5,
    "xtick.labelsize": 11,
    "ytick.labelsize": 11,
    "font.size": 11.5,
    "legend.fontsize": 11,
    "legend.title_fontsize": 11,
    "legend.frameon": False,
    "grid.color": "#E8E8E8",
    "text.parse_math": False,  # a word such as $x$ stays text
}


def colour(name: str) -> str:
    """The colour that a model, a code or a verdict has throughout the book."""
    return COLOURS[name]


def palette(names: Iterable[Any]) -> dict[Any, str]:
    """Each name's own colour; names without one share out the colours that are left."""
    names = list(dict.fromkeys(names))
    taken = {COLOURS.get(name) for name in names}
    spare = cycle([c for c in SPARE if c not in taken] or [INK])
    return {name: COLOURS.get(name) or next(spare) for name in names}


def canvas(
    rows: int = 1, columns: int = 1, height: float = 3.4, **options: Any
) -> tuple[Figure, Any]:
    """A figure and its axes, narrow enough that its text can be read on a phone."""
    sns.set_theme(style="ticks", rc=STYLE)
    drawing = Figure(figsize=(6.4, height), layout="constrained")
    return drawing, drawing.subplots(rows, columns, **options)


def _look(data: pd.DataFrame, hue: str | None, tint: str) -> dict[str, Any]:
    """Seaborn's arguments for the book's colours."""
    if hue is None:
        return {"color": tint}
    colours = palette(data[hue])
    return {"hue": hue, "palette": colours, "hue_order": list(colours)}


def _interval(percent: bool, bounds: Bounds | None) -> Callable[[Any], Bounds]:
    """Seaborn's `errorbar`: the same interval that the prose gives, and no bootstrap."""
    limits = bounds or (SHARE if percent else UNBOUNDED)
    return lambda values: ends(estimate(values, limits))


def dots(
    ax: Axes,
    data: pd.DataFrame,
    value: str,
    row: str,
    hue: str | None = None,
    percent: bool = False,
    tint: str = BLUE,
    bounds: Bounds | None = None,
) -> None:
    """For each row, a faint dot for every seed, and the mean with its 95% interval.

    Intervals are cut off at `bounds`. `percent` says that the value is a share, and draws it from
    0 to 100%; for a difference of shares, add `bounds=(-1, 1)`.
    """
    data = data.reset_index(drop=True).astype({row: str})
    rows = list(data[row].unique())
    look = _look(data, hue, tint)
    groups = 1 if hue in (None, row) else len(look["palette"])
    where = {"x": value, "y": row, "order": rows, "orient": "h", "ax": ax} | look
    sns.stripplot(data, **where, dodge=groups > 1, jitter=False, alpha=0.3, size=3.5, legend=False)
    sns.pointplot(
        data,
        **where,
        dodge=0.8 - 0.8 / groups,  # to lie on the strips
        errorbar=_interval(percent, bounds),
        markers=list(islice(cycle(MARKERS), len(look["palette"]))) if hue else "o",
        linestyle="none",
        markersize=5,
        err_kws={"linewidth": 1.8},
        legend=hue is not None,
    )
    _finish(ax, "x", percent, data[value], bounds)
    ax.set(ylim=(len(rows) - 0.5, -0.5), xlabel=value, ylabel="")
    for boundary in range(1, len(rows) if groups > 1 else 0):
        ax.axhline(boundary - 0.5, color="#E8E8E8", linewidth=0.8)


def curves(
    ax: Axes,
    data: pd.DataFrame,
    x: str,
    y: str,
    hue: str | None = None,
    percent: bool = False,
    log: bool = False,
    tint: str = BLUE,
    bounds: Bounds | None = None,
) -> None:
    """Means over seeds along x, with 95% bands. `percent` and `bounds` are as for `dots`."""
    look = _look(data, hue, tint)
    ticks = sorted(set(data[x]))
    marks = dict(zip(look.get("palette", ()), cycle(MARKERS)))
    look |= {"style": hue, "markers": marks, "dashes": False} if hue else {"marker": "o"}
    sns.lineplot(
        data.reset_index(drop=True),
        x=x,
        y=y,
        **look,
        errorbar=_interval(percent, bounds),
        err_kws={"alpha": 0.18, "linewidth": 0},
        markersize=4.5,
        markeredgewidth=0,
        markevery=max(1, len(ticks) // 10),
        ax=ax,
    )
    _finish(ax, "y", percent, data[y], bounds)
    ax.set(xlabel=x, ylabel=y)
    if log:
        ax.set_xscale("log")
        ax.set_xticks(ticks, [f"{tick:,g}" for tick in ticks])
        ax.xaxis.set_minor_locator(NullLocator())


def _finish(
    ax: Axes, axis: Literal["x", "y"], percent: bool, values: pd.Series, bounds: Bounds | None
) -> None:
    """Rule the measure's axis, and leave the legend to `legend`."""
    if own := ax.get_legend():
        own.remove()
    ax.grid(axis=axis)
    ax.set_axisbelow(True)
    ax.xaxis.label.set_visible(True)  # seaborn hides the labels of shared axes
    ax.yaxis.label.set_visible(True)
    if percent:
        if bounds in (None, SHARE) and values.dropna().between(-0.03, 1.03).all():
            ax.set(**{f"{axis}lim": (-0.03, 1.03)})
        getattr(ax, f"{axis}axis").set_major_formatter(PercentFormatter(1))


def legend(drawing: Figure, columns: int = 4) -> None:
    """One legend above all panels."""
    entries: dict[str, Any] = {}
    for ax in drawing.axes:
        handles, labels = ax.get_legend_handles_labels()
        entries.update(zip(labels, handles))
        if own := ax.get_legend():
            own.remove()
    spacing: dict[str, Any] = {"columnspacing": 1.1, "handletextpad": 0.4}
    spacing |= {"loc": "outside upper center", "ncols": columns}
    drawing.legend(entries.values(), entries, **spacing)

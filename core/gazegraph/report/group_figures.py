"""The figures of `--compare`, for matplotlib. Each takes a study, and returns its axes."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, PercentFormatter

from gazegraph._utils.arrays import Floats
from gazegraph._utils.wording import quoted
from gazegraph.errors import GazegraphError
from gazegraph.report.figures import _axes
from gazegraph.stats.maps import DifferenceMap
from gazegraph.stats.means import margin, moments
from gazegraph.stats.permutation import ALPHA
from gazegraph.study.comparing import MEASURES, roi_curves
from gazegraph.study.designs import PUPIL
from gazegraph.study.study import Study

COLOURS = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#777777"
"""From Okabe and Ito's set. The lines differ too, for print without colour."""
_LINES = "-", "--", "-.", ":"
_SHARES = "share", "first_look"
_KEY: dict[str, Any] = {"frameon": False, "fontsize": "small", "title_fontsize": "small"}


def p_text(p: float) -> str:
    """
    >>> p_text(0.0312), p_text(0.0002)
    ('p = .031', 'p < .001')
    """
    if p > 0.999:
        return "p > .999"
    return "p < .001" if p < 0.001 else f"p = {p:.3f}".replace("0.", ".")


def time_course(
    study: Study,
    roi: str = "",
    ax: Axes | None = None,
    *,
    period: str | None = None,
    factor: str | None = None,
) -> Axes:
    """Draw each level's mean curve with its 95% interval, and shade the clusters with p < .05.

    `roi` may be "pupil". It is left out where the ROIs themselves are compared.
    """
    found = study.comparison(factor, period)
    roi = _one_of(roi, [] if found.curves.empty else found.curves.columns.unique(0), "time course")
    ax = draw_curves(
        pd.DataFrame(found.curves[roi]), study, found.period, roi, ax, found.design.factor
    )
    clusters = found.clusters[(found.clusters["roi"] == roi) & (found.clusters["p"] < ALPHA)]
    pairs = found.design.pairs
    for row in clusters.to_dict("records"):
        span, pair = (row["start_ms"], row["end_ms"]), (row["level_a"], row["level_b"])
        height = 0.02 + 0.07 * pairs.index(pair)
        words = p_text(row["p"]) if len(pairs) == 1 else " vs ".join(pair)
        if len(pairs) == 1:
            ax.axvspan(*span, color="0.92", linewidth=0, zorder=0)
        along = ax.get_xaxis_transform()
        ax.plot(span, [height] * 2, "k", linewidth=3, solid_capstyle="butt", transform=along)
        ax.text(sum(span) / 2, height + 0.015, _plain(words), ha="center", size=8, transform=along)
    low, high = ax.get_ylim()
    ax.set_ylim(low - (high - low) * (0.03 + 0.08 * len(pairs)) * (not clusters.empty), high)
    return ax


def roi_courses(
    study: Study, ax: Axes | None = None, *, period: str | None = None, pupil: bool = False
) -> Axes:
    """Draw all observers' mean curve for each of the eight most watched ROIs, or for the pupil."""
    part = study.during(period).parts[0] if period else study.parts[0]
    curves = roi_curves(part, pupil)
    most = curves.mean(axis=1).groupby(level=0).mean().nlargest(len(COLOURS)).index
    own = curves[curves.index.isin(most, level=0)]
    return draw_curves(own, study, part.period, PUPIL if pupil else "", ax, "")


def draw_curves(
    curves: pd.DataFrame, study: Study, period: str, roi: str, ax: Axes | None, key_title: str
) -> Axes:
    """Draw a line for each first level of the index, from its observers' rows of bins."""
    ax, bin_ms = _axes(ax), study.analysis.bin_width_ms
    measure = PUPIL if roi == PUPIL and study.analysis.pupil else "share"
    start_ms = curves.columns.to_numpy(float)
    part = next(part for part in study.parts if part.period == period)
    # A few trials that run a little longer would end each curve with a leap that means nothing.
    most_ms = 1000 * np.quantile([trial.end_s - trial.origin_s for trial in part.trials], 0.9)
    sure = [
        found.clusters.query("p < @ALPHA")["end_ms"]
        for found in study.compared
        if found.period == period
    ]
    until_ms = max([most_ms - bin_ms / 2, start_ms[0] + 1, *(ms for own in sure for ms in own)])
    curves, start_ms = curves.iloc[:, : (start_ms < until_ms).sum()], start_ms[start_ms < until_ms]
    lines, names = [], []
    for at, (level, own) in enumerate(curves.groupby(level=0, sort=False)):
        count, mean, half = _interval(own.to_numpy(float))
        colour, time_ms = COLOURS[at % len(COLOURS)], start_ms + bin_ms / 2
        band = np.clip([mean - half, mean + half], *_bounds(measure))
        ax.fill_between(time_ms, band[0], band[1], color=colour, alpha=0.2, linewidth=0)
        lines += ax.plot(time_ms, mean, color=colour, linestyle=_LINES[at % len(_LINES)])
        names.append(f"{level} (n = {count.max():.0f})")
    _legend(ax, lines, names, key_title)
    since = f'"{period}"' if period else "the trial"
    ax.set(xlabel=_plain(f"Time in {since} (ms)"), xlim=(start_ms[0], start_ms[-1] + bin_ms))
    ax.set_title(_plain(roi), loc="left")
    if measure == PUPIL:
        change = "" if study.analysis.baseline is None else " from baseline"
        ax.set_ylabel(f"Pupil size{change} (tracker's unit)")
    else:
        ax.set(ylabel=_measured(study, "share"), ylim=(0, 1))
        ax.set_yticks(np.linspace(0, 1, 5))
        ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def observer_points(
    study: Study,
    measure: str = "dwell_ms",
    ax: Axes | None = None,
    *,
    rois: list[str] | None = None,
    period: str | None = None,
    factor: str | None = None,
) -> Axes:
    """Draw each observer's mean in each ROI and level, with the level's mean and 95% interval."""
    found, ax = study.comparison(factor, period), _axes(ax)
    means, levels = found.means[_one_of(measure, found.means, "measure")], found.design.levels
    shown = [_one_of(roi, means.columns, "ROI") for roi in rois or means.columns]
    step = 0.8 / len(levels)
    offsets = (np.arange(len(levels)) - (len(levels) - 1) / 2) * step
    tests = found.tests[found.tests["measure"] == measure].groupby("roi")["p"].min()
    for place, roi in enumerate(shown):
        values = means[roi].unstack(0).reindex(columns=list(levels)).to_numpy(float)
        scatter = np.random.default_rng(0).uniform(-0.3, 0.05, (len(values), 1))
        x = place + offsets + scatter * step
        if found.design.within:
            ax.plot(x.T, values.T, color="0.8", linewidth=0.5, zorder=1)
        _, mean, half = _interval(values)
        low, high = np.clip([mean - half, mean + half], *_bounds(measure))
        for at, colour in enumerate(COLOURS[: len(levels)]):
            ax.plot(x[:, at], values[:, at], "o", color=colour, alpha=0.5, markersize=4, mew=0)
            beside = place + offsets[at] + 0.25 * step
            reach = np.abs([[mean[at] - low[at]], [high[at] - mean[at]]])
            ax.errorbar(beside, mean[at], reach, fmt="s", color=colour, markersize=5, capsize=3)
        if len(levels) == 2 and not np.isnan(p := tests.get(roi, np.nan)):
            ax.text(place, 1, p_text(p), ha="center", size=8, transform=ax.get_xaxis_transform())
    slant: dict[str, Any] = {"rotation": 30, "ha": "right"} if len(shown) > 3 else {}
    ax.set_xticks(range(len(shown)), [_plain(roi) for roi in shown], **slant)
    ax.set(ylabel=_measured(study, measure), xlim=(-0.6, len(shown) - 0.4))
    if measure in _SHARES:
        ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    marks = [Line2D([], [], color=colour, marker="s", linestyle="") for colour in COLOURS]
    _legend(ax, marks[: len(levels)], levels, found.design.factor)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def difference_map(
    study: Study,
    image: str,
    ax: Axes | None = None,
    *,
    levels: tuple[str, str] | None = None,
    period: str | None = None,
    factor: str | None = None,
) -> Axes:
    """Draw one level's dwell minus the other's, and outline where that passes the threshold."""
    maps = study.comparison(factor, period).maps
    _one_of(image, (one.image for one in maps), "difference map")
    own = {" and ".join(sorted(one.pair)): one for one in maps if one.image == image}
    pair = _one_of(" and ".join(sorted(levels)), own, "map") if levels else next(iter(own))
    return draw_map(own[pair], study, ax)


def draw_map(found: DifferenceMap, study: Study, ax: Axes | None) -> Axes:
    ax, picture = _axes(ax), study.scenes[found.image].picture
    (width, height), (a, b) = found.size, map(_plain, found.pair)
    extent = (0, width, height, 0)
    if picture is not None:
        grey = np.asarray(picture.load()).mean(axis=2)
        thin = max(round(max(grey.shape) / 1200), 1)
        ax.imshow(grey[::thin, ::thin], cmap="gray", vmin=-60, vmax=255, extent=extent)
    reach = float(np.abs(found.difference).max()) or 1.0
    shown = ScalarMappable(Normalize(-reach, reach), "RdBu")
    colours = shown.to_rgba(found.difference)
    if picture is not None:  # it shows through where the levels are alike
        colours[..., 3] = np.minimum(0.3 + 1.5 * np.abs(found.difference) / reach, 0.9)
    ax.imshow(colours, extent=extent, interpolation="bicubic")
    label = f"{a} − {b} (% of dwell a square degree)"
    ax.figure.colorbar(shown, cax=ax.inset_axes((1.03, 0, 0.035, 1))).set_label(label, size=8)
    rows, columns = found.p.shape
    x, y = ((np.arange(-1, n + 1) + 0.5) * s / n for n, s in ((columns, width), (rows, height)))
    lines: dict[str, Any] = {
        "p < .05 over all maps": (found.p, "-"),
        "in this map alone": (found.p_uncorrected, ":"),
    }
    for p, line in lines.values():
        if (p < ALPHA).any():
            ax.contour(x, y, np.pad(p < ALPHA, 1), [0.5], colors="k", linestyles=line)
    marks = [Line2D([], [], color="k", linestyle=line) for _, line in lines.values()]
    ax.legend(marks, lines, loc="upper right", bbox_to_anchor=(1, 0), ncols=2, **_KEY)
    degrees = next(d for d in (5, 2, 1, 0.1) if d * found.px_per_degree < width / 3 or d < 1)
    bar = [0, degrees * found.px_per_degree / width]
    ax.plot(bar, [-0.03] * 2, "k", linewidth=2, transform=ax.transAxes, clip_on=False)
    ax.text(
        bar[1] / 2, -0.045, f"{degrees}°", ha="center", va="top", size=8, transform=ax.transAxes
    )
    ax.set(xlim=(0, width), ylim=(height, 0), xticks=[], yticks=[])
    ax.set_title(_plain(found.image), loc="left")
    return ax


def exclusions(study: Study, ax: Axes | None = None) -> Axes:
    """Draw how many trials each observer kept and lost."""
    ax = _axes(ax)
    total = study.trials.groupby("observer", sort=False).size()
    lost = study.exclusions.groupby("observer").size().reindex(total.index, fill_value=0)
    places = np.arange(len(total))
    ax.bar(places, total - lost, color="0.75", label="kept")
    ax.bar(places, lost, bottom=total - lost, color=COLOURS[1], label="excluded")
    every = slice(None, None, len(total) // 50 + 1)
    ax.set_xticks(places[every], map(_plain, total.index[every]), rotation=90, size=7)
    ax.set(xlabel="Observer", ylabel="Trials", xlim=(-0.7, len(total) - 0.3))
    ax.yaxis.set_major_locator(MaxNLocator(integer=True))
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), **_KEY)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def _legend(ax: Axes, marks: list[Line2D], names: Iterable[str], title: str) -> None:
    """The names go in afterwards: Matplotlib before 3.10 drops those that begin with "_"."""
    blank = [""] * len(marks)
    key = ax.legend(
        marks, blank, title=_plain(title), loc="upper left", bbox_to_anchor=(1, 1), **_KEY
    )
    for text, name in zip(key.get_texts(), names, strict=False):
        text.set_text(_plain(name))


def _measured(study: Study, measure: str) -> str:
    in_rois = measure == "share" and study.analysis.outside_as_lost
    return "Share of the time in any ROI" if in_rois else MEASURES[measure]


def _bounds(measure: str) -> tuple[float, float]:
    """Return the values that a measure can take. An interval is drawn no further."""
    return -np.inf if measure == PUPIL else 0, 1 if measure in _SHARES else np.inf


def _interval(values: Floats) -> tuple[Floats, Floats, Floats]:
    count, mean, variance = moments(values)
    return count, mean, margin(np.sqrt(variance / np.maximum(count, 1)), count - 1)


def _plain(text: object) -> str:
    """Keep matplotlib from reading a user's text as a formula."""
    return str(text).replace("$", r"\$")


def _one_of(name: str, choices: Any, what: str) -> str:
    if name not in (names := list(choices)):
        raise GazegraphError(f'there is no {what} "{name}". There are: {quoted(names) or "none"}.')
    return name

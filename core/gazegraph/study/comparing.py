"""`--compare`: from a study's trials to the long tables that the tests take, and through them."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd

from gazegraph._utils.wording import quoted
from gazegraph.errors import GazegraphError
from gazegraph.measures.looks import looks, transitions
from gazegraph.measures.timecourse import ROI_COLUMNS, discovered_name
from gazegraph.measures.visits import discovered_moves
from gazegraph.stats import clusters, maps
from gazegraph.stats.comparison import Comparison
from gazegraph.stats.design import Design, observer_means
from gazegraph.stats.means import mean_tests
from gazegraph.stats.transitions import matrix_test
from gazegraph.study.designs import PUPIL, roi_levels, trial_levels
from gazegraph.study.factors import is_roi_factor
from gazegraph.study.part import Part

MEASURES = {
    "dwell_ms": "Dwell in a trial (ms)",
    "share": "Share of the time with gaze",
    "first_look": "Trials in which it was looked at first",
    "time_to_first_fixation_ms": "Time to the first look (ms)",
    "transitions": "Transitions in a trial",
    PUPIL: "Pupil size (tracker's unit)",
}
COLUMNS = [
    *("roi", "period", "measure", "factor", "design", "level_a", "level_b", "n_a", "n_b"),
    *("mean_a", "mean_b", "difference", "ci_low", "ci_high", "effect_size", "t", "df"),
    *("p", "p_uncorrected"),
]


def compare(part: Part, factor: str) -> Comparison:
    """Compare a factor's levels in a study that has no excluded trials, and no further periods."""
    options, trials = part.options, None
    if is_roi_factor(part.trials, factor):
        design, rois = roi_levels(part, factor)
        rois = _tested(rois, design)
    else:
        design, trials = trial_levels(part, factor)
        trials = _tested(trials, design)
        rois = part.rois.join(trials["level"], on="key")
    means = _roi_means(part, rois)
    curves = [_curves(part, rois)] if len(rois) and not part.no_curves else []
    moves = None if trials is None else _move_means(part, rois, trials)
    if moves is not None and not (rois["kind"] == "discovered").any():
        means["transitions"] = moves
    if trials is not None and options.pupil:
        pupil = part.pupil_rows.join(trials, on="key").assign(roi=PUPIL)
        means[PUPIL] = observer_means(pupil, "level", PUPIL, ["roi"], "tracked_ms")
        curves.append(observer_means(pupil, "level", PUPIL, ["roi", "time_ms"], "tracked_ms"))
    drawn = options.permutations, options.seed
    tests = [mean_tests(own, design, measure) for measure, own in means.items()]
    tests += [] if moves is None else [matrix_test(moves, design, *drawn).assign(roi="")]
    found = [clusters.curve_clusters(own, design, options.bin_width_ms, *drawn) for own in curves]
    tested = _stacked(tests, COLUMNS)
    sizes = (tested.groupby(f"level_{side}")[f"n_{side}"].max() for side in "ab")
    counts = pd.concat(list(sizes)).groupby(level=0).max()
    return Comparison(
        design,
        part.period,
        {level: int(counts[level]) for level in design.levels},
        tested.assign(period=part.period),
        _stacked(found, _with_period(clusters.COLUMNS)).assign(period=part.period),
        means,
        pd.concat(curves, axis=1) if curves else pd.DataFrame(),
        [] if trials is None else _maps(part, trials["level"], design.factor),
    )


def _tested(rows: pd.DataFrame, design: Design) -> pd.DataFrame:
    """Empty the level of observers who have no other to pair it with, so no figure shows them."""
    if not design.within:
        return rows
    levels = rows.groupby("observer")["level"].nunique()
    return rows.assign(level=rows["level"].where(rows["observer"].map(levels) > 1))


def chosen(found: list[Comparison], factor: str | None, period: str | None) -> Comparison:
    fitting = [
        one for one in found if factor in (None, one.design.factor) and period in (None, one.period)
    ]
    if len(fitting) != 1:
        known = quoted(f"{one.design.factor} {one.period}".strip() for one in found) or "none"
        raise GazegraphError(
            f"name the factor and the period of one comparison. There are: {known}."
        )
    return fitting[0]


def comparison_rows(found: list[Comparison]) -> pd.DataFrame:
    return _stacked([one.tests for one in found], COLUMNS)


def cluster_rows(found: list[Comparison]) -> pd.DataFrame:
    return _stacked([one.clusters for one in found], _with_period(clusters.COLUMNS))


def map_rows(found: list[Comparison]) -> pd.DataFrame:
    rows = [row | {"period": one.period} for one in found for m in one.maps for row in m.regions()]
    return pd.DataFrame(rows, columns=_with_period(maps.COLUMNS))


def _with_period(columns: list[str]) -> list[str]:
    return [columns[0], "period", *columns[1:]]


def _stacked(tables: list[pd.DataFrame], columns: list[str]) -> pd.DataFrame:
    filled = [table for table in tables if len(table)] or [pd.DataFrame()]
    return pd.concat(filled, ignore_index=True).reindex(columns=columns)


def _roi_means(part: Part, rois: pd.DataFrame) -> dict[str, pd.DataFrame]:
    if rois.empty:
        return {}
    visits = part.visit_rows.drop(columns="stimulus").astype({"roi": object})
    rows = rois.merge(visits, on=ROI_COLUMNS).drop(columns="roi").rename(columns={"name": "roi"})
    # A trial may have two ROIs of one name, as when a stimulus changes its picture.
    groups = rows.groupby(["key", "observer", "level", "roi"])
    table = (
        groups[["dwell_ms", "share"]]
        .sum(min_count=1)
        .join(
            groups.agg(
                {"first_look": "max", "time_to_first_fixation_ms": "min", "tracked_ms": "max"}
            )
        )
    )
    table = table.reset_index()
    # A trial with no gaze says nothing of where the observer looked.
    table = table[table["tracked_ms"] > 0]
    return {
        name: observer_means(
            table, "level", name, ["roi"], "tracked_ms" if name == "share" else None
        )
        for name in ("dwell_ms", "share", "first_look", "time_to_first_fixation_ms")
    }


def roi_curves(part: Part, pupil: bool) -> pd.DataFrame:
    """Return a row of bins for each ROI, or the pupil, and each observer."""
    if not pupil:
        rois = part.rois
        return _curves(part, rois.assign(level=rois["name"], name="")).droplevel(0, axis=1)
    observers = np.array([trial.observer for trial in part.trials])[part.pupil_rows["key"]]
    rows = part.pupil_rows.assign(observer=observers, level="all observers")
    return observer_means(rows, "level", PUPIL, ["time_ms"], "tracked_ms")


def _curves(part: Part, rois: pd.DataFrame) -> pd.DataFrame:
    course = part.course_rows
    row = course["row"].to_numpy()
    # The shares of a trial's ROIs of one name add up, and its time with gaze counts once.
    alike = rois.groupby(["key", "level", "name"], dropna=False)["key"].transform("size").to_numpy()
    keys = {"observer": rois["observer"], "level": rois["level"], "roi": rois["name"]}
    table = pd.DataFrame(
        {name: pd.Categorical(own).take(row) for name, own in keys.items()}
    ).assign(
        time_ms=course["time_ms"],
        share=course["share"] * alike[row],
        tracked_ms=course["tracked_ms"] / alike[row],
    )
    return observer_means(table, "level", "share", ["roi", "time_ms"], "tracked_ms")


def _move_means(part: Part, rois: pd.DataFrame, trials: pd.DataFrame) -> pd.DataFrame | None:
    """Return the mean count of each transition, over the trials that had both of its ROIs."""
    discovered = bool((rois["kind"] == "discovered").any())
    counts = [Counter(_moves(part, key, discovered)) for key in range(len(trials))]
    targets: dict[str, set[str]] = {}
    for source, target in {move for own in counts for move in own}:
        targets.setdefault(source, set()).add(target)
    names: dict[int, set[str]] = {}
    for key, name in zip(rois["key"].tolist(), rois["name"].tolist(), strict=True):
        names.setdefault(key, set()).add(name)
    rows = [
        (key, f"{source} > {target}", counts[key][source, target])
        for key, own in names.items()
        for source in own
        for target in targets.get(source, set()) & own
        if part.trials[key].fixations
    ]
    if not rows:
        return None
    table = pd.DataFrame(rows, columns=["key", "roi", "count"]).join(trials, on="key")
    return observer_means(table, "level", "count", ["roi"])


def _moves(part: Part, key: int, discovered: bool) -> Iterator[tuple[str, str]]:
    trial = part.trials[key]
    for kind in () if discovered else ("defined", "stimulus"):
        for a, b in transitions(looks(part.study.hits[key], kind), trial.fixations):
            yield a.label, b.label
    for viewing in trial.viewings if discovered else ():
        scene = part.study.scenes[viewing.stimulus.image]
        for source, target in discovered_moves(viewing):
            yield discovered_name(scene, source), discovered_name(scene, target)


def _maps(part: Part, levels: "pd.Series[str]", factor: str) -> list[maps.DifferenceMap]:
    """Clips get none, since what lies at one place changes."""
    shared = {name for name, scene in part.study.scenes.items() if len(scene.viewings) > 3}
    rows = [
        (trial.observer, level, image, seen.x, seen.y, 1000 * seen.duration_s)
        for trial, level in zip(part.trials, levels, strict=True)
        for viewing in trial.viewings
        if (image := viewing.stimulus.image) in shared and viewing.stimulus.kind != "clip"
        for seen in viewing.fixations
        if seen.roi is not None
    ]
    fixations = pd.DataFrame(rows, columns=["observer", "level", "image", "x", "y", "duration_ms"])
    images = {}
    for name, reach in fixations.groupby("image")[["x", "y"]].max().iterrows():
        scene = part.study.scenes[str(name)]
        degree = float(np.mean(scene.px_per_degree))
        size = scene.size or scene.viewings[0].trial.screen.size_px or reach.clip(0) + 2 * degree
        width, height = map(float, size)
        images[str(name)] = width, height, degree
    permutations = min(part.options.permutations, maps.PERMUTATIONS)
    return maps.map_tests(fixations, factor, images, permutations, part.options.seed)

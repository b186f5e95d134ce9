"""`--compare`: from a study's trials to the long tables that the tests take, and through them."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd

from gazegraph._utils.wording import counted, quoted, trials_listed
from gazegraph.errors import GazegraphError
from gazegraph.measures.looks import looks, transitions
from gazegraph.measures.timecourse import ROI_COLUMNS, discovered_name
from gazegraph.measures.visits import discovered_moves
from gazegraph.stats import clusters, maps
from gazegraph.stats.comparison import Comparison
from gazegraph.stats.design import LONG_TABLES, Design, DesignError, detect_design, observer_means
from gazegraph.stats.means import mean_tests
from gazegraph.stats.transitions import matrix_test
from gazegraph.study.factors import factor_levels, is_roi_factor
from gazegraph.study.part import Part

PUPIL = "pupil"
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


def trial_levels(part: Part, factor: str) -> tuple[Design, pd.DataFrame]:
    """Return the design, and each trial's observer and level."""
    name, levels = factor_levels(part.trials, factor)
    names = [(trial.observer, trial.name) for trial in part.trials]
    table = pd.DataFrame(names, columns=["observer", "trial"]).assign(level=levels)
    try:
        return detect_design(table, "level", name=name), table
    except DesignError as error:
        where = f'in the period "{part.period}", ' if part.period else ""
        after = "after the exclusions, " if part.options.excludes else ""
        raise DesignError(f"{where}{after}{error}") from None


def design_notes(part: Part, factor: str) -> Iterator[str]:
    """Name who is left out of a comparison, and raise if it cannot be made."""
    if is_roi_factor(part.trials, factor):
        design = _roi_levels(part, factor)[0]
    else:
        design, table = trial_levels(part, factor)
        if len(blank := table[table["level"].isna()]):
            yield (
                f'"{design.factor}" is empty in {counted(len(blank), "trial")} '
                f"({trials_listed(zip(blank['observer'], blank['trial'], strict=True))}), which "
                "its comparison leaves out."
            )
        yield from _untestable(part, design, table)
        loose = [level.casefold().rstrip(".") for level in design.levels]
        if twins := [
            own for own, k in zip(design.levels, loose, strict=True) if loose.count(k) > 1
        ]:
            yield (
                f'{quoted(twins)} count as different levels of "{design.factor}". Spell them alike '
                "if they are one."
            )
    tracked_ms = part.visit_rows.groupby("key")["tracked_ms"].max()
    if unseen := [part.trials[key] for key in tracked_ms.index[tracked_ms == 0]]:
        where = f' in "{part.period}"' if part.period else ""
        yield (
            f"the comparisons leave out {counted(len(unseen), 'trial')} without any gaze{where} "
            f"({trials_listed((trial.observer, trial.name) for trial in unseen)})."
        )
    if part.no_curves:
        yield f"time courses are not compared, as {part.no_curves}. For them, give --bin-ms."
    if design.incomplete:
        yield (
            f'a level of "{design.factor}" is missing from '
            f"{counted(len(design.incomplete), 'observer')} ({quoted(design.incomplete)}), whom "
            "the comparisons with that level leave out."
        )


def _untestable(part: Part, design: Design, trials: pd.DataFrame) -> Iterator[str]:
    """Name the ROIs that no two levels share, as when each level has images of its own."""
    rois = _watched(part).join(trials["level"], on="key")
    enough = rois.groupby(["name", "level"])["observer"].nunique() > 1
    shared = enough.groupby("name").sum() > 1
    if not shared.any() and not part.options.pupil:
        raise DesignError(
            f'"{design.factor}" cannot be compared: no ROI is there for two observers at two of '
            "its levels. Define ROIs with --rois, and give them the same names on all images. "
            + LONG_TABLES
        )
    if len(alone := shared.index[~shared]):
        yield (
            f'{counted(len(alone), "ROI")} cannot be tested on "{design.factor}", for lack of two '
            f"observers at two levels: {quoted(alone)}."
        )


def _roi_levels(part: Part, factor: str) -> tuple[Design, pd.DataFrame]:
    """Return the design, and each watched ROI with its own name for a level."""
    rois = _watched(part)
    defined = factor == "roi" and (rois["kind"] == "defined").any()
    own = rois["kind"] == ("defined" if defined else "stimulus")
    if not own.any():
        raise GazegraphError(
            f"--compare {factor} needs named stimuli or, for roi, defined ROIs (--rois). This "
            "study has none."
        )
    rois = rois.assign(level=rois["name"].where(own), name="")
    return detect_design(rois, "level", name=factor), rois


def _watched(part: Part) -> pd.DataFrame:
    rois = part.rois
    names = [(trial.observer, trial.name) for trial in part.trials]
    trials = pd.DataFrame(names, columns=["observer", "trial"])
    return rois.join(trials, on="key")


def compare(part: Part, factor: str) -> Comparison:
    """Compare a factor's levels in a study that has no excluded trials, and no further periods."""
    options, trials = part.options, None
    if is_roi_factor(part.trials, factor):
        design, rois = _roi_levels(part, factor)
    else:
        design, trials = trial_levels(part, factor)
        rois = _watched(part).join(trials["level"], on="key")
    if design.within:  # the figures show just those who are tested
        levels = (rois if trials is None else trials).groupby("observer")["level"].nunique()
        for own in [rois] if trials is None else [rois, trials]:
            own["level"] = own["level"].where(own["observer"].map(levels) > 1)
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
        rois = _watched(part)
        return _curves(part, rois.assign(level=rois["name"], name="")).droplevel(0, axis=1)
    observers = np.array([trial.observer for trial in part.trials])[part.pupil_rows["key"]]
    rows = part.pupil_rows.assign(observer=observers, level="all observers")
    return observer_means(rows, "level", PUPIL, ["time_ms"], "tracked_ms")


def _curves(part: Part, rois: pd.DataFrame) -> pd.DataFrame:
    course = part.course_rows
    row = course["row"].to_numpy()
    alike = rois.groupby(["key", "level", "name"], dropna=False)["key"].transform("size").to_numpy()
    table = pd.DataFrame(
        {ours: pd.Categorical(rois[theirs]).take(row) for ours, theirs in _CURVE_KEYS.items()}
    ).assign(
        time_ms=course["time_ms"],
        share=course["share"] * alike[row],
        tracked_ms=course["tracked_ms"] / alike[row],
    )
    return observer_means(table, "level", "share", ["roi", "time_ms"], "tracked_ms")


_CURVE_KEYS = {"observer": "observer", "level": "level", "roi": "name"}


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
    return maps.compare_maps(
        fixations, "level", images, permutations=permutations, seed=part.options.seed, name=factor
    )

"""The methods paragraph's sentences on periods, time courses, the pupil and the tests."""

from collections.abc import Iterator

from gazegraph._utils.wording import counted
from gazegraph.stats import clusters, maps
from gazegraph.stats.comparison import Comparison
from gazegraph.stats.means import UNEQUAL
from gazegraph.study.designs import PUPIL
from gazegraph.study.periods import Edge, Period
from gazegraph.study.study import Study

_MEASURES = {
    "dwell_ms": "dwell",
    "share": "share",
    "first_look": "first look",
    "time_to_first_fixation_ms": "time to the first look",
    "transitions": "the count of each transition",
    PUPIL: "pupil size",
}


def joined_with(words: list[str], last: str) -> str:
    """
    >>> joined_with(["a", "b", "c"], "or")
    'a, b or c'
    """
    return f" {last} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def sentences(study: Study) -> Iterator[str]:
    options = study.analysis
    for period, part in zip(options.periods, study.parts, strict=False):
        name = "" if period.name == period.text else f' "{period.name}"'
        lacking = len(study.kept.all_trials) - len(part.trials)
        missing = f"; it was missing from {counted(lacking, 'trial')}" if lacking else ""
        yield f"The period{name} ran {_span(period, study)}{missing}."
    if options.measures_shares:
        yield _shares(study)
    if options.pupil:
        baseline = options.baseline and (
            f", and the mean {_span(options.baseline, study)} was subtracted"
        )
        yield (
            f"For pupil size, blinks were padded by {options.pupil_pad_ms:g} ms on each side, "
            f"losses of up to {options.pupil_max_gap_ms:g} ms were interpolated linearly"
            f"{baseline or ''} (after Mathôt et al., 2018); it was averaged in bins of "
            f"{options.bin_width_ms:g} ms."
        )
    if study.compared:
        yield from dict.fromkeys(map(_design, study.compared))
        yield from _tests(study)
    if options.mne_events:
        yield "Fixation onsets were placed among the EEG's samples by their LSL timestamps."


def _span(period: Period, study: Study) -> str:
    apart = any(abs(trial.origin_s - trial.start_s) > 0.05 for trial in study.all_trials)
    zero = "the trial's time 0" if apart else "the trial's start"
    return f"from {_edge(period.start, 'start', zero)} to {_edge(period.end, 'end', zero)}"


def _edge(edge: Edge, own: str, zero: str) -> str:
    if not edge.text:
        return f"the trial's {own}"
    since = f'the marker "{edge.pattern.pattern}"' if edge.pattern else zero
    side = "after" if edge.shift_s > 0 else "before"
    return f"{abs(edge.shift_s):g} s {side} {since}" if edge.shift_s else since


def _shares(study: Study) -> str:
    part, options = study.parts[0], study.analysis
    discovered = (part.rois["kind"] == "discovered").any()
    sources = {t.quality.samples > 0 and not discovered for t in part.trials if t.fixations}
    names = {True: "the raw samples", False: "the fixations"}
    source = " or, where there were none, ".join(names[s] for s in sorted(sources, reverse=True))
    whole = "in any ROI" if options.outside_as_lost else "with gaze"
    binned = (options.bin_ms or options.compare) and not part.no_curves
    bins = f", and time courses had bins of {options.bin_width_ms:g} ms" if binned else ""
    return f"An ROI's share was its time over the time {whole}, from {source or 'gaze'}{bins}."


def _design(found: Comparison) -> str:
    design = found.design
    counts = joined_with([f"{level} (n = {n})" for level, n in found.observers.items()], "and")
    where = f' in "{found.period}"' if found.period else ""
    measures = joined_with([_MEASURES[measure] for measure in found.means], "and")
    how = (
        "within observers, by paired t tests with Cohen's dz"
        if design.within
        else "between observers, by Welch's t tests with Hedges' g"
    )
    sizes = found.tests[["n_a", "n_b"]]
    if not design.within and (sizes.max(axis=1) > UNEQUAL * sizes.min(axis=1)).any():
        how += (
            f" (where one group was over {UNEQUAL:g} times the other, Student's test took its place"
            " if that gave the larger p)"
        )
    lacking = len(design.incomplete)
    left = f"; {counted(lacking, 'observer')} who lacked a level had no part in its tests"
    return (
        f'The levels of "{design.factor}"{where}, {counts}, were compared on {measures} {how}'
        f"{left if lacking else ''}."
    )


def _tests(study: Study) -> Iterator[str]:
    options, compared = study.analysis, study.compared
    tests = study.comparisons
    discovered = (study.parts[0].rois["kind"] == "discovered").any()
    rois = "the pooled ROIs of one label" if discovered else "ROIs of one name"
    yield (
        f"The observer was the unit, {rois} were joined across images, and p values were "
        "corrected for the number of ROIs and pairs of levels within each measure (Holm, 1979)."
    )
    if (tests["t"].isna() & (tests["p_uncorrected"] < 1) & tests["difference"].notna()).any():
        yield "Where the observers did not vary, the exact permutation p took the t test's place."
    drawn = f"{options.permutations:,} permutations, or all where there were fewer"
    if any(not found.curves.empty for found in compared):
        yield (
            "Time courses were compared by a cluster permutation test (Maris & Oostenveld, 2007): "
            "each observer's trials were pooled within each bin, neighbouring bins whose Student's "
            "t passed the two-sided 5% threshold were joined, and their summed t was held against "
            f"the largest of any ROI in each of {drawn}; bins with gaze from fewer than "
            f"{clusters.FEWEST} observers and under half of them were not tested."
        )
        if any(len(found.design.pairs) > 1 for found in compared if not found.curves.empty):
            yield "A cluster's p was multiplied by the number of pairs of levels (Bonferroni)."
    if (tests["measure"] == "transition_matrix").any():
        yield (
            "The whole transition matrices were compared by the distance between the levels' means "
            f"of the square roots of each observer's counts a trial, with {drawn}."
        )
    if count := sum(len(found.maps) for found in compared):
        yield (
            f"For {counted(count, 'difference map')}, each observer's share of dwell was smoothed "
            f"by a Gaussian of σ = {maps.SIGMA_DEG:g}°, and the standardised difference was held "
            f"against its maximum in up to {min(options.permutations, maps.PERMUTATIONS):,} "
            "permutations (Nichols & Holmes, 2002), corrected across the maps."
        )
    yield f"The random seed was {options.seed}."

"""Leaving out the trials and observers that the user asks to leave out."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from gazegraph._utils.spelling import loosely
from gazegraph._utils.wording import counted, listed, trials_listed
from gazegraph.errors import GazegraphError
from gazegraph.io.options import ReadOptions
from gazegraph.measures.intervals import time_before
from gazegraph.measures.timecourse import named_rois
from gazegraph.pipeline.quality import MUCH_LOST, Quality, concerns
from gazegraph.pipeline.trial import Trial
from gazegraph.study.conditions import KEYS, spelled_as
from gazegraph.study.factors import factor_levels, is_roi_factor
from gazegraph.study.options import POOR, AnalysisOptions
from gazegraph.study.periods import Span
from gazegraph.study.sample_measures import SampleMeasures
from gazegraph.study.samples import SampleReader

_OURS = *KEYS, "reason"
_YES, _NO = {"yes", "y", "true", "1"}, {"no", "n", "false", "0"}


def poor_reasons(trial: Trial, options: AnalysisOptions, cut_to: str = "") -> list[str]:
    """Return why a trial is poor: in any of its periods or, without periods, as a whole."""
    return [reason for reason, _ in _concerns(trial, options, cut_to)]


def _concerns(
    trial: Trial, options: AnalysisOptions, cut_to: str = ""
) -> Iterator[tuple[str, Quality]]:
    stretches = [("", trial.quality, len(trial.fixations))]
    if options.periods and not cut_to:
        stretches = [
            (
                f" in {period.name}",
                trial.period_quality[period.name],
                sum(f.offset_s > span.start_s and f.onset_s < span.end_s for f in trial.fixations),
            )
            for period in options.periods
            if isinstance(span := period.of(trial), Span)
        ]
    for where, quality, looks in stretches:
        for reason in concerns(quality, looks, trial.accuracy_deg, trial.faults, options.limits):
            yield reason + where, quality


def _with_amount(reason: str, quality: Quality) -> str:
    """No other table has the loss in an excluded trial's period, which papers report."""
    lost = reason.startswith(MUCH_LOST)
    return f"poor: {reason}" + f" ({quality.lost_fraction:.1%})" * lost


def count_outside_as_lost(
    trials: list[Trial], with_rois: list[Trial], read: ReadOptions, options: AnalysisOptions
) -> None:
    """Make the trials' lost share that of the time in none of the ROIs that their copies have."""
    if not any(map(named_rois, with_rois)):
        raise GazegraphError("--outside-as-lost needs named stimuli or defined ROIs. Give --rois.")
    measures = SampleMeasures(
        with_rois, SampleReader(read), replace(options, pupil=False, samples=True)
    )

    def recounted(trial: Trial, quality: Quality, start_s: float, end_s: float) -> Quality:
        tracked_s = np.ptp(time_before(measures.time(trial).tracked, np.array([start_s, end_s])))
        return quality._replace(lost_fraction=1 - float(tracked_s) / (end_s - start_s or 1))

    for trial in trials:
        trial.quality = recounted(trial, trial.quality, trial.start_s, trial.end_s)
        for period in options.periods:
            if isinstance(span := period.of(trial), Span):
                own = trial.period_quality[period.name]
                trial.period_quality[period.name] = recounted(trial, own, span.start_s, span.end_s)


def exclude(trials: list[Trial], options: AnalysisOptions) -> list[str]:
    """Give each trial that is to be left out its reasons, and return notes."""
    reasons: dict[Trial, list[str]] = defaultdict(list)
    notes = [note for name in options.exclusion_files for note in _listed(trials, name, reasons)]
    for trial in trials if POOR in options.exclude else ():
        reasons[trial] += [_with_amount(*found) for found in _concerns(trial, options)]
    if options.min_trials:
        left = [trial for trial in trials if not reasons[trial]]
        few = _with_too_few(trials, left, options)
        for trial in left:
            reasons[trial] += few.get(trial.observer, [])
    for trial in trials:
        trial.excluded = "; ".join(reasons[trial])
    if all(trial.excluded for trial in trials):
        causes = defaultdict(list)
        for trial in trials:
            causes[re.sub(r" \([\d.]+%\)$", "", reasons[trial][0])].append(
                (trial.observer, trial.name)
            )
        told = listed((f"{why} ({trials_listed(own)})" for why, own in causes.items()), 5, ";\n")
        raise GazegraphError(
            f"all {counted(len(trials), 'trial')} are excluded:\n{told}.\nLoosen the limits, such "
            "as --max-lost, --max-precision-deg or --min-trials, or leave out --exclude."
        )
    return notes


def _listed(trials: list[Trial], name: str, reasons: dict[Trial, list[str]]) -> Iterator[str]:
    """Exclude the trials of a table's rows, in which an empty cell stands for any."""
    from gazegraph.io.tabular.table import read_table

    if not Path(name).is_file():
        raise GazegraphError(
            f'--exclude is "{name}", and there is no such file. Give "poor", or a table with the '
            "column observer and, if need be, trial."
        )
    variables = (own for trial in trials for own in trial.variables if own.casefold() not in _OURS)
    known = [*KEYS, *dict.fromkeys(variables)]
    table = read_table(name, optional=(*known, "reason"))
    if not (keys := [key for key in known if key in table]):
        raise GazegraphError(f'"{name}" has no column named observer, trial or image. Add one.')
    if others := [column for column in table.columns if column not in (*keys, "reason")]:
        for column in others:
            _check_unused(name, column, table[column], trials, keys)
        yield f'these columns of "{name}" are not used: {listed(others)}.'
    having: dict[tuple[str, str], set[Trial]] = defaultdict(set)
    for key in keys:
        own = [(value, trial) for trial in trials for value in _values(trial, key)]
        if all(value != "NA" for value, _ in own):  # R writes an empty cell so
            table[key] = table[key].replace("NA", "")
        spelled = spelled_as([value for value, _ in own], table[key], key)
        for value, (_, trial) in zip(spelled, own, strict=True):
            having[key, value].add(trial)
    unused = []
    for number, row in zip(table.index, table.to_dict("records"), strict=True):
        given = [having[key, row[key]] for key in keys if row[key]]
        found = set.intersection(*given) if given else set()
        unused += [] if found else [f"row {number} ({', '.join(row[key] for key in keys)})"]
        for trial in found:
            why = f"listed in {Path(name).name}: {row.get('reason', '')}".removesuffix(": ")
            reasons[trial] += [] if why in reasons[trial] else [why]
    if unused:
        yield f'these rows of "{name}" match no trial, and exclude nothing: {listed(unused)}.'


def _check_unused(
    name: str, column: str, cells: Iterable[str], trials: list[Trial], keys: list[str]
) -> None:
    """Refuse a column that was meant to narrow the rows, which would exclude too much."""
    texts = set(map(loosely, cells)) - {""}
    if texts & _NO and texts <= _NO | _YES:
        raise GazegraphError(
            f'"{name}" says yes or no under "{column}", but every row of it is excluded. Keep only '
            "the rows to exclude, and remove that column."
        )
    for key in (key for key in KEYS if key not in keys):
        if texts and texts <= {loosely(own) for trial in trials for own in _values(trial, key)}:
            raise GazegraphError(
                f'"{column}" in "{name}" seems to name {key}s. Call it "{key}" or, if it does '
                "not, remove it."
            )


def _values(trial: Trial, key: str) -> Sequence[str]:
    if key not in KEYS:
        return [trial.variables.get(key, "")]
    if key == "image":
        return [trial.image, *(viewing.stimulus.image for viewing in trial.viewings)]
    return [trial.observer if key == "observer" else trial.name]


def _with_too_few(
    trials: list[Trial], left: list[Trial], options: AnalysisOptions
) -> dict[str, list[str]]:
    """Return the observers who have too few trials left, at any level that they had."""
    few: dict[str, list[str]] = {}
    # A trial that has none of the periods gives no data.
    kept = {trial for trial in left if trial.period_quality or not options.periods}
    least = counted(options.min_trials, "trial")
    factors = [factor for factor in options.compare if not is_roi_factor(trials, factor)]
    for factor in [None, *factors]:
        levels = factor_levels(trials, factor)[1] if factor else ["any"] * len(trials)
        counts: Counter[tuple[str, str]] = Counter()
        for trial, level in zip(trials, levels, strict=True):
            if isinstance(level, str):
                counts[trial.observer, level] += trial in kept
        for (observer, level), count in counts.items():
            where = f" with {factor} {level}" if factor else ""
            if count < options.min_trials:
                few.setdefault(observer, [f"observer has fewer than {least} left{where}"])
    return few

"""The design of a comparison in one period, and notes on who and what it leaves out."""

from collections.abc import Iterator

import pandas as pd

from gazegraph._utils.wording import counted, quoted, trials_listed
from gazegraph.errors import GazegraphError
from gazegraph.stats.design import LONG_TABLES, Design, DesignError, detect_design
from gazegraph.study.factors import factor_levels, is_roi_factor
from gazegraph.study.part import Part

PUPIL = "pupil"
"""The name of the pupil size among the ROIs of a comparison."""


def trial_levels(part: Part, factor: str) -> tuple[Design, pd.DataFrame]:
    """Return the design, and each trial's observer and level."""
    name, levels = factor_levels(part.trials, factor)
    table = part.trial_names.assign(level=levels)
    try:
        return detect_design(table, "level", name=name), table
    except DesignError as error:
        where = f'in the period "{part.period}", ' if part.period else ""
        after = "after the exclusions, " if part.options.excludes else ""
        raise DesignError(f"{where}{after}{error}") from None


def design_notes(part: Part, factor: str) -> Iterator[str]:
    """Name who is left out of a comparison, and raise if it cannot be made."""
    if is_roi_factor(part.trials, factor):
        design = roi_levels(part, factor)[0]
    else:
        design, table = trial_levels(part, factor)
        if len(blank := table[table["level"].isna()]):
            yield (
                f'"{design.factor}" is empty in {counted(len(blank), "trial")} '
                f"({trials_listed(zip(blank['observer'], blank['trial'], strict=True))}), which "
                "its comparison leaves out."
            )
        if part.options.pupil and (part.rois["name"] == PUPIL).any():
            raise GazegraphError(
                f'an ROI is named "{PUPIL}", and so is the pupil size in the tests. Rename the ROI.'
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
    rois = part.rois.join(trials["level"], on="key")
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


def roi_levels(part: Part, factor: str) -> tuple[Design, pd.DataFrame]:
    """Return the design, and each ROI of each trial with its own name for a level."""
    rois = part.rois
    defined = factor == "roi" and (rois["kind"] == "defined").any()
    own = rois["kind"] == ("defined" if defined else "stimulus")
    if not own.any():
        raise GazegraphError(
            f"--compare {factor} needs named stimuli or, for roi, defined ROIs (--rois). This "
            "study has none."
        )
    rois = rois.assign(level=rois["name"].where(own), name="")
    return detect_design(rois, "level", name=factor), rois

"""Finding the column that `--compare` names, and each trial's level of it."""

import pandas as pd

from gazegraph._utils.wording import quoted, trials_listed
from gazegraph.errors import GazegraphError
from gazegraph.pipeline.trial import Trial
from gazegraph.stats.design import LONG_TABLES, MOST_LEVELS, DesignError, levels_of


def _variables(trials: list[Trial]) -> list[str]:
    own = (names for t in trials for names in (t.variables, t.varying, *_of_stimuli(t)))
    return list(dict.fromkeys(name for names in own for name in names))


def _of_stimuli(trial: Trial) -> list[dict[str, str]]:
    return [viewing.variables for viewing in trial.stimuli]


def is_roi_factor(trials: list[Trial], factor: str) -> bool:
    """Say whether the ROIs or the stimuli are to be compared with each other."""
    return factor in ("roi", "stimulus") and factor not in _variables(trials)


def factor_levels(trials: list[Trial], factor: str) -> tuple[str, "pd.Series[str]"]:
    """Return the column's own spelling, and each trial's level or None."""
    known = [*_variables(trials), "image", "trial"]
    alike = [name for name in known if name.casefold() == factor.strip().casefold()]
    if not alike:
        raise GazegraphError(
            f'--compare is "{factor}", but the trials have no such column. They have '
            f'{quoted(known, 30)}, and "roi" compares the ROIs with each other. Add columns with '
            f"--conditions. {LONG_TABLES}"
        )
    name = factor if factor in alike else alike[0]
    varying = [
        (trial.observer, trial.name)
        for trial in trials
        if name in trial.varying
        or len({own.get(name) for own in _of_stimuli(trial)} - {None, ""}) > 1
    ]
    if varying:
        raise DesignError(
            f'"{name}" cannot be compared: it varies within trials ({trials_listed(varying)}), and '
            "a trial needs one level. Use --period for parts of a trial, and --compare stimulus or "
            f"--compare roi for parts of the screen. {LONG_TABLES}"
        )
    values = [({"image": t.image, "trial": t.name} | t.variables).get(name, "") for t in trials]
    return name, levels_of(pd.Series(values, dtype=object))


def comparable(trials: list[Trial]) -> list[str]:
    """Return the variables that have few enough levels to be conditions."""
    levels = pd.DataFrame([trial.variables for trial in trials]).nunique()
    return [str(name) for name, count in levels.items() if 1 < count <= MOST_LEVELS]

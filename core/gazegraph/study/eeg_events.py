"""Fixations as events for MNE, on the clock of the EEG that was recorded with them."""

from pathlib import Path

import numpy as np
import pandas as pd

from gazegraph._utils.wording import counted, trials_listed
from gazegraph.errors import GazegraphError
from gazegraph.pipeline.trial import Trial

_KEPT = ["index", "stimulus", "roi", "defined_roi", "after_blink", "after_gap", "trial_time_ms"]


def event_rows(
    fixations: pd.DataFrame, trials: list[Trial], stream: str | None
) -> tuple[pd.DataFrame, list[str]]:
    """Return a row for each fixation that began within a trial and the EEG, and notes."""
    from gazegraph.io.xdf.labrecorder.eeg import eeg_clock  # slow to load, with all of XDF

    own = fixations[~fixations["carried_over"]]
    paths = np.array([trial.path for trial in trials], object)[own["key"]]
    sample, rate_hz = np.full((2, len(own)), np.nan)
    for path in dict.fromkeys(paths):
        clock, rows = eeg_clock(Path(path), stream), paths == path
        sample[rows], rate_hz[rows] = clock.samples(own["onset_s"].to_numpy()[rows]), clock.rate_hz
        if np.isnan(sample[rows]).all():
            raise GazegraphError(
                f'no fixation in "{path}" lies within the time of its EEG, "{clock.name}". Check '
                "that both were recorded at once, and that the tracker stamps with LSL's clock."
            )
    place = own["defined_roi"].where(own["defined_roi"] != "", own["stimulus"])
    place = place.where(place != "", ("roi_" + own["roi"].astype("string")).fillna("elsewhere"))
    blink = np.where(own["after_blink"], "after_blink", "no_blink")
    description: pd.Series[str] = "fixation/" + place.astype(str) + "/" + blink
    events = own[["key", "view"]].assign(
        sample=sample,
        event_id=pd.factorize(description, sort=True)[0] + 1,
        onset=sample / rate_hz,
        duration=own["duration_ms"] / 1000,
        description=description,
    )
    events = events.join(own[_KEPT])
    lacking = [(trials[key].observer, trials[key].name) for key in own["key"][np.isnan(sample)]]
    note = f"{counted(len(lacking), 'fixation')} had no EEG, and so no event"
    notes = [f"{note} ({trials_listed(lacking)})."] if lacking else []
    events = events.dropna(subset="sample").astype({"sample": "int64"})
    return events.sort_values(["key", "sample"]), notes

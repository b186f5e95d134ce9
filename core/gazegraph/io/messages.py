"""Trials from the text messages that an experiment sent to its tracker."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from gazegraph.errors import GazegraphError
from gazegraph.geometry import Screen
from gazegraph.inputs import ClipTime, StimulusOff, StimulusOn, TrialEnd, TrialStart
from gazegraph.io.markers import MarkerReader, no_match
from gazegraph.io.timeline import Trial
from gazegraph.settings import StreamOptions


class Text(NamedTuple):
    time_s: float
    text: str


def marked_trials(texts: Sequence[Text], options: StreamOptions) -> list[Trial]:
    """Return the trials that the user's patterns, or gazegraph's own markers, mark.

    One that is never ended lasts until the next in its slot, or for ever.
    """
    reader = MarkerReader(options, Screen(), None)
    trials: list[Trial] = []
    open_at: dict[str, int] = {}
    for time_s, text in texts:
        if not (options.trial_start or text.startswith("{")):
            continue
        for marker in reader.parse(text, time_s):
            if isinstance(marker, TrialStart | TrialEnd) and marker.slot in open_at:
                at = open_at.pop(marker.slot)
                trials[at] = trials[at]._replace(end_s=time_s)
            if isinstance(marker, TrialStart):
                open_at[marker.slot] = len(trials)
                trials.append(Trial(marker, math.inf))
            elif isinstance(marker, StimulusOn | StimulusOff | ClipTime) and marker.slot in open_at:
                at = open_at[marker.slot]
                trials[at] = trials[at]._replace(markers=(*trials[at].markers, marker))
    if options.trial_start and not trials:
        # The first messages are the tracker's own, about its set-up.
        later = (text for _, text in texts[len(texts) // 2 :])
        raise GazegraphError(no_match(options, later, "message"))
    return trials


def within(trial: Trial, first_s: float, end_s: float) -> Trial:
    """Return the trial cut to the time in which the tracker recorded."""
    start = replace(trial.start, time_s=max(trial.start.time_s, first_s))
    return trial._replace(start=start, end_s=max(min(trial.end_s, end_s), start.time_s))

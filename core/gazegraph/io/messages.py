"""Trials from the text messages that an experiment sent to its tracker."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from gazegraph.errors import GazegraphError
from gazegraph.geometry import Screen
from gazegraph.inputs import ClipTime, StimulusOff, StimulusOn, TrialEnd, TrialStart
from gazegraph.io.markers import MarkerReader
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
        examples = dict.fromkeys(f'"{text[:40]}"' for _, text in texts[len(texts) // 2 :])
        raise GazegraphError(
            f'no message matches --trial-start "{options.trial_start}". Match one of those in the '
            f"file, such as {', '.join(list(examples)[:5]) or 'none: it has no messages'}."
        )
    return trials


def within(trial: Trial, first_s: float, end_s: float) -> Trial:
    """Return the trial cut to the time in which the tracker recorded."""
    start = replace(trial.start, time_s=max(trial.start.time_s, first_s))
    return trial._replace(start=start, end_s=max(min(trial.end_s, end_s), start.time_s))

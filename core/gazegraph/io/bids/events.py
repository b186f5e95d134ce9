"""Trials and markers from a BIDS run's events, as gazegraph or another program wrote them."""

import json
import math
from dataclasses import replace

import numpy as np

from gazegraph._utils.wording import listed
from gazegraph.geometry import Stimulus
from gazegraph.inputs import GazeCheck, Input, Timed, TrialStart
from gazegraph.io.messages import Text, marked_trials
from gazegraph.io.options import ReadOptions
from gazegraph.io.tabular.table import Table
from gazegraph.io.timeline import Trial
from gazegraph.io.xdf.journal import decode

_WORDINGS = ("message", "trial_type", "stim_file")
"""An event's text is in the first of these columns that it fills."""


def our_events(table: Table) -> tuple[list[Trial], list[Timed], list[Input]]:
    """Return the trials, the markers that act at their time, and the gaze checks."""
    trials = []
    markers: list[Timed] = []
    checks: list[Input] = []
    columns = (table.texts(name) for name in ("details", "image", "trial"))
    for details, image, name in zip(*columns, strict=True):
        entry = json.loads(details)
        end_s = entry.pop("end_s", math.inf)
        message = decode(entry)
        if isinstance(message, TrialStart):
            stimulus = replace(message.stimulus, image="" if image == "n/a" else image)
            start = replace(message, stimulus=stimulus, trial="" if name == "n/a" else name)
            trials.append(Trial(start, end_s))
        elif isinstance(message, Timed):
            markers.append(message)
        elif isinstance(message, GazeCheck):
            checks.append(message)
    return trials, markers, checks


def their_trials(
    table: Table | None, zero_s: float, messages: list[Text], options: ReadOptions, notes: list[str]
) -> tuple[list[Trial], list[Text]]:
    """Return a trial for each event with a stimulus or, where none has one, for each that lasts.

    The other events are returned as messages. `notes` is added to.
    """
    whole = [Trial(TrialStart(-math.inf), math.inf)]
    if table is None or not len(table):
        return marked_trials(messages, options) or whole, []
    # Adding in floats may land just after the sample that an event begins with.
    onset_s = zero_s + table.numbers("onset", required=True) - 1e-7
    end_s = onset_s + table.numbers("duration")
    cells = {
        column: ["" if text == "n/a" else text for text in table.texts(column)]
        for column in table.keys
        if column not in ("", "onset", "duration")
    }
    blank = [""] * len(table)
    wordings = (cells.get(column, blank) for column in _WORDINGS)
    worded = (next(filter(None, row), "") for row in zip(*wordings, strict=True))
    texts = dict(enumerate(map(Text, onset_s.tolist(), worded)))
    if options.trial_start:
        events = [event for event in texts.values() if event.text]
        return marked_trials(sorted([*events, *messages]), options), events
    images = cells.pop(table.first("stim_file", "image"), blank)
    names = cells.pop("trial", blank)
    has_images = any(images)
    trials: list[Trial] = []
    ends_s: dict[str, float] = {}
    for at in np.argsort(onset_s, kind="stable").tolist():
        if end_s[at] > onset_s[at] and (images[at] or not has_images):
            free = (slot for slot, until_s in ends_s.items() if until_s <= onset_s[at] + 1e-6)
            slot = next(free, str(len(ends_s) or ""))
            start_s = max(float(onset_s[at]), ends_s.get(slot, -math.inf))
            ends_s[slot] = float(end_s[at])
            variables = {table.name(column): texts[at] for column, texts in cells.items()}
            start = TrialStart(
                start_s, Stimulus(images[at]), trial=names[at], slot=slot, variables=variables
            )
            trials.append(Trial(start, ends_s[slot]))
            del texts[at]
    if instants := [table.rows[at] for at in texts if images[at]]:
        notes.append(
            f'in "{table.path}", these rows have a stimulus but no duration, and so are marks and '
            f"no trials: {listed(instants)}."
        )
    if len(ends_s) > 1:  # images that were shown at once are one trial, and need names in it
        names = [f"image_{list(ends_s).index(trial.start.slot) + 1}" for trial in trials]
        trials = [
            t._replace(start=replace(t.start, slot=n)) for t, n in zip(trials, names, strict=True)
        ]
    return trials or whole, [event for event in texts.values() if event.text]

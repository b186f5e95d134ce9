"""The journal of an earlier format, as the present one would have it."""

from dataclasses import replace
from itertools import count

from gazegraph.inputs import WHOLE_RUN, TrialStart
from gazegraph.io.xdf.layout import Entry, Marker, Setup


def migrated(journal: list[Entry], setup: Setup) -> list[Entry]:
    if setup.format > 1 or any(isinstance(entry, Marker) for entry in journal):
        return journal
    # In format 1 a session did not store its count of trials, which PsychoPy's data file has.
    numbers = map(str, count(1))

    def numbered(start: TrialStart) -> TrialStart:
        number = next(numbers)
        return replace(start, trial=start.trial or number)

    return [
        numbered(e) if isinstance(e, TrialStart) and e.slot != WHOLE_RUN else e for e in journal
    ]

"""The parts of a `Recording`, for tests of the readers."""

import numpy as np

from gazegraph.inputs import Fixation, Samples, TrialEnd, TrialStart


def starts(recording):
    return [item for item in recording.inputs if isinstance(item, TrialStart)]


def ends_s(recording):
    return [item.time_s for item in recording.inputs if isinstance(item, TrialEnd)]


def fixations(recording):
    """Return onset, offset, x and y of each whole fixation."""
    found = [item[:4] for item in recording.inputs if isinstance(item, Fixation)]
    return np.array([row for row in found if not np.isnan(row[1])])


def samples(recording):
    """Return time, x and y of each sample."""
    parts = [item[:3] for item in recording.inputs if isinstance(item, Samples)]
    return np.concatenate([np.column_stack(part) for part in parts])

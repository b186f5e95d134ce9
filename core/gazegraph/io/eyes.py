"""One point of gaze, and one run of fixations, from a file's left and right eye."""

from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import pairwise

import numpy as np

from gazegraph._utils.arrays import Floats
from gazegraph.coordinates import Axes
from gazegraph.errors import GazegraphError
from gazegraph.inputs import Fixation, Samples
from gazegraph.trackers.eyes import Eyes
from gazegraph.trackers.lost import in_pixels
from gazegraph.trackers.profile import EYES, EyeColumns, Profile

Part = tuple[str, Floats, Floats]
"""An eye's name, its times, and its columns x, y and pupil."""


def chosen(recorded: Sequence[str], eye: str) -> Sequence[str]:
    """Return those of the recorded eyes that the user asks for."""
    if eye not in EYES:
        raise GazegraphError(f'--eye is "{eye}". Choose both, left or right.')
    if eye != "both" and eye not in recorded:
        raise GazegraphError(f"the {eye} eye was not recorded on its own. Leave out --eye.")
    return recorded if eye == "both" else [eye]


def on_one_clock(parts: Sequence[Part]) -> tuple[Floats, dict[str, Floats]]:
    """Return all the parts' times, and each eye's columns with NaN where it has no row."""
    times_s = [time_s for _, time_s, _ in parts]
    found = {side: values for side, _, values in parts}
    if len(found) == len(parts) and all(np.array_equal(times_s[0], other) for other in times_s):
        return times_s[0], found
    every_s = reduce(np.union1d, times_s)
    found = {side: np.full((len(every_s), 3), np.nan) for side in found}
    for side, time_s, values in parts:
        found[side][np.searchsorted(every_s, time_s)] = values
    return every_s, found


def gaze(time_s: Floats, eyes: Mapping[str, Floats], eye: str, axes: Axes) -> Samples:
    """Combine eyes, each given as the columns x, y and pupil, with NaN where it is lost."""
    used = chosen(list(eyes), eye)
    time_s = np.ascontiguousarray(time_s, np.float64)
    if list(used) == ["both"]:
        x, y, pupil = np.array(eyes["both"].T, np.float64, order="C")
        return _samples(time_s, *in_pixels(x, y, axes), np.where(pupil > 0, pupil, np.nan))
    columns = {name: EyeColumns(*range(3 * at, 3 * at + 3)) for at, name in enumerate(used)}
    combiner = Eyes(columns, Profile("file"), axes)
    values = np.ascontiguousarray(np.hstack([eyes[name] for name in used]), np.float64)
    return _samples(time_s, *combiner.combine(time_s, values))


def _samples(time_s: Floats, x: Floats, y: Floats, pupil: Floats) -> Samples:
    return Samples(time_s, x, y, None if np.isnan(pupil).all() else pupil)


def fixations(eyes: Mapping[str, Sequence[Fixation]], eye: str) -> list[Fixation]:
    """Return a tracker's fixations, each once and without overlap.

    The eye with more fixations sets the times. The position is the mean of both eyes where the
    other shares over half of that time, and the other fills in where the first saw nothing.
    """
    runs = [sorted(run) for name, run in eyes.items() if eye in ("both", name)]
    leading, other = sorted([*runs, [], []], key=len, reverse=True)[:2]
    merged, alone, at = [], [True] * len(other), 0
    for own in leading:
        while at < len(other) and other[at].offset_s <= own.onset_s:
            at += 1
        partner = own
        for place in range(at, len(other)):
            if (theirs := other[place]).onset_s >= own.offset_s:
                break
            alone[place] = False
            shared_s = min(own.offset_s, theirs.offset_s) - max(own.onset_s, theirs.onset_s)
            if shared_s > (own.offset_s - own.onset_s) / 2:
                partner = theirs
        x, y, pupil = ((a + b) / 2 for a, b in zip(own[2:5], partner[2:5], strict=True))
        merged.append(Fixation(own.onset_s, own.offset_s, x, y, pupil))
    merged = sorted(merged + [theirs for theirs, kept in zip(other, alone, strict=True) if kept])
    return [
        own._replace(offset_s=min(own.offset_s, following.onset_s))
        for own, following in pairwise(merged)
    ] + merged[-1:]

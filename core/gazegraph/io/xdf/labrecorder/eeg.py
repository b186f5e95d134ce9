"""Placing times among the samples of the EEG that an XDF file holds beside the gaze."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from gazegraph._utils.arrays import Floats
from gazegraph._utils.wording import quoted
from gazegraph.errors import GazegraphError
from gazegraph.io.source import damage_reported
from gazegraph.io.xdf.chunks import MAGIC
from gazegraph.io.xdf.labrecorder.timing import repaired
from gazegraph.io.xdf.streams import Stream, indexed, mapped

_NEAR_S = 1.0
"""The timestamps this near to a time settle its sample, so that their jitter averages out."""
_HOLE_S = 0.05


class EegClock(NamedTuple):
    name: str
    rate_hz: float
    """The rate that the stream claims, which is the one that MNE is given."""
    time_s: Floats
    """Each sample's time, on the recording computer's clock."""

    def samples(self, times_s: Floats) -> Floats:
        """Return the number of the sample at each time, from 0, or NaN where there is no EEG.

        It goes by the timestamps, since no amplifier keeps its rate exactly and samples drop out.
        """
        stamps_s, reach = np.maximum.accumulate(self.time_s), round(_NEAR_S * self.rate_hz)
        first_s = self.time_s - np.arange(len(stamps_s)) / self.rate_hz
        nearest = np.rint(np.interp(times_s, stamps_s, np.arange(len(stamps_s)))).astype(int)
        own_s = [np.median(first_s[max(at - reach, 0) : at + reach + 1]) for at in nearest]
        found = np.rint((times_s - np.array(own_s)) * self.rate_hz)
        there = (found >= 0) & (found < len(stamps_s))
        away_s = np.abs(self.time_s[np.where(there, found, 0).astype(int)] - times_s)
        return np.where(there & (away_s < _HOLE_S + 1 / self.rate_hz), found, np.nan)


def eeg_clock(path: Path, name: str | None = None) -> EegClock:
    """Return the clock of the stream of this name or source id, or of the only one of type EEG."""
    with damage_reported(path, ValueError, KeyError), mapped(path) as data:
        if data[: len(MAGIC)] != MAGIC:
            raise GazegraphError(
                f'"{path}" is no XDF file, so it has no EEG on the clock of the gaze. Record both '
                "with LabRecorder, and analyse that file."
            )
        streams = list(indexed(data).streams.values())
        eeg = _chosen(path, streams, name)
        time_s, epochs = repaired(eeg.rows(), eeg, streams, keep_own_clock=False)
    if any(epoch.fault for epoch in epochs):
        raise GazegraphError(
            f'the timestamps of "{eeg.description.name}" in "{path}" jump, or are not on LSL\'s '
            "clock, so fixations cannot be placed to the sample. Align the two by triggers."
        )
    return EegClock(eeg.description.name, eeg.description.rate_hz, time_s)


def _chosen(path: Path, streams: list[Stream], name: str | None) -> Stream:
    regular = [
        s for s in streams if s.spans and s.description.rate_hz and not s.description.is_text
    ]
    if name is None:
        found = [s for s in regular if s.description.type.casefold() == "eeg"]
    else:
        found = [s for s in regular if name in (s.description.name, s.description.source_id)]
    if len(found) != 1:
        wanted = "of type EEG" if name is None else f'named "{name}"'
        raise GazegraphError(
            f'"{path}" has {len(found) or "no"} streams {wanted}. Those with a regular rate are '
            f"{quoted(s.description.name for s in regular) or 'none'}. Name one with --eeg-stream."
        )
    return found[0]

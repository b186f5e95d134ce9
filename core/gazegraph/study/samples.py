"""The raw gaze of a study's trials. A study does not keep it, so its files are read again."""

import os
import pickle
import tempfile
import weakref
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import IO, cast

import numpy as np

from gazegraph.inputs import GazeCheck, Restart, Samples
from gazegraph.io import read
from gazegraph.io.options import ReadOptions
from gazegraph.io.recording import Recording
from gazegraph.pipeline.trial import Trial

NO_SAMPLES = Samples(*np.empty((3, 0)))


class RecordedSamples:
    """A recording's samples in screen pixels and in order, with the live drift corrections."""

    def __init__(self, recording: Recording) -> None:
        parts: dict[int, list[Samples]] = defaultdict(list)
        axis, (dx, dy) = 0, (0.0, 0.0)
        for item in recording.by_time():
            if isinstance(item, Samples):
                parts[axis].append(
                    item._replace(x=item.x + dx, y=item.y + dy) if dx or dy else item
                )
            elif isinstance(item, GazeCheck):
                dx, dy = item.shift_px
            elif isinstance(item, Restart):
                axis += 1
        self._axes = {axis: _in_order(Samples.joined(own)) for axis, own in parts.items()}

    def of(self, trial: Trial, before_s: float = 0.0, after_s: float = 0.0) -> Samples:
        """Return a trial's samples, corrected for drift. One at its very end is the next's."""
        samples = self._axes.get(trial.axis, NO_SAMPLES)
        edges_s, (dx, dy) = [trial.start_s - before_s, trial.end_s + after_s], trial.drift[:2]
        own = samples.part(*np.searchsorted(samples.time_s, edges_s).tolist())
        return own._replace(x=own.x + dx, y=own.y + dy) if dx or dy else own


def _in_order(samples: Samples) -> Samples:
    """Leave out the samples whose time does not go forward, as the detector does."""
    reached_s = np.fmax.accumulate(np.concatenate([[-np.inf], samples.time_s[:-1]]))
    if (keep := samples.time_s > reached_s).all():
        return samples
    time_s, x, y, pupil = samples
    return Samples(time_s[keep], x[keep], y[keep], None if pupil is None else pupil[keep])


class SampleReader:
    """It holds one file at a time, so ask for the trials of one file after another."""

    def __init__(self, options: ReadOptions) -> None:
        self._options = options
        self._held: dict[str, RecordedSamples] = {}
        self._scratch: IO[bytes] | None = None
        self._places: dict[str, int] = {}

    def set_aside(self, path: str, samples: RecordedSamples) -> None:
        """Keep a file's samples on the disk until `close`: that is faster than a new reading."""
        with suppress(OSError):  # with no room there, it is read again
            if self._scratch is None:
                self._scratch = tempfile.TemporaryFile()  # noqa: SIM115
                weakref.finalize(self, self._scratch.close)
            place = self._scratch.seek(0, os.SEEK_END)
            pickle.dump(samples, self._scratch, protocol=5)
            self._scratch.flush()
            self._places[path] = place

    def of(self, trial: Trial, before_s: float = 0.0, after_s: float = 0.0) -> Samples:
        if not trial.quality.samples:
            return NO_SAMPLES
        if trial.path not in self._held:
            self._held.clear()
            self._held[trial.path] = self._file(trial.path)
        return self._held[trial.path].of(trial, before_s, after_s)

    def _file(self, path: str) -> RecordedSamples:
        if self._scratch is None or path not in self._places:
            return RecordedSamples(read(Path(path), self._options))
        self._scratch.seek(self._places[path])
        return cast(RecordedSamples, pickle.load(self._scratch))

    def close(self) -> None:
        """Let go of all samples. It reads them again if asked."""
        if self._scratch is not None:
            with suppress(OSError):
                self._scratch.close()
        self._held, self._scratch, self._places = {}, None, {}

"""What takes a second pass over the samples: the time in each ROI, and the pupil's course."""

import math
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from gazegraph._utils.arrays import Floats
from gazegraph._utils.wording import counted, trials_listed
from gazegraph.errors import GazegraphError
from gazegraph.inputs import Samples
from gazegraph.measures.gaze_time import GazeTime, gaze_time, has_gaze, sample_interval_s
from gazegraph.measures.pupil import bin_means, cleaned_pupil
from gazegraph.measures.timecourse import bin_edges_s, named_rois
from gazegraph.pipeline.trial import Trial
from gazegraph.study.options import AnalysisOptions
from gazegraph.study.periods import Span
from gazegraph.study.samples import NO_SAMPLES, SampleReader

_MARGIN_S = 2.0
"""The pupil is read this far beyond a trial, so that a blink on its edge can be bridged."""
_PUPIL_COLUMNS = ["key", "time_ms", "pupil", "tracked_ms", "baseline"]


class _Measured(NamedTuple):
    time: GazeTime
    pupil: dict[str, Floats]
    """For each period, rows of time_ms, pupil, tracked_ms and baseline."""


def pupil_around(trial: Trial, reader: SampleReader, options: AnalysisOptions) -> Samples:
    """Return the samples in and around a trial, with the pupil cleaned."""
    early_s = -min(options.baseline.start.shift_s, 0) if options.baseline else 0.0
    samples = reader.of(trial, before_s=_MARGIN_S + early_s, after_s=_MARGIN_S)
    if samples.pupil is None or not (interval_s := sample_interval_s(trial)):
        return samples._replace(pupil=np.full(len(samples.time_s), np.nan))
    pupil = cleaned_pupil(
        samples.time_s,
        np.where(has_gaze(trial, samples), samples.pupil, np.nan),
        interval_s,
        pad_s=options.pupil_pad_ms / 1000,
        longest_s=options.pupil_max_gap_ms / 1000,
    )
    return samples._replace(pupil=pupil)


class SampleMeasures:
    """It reads each file once, when first asked, and serves the study and all its periods."""

    def __init__(self, trials: list[Trial], reader: SampleReader, options: AnalysisOptions) -> None:
        self._trials, self._reader, self._options = trials, reader, options

    @cached_property
    def _measured(self) -> dict[tuple[str, int], _Measured]:
        found = {}
        for trial in sorted(self._trials, key=lambda trial: trial.path):
            time = gaze_time(trial, self._reader.of(trial) if named_rois(trial) else NO_SAMPLES)
            found[trial.path, trial.key] = _Measured(
                time.in_rois_only() if self._options.outside_as_lost else time,
                self._pupil(trial) if self._options.pupil else {},
            )
        self._reader.close()
        return found

    def time(self, trial: Trial) -> GazeTime:
        return self._measured[trial.path, trial.key].time

    def pupil_rows(self, trials: list[Trial], period: str) -> pd.DataFrame:
        none = np.empty((0, 4))
        parts = [self._measured[t.path, t.key].pupil.get(period, none) for t in trials]
        key = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
        rows = np.column_stack([key, np.concatenate([none, *parts])])
        return pd.DataFrame(rows, columns=_PUPIL_COLUMNS).astype({"key": "int64"})

    def pupil_notes(self) -> Iterator[str]:
        """Name the trials that have no pupil curve, and raise if none has one."""
        lacking = defaultdict(list)
        for trial in self._trials:
            periods = self._measured[trial.path, trial.key].pupil.values()
            _, pupil, tracked_ms, _ = np.concatenate([np.empty((0, 4)), *periods]).T
            if len(pupil) and np.isnan(pupil).all():
                why = "in the baseline" if tracked_ms.any() else "at all"
                lacking[why].append((trial.observer, trial.name))
        told = [
            f"{counted(len(own), 'trial')} without a pupil size {why} ({trials_listed(own)})"
            for why, own in lacking.items()
        ]
        if sum(map(len, lacking.values())) == len(self._trials):
            raise GazegraphError(
                f"--pupil finds no curve: {'; '.join(told)}. It needs samples with a pupil size, "
                'as a table\'s column "pupil", and a --pupil-baseline in which there are some.'
            )
        yield from (f"pupil.csv is empty for {words}." for words in told)

    def _pupil(self, trial: Trial) -> dict[str, Floats]:
        options, baseline = self._options, 0.0
        time_s, _, _, pupil = pupil_around(trial, self._reader, options)
        assert pupil is not None
        if options.baseline is not None:
            span = options.baseline.of(trial, early=True)
            own = None if isinstance(span, str) else np.array([span.start_s, span.end_s])
            baseline = math.nan if own is None else bin_means(time_s, pupil, own)[0][0]
        whole = {"": Span(trial.start_s, trial.end_s, trial.origin_s)}
        found = {}
        for name, span in ({p.name: p.of(trial) for p in options.periods} or whole).items():
            if isinstance(span, Span):
                first, edges_s = bin_edges_s(
                    span.start_s, span.end_s, span.origin_s, options.bin_width_ms
                )
                means, counts = bin_means(time_s, pupil, edges_s)
                tracked_s = np.minimum(counts * sample_interval_s(trial), np.diff(edges_s))
                time_ms = (first + np.arange(len(means))) * options.bin_width_ms
                stated = np.full(len(means), baseline if options.baseline else np.nan)
                columns = time_ms.round(3), means - baseline, (1000 * tracked_s).round(3), stated
                found[name] = np.column_stack(columns)
        return found

"""Turning recordings into pieces of gaze on one time axis, ready to be sent."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

from gazegraph.fixations import FixationDetector
from gazegraph.geometry import Screen
from gazegraph.inputs import Fixation, Input, Restart, Samples, TrialEnd, TrialStart
from gazegraph.io.markers import Spoken
from gazegraph.io.recording import Recording
from gazegraph.io.timeline import interval_s
from gazegraph.settings import Settings
from gazegraph.simulation.eye import Eye, Piece, resampled
from gazegraph.trackers.decoder import joined
from gazegraph.trackers.profile import Profile

PAUSE_S = 0.2
"""Between two stretches that were not recorded on one time axis."""


def _gathered(items: list[Input], observer: str) -> Piece | None:
    samples = joined(items)
    fixations = [
        item for item in items if isinstance(item, Fixation) and math.isfinite(sum(item[:4]))
    ]
    if samples is None and not fixations:
        return None
    if samples is None:
        end_s = fixations[-1].offset_s
    else:
        end_s = float(samples.time_s.max()) + (interval_s(samples.time_s) or 1e-3)
    markers: list[Spoken] = []
    open_slots: set[str] = set()
    for item in items:
        if isinstance(item, TrialStart):
            stimulus = item.stimulus
            if stimulus.rect is None and stimulus.size is not None:
                stimulus = replace(stimulus, rect=(0, 0, *stimulus.size))
            item = replace(item, stimulus=stimulus, observer=item.observer or observer)
            open_slots.add(item.slot)
        elif isinstance(item, TrialEnd):
            open_slots.discard(item.slot)
        if isinstance(item, Spoken):
            markers.append(item)
            end_s = max(end_s, item.time_s)
    markers += [TrialEnd(end_s, slot) for slot in sorted(open_slots)]
    return Piece(end_s, samples, fixations, markers)


def stretches(recording: Recording) -> Iterator[Piece]:
    """Give each of a recording's time axes as it was recorded, with every trial closed."""
    items: list[Input] = []
    for item in recording.by_time():
        if not isinstance(item, Restart):
            items.append(item)
            continue
        if piece := _gathered(items, recording.observer):
            yield piece
        items = []


def first_time_s(piece: Piece) -> float:
    data_s = piece.fixations[0].onset_s if piece.samples is None else piece.samples.time_s[0]
    return min([float(data_s), *(m.time_s for m in piece.markers if math.isfinite(m.time_s))])


def moved(piece: Piece, start_s: float) -> Piece:
    """Return the piece as if it had begun at `start_s`."""
    by_s, samples = start_s - first_time_s(piece), piece.samples
    return Piece(
        piece.end_s + by_s,
        samples and samples._replace(time_s=samples.time_s + by_s),
        [f._replace(onset_s=f.onset_s + by_s, offset_s=f.offset_s + by_s) for f in piece.fixations],
        [replace(m, time_s=max(m.time_s + by_s, start_s)) for m in piece.markers],
    )


def _detected(samples: Samples, px_per_degree: float) -> list[Fixation]:
    detector = FixationDetector(Screen(None, px_per_degree), Settings())
    found = [*detector.push(samples)[1], *detector.interrupt()]
    return [Fixation(f.onset_s, f.offset_s, f.x, f.y) for f in found if f.kind == "fixation_end"]


def _with_saccades(piece: Piece, eye: Eye) -> Piece:
    """Make room between fixations of which only the durations were known."""
    old = piece.fixations
    new = eye.timed([(f.x, f.y, f.offset_s - f.onset_s) for f in old], old[0].onset_s)
    added_s = new[-1].offset_s - old[-1].offset_s
    markers = [
        replace(marker, time_s=marker.time_s + added_s) if isinstance(marker, TrialEnd) else marker
        for marker in piece.markers
    ]
    return Piece(piece.end_s + added_s, None, new, markers)


def completed(piece: Piece, profile: Profile, eye: Eye, rate_hz: float | None) -> Piece:
    """Add the samples or the fixations that the profile sends and the recording lacks."""
    if piece.samples is None:
        untimed = any(isinstance(m, TrialStart) and not m.onsets_known for m in piece.markers)
        if not profile.gaze and profile.shape == "whole":
            return piece
        piece = _with_saccades(piece, eye) if untimed else piece
        samples = eye.samples(piece.fixations, first_time_s(piece), piece.end_s + PAUSE_S)
        return piece._replace(samples=samples)
    fixations = piece.fixations
    if profile.shape and not fixations:
        fixations = _detected(piece.samples, eye.px_per_degree)
    samples = resampled(piece.samples, rate_hz) if rate_hz else piece.samples
    return piece._replace(samples=samples, fixations=fixations)


def playback(
    recordings: Iterable[Recording], profile: Profile, eye: Eye, rate_hz: float | None
) -> Iterator[Piece]:
    """Give the recordings one after the other from time 0, at `rate_hz` or at their own rate."""
    start_s = 0.0
    for recording in recordings:
        for stretch in stretches(recording):
            piece = completed(moved(stretch, start_s), profile, eye, rate_hz)
            yield piece
            start_s = piece.end_s + PAUSE_S

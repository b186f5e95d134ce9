"""What goes into the pipeline. Times are seconds, positions are screen pixels, NaN is lost."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import numpy as np

from gazegraph._utils.arrays import Bools, Floats, Ints
from gazegraph.geometry import Rect, Stimulus
from gazegraph.rois.gaze import Path
from gazegraph.rois.regions import Region
from gazegraph.rois.tracks import Track

WHOLE_RUN = "whole run"
"""The slot of the live trial that lasts for as long as no trial marker has come."""


class Samples(NamedTuple):
    """A run of gaze samples, as float64 arrays of one length."""

    time_s: Floats
    x: Floats
    y: Floats
    pupil: Floats | None = None

    @classmethod
    def joined(cls, parts: Sequence["Samples"]) -> "Samples":
        """Return runs of samples as one."""
        time_s, x, y = (np.concatenate([part[axis] for part in parts]) for axis in range(3))
        if all(part.pupil is None for part in parts):
            return cls(time_s, x, y)
        pupils = [np.full(len(p.x), np.nan) if p.pupil is None else p.pupil for p in parts]
        return cls(time_s, x, y, np.concatenate(pupils))

    def part(self, start: int, stop: int | None = None) -> "Samples":
        return self.take(slice(start, stop))

    def take(self, rows: slice | Bools | Ints) -> "Samples":
        pupil = None if self.pupil is None else self.pupil[rows]
        return Samples(self.time_s[rows], self.x[rows], self.y[rows], pupil)


class Fixation(NamedTuple):
    """A ready-made fixation. It may be announced first, with a NaN `offset_s`, while it lasts."""

    onset_s: float
    offset_s: float
    x: float
    y: float
    pupil: float = math.nan
    pursuit: bool = False
    path: Path = ()
    """For a pursuit, where gaze went meanwhile."""

    def shifted(self, dx: float, dy: float) -> "Fixation":
        if not (dx or dy):
            return self
        path = tuple((time_s, x + dx, y + dy) for time_s, x, y in self.path)
        return self._replace(x=self.x + dx, y=self.y + dy, path=path)


@dataclass(frozen=True)
class Restart:
    """What follows is on a new time axis. Open trials end at their last data."""


@dataclass(frozen=True)
class Silence:
    """A live source has had nothing to say up to `time_s`, so trials need wait no longer."""

    time_s: float


@dataclass(frozen=True)
class TrialStart:
    time_s: float
    stimulus: Stimulus = field(default_factory=Stimulus)
    observer: str = ""
    trial: str = ""
    """The input's own name for the trial. Without one, an observer's trials count from 1."""
    slot: str = ""
    """Slots that overlap in time are one trial, as with two images on one screen."""
    regions: tuple[Region, ...] = ()
    variables: dict[str, str] = field(default_factory=dict)
    """Further columns for the trial's row, such as its condition."""
    onsets_known: bool = True
    """False where the input has only durations, and onsets are their running sum."""
    stimuli: tuple[Stimulus, ...] = ()
    """Named stimuli. With a picture among them, `stimulus` is not shown."""
    tracks: tuple[Track, ...] = ()
    """ROIs that change, or lie on a named stimulus or the screen. `regions` lie on `stimulus`."""

    @property
    def shown(self) -> tuple[Stimulus, ...]:
        has_picture = any(stimulus.is_picture for stimulus in self.stimuli)
        return self.stimuli if has_picture else (self.stimulus, *self.stimuli)

    @property
    def facts(self) -> dict[str, str]:
        """Its variables, with the observer and the trial."""
        return self.variables | {"observer": self.observer, "trial": self.trial}

    def with_pictures(self, change: Callable[[Stimulus], Stimulus]) -> "TrialStart":
        """Return the marker with each picture changed."""
        if self.shown is self.stimuli:
            stimuli = tuple(change(s) if s.is_picture else s for s in self.stimuli)
            return replace(self, stimuli=stimuli)
        stimulus = change(self.stimulus)
        return self if stimulus == self.stimulus else replace(self, stimulus=stimulus)


@dataclass(frozen=True)
class TrialEnd:
    time_s: float
    slot: str = ""


@dataclass(frozen=True)
class Mark:
    """The user's own marker."""

    time_s: float
    text: str


@dataclass(frozen=True)
class RegionChange:
    """A defined ROI appears, moves or, with no `region`, goes away."""

    time_s: float
    name: str
    region: Region | None
    slot: str = ""
    on: str | None = ""
    """The name of the stimulus in whose pixels it is given. None is the screen."""


@dataclass(frozen=True)
class StimulusOn:
    """A stimulus comes up within a trial, in place of any of its name."""

    time_s: float
    stimulus: Stimulus
    slot: str = ""
    tracks: tuple[Track, ...] = ()
    variables: dict[str, str] = field(default_factory=dict)
    """Those in which it differs from what the trial began with."""


@dataclass(frozen=True)
class StimulusOff:
    time_s: float
    name: str
    slot: str = ""


@dataclass(frozen=True)
class Moves:
    """What moved in one frame: stimuli, or defined ROIs that lie on the screen."""

    time_s: float
    of: Literal["stimuli", "rois"]
    names: tuple[str, ...]
    placements: bytes
    """For each name, the `Affine` from the screen to the pixels that it was given in."""
    slot: str = ""


@dataclass(frozen=True)
class ClipTime:
    """From now on a clip shows this moment of its own time, and plays on or stays there."""

    time_s: float
    media_s: float = 0.0
    playing: bool = True
    name: str = ""
    """The stimulus's or its file's. With none, it is about every clip of the slot."""
    slot: str = ""
    frame: int | None = None
    """Counted from 0. It takes the place of `media_s`."""


@dataclass(frozen=True)
class Screenshot:
    """The window at a trial's first frame."""

    time_s: float
    rect: Rect
    jpeg: bytes


@dataclass(frozen=True)
class ImageMove:
    """The stimulus of this name now lies elsewhere on the screen."""

    time_s: float
    stimulus: Stimulus
    slot: str = ""


@dataclass(frozen=True)
class Fault:
    """Something went wrong. Its `kind` goes into the row of each trial that it touches."""

    time_s: float
    kind: str
    lost_s: float = 0.0
    """How long no data came, from `time_s`. Only ready-made fixations need it said."""


@dataclass(frozen=True)
class Lags:
    """How long after their times some samples came. The last of them has the time `time_s`."""

    time_s: float
    earlier_ms: tuple[int, ...]
    """How far each lies before the last."""
    lags_ms: tuple[float, ...]
    shift_s: float = 0.0
    """What was added to their timestamps, as the tracker's clock was shown to be wrong."""
    doubtful: bool = False
    """Their lag may be a delay or a wrong clock."""


@dataclass(frozen=True)
class GazeCheck:
    """A gaze check's result. `shift_px` is added to all gaze fed after it, in place of the last."""

    time_s: float
    accuracy_deg: float | None
    shift_px: tuple[float, float] = (0.0, 0.0)
    error_px: tuple[float, float] | None = None
    """Gaze minus its targets, as far as `shift_px` has not taken that out."""


@dataclass(frozen=True)
class Detection:
    """A labelled box, in image pixels."""

    label: str
    x0: float
    y0: float
    x1: float
    y1: float
    score: float


@dataclass(frozen=True)
class Verdict:
    """Whether a scene shows an action, by which model, and between which two ROIs."""

    p_action: float
    verdict: Literal["action", "non_action", "undecided"]
    model: str
    pair: tuple[int, int] | None = None


@dataclass(frozen=True)
class Finding:
    """What the scene models make of a picture so far. None leaves a part as it was."""

    time_s: float
    viewing: int
    """Its place among the run's pictures, from 1."""
    detections: tuple[Detection, ...] | None = None
    verdict: Verdict | None = None


ScreenChange = StimulusOn | StimulusOff | ImageMove | RegionChange | Moves | ClipTime
Timed = TrialStart | TrialEnd | Mark | Fault | Lags | Screenshot | ScreenChange
"""These act at their own time, whenever they arrive."""
Message = Timed | GazeCheck | Finding | Silence | Restart
Input = Samples | Fixation | Message

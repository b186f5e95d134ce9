"""What goes into the pipeline. Times are seconds, positions are screen pixels, NaN is lost."""

import math
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from gazegraph._utils.arrays import Floats
from gazegraph.geometry import Stimulus
from gazegraph.rois.regions import Region


class Samples(NamedTuple):
    """A run of gaze samples, as float64 arrays of one length."""

    time_s: Floats
    x: Floats
    y: Floats
    pupil: Floats | None = None

    def part(self, start: int, stop: int | None = None) -> "Samples":
        rows = slice(start, stop)
        pupil = None if self.pupil is None else self.pupil[rows]
        return Samples(self.time_s[rows], self.x[rows], self.y[rows], pupil)


class Fixation(NamedTuple):
    """A ready-made fixation. It may be announced first, with a NaN `offset_s`, while it lasts."""

    onset_s: float
    offset_s: float
    x: float
    y: float
    pupil: float = math.nan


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
    """Trials in different slots run side by side, as with two images on one screen."""
    regions: tuple[Region, ...] = ()
    variables: dict[str, str] = field(default_factory=dict)
    """Further columns for the trial's row, such as its condition."""
    onsets_known: bool = True
    """False where the input has only durations, and onsets are their running sum."""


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


@dataclass(frozen=True)
class ImageMove:
    """The trial's image now lies elsewhere on the screen."""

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
class GazeCheck:
    """A gaze check's result. `shift_px` is added to all gaze fed after it, in place of the last."""

    time_s: float
    accuracy_deg: float | None
    shift_px: tuple[float, float] = (0.0, 0.0)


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
    """What the scene models make of trial number `trial` so far. None leaves a part as it was."""

    time_s: float
    trial: int
    detections: tuple[Detection, ...] | None = None
    verdict: Verdict | None = None


Timed = TrialStart | TrialEnd | Mark | RegionChange | ImageMove | Fault
"""These act at their own time, whenever they arrive."""
Message = Timed | GazeCheck | Finding | Silence | Restart
Input = Samples | Fixation | Message

"""Everything that a user can change about how gaze is read and becomes ROIs."""

import math
from dataclasses import dataclass
from typing import Literal, get_args

from gazegraph.errors import GazegraphError

Binning = Literal["merging", "katti"]
FixationSource = Literal["detect", "tracker"]
DriftSource = Literal["cross", "check", "eyelink"]


@dataclass(frozen=True)
class Settings:
    """The pipeline's settings. A recording keeps those that it was made with."""

    radius_deg: float = 3.0
    """How far from an ROI's centre a fixation may lie and still join it."""
    binning: Binning = "merging"
    """`katti` is the plain rule of Katti et al. 2010."""
    min_fixation_s: float = 0.04
    max_blink_s: float = 0.4
    """Gaze lost for longer is no blink, and no transition is counted across it."""
    fixations: FixationSource = "detect"
    """Where the input has samples and the tracker's own fixations too, which to use."""

    def __post_init__(self) -> None:
        for name in ("radius_deg", "min_fixation_s", "max_blink_s"):
            if not 0 < getattr(self, name) < math.inf:
                raise GazegraphError(f"{name} is {getattr(self, name)}. Give a number above 0.")
        for name, choices in (("binning", Binning), ("fixations", FixationSource)):
            if getattr(self, name) not in get_args(choices):
                raise GazegraphError(
                    f'{name} is "{getattr(self, name)}". Choose {" or ".join(get_args(choices))}.'
                )


@dataclass(frozen=True)
class StreamOptions:
    """How to choose and read a gaze stream and its markers, live or in an XDF file."""

    stream: str | None = None
    """The gaze stream's name or source id."""
    markers: str | None = None
    """The marker stream's source id or name."""
    profile: str | None = None
    """A tracker profile's name, or the path of a TOML file that holds one."""
    coordinates: str | None = None
    eye: str = "both"
    fixations: FixationSource = "detect"
    trial_start: str | None = None
    """A regular expression for the text marker that starts a trial."""
    trial_end: str | None = None
    placement: str | None = None
    """Where images lay on the screen: center, fit, fill, or left,top,width,height."""

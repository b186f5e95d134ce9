"""What a user can say about input that does not describe itself."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from gazegraph.geometry import Screen
from gazegraph.settings import FixationSource

if TYPE_CHECKING:
    from gazegraph.images import ImageFolder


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


@dataclass(frozen=True)
class ReadOptions(StreamOptions):
    """How to read a file. What is given here goes before what the file says."""

    screen: Screen = field(default_factory=Screen)
    images: "ImageFolder | None" = None
    columns: dict[str, str] = field(default_factory=dict)
    """A table's own column for each of ours, such as {"time_ms": "Timestamp"}."""
    observer: str | None = None
    rois: Path | None = None
    """A table of the ROIs that the experimenter defines for each image."""

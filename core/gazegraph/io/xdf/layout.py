"""What a recording holds beyond the streams that it copies."""

from dataclasses import dataclass, field
from typing import Any

from gazegraph import __version__
from gazegraph.geometry import Screen
from gazegraph.inputs import Message
from gazegraph.settings import Settings, StreamOptions

FORMAT = 2
JOURNAL = 1
"""The journal's number among the file's streams."""


@dataclass(frozen=True)
class Setup:
    """What the run started from. It stands in the file's header."""

    screen: Screen
    settings: Settings = field(default_factory=Settings)
    options: StreamOptions = field(default_factory=StreamOptions)
    observer: str = ""
    pools: dict[str, Any] = field(default_factory=dict)
    """Only recordings of format 1 have them. A pool is found again from the fixations."""
    notes: dict[str, Any] = field(default_factory=dict)
    format: int = FORMAT
    release: str = __version__
    first_trial: int = 1
    """Where the count of trials begins, after the observer's earlier recordings."""


@dataclass(frozen=True)
class Rows:
    """These samples of a gaze stream were fed, with `offset_s` added to their stamps."""

    stream: int
    start: int
    stop: int
    offset_s: float | None
    """None where their stamps were unusable, and they were left out."""

    def continues(self, last: "Rows") -> bool:
        return (self.stream, self.start, self.offset_s) == (last.stream, last.stop, last.offset_s)


@dataclass(frozen=True)
class Flush:
    """The tracker's own fixation under way was ended, as nothing more came."""

    stream: int


@dataclass(frozen=True)
class Marker:
    """Another program's marker came. It was read as the next `messages` entries."""

    time_s: float
    text: str
    messages: int


@dataclass(frozen=True)
class Checkpoint:
    """How many samples each stream has had, so that `Rows` hold where some are missing."""

    counts: dict[str, int]


Entry = Message | Rows | Flush | Marker | Checkpoint
"""One sample of the journal."""

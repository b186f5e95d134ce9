"""What a user can say about input that does not describe itself."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from gazegraph.geometry import Screen
from gazegraph.settings import StreamOptions

if TYPE_CHECKING:
    from gazegraph.images import ImageFolder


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
    stated: tuple[str, ...] = ()
    """Which of `eye` and `fixations` the user gave. Even a default then overrules a live run."""

"""What comes out of the pipeline."""

from typing import Any, Literal, NamedTuple

Kind = Literal[
    "trial_start",
    "trial_end",
    "fixation_start",
    "fixation_end",
    "fixation_retracted",
    "roi_created",
    "roi_merged",
    "pooled_roi_merged",
    "roi_entered",
    "roi_left",
    "transition",
    "gap_start",
    "gap_end",
    "mark",
    "fault",
    "gaze_check",
    "region",
    "detections",
    "verdict",
]
RoiId = int | str
"""A discovered ROI has a number, and a defined one a name."""


class Event(NamedTuple):
    """One thing that happened at `time_s`, and that the input had shown by `known_s`."""

    kind: Kind
    time_s: float
    known_s: float
    trial: int | None = None
    """The trial's number in this run, from 1. None between trials."""
    index: int | None = None  # type: ignore[assignment]  # hides tuple.index
    """The fixation's place in its trial, from 0."""
    x: float | None = None
    """Image pixels in a trial, screen pixels between trials."""
    y: float | None = None
    duration_s: float | None = None
    roi: RoiId | None = None
    source: RoiId | None = None
    """Where a transition came from, or the ROI that a merge did away with."""
    text: str | None = None
    """A trial's image, a mark's text, a gap's cause, a fault's kind or a verdict."""

    def to_dict(self) -> dict[str, Any]:
        """Return the fields that are set, ready for JSON."""
        return {name: value for name, value in self._asdict().items() if value is not None}

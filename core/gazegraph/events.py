"""What comes out of the pipeline."""

from typing import Any, Literal, NamedTuple

Kind = Literal[
    "trial_start",
    "trial_end",
    "stimulus_on",
    "stimulus_off",
    "fixation_start",
    "fixation_end",
    "fixation_retracted",
    "roi_created",
    "roi_merged",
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
    trial: int | str | None = None
    """As the tables have it. None between trials, and before another program's first marker."""
    index: int | None = None  # type: ignore[assignment]  # hides tuple.index
    """The fixation's place in its trial, from 0."""
    x: float | None = None
    """Pixels of the picture that gaze is on, or else of the screen."""
    y: float | None = None
    duration_s: float | None = None
    roi: RoiId | None = None
    source: RoiId | None = None
    """Where a transition came from, or the ROI that a merge did away with."""
    text: str | None = None
    """A trial's image, a mark's text, a gap's cause, a fault's kind or a verdict."""
    stimulus: str | None = None
    """The name of the stimulus that it is about."""
    key: int | None = None
    """The trial's place in `Pipeline.trials`."""

    def to_dict(self) -> dict[str, Any]:
        """Return the fields that are set, ready for JSON."""
        own = self._replace(key=None)._asdict()
        return {name: value for name, value in own.items() if value is not None}

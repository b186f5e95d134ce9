"""What the stimulus process tells the live monitor's server."""

from typing import Any, NamedTuple

from gazegraph.inputs import Input


class Update(NamedTuple):
    fed: list[Input]
    """What the pipeline was given since the last update."""
    time_s: float
    """The present, where the input does not move time on by itself."""
    gaze: tuple[float, float] | None
    health: dict[str, Any] | None
    last: bool
    cause: str = ""
    """With the last: why the run ended before its time."""

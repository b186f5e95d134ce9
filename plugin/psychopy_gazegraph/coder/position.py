"""A gaze position that knows its time, and is a pair of numbers to everything else."""

from psychopy_gazegraph.lsl.link import now


class Position(tuple[float, float]):
    time_s: float
    """When the tracker took the sample, on LSL's clock."""

    @property
    def age_s(self) -> float:
        """How long ago that is."""
        return now() - self.time_s

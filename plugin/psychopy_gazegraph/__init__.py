"""gazegraph in PsychoPy and over Lab Streaming Layer."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from psychopy_gazegraph.session import GazeSession

__all__ = ["GazeSession"]


def __getattr__(name: str) -> Any:
    # Every Builder script imports every plugin, so nothing heavy loads until it is asked for.
    if name != "GazeSession":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from psychopy_gazegraph.session import GazeSession

    return GazeSession

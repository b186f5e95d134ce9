"""The experimenter's view in a browser, of a live run or of a recording."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from psychopy_gazegraph.monitor.live import LiveMonitor

__all__ = ["LiveMonitor"]


def __getattr__(name: str) -> Any:
    # The commands import this package for its options, and must not wait for NumPy.
    if name != "LiveMonitor":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from psychopy_gazegraph.monitor.live import LiveMonitor

    return LiveMonitor

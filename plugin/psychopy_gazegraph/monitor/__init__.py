"""The experimenter's view in a browser, of a live run or of a recording."""

from typing import TYPE_CHECKING

import lazy_loader

if TYPE_CHECKING:
    from psychopy_gazegraph.monitor.live import LiveMonitor

__all__ = ["LiveMonitor"]

# The commands import this package for its options, and must not wait for NumPy.
__getattr__, __dir__, _ = lazy_loader.attach(__name__, submod_attrs={"live": ["LiveMonitor"]})

"""gazegraph in PsychoPy and over Lab Streaming Layer."""

from typing import TYPE_CHECKING

import lazy_loader

from psychopy_gazegraph.package_folders import prefer_own_libraries

if TYPE_CHECKING:
    from psychopy_gazegraph.coder.session import GazeSession

__all__ = ["GazeSession"]

prefer_own_libraries()

# Every Builder script imports every plugin, so nothing heavy loads until it is asked for.
__getattr__, __dir__, _ = lazy_loader.attach(
    __name__, submod_attrs={"coder.session": ["GazeSession"]}
)

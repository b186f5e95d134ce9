"""Starting a shipped experiment in a process of its own."""

import json
import os
import signal
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from gazegraph.errors import GazegraphError

Example = Literal["free_viewing", "gaze_contingent", "attention_bias", "attention_getter"]
"""The experiments that `gazegraph new` copies out."""
DURATION_S = 3.0
INSTRUCTIONS = (
    "Look at each picture as you like.\n"
    "Between pictures, look at the cross.\n\n"
    "Press the space bar to begin."
)


@dataclass(frozen=True)
class Plan:
    """What the free-viewing experiment is to do, as plain data for its process."""

    images: str
    observer: str
    out: str
    duration_s: float | None = None
    """With None, that of the run which is resumed, or else `DURATION_S`."""
    seed: int | None = None
    resume: bool = False
    only: list[str] | None = None
    """The names of the images to show, in place of the whole folder in shuffled order."""
    instructions: str = INSTRUCTIONS
    start_after_s: float | None = None
    cross_timeout_s: float = 5.0
    check: str = "off"
    overlay: bool = False
    demo_caption: str = ""
    """Says that the viewer is no person. The screen is then counted in the window's `pix`."""
    window_px: tuple[int, int] | None = None
    screen_number: int = 0
    psychopy_monitor: str | None = None
    serving: dict[str, Any] | None = None
    session: dict[str, Any] = field(default_factory=dict)
    """Further arguments for `GazeSession`."""


def has_screen() -> bool:
    return sys.platform in ("win32", "darwin") or bool(os.environ.get("DISPLAY"))


def require_psychopy() -> None:
    from importlib.util import find_spec

    if find_spec("psychopy") is None:
        raise GazegraphError("this needs PsychoPy. Install it with: pip install psychopy")


def run_experiment(plan: Plan, environment: Mapping[str, str] | None = None) -> int:
    """Run the experiment to its end, and return its exit status."""
    command = [sys.executable, "-m", "gazegraph_experiments.free_viewing"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, env=environment) as child:

        def pass_on(*_: object) -> None:
            # On Windows that would kill the child, which hears the console's Ctrl-C itself.
            if sys.platform != "win32":
                child.terminate()

        before = {
            number: signal.signal(number, pass_on) for number in (signal.SIGINT, signal.SIGTERM)
        }
        try:
            child.communicate(json.dumps(asdict(plan)).encode())
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)
    return child.returncode

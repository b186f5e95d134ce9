"""A virtual screen with a monitor named "lab", and a simulated tracker at 1,000 Hz."""

import os
import subprocess
import sys
from contextlib import contextmanager

from common import keep_lsl_on_loopback, scratch
from psychopy_gazegraph.demo.virtual_screen import virtual_screen

MONITOR = """
from psychopy import monitors
lab = monitors.Monitor("lab", width=40, distance=60)
lab.setSizePix((1280, 720))
lab.save()
"""


@contextmanager
def simulated_lab():
    """Enter it before PsychoPy is imported."""
    keep_lsl_on_loopback()
    simulate = [sys.executable, "-m", "psychopy_gazegraph.cli", "simulate", "--rate", "1000"]
    with (
        virtual_screen((1280, 720)) as display,
        subprocess.Popen(simulate, stdout=subprocess.DEVNULL) as simulator,
    ):
        os.environ |= {"DISPLAY": display, "HOME": scratch.name}
        try:
            subprocess.check_call([sys.executable, "-c", MONITOR])
            yield
        finally:
            simulator.terminate()

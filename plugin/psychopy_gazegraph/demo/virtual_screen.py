"""A screen for the demo and the tests, on a Linux computer that has none."""

import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

from gazegraph.errors import GazegraphError
from gazegraph.geometry import Size


@contextmanager
def virtual_screen(size_px: Size) -> Iterator[str]:
    """Run Xvfb, and give the value for `DISPLAY`."""
    if not shutil.which("Xvfb"):
        raise GazegraphError("there is no screen. Install a virtual one: sudo apt-get install xvfb")
    screen = f"{size_px[0]}x{size_px[1]}x24"
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", screen, "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            if not (number := server.stdout and server.stdout.readline().strip()):
                raise GazegraphError("the virtual screen did not start. Run Xvfb to see why.")
            yield f":{int(number)}"
        finally:
            server.terminate()

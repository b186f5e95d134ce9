"""The mouse as a stand-in for a tracker, for trying an experiment out."""

import math
import threading
from collections.abc import Callable
from dataclasses import replace

from gazegraph.errors import GazegraphError
from gazegraph.geometry import Screen
from gazegraph.inputs import Fixation
from gazegraph.simulation.eye import Eye, Piece, Point
from gazegraph.trackers.library import built_in
from gazegraph.trackers.profile import Profile
from psychopy_gazegraph.simulator.sender import Sender

RATE_HZ = 125.0


def mouse_profile() -> Profile:
    """Return the plain stream in shares of the screen, which hold at any display scaling."""
    plain = built_in()["xdf"]
    assert plain.layout is not None
    x, y = (channel._replace(unit="normalized") for channel in plain.layout.channels[:2])
    layout = replace(plain.layout, name="gazegraph-mouse", channels=(x, y))
    gaze = {"both": plain.gaze["both"]._replace(pupil=None)}
    return replace(plain, coordinates="normalized", gaze=gaze, layout=layout)


def send_pointer(
    sender: Sender, eye: Eye, pointer: Callable[[], Point], stop: threading.Event
) -> None:
    """Send where `pointer` says it is, in screen pixels, with an eye's trace of noise."""
    time_s = sender.now_s
    while not stop.is_set():
        end_s = max(time_s + 1 / eye.rate_hz, sender.now_s)
        samples = eye.samples([Fixation(time_s - 1, end_s, *pointer())], time_s, end_s)
        time_s = sender.send(Piece(end_s, samples))


def desktop_pointer() -> tuple[tuple[int, int], Callable[[], Point]]:
    """Return the desktop's size, and a function that the main thread may ask for the pointer."""
    try:
        import tkinter
    except ImportError as error:
        raise GazegraphError("--mouse needs Python's tkinter. Install it.") from error
    try:
        root = tkinter.Tk()
    except tkinter.TclError as error:
        raise GazegraphError(f"--mouse needs a desktop ({error}). Run it at a screen.") from error
    root.withdraw()
    return (root.winfo_screenwidth(), root.winfo_screenheight()), root.winfo_pointerxy


class MouseTracker:
    """A gaze stream that stays where it was last moved to. It is lost until the first move."""

    def __init__(self, screen: Screen) -> None:
        self._at: Point = (math.nan, math.nan)
        self._stop = threading.Event()
        self._sender = Sender(mouse_profile(), screen, RATE_HZ)
        self.source_id = self._sender.description.source_id
        """Give this as the stream to read."""
        eye = Eye(RATE_HZ, screen.require_px_per_degree())
        self._thread = threading.Thread(
            target=send_pointer, args=(self._sender, eye, lambda: self._at, self._stop), daemon=True
        )
        self._thread.start()

    def move_to(self, x: float, y: float) -> None:
        """Take the mouse's place in screen pixels, as on every flip of a window."""
        self._at = (x, y)

    def close(self) -> None:
        if not self._stop.is_set():
            self._stop.set()
            self._thread.join()
            self._sender.close()

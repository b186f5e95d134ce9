"""A simulated participant beside a running experiment."""

import queue
import threading
from collections import deque
from collections.abc import Callable

from gazegraph.errors import GazegraphError
from gazegraph.geometry import Screen
from gazegraph.io.markers import MarkerReader, row_text
from gazegraph.io.options import ReadOptions
from gazegraph.simulation.encoding import Encoder
from gazegraph.simulation.viewer import Viewer
from gazegraph.trackers import StreamDescription
from gazegraph.trackers.choice import MARKER_STREAM, NoStream
from psychopy_gazegraph.lsl.discovery import Stream, describe, find_markers
from psychopy_gazegraph.lsl.library import pylsl
from psychopy_gazegraph.simulator.sender import Sender

_STEP_S = 0.3
_ASK_EVERY_S = 0.1


class Follower:
    """Hears the experiment's markers on a thread, and lets the viewer answer them."""

    def __init__(
        self, viewer: Viewer, options: ReadOptions, screen: Screen, say: Callable[[str], None]
    ) -> None:
        self._viewer, self._options, self._screen, self._say = viewer, options, screen, say
        self._reader = MarkerReader(options, screen, options.images)
        self._heard: queue.SimpleQueue[StreamDescription | str | GazegraphError] = (
            queue.SimpleQueue()
        )
        self.stop = threading.Event()

    def run(self, sender: Sender) -> None:
        """Send gaze until `stop` is set."""
        listener = threading.Thread(target=self._listen, daemon=True)
        listener.start()
        try:
            time_s = sender.now_s
            while not self.stop.is_set():
                self._answer(sender)
                # A fixation that is sent as such has to be sent whole.
                time_s = sender.send(
                    self._viewer.next_piece(time_s),
                    lambda: (
                        self.stop.is_set() or (bool(sender.profile.gaze) and self._answer(sender))
                    ),
                )
        finally:
            self.stop.set()
            listener.join()

    def _answer(self, sender: Sender) -> bool:
        changed = False
        while not self._heard.empty():
            heard = self._heard.get()
            if isinstance(heard, GazegraphError):
                raise heard
            if isinstance(heard, str):
                for message in self._reader.read(heard, 0.0):
                    changed |= self._viewer.hear(message)
                while self._viewer.notes:
                    self._say(f"note: {self._viewer.notes.pop(0)}")
                continue
            screen = heard.screen.filled_from(self._screen)
            self._reader = MarkerReader(self._options, screen, self._options.images)
            sender.encoder = Encoder(sender.profile, screen)
            self._viewer.meet(screen)
            self._say(f"Following the markers of {heard.title}.")
            changed = True
        return changed

    def _find(self) -> Stream | None:
        if self._options.markers or self._options.trial_start:
            return find_markers(self._options)
        # A session is ready a moment after its markers appear, and one resolver asks too seldom to
        # be there for its first trial, so several take turns.
        resolvers: deque[pylsl.ContinuousResolver] = deque(maxlen=6)
        while not self.stop.is_set():
            resolvers.append(pylsl.ContinuousResolver("name", MARKER_STREAM))
            self.stop.wait(_ASK_EVERY_S)
            if found := [info for resolver in resolvers for info in resolver.results()]:
                return describe(found[0])
        return None

    def _listen(self) -> None:
        while not self.stop.is_set():
            try:
                if (stream := self._find()) is None:
                    continue
                inlet = pylsl.StreamInlet(stream.info, recover=False, as_numpy=True)
                inlet.open_stream(5.0)
                self._heard.put(stream.description)
                while not self.stop.is_set():
                    if (row := inlet.pull_sample(_STEP_S)[0]) is not None:
                        self._heard.put(row_text(row))
            except (RuntimeError, NoStream):
                continue  # the experiment has ended or is not there yet, and another may come
            except GazegraphError as error:
                self._heard.put(error)

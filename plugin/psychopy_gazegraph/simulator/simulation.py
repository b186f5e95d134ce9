"""What `gazegraph simulate` does: choose what to send, in which layout, and send it."""

import itertools
import math
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from gazegraph import io
from gazegraph.errors import GazegraphError
from gazegraph.geometry import Screen
from gazegraph.inputs import Samples
from gazegraph.io.marker_rois import MarkerRois
from gazegraph.io.options import ReadOptions
from gazegraph.io.recording import Recording
from gazegraph.io.regions import read_regions
from gazegraph.io.timeline import interval_s
from gazegraph.simulation.eye import Eye
from gazegraph.simulation.paths import model_paths
from gazegraph.simulation.playback import playback, stretches
from gazegraph.simulation.viewer import Viewer, viewings
from gazegraph.trackers.library import built_in, load_profile
from gazegraph.trackers.profile import Profile
from psychopy_gazegraph.simulator import mouse
from psychopy_gazegraph.simulator.following import Follower
from psychopy_gazegraph.simulator.sender import Sender

OWN_SCREEN = Screen((1920, 1080), 40.0)
"""The synthetic viewer's, until options or an experiment give another."""
_RATE_HZ = 250.0
_RATES_HZ = (1, 20_000)


@dataclass(frozen=True)
class Simulation:
    """Here `options.profile` is the layout to send. Each method runs until its end or Ctrl-C."""

    options: ReadOptions
    rate_hz: float | None = None
    speed: float = 1.0
    say: Callable[[str], None] = print

    def __post_init__(self) -> None:
        if not 0 < self.speed < math.inf:
            raise GazegraphError(f"--speed is {self.speed:g}. Give a number above 0.")
        if self.rate_hz is not None and not _RATES_HZ[0] <= self.rate_hz <= _RATES_HZ[1]:
            raise GazegraphError(
                f"--rate is {self.rate_hz:g}. Give {_RATES_HZ[0]} to {_RATES_HZ[1]} Hz."
            )

    def play(self, inputs: Sequence[Path], wait_s: float) -> None:
        """Send recordings with their trial markers, once."""
        recordings = self._read(inputs)
        first = next(recordings)
        samples = next((item for item in first.inputs if isinstance(item, Samples)), None)
        profile = self._profile("fixations" if samples is None and not self.rate_hz else "xdf")
        own_s = interval_s(samples.time_s) if samples else 0.0
        rate_hz = self.rate_hz or (round(1 / own_s, 1) if own_s else self._rate_of(profile))
        # A degree that is unknown only sizes the made-up noise, and is not passed on as known.
        eye = Eye(rate_hz, first.screen.filled_from(OWN_SCREEN).require_px_per_degree())
        pieces = playback(itertools.chain([first], recordings), profile, eye, self.rate_hz)
        ready = list(itertools.islice(pieces, 1))
        if not ready:
            raise GazegraphError(f'"{first.source}" holds no gaze to play. Give another file.')
        file = self.options.rois and read_regions(self.options.rois, self.options.images)
        for note in file.check_images() if file else ():
            self.say(f"note: {note}")
        rois = MarkerRois(file, first.screen) if file else None
        sender = Sender(profile, first.screen, rate_hz, markers=True, speed=self.speed, rois=rois)
        with closing(sender):
            self._announce(sender, "a recording")
            self.say(f"Waiting up to {wait_s:g} s for a consumer, such as gazegraph listen.")
            self.say("Playing." if sender.await_consumer(wait_s) else "Playing, though none came.")
            for piece in itertools.chain(ready, pieces):
                sender.send(piece)
            sender.linger()
        for note in file.unused() if file else ():
            self.say(f"note: {note}")
        self.say("Played to the end.")

    def view(self, inputs: Sequence[Path] = (), shares: Mapping[str, float] | None = None) -> None:
        """Send a viewer who follows any experiment, with the inputs' gaze on their images."""
        if inputs and self.speed != 1:
            raise GazegraphError("--follow keeps the experiment's pace. Leave out --speed.")
        recordings = self._read(inputs) if inputs else ()
        recorded = [found for each in recordings for found in viewings(stretches(each))]
        profile, screen = self._profile("xdf"), self.options.screen.filled_from(OWN_SCREEN)
        rate_hz, images = self._rate_of(profile), self.options.images
        paths = {}
        for path in images.clips if images and not recorded else ():
            from gazegraph.clips import cache, clip

            self.say(f"Looking at {path.name}.")
            cache.get_motion(clip.open_clip(path))
        if images and images.paths and not recorded:
            self.say(f"Predicting scanpaths on {len(images.paths)} images.")
            paths = model_paths(images)
        eye = Eye(rate_hz, screen.require_px_per_degree())
        viewer = Viewer(screen, profile, eye, paths, recorded, self.rate_hz, shares)
        follower = Follower(viewer, self.options, screen, self.say)
        with closing(Sender(profile, screen, rate_hz, speed=self.speed)) as sender:
            self._announce(sender, "recorded viewers" if recorded else "a simulated viewer")
            follower.run(sender)

    def point(self) -> None:
        """Send the mouse pointer."""
        profile = self._profile("") if self.options.profile else mouse.mouse_profile()
        if profile.shape and not profile.gaze:
            raise GazegraphError(
                f'the profile "{profile.name}" sends fixations, which a mouse does not have. '
                "Leave out --profile."
            )
        (width, height), pointer = mouse.desktop_pointer()
        screen = self.options.screen.filled_from(Screen((width, height)))
        scale = screen.require_size_px()[0] / width
        eye = Eye(
            self.rate_hz or mouse.RATE_HZ, screen.filled_from(OWN_SCREEN).require_px_per_degree()
        )

        def scaled() -> tuple[float, float]:
            x, y = pointer()
            return x * scale, y * scale

        with closing(Sender(profile, screen, eye.rate_hz)) as sender:
            self._announce(sender, "the mouse")
            mouse.send_pointer(sender, eye, scaled, threading.Event())

    def _read(self, inputs: Sequence[Path]) -> Iterator[Recording]:
        options = replace(self.options, profile=None)
        return (io.read(path, options) for path in io.find_inputs(inputs, options.columns))

    def _profile(self, default: str) -> Profile:
        return load_profile(self.options.profile) if self.options.profile else built_in()[default]

    def _rate_of(self, profile: Profile) -> float:
        return self.rate_hz or (profile.layout.rate_hz if profile.layout else 0) or _RATE_HZ

    def _announce(self, sender: Sender, what: str) -> None:
        stream = sender.description
        self.say(f"Sending {what} as the stream {stream.title}. Ctrl-C ends it.")

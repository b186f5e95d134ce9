"""A simulated participant, who looks where an experiment's markers ask."""

import itertools
import json
import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from gazegraph._utils.wording import quoted
from gazegraph.geometry import Rect, Screen, Stimulus
from gazegraph.images.names import images_meant
from gazegraph.inputs import (
    ClipTime,
    Fixation,
    Mark,
    Message,
    Samples,
    StimulusOff,
    StimulusOn,
    TrialEnd,
    TrialStart,
)
from gazegraph.simulation.eye import Eye, Look, Piece, Point
from gazegraph.simulation.paths import Paths
from gazegraph.simulation.playback import completed, moved
from gazegraph.trackers.profile import Profile

if TYPE_CHECKING:
    from gazegraph.simulation.watching import Watching

Found = TypeVar("Found")
REACTION_S = 0.2
"""How long the eye stays where it was once an image or a target has appeared."""


def viewings(stretches: Iterable[Piece]) -> Iterator[tuple[TrialStart, Piece]]:
    """Cut recorded stretches into their trials."""
    for piece in stretches:
        edges = [marker for marker in piece.markers if isinstance(marker, TrialStart | TrialEnd)]
        for at, start in enumerate(edges):
            if not isinstance(start, TrialStart):
                continue
            later = (edges[i] for i in range(at + 1, len(edges)))
            end_s = next(edge.time_s for edge in later if edge.slot == start.slot)
            samples = piece.samples and piece.samples.part(
                *np.searchsorted(piece.samples.time_s, [start.time_s, end_s]).tolist()
            )
            fixations = [f for f in piece.fixations if start.time_s <= f.onset_s < end_s]
            if len(samples.time_s) if samples else fixations:
                yield start, Piece(end_s, samples, fixations, [start])


def _shown_again(piece: Piece, then: Stimulus, now: Stimulus) -> Piece:
    """Move recorded gaze to where the same points of the image lie on this screen."""
    old, new = then.extent or now.extent or (1, 1), now.extent or then.extent or (1, 1)
    scale_x, scale_y, samples = new[0] / old[0], new[1] / old[1], piece.samples
    if samples is not None:
        xs, ys = then.to_image(samples.x, samples.y)
        samples = Samples(samples.time_s, *now.to_screen(xs * scale_x, ys * scale_y), samples.pupil)
    points = [then.to_image(fixation.x, fixation.y) for fixation in piece.fixations]
    fixations = [
        Fixation(fixation.onset_s, fixation.offset_s, *now.to_screen(x * scale_x, y * scale_y))
        for fixation, (x, y) in zip(piece.fixations, points, strict=True)
    ]
    return piece._replace(samples=samples, fixations=fixations)


def _for_image(by_image: Mapping[str, Found], stimulus: Stimulus) -> Found | None:
    """Return what is kept for a stimulus's image, whose name may be spelled in another way."""
    meant = images_meant([stimulus.image], by_image)[stimulus.image]
    return by_image[meant[0]] if meant else None


def _target(mark: Mark) -> Point | None:
    try:
        fields = json.loads(mark.text)
        x, y = map(float, fields["position"])
    except (ValueError, TypeError, KeyError):
        return None
    return (x, y) if fields.get("event") == "target" and math.isfinite(x + y) else None


class Viewer:
    """Wanders over the screen until an experiment appears, and from then on follows it."""

    def __init__(
        self,
        screen: Screen,
        profile: Profile,
        eye: Eye,
        paths: Paths | None = None,
        recorded: Iterable[tuple[TrialStart, Piece]] = (),
        rate_hz: float | None = None,
        shares: Mapping[str, float] | None = None,
    ) -> None:
        """`shares` are those of the fixations that go to named stimuli. Others share the rest."""
        self._shares = shares or {}
        self._unmet = set(self._shares)
        self.notes: list[str] = []
        """For the caller to show and remove."""
        self._screen, self._profile, self._eye, self._rate_hz = screen, profile, eye, rate_hz
        self._paths = {image: itertools.cycle(found) for image, found in (paths or {}).items()}
        self._recorded: dict[str, list[tuple[TrialStart, Piece]]] = {}
        for start, piece in recorded:
            self._recorded.setdefault(start.stimulus.image, []).append((start, piece))
        self._at = self._centre
        self._looks: Iterator[Look] = self._wander((0, 0, *screen.require_size_px()))
        self._replay: Piece | None = None
        self._shown: dict[tuple[str, str], Stimulus] = {}
        """By slot and name."""
        self._observer = ""
        self._watching: dict[str, Watching] = {}

    @property
    def _centre(self) -> Point:
        width, height = self._screen.require_size_px()
        return width / 2, height / 2

    def meet(self, screen: Screen) -> None:
        """Sit down before an experiment's screen, and look at its centre."""
        self._screen = screen
        self._eye.px_per_degree = screen.require_px_per_degree()
        self._rest(self._centre)

    def hear(self, message: Message) -> bool:
        """Take a marker, and tell whether it changes where the viewer will look."""
        if isinstance(message, TrialStart | TrialEnd):
            self._shown = {own: s for own, s in self._shown.items() if own[0] != message.slot}
            if isinstance(message, TrialStart):
                self._shown |= {(message.slot, s.name): s for s in message.shown}
                self._observer = message.observer
            self._view()
        elif isinstance(message, StimulusOn):
            self._shown[message.slot, message.stimulus.name] = message.stimulus
            self._view()
        elif isinstance(message, StimulusOff):
            self._shown.pop((message.slot, message.name), None)
            self._view()
        elif isinstance(message, ClipTime):
            for name, watching in self._watching.items() if message.frame is None else ():
                if len(self._watching) == 1 or message.name == name:
                    watching.media_s = message.media_s
            return False
        elif isinstance(message, Mark) and (target := _target(message)):
            self._rest(target)
            self._looks = itertools.chain([(*self._at, REACTION_S)], self._looks)
        elif isinstance(message, Mark) and not self._shown:
            self._rest(self._centre)
        else:
            return False
        return True

    def next_piece(self, start_s: float) -> Piece:
        """Return what the eye does next: a saccade and a fixation, or a whole recorded viewing."""
        if (replay := self._replay) is not None:
            self._replay = None
            piece = completed(moved(replay, start_s), self._profile, self._eye, self._rate_hz)
            if samples := piece.samples:
                samples = samples.part(0, int(np.searchsorted(samples.time_s, piece.end_s)))
            return piece._replace(samples=samples, markers=())
        x, y, duration_s = next(self._looks)
        if math.isnan(x):
            end_s = start_s + duration_s
            return Piece(end_s, self._eye.samples([], start_s, end_s))
        fixations = self._eye.timed(
            [(*self._at, 0), (x, y, duration_s)], start_s, self._at != (x, y)
        )
        self._at, end_s = (x, y), fixations[1].offset_s
        return Piece(end_s, self._eye.samples(fixations, start_s, end_s), fixations[1:])

    def _rest(self, point: Point) -> None:
        self._looks, self._replay, self._shown = itertools.repeat((*point, 0.3)), None, {}

    def _view(self) -> None:
        self._watching = {}
        placed = {name or slot: s for (slot, name), s in self._shown.items() if s.rect}
        pictures = {name: s for name, s in placed.items() if s.is_picture or name in self._shares}
        stimuli = pictures or placed or {n: s for (_, n), s in list(self._shown.items())[:1]}
        self._unmet -= stimuli.keys()
        if not self._shown:
            self._rest(self._centre)
        elif len(stimuli) > 1:
            self._note_unmet(stimuli)
            self._replay = None
            self._looks = itertools.chain([(*self._at, REACTION_S)], self._among(stimuli))
        else:
            self._view_one(*stimuli.values())

    def _note_unmet(self, stimuli: Mapping[str, Stimulus]) -> None:
        if self._unmet and any(stimulus.is_picture for stimulus in stimuli.values()):
            self.notes.append(
                f"--prefer names {quoted(sorted(self._unmet))}, but the stimuli on the screen are "
                f"{quoted(stimuli)}."
            )
            self._unmet.clear()

    def _among(self, stimuli: Mapping[str, Stimulus]) -> Iterator[Look]:
        """Give each fixation to one of several stimuli, by chance."""
        given = {name: self._shares[name] for name in stimuli if name in self._shares}
        rest = max(1 - sum(given.values()), 1e-9) / max(len(stimuli) - len(given), 1)
        weights = np.array([given.get(name, rest) for name in stimuli]) + 1e-12
        looks = list(map(self._looks_at, stimuli.values()))
        while True:
            yield next(looks[self._eye.rng.choice(len(looks), p=weights / weights.sum())])

    def _view_one(self, stimulus: Stimulus) -> None:
        self._replay = None
        if stimulus.rect is None:
            size = stimulus.size or self._screen.require_size_px()
            stimulus = replace(stimulus, rect=(0, 0, *size))
        if queue := _for_image(self._recorded, stimulus) or self._recorded.get(""):
            own = (at for at, (then, _) in enumerate(queue) if then.observer == self._observer)
            queue.append(queue.pop(next(own, 0)))
            self._replay = _shown_again(queue[-1][1], queue[-1][0].stimulus, stimulus)
            # Any gaze after the recording's end would add fixations that nobody made.
            self._looks = itertools.repeat((math.nan, math.nan, 0.3))
        else:
            self._looks = itertools.chain([(*self._at, REACTION_S)], self._looks_at(stimulus))

    def _looks_at(self, stimulus: Stimulus) -> Iterator[Look]:
        width, height = stimulus.extent or (1, 1)
        looks = self._wander((0, 0, width, height))
        if stimulus.kind == "clip" and stimulus.path:
            from gazegraph.simulation.watching import Watching

            self._watching[stimulus.name] = watching = Watching(stimulus.path, self._eye.rng)
            looks = ((x * width, y * height, s) for x, y, s in watching.looks(self._duration_s))
        elif paths := _for_image(self._paths, stimulus):
            shares = itertools.chain.from_iterable(paths)
            looks = ((x * width, y * height, duration_s) for x, y, duration_s in shares)
        return ((*stimulus.to_screen(x, y), duration_s) for x, y, duration_s in looks)

    def _duration_s(self) -> float:
        return float(np.clip(self._eye.rng.lognormal(math.log(0.24), 0.3), 0.12, 0.6))

    def _wander(self, rect: Rect) -> Iterator[Look]:
        """Move among a few places near the centre, since a viewer returns to what was seen."""
        rng, (left, top, width, height) = self._eye.rng, rect
        places, at = rng.beta(2.5, 2.5, (6, 2)), 0
        while True:
            at = (at + int(rng.integers(1, len(places)))) % len(places)
            x, y = np.clip(places[at] + rng.normal(0, 0.015, 2), 0.02, 0.98).tolist()
            yield left + x * width, top + y * height, self._duration_s()

"""A trial: a stretch of time on the screen, with its stimuli, fixations, gaps and quality."""

import math
import re
from array import array
from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gazegraph.fixations import Totals
from gazegraph.geometry import Screen, Stimulus
from gazegraph.images.names import UNKNOWN_SCREEN
from gazegraph.inputs import WHOLE_RUN, ClipTime, Lags, Mark, Moves, Screenshot, TrialStart
from gazegraph.pipeline.defined_rois import DefinedRois, Hit, RoiKey, as_clip, stays
from gazegraph.pipeline.quality import (
    LATE_MS,
    LATE_READINGS,
    TIMING_DOUBT,
    Gap,
    Quality,
    concerns,
    fixation_quality,
    sample_quality,
)
from gazegraph.pipeline.trial_fixations import TrialFixation
from gazegraph.pipeline.viewing import Viewing
from gazegraph.rois.gaze import Gaze, of_fixations
from gazegraph.rois.regions import Region, outline_of
from gazegraph.rois.tracks import Tracks, unpacked_placements
from gazegraph.settings import Settings

EDGE_S = 0.04
"""A gap that reaches no further into a trial than this is the pause between two trials."""
_NO_TRACKS = Tracks()


def joined(values: Iterable[str]) -> str:
    """Return what a trial's row says where its stimuli differ.

    >>> joined(["a.jpg", "", "b.jpg", "a.jpg"])
    'a.jpg + b.jpg'
    """
    return " + ".join(dict.fromkeys(filter(None, values)))


def label_of(name: str) -> int | str:
    """Return a trial's name as events and tables give it: a number, where it is one."""
    return int(name) if re.fullmatch("0|[1-9][0-9]{0,17}", name) else name


class Drift(NamedTuple):
    """A correction made afterwards: the shift that is added to a trial's gaze."""

    x_px: float = 0.0
    y_px: float = 0.0
    error_deg: float = math.nan
    outcome: str = ""


_NO_DRIFT = Drift()


class Trial:
    """The pipeline changes it. Others only read. Positions are screen pixels."""

    # Without slots, a trial's own attributes take 1.6 kB, and a study may have 100,000 trials.
    __slots__ = (
        "_tracked", "accuracy_deg", "axis", "closed", "drift", "end_s", "excluded", "faults",
        "fixations", "gaps", "implied", "key", "lags_ms", "marks", "name", "named", "observer",
        "onsets_known", "origin_s", "path", "period_quality", "placements", "px_per_degree",
        "quality", "rois", "screen", "screenshot", "settings", "source", "start_s", "starts",
        "stimuli", "variables", "varying", "viewings",
    )  # fmt: skip

    def __init__(
        self, key: int, name: str, marker: TrialStart, screen: Screen, settings: Settings
    ) -> None:
        self.key = key
        """Its place in `Pipeline.trials`."""
        self.observer, self.name = marker.observer, name
        self.named = bool(marker.trial)
        """Whether the input gave the name, or it is only a count."""
        self.implied = marker.slot == WHOLE_RUN
        """It stands in, in a live run, until another program's first marker comes."""
        self.start_s, self.end_s, self.closed = marker.time_s, math.inf, False
        self.starts: list[TrialStart] = []
        """The marker of each of its slots."""
        self.variables = dict(marker.variables)
        self.onsets_known = marker.onsets_known
        self.screen, self.settings = screen, settings
        self.px_per_degree = screen.require_px_per_degree()
        self.source, self.path, self.axis = "", "", 0
        """The file that it was read from, by name and in full, and which of its time axes."""
        self.stimuli: list[Viewing] = []
        """One for each name and image, in the order in which they came up."""
        self.viewings: list[Viewing] = []
        """Those of `stimuli` that are pictures. Without any, the screen itself is one."""
        self.placements = _NO_TRACKS
        self._tracked: list[Viewing] = []
        self.rois = DefinedRois(self.start_s)
        self.fixations: list[TrialFixation] = []
        self.gaps: list[Gap] = []
        self.marks: list[Mark] = []
        self.faults: list[str] = []
        self.quality = Quality()
        self.accuracy_deg: float | None = None
        self.lags_ms = array("d")
        """How long after their times its samples came, in a live run."""
        self.screenshot: Screenshot | None = None
        self.drift = _NO_DRIFT
        self.origin_s = self.start_s
        """Time 0 of its periods and time courses, which a table or a period may put elsewhere."""
        self.period_quality: dict[str, Quality] = {}
        self.varying: tuple[str, ...] = ()
        """The input's columns that change within it."""
        self.excluded = ""
        """Why a study leaves it out, if it does."""

    @property
    def label(self) -> int | str:
        return label_of(self.name)

    @property
    def picture(self) -> Viewing | None:
        """The only picture, if there is just one."""
        return self.viewings[0] if len(self.viewings) == 1 else None

    @property
    def is_one_image(self) -> bool:
        return len(self.stimuli) == 1 and not self.screenshot

    @property
    def image(self) -> str:
        """Its images. The bare screen before the first of them is none."""
        names = [viewing.stimulus.image for viewing in self.viewings]
        return joined(name for name in names if not name.startswith(UNKNOWN_SCREEN)) or joined(
            names
        )

    @property
    def concerns(self) -> list[str]:
        """The reasons to call the closed trial poor."""
        return concerns(self.quality, len(self.fixations), self.accuracy_deg, self.faults)

    def with_viewings(self, others: dict[Viewing, Viewing]) -> "Trial":
        """Return a copy of the closed trial, with another viewing in the place of each."""
        new = copy(self)
        new.stimuli, new.viewings, new._tracked = (
            [others[viewing] for viewing in own]
            for own in (self.stimuli, self.viewings, self._tracked)
        )
        new.rois = self.rois.with_viewings(others)
        return new

    def gaze(self, until_s: float = math.inf) -> Gaze:
        """Return the fixations. One that still lasts is taken to end at `until_s`, if given."""
        fixations = self.fixations
        if fixations and math.isnan((last := fixations[-1]).offset_s):
            fixations = fixations[:-1]
            if until_s < math.inf:
                fixations.append(replace(last, offset_s=max(until_s, last.onset_s)))
        return of_fixations(fixations)

    @property
    def has_tracks(self) -> bool:
        """Whether `hits` can find anything."""
        return bool(self._tracked or self.rois)

    def hits(self, gaze: Gaze | None = None) -> list[Hit]:
        """Return, by onset, each stay in a defined ROI or on a stimulus that has a track.

        `gaze` is the trial's fixations, unless other gaze is given, such as its samples.
        """
        if not self.has_tracks:
            return []
        gaze = self.gaze() if gaze is None else gaze
        found = self.rois.hits(gaze)
        # Of two stimuli of one size, the later lies on top.
        on_stimuli = stays(gaze, self.placements) if self._tracked else []
        for track, index, onset_s, offset_s, area in reversed(on_stimuli):
            viewing = self._tracked[int(track)]
            key = RoiKey("stimulus", viewing.name, viewing)
            found.append(Hit(onset_s, offset_s, int(index), area, key))
        return sorted(found, key=lambda hit: hit.onset_s)

    def outlines(self, time_s: float | None) -> Iterator[tuple[Viewing, Region]]:
        """Give the stimuli that have tracks, at an instant or, with None, each as it first lay."""
        for viewing in self.stimuli:
            at_s = viewing.periods[0][0] if time_s is None else time_s
            if viewing.track is not None and (
                region := self.placements.region_at(viewing.track, at_s)
            ):
                yield viewing, replace(region, name=viewing.name or region.name)

    def showing(self, name: str, slot: str) -> Viewing | None:
        """Return the stimulus that is on under the name that a slot's messages use."""
        own = (v for v in reversed(self.stimuli) if v.stimulus.name == name and v.slot == slot)
        return next((viewing for viewing in own if viewing.is_on), None)

    def show(self, stimulus: Stimulus, slot: str, time_s: float) -> tuple[Viewing, bool]:
        """Put a stimulus on. Says whether it is new, or was shown earlier in the trial."""
        time_s, identity = max(time_s, self.start_s), (stimulus.name, stimulus.image, slot)
        earlier = (
            v
            for v in self.stimuli
            if (v.stimulus.name, v.stimulus.image, v.slot) == identity
            and (v.stimulus.digest, v.is_on) == (stimulus.digest, False)
        )
        viewing = next(earlier, None)
        if new := viewing is None:
            viewing = self._viewing(stimulus, slot, time_s)
            self.stimuli.append(viewing)
            if stimulus.is_picture:
                self.viewings.append(viewing)
        assert viewing is not None
        viewing.periods.append([time_s, math.inf])
        if not new and (clip := as_clip(viewing)):
            clip.cue(ClipTime(time_s))
        if viewing.track is not None:
            self.place(viewing, stimulus, time_s)
        if len(self.stimuli) > 1 or viewing.name or not new:
            self._track_all()
        return viewing, new

    def _viewing(self, stimulus: Stimulus, slot: str, time_s: float) -> Viewing:
        if stimulus.kind != "clip":
            return Viewing(self, stimulus, slot)
        from gazegraph.pipeline.clip_viewing import ClipViewing  # with PyAV, which is slow to load

        return ClipViewing(self, stimulus, slot, time_s)

    def hide(self, viewing: Viewing, time_s: float) -> None:
        viewing.periods[-1][1] = time_s = max(time_s, viewing.periods[-1][0])
        if viewing.track is not None:
            last = self.placements.keyframes[self.placements.last[viewing.track]]
            self.placements.set(viewing.track, time_s, None, last["placement"])

    def place(self, viewing: Viewing, stimulus: Stimulus, time_s: float) -> None:
        self._track_all()
        if viewing.track is not None and stimulus.extent is not None:
            first = viewing.stimulus
            viewing.moved |= stimulus.affine != first.affine
            # A picture keeps its own pixels, also where only its place says how large it is.
            shown = stimulus.in_pixels_of(first) if stimulus.is_picture else stimulus
            self.placements.set(viewing.track, time_s, outline_of(shown), shown.affine)

    def move(self, moves: Moves) -> None:
        self._track_all()
        viewings = [self.showing(name, moves.slot) for name in moves.names]
        for viewing in filter(None, viewings):
            viewing.moved = True
        tracks = np.array([-1 if v is None or v.track is None else v.track for v in viewings])
        placements = unpacked_placements(moves.placements)
        self.placements.move(tracks[tracks >= 0], moves.time_s, placements[tracks >= 0])

    def _track_all(self) -> None:
        if not self._tracked:
            self.placements = Tracks()
        for viewing in self.stimuli:
            if viewing.track is None and (stimulus := viewing.stimulus).extent is not None:
                viewing.track = self.placements.new("stimulus")
                self._tracked.append(viewing)
                for onset_s, offset_s in viewing.periods:
                    self.placements.set(
                        viewing.track, onset_s, outline_of(stimulus), stimulus.affine
                    )
                    if offset_s < math.inf:
                        self.placements.set(viewing.track, offset_s, None, stimulus.affine)

    def add_fault(self, kind: str) -> None:
        if kind not in self.faults:
            self.faults.append(kind)

    def add_lags(self, lags: Lags) -> list[str]:
        """Take the readings that fall into the trial, and return the new faults that they show."""
        readings = zip(lags.earlier_ms, lags.lags_ms, strict=True)
        own = [lag for ms, lag in readings if self.start_s <= lags.time_s - ms / 1000 < self.end_s]
        self.lags_ms.extend(own)
        late = max(own, default=0) > LATE_MS and "late" not in self.faults
        shown = {
            "late": late and sum(lag > LATE_MS for lag in self.lags_ms) >= LATE_READINGS,
            TIMING_DOUBT: lags.doubtful,
            "clock_corrected": lags.shift_s != 0,
        }
        return [kind for kind, found in shown.items() if found and kind not in self.faults]

    def add_gap(self, gap: Gap) -> None:
        if gap.offset_s > self.start_s + EDGE_S:
            self.gaps.append(gap._replace(onset_s=max(gap.onset_s, self.start_s)))

    def close(self, end_s: float) -> None:
        """End the trial. After a late marker, that takes back what came after `end_s`."""
        self.gaps = [
            gap._replace(offset_s=min(gap.offset_s, end_s))
            for gap in self.gaps
            if gap.onset_s < end_s - EDGE_S
        ]
        self.marks = [mark for mark in self.marks if mark.time_s <= end_s]
        self.end_s = end_s

    def assess(self, totals: Totals | None, until_s: float) -> None:
        """Rate the data so far, given the detector's counts over it if there were samples."""
        duration_s = until_s - self.start_s
        if totals is None:
            self.quality = fixation_quality(len(self.fixations), duration_s, self.gaps)
            return
        self.quality = sample_quality(totals, duration_s, self.gaps, bool(self.screen.size_px))
        seen = {gap.cause for gap in self.gaps} & {"no_data", "frozen"}
        seen |= {name for name in ("out_of_order", "repeated") if getattr(totals, name)}
        self.faults += sorted(seen.difference(self.faults))

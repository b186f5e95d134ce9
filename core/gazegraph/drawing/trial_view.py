"""A trial as it stood at one instant: its fixations, its graphs, and its defined ROIs."""

import math
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

from gazegraph.drawing.screen import fullest_s
from gazegraph.inputs import Detection, Verdict
from gazegraph.measures.looks import Dwell, dwells, looks, transitions
from gazegraph.pipeline.defined_rois import Hit, RoiKey
from gazegraph.pipeline.trial import Trial
from gazegraph.pipeline.viewing import ViewedFixation, Viewing
from gazegraph.rois.snapshot import Snapshot

Scope = Literal["viewing", "pool", "study"]
"""This viewing's own ROIs, those pooled up to this instant, or those of every viewing known."""


class Graphs(NamedTuple):
    """A viewing's ROIs, and its place among the others of its image."""

    own: Snapshot
    pool: Snapshot
    first_handle: int = 0
    """Where the viewing's handles begin in the pool."""
    earlier: Sequence[Trial] = ()
    """The trials whose viewings were pooled before it."""
    later: Sequence[Trial] = ()


class _Shown(NamedTuple):
    """What a trial shows: its `image`, and the image and the name of each of its pictures."""

    image: str
    pictures: tuple[tuple[str, str], ...]

    def label(self, key: RoiKey, trial: Trial) -> str:
        """Return the label here of another trial's ROI or stimulus, or "" if it is not here.

        A picture is the same in any role and beside any other, as it is for its pooled ROIs.
        """
        if (on := key.viewing) is None or not on.stimulus.is_picture:
            return key.label if trial.image == self.image else ""
        names = [name for image, name in self.pictures if image == on.stimulus.image]
        if not names:
            return ""
        name = on.name if on.name in names else names[0]
        if key.kind == "stimulus":
            return name
        return f"{name}.{key.name}" if name and len(self.pictures) > 1 else key.name


@dataclass
class Sums:
    """Dwell and transitions of defined ROIs and stimuli, by label."""

    dwell: dict[str, Dwell] = field(default_factory=lambda: defaultdict(Dwell))
    moves: dict[str, Counter[tuple[str, str]]] = field(
        default_factory=lambda: {"defined": Counter(), "stimulus": Counter()}
    )

    @classmethod
    def of(cls, trial: Trial, hits: list[Hit], shown: "_Shown | None" = None) -> "Sums":
        """With `shown`, only what another trial shows too, and under its labels there."""
        sums = cls()
        stimuli = [RoiKey("stimulus", v.name, v) for v in trial.stimuli if v.name]
        labels = {
            key: label
            for key in (*stimuli, *trial.rois.since_s())
            if (label := shown.label(key, trial) if shown else key.label)
        }
        found = dwells(hits)
        for key, label in labels.items():
            sums.dwell[label] = sums.dwell[label].plus(found.get(key, Dwell()))
        for kind, moves in sums.moves.items():
            made = transitions(looks(hits, kind), trial.fixations)
            moves.update((labels[a], labels[b]) for a, b in made if a in labels and b in labels)
        return sums

    @classmethod
    def total(cls, parts: Iterable["Sums"]) -> "Sums":
        sums = cls()
        for part in parts:
            for label, dwell in part.dwell.items():
                sums.dwell[label] = sums.dwell[label].plus(dwell)
            for kind, moves in part.moves.items():
                sums.moves[kind] += moves
        return sums


@lru_cache(maxsize=4)
def _closed_hits(trial: Trial) -> list[Hit]:
    return trial.hits()


@lru_cache(maxsize=4096)
def _closed_sums(trial: Trial, shown: _Shown) -> Sums:
    return Sums.of(trial, trial.hits(), shown)


class TrialView:
    def __init__(
        self, trial: Trial, time_s: float, scope: Scope, graphs: Callable[[Viewing], Graphs]
    ) -> None:
        self.trial, self.scope = trial, scope
        self.time_s = max(trial.start_s, min(time_s, trial.end_s))
        at_end = self.time_s >= trial.end_s and not trial.is_one_image
        self.screen_s = fullest_s(trial) if at_end else self.time_s
        """The instant whose screen is drawn. At the end, the pictures may have gone already."""
        self.begun = bisect_right(trial.fixations, self.time_s, key=lambda own: own.onset_s)
        """How many fixations have begun by then."""
        self.fixations = trial.fixations[: self.begun]
        last = self.fixations[-1] if self.fixations else None
        self.under_way = last if last and not last.offset_s <= self.time_s else None
        self._graphs = {viewing: graphs(viewing) for viewing in trial.viewings}
        self.graphs = {viewing: self._standing(viewing) for viewing in trial.viewings}
        """Each picture's ROIs in the scope, as they stood."""

    def _handle(self, viewing: Viewing, part: ViewedFixation) -> int | None:
        first = 0 if self.scope == "viewing" else self._graphs[viewing].first_handle
        return None if part.handle is None else first + part.handle

    def _standing(self, viewing: Viewing) -> Snapshot:
        graphs, parts = self._graphs[viewing], viewing.fixations
        whole = graphs.own if self.scope == "viewing" else graphs.pool
        begun = bisect_right(parts, self.time_s, key=lambda part: part.onset_s)
        # A recording's whole study holds the whole of each fixation, wherever the playhead is.
        growing = [
            (handle, self.time_s - part.onset_s)
            for part in parts[max(begun - 1, 0) : begun]
            if (handle := self._handle(viewing, part)) is not None
            and (
                math.isnan(part.offset_s) or (part.offset_s > self.time_s and self.scope != "study")
            )
        ]
        if self.scope == "study":
            return whole.before(None, growing)
        # Up to the next fixation, not the last: one taken back between them may have merged ROIs.
        handles = (self._handle(viewing, part) for part in parts[begun:])
        return whole.before(next((h for h in handles if h is not None), None), growing)

    def roi_of(self, viewing: Viewing, part: ViewedFixation) -> int | None:
        handle, rois = self._handle(viewing, part), self.graphs[viewing].roi_by_handle
        return None if handle is None or handle >= len(rois) else int(rois[handle])

    @property
    def current_roi(self) -> tuple[Viewing, int | None] | None:
        parts = self.under_way.parts if self.under_way else ()
        found = [own for own in parts if own.onset_s <= self.time_s]
        return (found[-1].viewing, self.roi_of(found[-1].viewing, found[-1])) if found else None

    @cached_property
    def _all_hits(self) -> list[Hit]:
        trial = self.trial
        return _closed_hits(trial) if trial.closed else trial.hits(trial.gaze(self.time_s))

    @cached_property
    def hits(self) -> list[Hit]:
        """The stays in defined ROIs and on stimuli up to the instant."""
        now_s = self.time_s
        begun = self._all_hits[: bisect_right(self._all_hits, now_s, key=lambda hit: hit.onset_s)]
        return [hit if hit.offset_s <= now_s else hit._replace(offset_s=now_s) for hit in begun]

    @property
    def current_labels(self) -> list[str]:
        """The defined ROIs and stimuli that gaze is in."""
        hits = self.hits if self.under_way else ()
        return [hit.roi.label for hit in hits if hit.offset_s == self.time_s]

    @cached_property
    def sums(self) -> Sums:
        """Of this trial and, in a wider scope, of the others that show one of its pictures."""
        trial, others = self.trial, list[Trial]()
        for graphs in self._graphs.values() if self.scope != "viewing" else ():
            others += [*graphs.earlier, *(graphs.later if self.scope == "study" else ())]
        same = dict.fromkeys(t for t in others if t.has_tracks and t.closed and t is not trial)
        shown = _Shown(trial.image, tuple((v.stimulus.image, v.name) for v in trial.viewings))
        own = Sums.of(trial, self._all_hits if self.scope == "study" else self.hits)
        return Sums.total([own, *(_closed_sums(other, shown) for other in same)])


def found(viewing: Viewing, time_s: float) -> tuple[tuple[Detection, ...] | None, Verdict | None]:
    """Return the latest detections and verdict that the live run had by then."""
    known = [finding for finding in reversed(viewing.findings) if finding.time_s <= time_s]
    detections = next((f.detections for f in known if f.detections is not None), None)
    return detections, next((f.verdict for f in known if f.verdict is not None), None)

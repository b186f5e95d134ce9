"""Dwell, sequences and transitions of defined ROIs and stimuli, from the hits of one trial.

The tables, the experiment's data file and the monitor all count with these.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from gazegraph.geometry import Number
from gazegraph.pipeline.defined_rois import Hit, RoiKey
from gazegraph.pipeline.trial_fixations import TrialFixation
from gazegraph.pipeline.viewing import ViewedFixation


class Dwell(NamedTuple):
    fixations: int = 0
    dwell_s: float = 0.0

    def plus(self, other: "Dwell") -> "Dwell":
        return Dwell(self.fixations + other.fixations, self.dwell_s + other.dwell_s)


def whole_us(duration_s: Number) -> Number:
    """All dwell is a sum of whole microseconds, so a live run and the tables agree to the digit."""
    return (1e6 * duration_s + 0.5) // 1


def total_s(stays: Iterable[Hit | ViewedFixation]) -> float:
    return sum(whole_us(stay.offset_s - stay.onset_s) for stay in stays) / 1e6


def dwells(hits: Iterable[Hit]) -> dict[RoiKey, Dwell]:
    """Return each ROI's dwell. Where ROIs overlap, gaze counts for all of them."""
    own = defaultdict(list)
    for hit in hits:
        own[hit.roi].append(hit)
    return {
        roi: Dwell(len({h.fixation for h in stays}), total_s(stays)) for roi, stays in own.items()
    }


def looks(hits: Iterable[Hit], kind: str) -> list[Hit]:
    """Return where gaze was from moment to moment: in the smallest ROI of a kind that held it."""
    found: list[Hit] = []
    own = sorted((hit for hit in hits if hit.roi.kind == kind), key=lambda hit: hit.fixation)
    if len({hit.fixation for hit in own}) == len(own):
        return own
    for _, group in groupby(own, lambda hit: hit.fixation):
        stays = sorted(group, key=lambda hit: hit.area)
        edges_s = sorted({edge_s for hit in stays for edge_s in hit[:2]})
        if len(stays) == 1 or len(edges_s) <= 2:
            found.append(stays[0])
            continue
        for from_s, to_s in pairwise(edges_s):
            if hit := next((h for h in stays if h.onset_s <= from_s < h.offset_s), None):
                found.append(hit._replace(onset_s=from_s, offset_s=to_s))
    return found


def longest(own: Iterable[Hit]) -> dict[int, RoiKey]:
    """Return for each fixation the ROI in which it spent the most time, given its `looks`."""
    found = {}
    for index, group in groupby(own, lambda hit: hit.fixation):
        first, *rest = group
        found[index] = first.roi
        if rest:
            spent = dwells([first, *rest])
            found[index] = max(spent, key=lambda roi: spent[roi].dwell_s)
    return found


def sequence(own: Iterable[Hit]) -> str:
    """Return the ROIs of some `looks`, in the order visited."""
    return " > ".join(label for label, _ in groupby(hit.roi.label for hit in own if hit.roi.name))


def transitions(
    own: Iterable[Hit], fixations: Sequence[TrialFixation]
) -> Iterator[tuple[RoiKey, RoiKey]]:
    """Give each step from the end of a fixation in one ROI straight to a fixation in another."""
    for a, b in pairwise(own):
        if b.fixation == a.fixation + 1 and a.roi.label != b.roi.label:
            before, after = fixations[a.fixation], fixations[b.fixation]
            if after.linked and a.offset_s == before.offset_s and b.onset_s == after.onset_s:
                yield a.roi, b.roi

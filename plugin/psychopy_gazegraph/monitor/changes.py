"""What the server has yet to hear of the pipeline's state.

That state is a set of lists which change near their ends. Events say how far back each has
changed. After a gap in their numbers nothing is taken as known, and a whole snapshot goes out.
It goes a few rows at a time, so that no step holds the interpreter for long.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import Any, NamedTuple

from gazegraph.drawing.trial_view import Heading
from gazegraph.events import Event
from gazegraph.geometry import Stimulus
from gazegraph.images import Picture
from gazegraph.inputs import RegionChange
from gazegraph.pipeline.pipeline import Pipeline
from gazegraph.pipeline.viewing import ViewedFixation, Viewing

ROWS_A_STEP = 100
_fixation_row = attrgetter(*(column.name for column in fields(ViewedFixation)))


class Patch(NamedTuple):
    """`rows` go from `start` in a list of trial number `trial`, which has `length` in all."""

    trial: int
    name: str
    start: int
    rows: Any
    length: int


class Update(NamedTuple):
    time_s: float
    gaze: tuple[float, float] | None
    health: dict[str, Any] | None
    patches: list[Patch]
    allowed: list[tuple[str, Picture]]
    last: bool


@dataclass
class _Sent:
    """How much of each list the server has, and the length that it was last told."""

    rows: dict[str, int] = field(default_factory=dict)
    lengths: dict[str, int] = field(default_factory=dict)
    stimulus: Stimulus | None = None

    def rewind(self, name: str, place: int) -> None:
        self.rows[name] = min(self.rows.get(name, 0), place)


class Changes:
    def __init__(self) -> None:
        self._expected = 0
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._trials: list[_Sent] = []
        self._pools: dict[str, _Sent] = {}
        self._unsettled: set[int] = set()

    def collect(
        self, pipeline: Pipeline, batches: Iterable[tuple[int, Sequence[Event]]]
    ) -> list[Patch]:
        """Return the next patches. Call it under the consumer's lock, with the events since."""
        events: list[Event] = []
        for number, batch in batches:
            if number != self._expected:
                self._start_afresh()
            self._expected = number + 1
            events += batch
        for viewing in pipeline.viewings[len(self._trials) :]:
            self._trials.append(_Sent())
            self._pools.setdefault(viewing.stimulus.image, _Sent())
            self._unsettled.add(viewing.number)
        for event in events:
            if event.trial is not None:
                self._note(event, pipeline.viewings[event.trial - 1])

        patches: list[Patch] = []
        room = ROWS_A_STEP
        for number in sorted(self._unsettled, reverse=True):
            viewing = pipeline.viewings[number - 1]
            room = self._patch(viewing, room, patches)
            if not room:
                break
            if viewing.closed:
                self._unsettled.remove(number)
        return patches

    def _note(self, event: Event, viewing: Viewing) -> None:
        sent = self._trials[viewing.number - 1]
        self._unsettled.add(viewing.number)
        if event.kind in ("fixation_end", "fixation_retracted") and event.index is not None:
            # The fixation itself may be gone, but its handles follow those of the ones before.
            places = reversed(range(min(event.index, len(viewing.fixations))))
            earlier = (viewing.fixations[place] for place in places)
            handles = ((f.handle, f.pool_handle) for f in earlier if f.handle is not None)
            handle, pool_handle = next(handles, (0, 0))
            sent.rewind("fixations", event.index)
            sent.rewind("graph", handle)
            self._pools[viewing.stimulus.image].rewind("pool", pool_handle or 0)
        elif event.kind == "trial_end":
            for name in ("heading", "gaps", "marks"):
                sent.rewind(name, 0)

    def _patch(self, viewing: Viewing, room: int, patches: list[Patch]) -> int:
        """Add what is new of one trial, and return the room that is left."""
        own, pooled = self._trials[viewing.number - 1], self._pools[viewing.stimulus.image]
        graph, pool = viewing.graph, viewing.pool or viewing.graph
        if own.stimulus is not viewing.stimulus:  # an image moves without an event
            own.stimulus = viewing.stimulus
            own.rewind("heading", 0)
        # The pool goes last, as it may be long and is not what the page shows at first.
        lists: tuple[tuple[_Sent, str, int, Callable[[int, int], Any]], ...] = (
            (own, "heading", 1, lambda *_: [Heading.of(viewing)]),
            (own, "graph_merges", *_listed(graph.merges)),
            (own, "graph", graph.handles, lambda a, b: graph.snapshot().rows[a:b]),
            (own, "fixations", *_listed(viewing.fixations, _fixation_row)),
            (own, "gaps", *_listed(viewing.gaps)),
            (own, "marks", *_listed(viewing.marks)),
            (own, "findings", *_listed(viewing.findings)),
            (own, "regions", *_listed(viewing.region_changes, _region_row)),
            (pooled, "pool_merges", *_listed(pool.merges)),
            (pooled, "pool", pool.handles, lambda a, b: pool.snapshot().rows[a:b]),
        )
        for sent, name, length, read in lists:
            start = min(sent.rows.get(name, 0), length)
            if room and (start < length or length != sent.lengths.get(name, 0)):
                stop = min(length, start + room)
                patches.append(Patch(viewing.number, name, start, read(start, stop), length))
                sent.rows[name], sent.lengths[name] = stop, length
                room -= stop - start
        return room


def _listed(
    items: Sequence[Any], row: Callable[[Any], Any] = lambda item: item
) -> tuple[int, Callable[[int, int], list[Any]]]:
    return len(items), lambda start, stop: list(map(row, items[start:stop]))


def _region_row(change: RegionChange) -> tuple[Any, ...]:
    """Leave behind what a region has cached, which for a mask is all its pixels."""
    region = change.region
    return change.time_s, change.name, region and (region.shape, region.points, region.runs)

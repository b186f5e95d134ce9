"""The pooled ROIs that the monitor draws, live and in a replay.

While a trial runs they are those of the trials before, which its fixations join. At its end they
are found again, with it among the others.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from gazegraph.classify.action import judge
from gazegraph.classify.evidence import Evidence
from gazegraph.cues.maps import Cues
from gazegraph.drawing.trial_view import Graphs, Scope
from gazegraph.geometry import Stimulus
from gazegraph.images import ImageFolder
from gazegraph.inputs import Verdict
from gazegraph.pipeline.pipeline import Pipeline
from gazegraph.pipeline.scene import Scene
from gazegraph.pipeline.viewing import Viewing
from gazegraph.rois.pool import Pool
from gazegraph.rois.snapshot import Snapshot
from gazegraph.study.clips import growing_pool
from gazegraph.study.run_pools import RunPools, is_same_image, stored_cues


def own_graphs(viewing: Viewing) -> Graphs:
    return Graphs(own := viewing.graph.snapshot(), own)


def _growing(pool: Pool, viewing: Viewing) -> Graphs:
    own = viewing.graph.snapshot()
    return Graphs(own, growing_pool(pool, viewing).snapshot(own), pool.handles)


def recorded_graphs(
    scene: Scene, viewing: Viewing, scope: Scope, radius_deg: float | None, at_end: bool
) -> Graphs:
    """Return a study's ROIs in a scope, by another radius if one is given."""
    if scope == "viewing":
        if radius_deg is None:
            return own_graphs(viewing)
        own = viewing.graph.rebinned(replace(viewing.settings, radius_deg=radius_deg)).snapshot()
        return Graphs(own, own)
    pool, place = scene.pool, scene.viewings.index(viewing)
    earlier, later = scene.trials[:place], scene.trials[place + 1 :]
    settings = replace(pool.settings, radius_deg=radius_deg or pool.settings.radius_deg)
    own_trial = [at for at, other in enumerate(scene.viewings) if other.trial is viewing.trial]
    if scope == "pool" and not at_end:
        return _growing(pool.part(range(own_trial[0]), settings), viewing)._replace(earlier=earlier)
    stop = own_trial[-1] + 1 if scope == "pool" else len(scene.viewings)
    if (stop, settings) != (len(scene.viewings), pool.settings):
        pool = pool.part(range(stop), settings)
    return Graphs(
        viewing.graph.snapshot(), pool.snapshot(), pool.first_handles[place], earlier, later
    )


class RunGraphs:
    """Follows a live run, which goes on from the `earlier` participants' viewings."""

    def __init__(
        self, pipeline: Pipeline, earlier: Sequence[Viewing], images: ImageFolder | None
    ) -> None:
        self._pipeline, self._earlier, self._images = pipeline, earlier, images
        self._pools = RunPools(earlier, pipeline.settings, self._cues)
        self._last_cues: tuple[Stimulus | None, Cues | None] = None, None
        self._same = lru_cache(maxsize=8)(self._find_same)

    def _cues(self, stimulus: Stimulus) -> Cues | None:
        if self._last_cues[0] != stimulus or self._last_cues[1] is None:  # they may yet come
            self._last_cues = stimulus, stored_cues(stimulus, self._images)
        return self._last_cues[1]

    def _find_same(self, viewing: Viewing) -> list[Viewing]:
        before = (*self._earlier, *self._pipeline.viewings[: viewing.number - 1])
        return [other for other in before if is_same_image(other.stimulus, viewing.stimulus)]

    def graphs(self, viewing: Viewing) -> Graphs:
        if not viewing.stimulus.image:  # a screen with no name is pooled with nothing
            return own_graphs(viewing)
        self._pools.follow(self._pipeline.viewings)
        pool, same = self._pools.of(viewing.stimulus), self._same(viewing)
        if pool.rois and pool.size and not pool.uses_image and self._cues(viewing.stimulus):
            self._pools.forget(viewing.stimulus)
            pool = self._pools.of(viewing.stimulus)
        earlier = [other.trial for other in same]
        if not viewing.trial.closed:
            return _growing(pool, viewing)._replace(earlier=earlier)
        first = pool.first_handles[len(same)]
        return Graphs(viewing.graph.snapshot(), pool.snapshot(), first, earlier)

    def verdict(self, viewing: Viewing, graph: Snapshot) -> Verdict | None:
        cues = self._cues(viewing.stimulus)
        return judge(graph, Evidence(cues)) if cues and graph.rois and graph.size else None

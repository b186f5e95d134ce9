"""The pools of a run that is under way. Each is what `analyze` gives for the trials so far."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from gazegraph.cues.cache import find_cues
from gazegraph.cues.maps import Cues
from gazegraph.errors import GazegraphError
from gazegraph.geometry import Stimulus
from gazegraph.images import ImageFolder
from gazegraph.images.finding import picture_of
from gazegraph.images.names import UNKNOWN_SCREEN, image_stem, name_parts
from gazegraph.pipeline.viewing import Viewing
from gazegraph.rois.pool import Pool
from gazegraph.rois.snapshot import Snapshot
from gazegraph.settings import Settings
from gazegraph.study.clips import pool_of
from gazegraph.study.pooling import content_of, fixations_of


def earlier_viewings(folder: Path, settings: Settings) -> list[Viewing]:
    """Read a folder's recordings, also those still being written."""
    from gazegraph.io.options import ReadOptions
    from gazegraph.study.loading import load_study

    if not (paths := [folder] if folder.is_file() else sorted(folder.glob("[!.]*.xdf"))):
        return []
    study = load_study(paths, ReadOptions(), asdict(settings))
    for reason in study.failures.values():
        logging.getLogger("gazegraph").warning("left out of the pooled ROIs: %s", reason)
    named = (s for image, s in study.scenes.items() if not image.startswith(UNKNOWN_SCREEN))
    viewings = [viewing for scene in named for viewing in scene.viewings]
    for viewing in viewings:
        viewing.pool = None  # the run has pools of its own
    return viewings


def stored_cues(stimulus: Stimulus, images: ImageFolder | None) -> Cues | None:
    """Return the cue maps of a stimulus's file, if they have been computed."""
    with suppress(GazegraphError):  # the scene models say what is wrong with the file
        picture = picture_of(stimulus, images)
        return None if picture is None else find_cues(picture)
    return None


def _stem(stimulus: Stimulus) -> str:
    return image_stem(stimulus.image.partition(" (")[0])


def is_same_image(known: Stimulus, shown: Stimulus) -> bool:
    """Say whether a study would pool the two. It may have added to the name of the `known` one."""
    for mark in "extent", "digest", "file_bytes":
        first, second = getattr(known, mark), getattr(shown, mark)
        if first and second and first != second:
            return False
    if known.digest and shown.digest and known.path and shown.path:
        one, other = (name_parts(PureWindowsPath(s.path).name) for s in (known, shown))
        if one == other and _stem(known) == _stem(shown):
            return True
    named = known.image == shown.image or known.image.startswith(f"{shown.image} (")
    return named and bool(shown.image)  # a screen with no name may show anything


class _Seen(NamedTuple):
    """All that is kept of a viewing, since a process with many objects pauses to collect them."""

    trial: int
    """Its place in the run, or -1 for an earlier recording."""
    observer: str
    stimulus: Stimulus
    fixations: Snapshot


class RunPools:
    """One thread may `follow` the run while others ask for pools."""

    def __init__(
        self,
        earlier: Iterable[Viewing],
        settings: Settings,
        cues: Callable[[Stimulus], Cues | None],
    ) -> None:
        self._settings, self._cues = settings, cues
        self._seen: dict[str, list[_Seen]] = defaultdict(list)
        self._pools: dict[tuple[str, str], dict[tuple[int, ...], Pool]] = defaultdict(dict)
        self.empty = Pool([], settings)
        _ = self.empty.rois  # before Python 3.12, reading it later would wait for another pool
        self.followed = 0
        """How many of the run's viewings it has."""
        for viewing in earlier:
            self._add(-1, viewing)

    def _add(self, trial: int, viewing: Viewing) -> None:
        seen = _Seen(trial, viewing.observer, viewing.stimulus, fixations_of(viewing))
        self._seen[_stem(viewing.stimulus)].append(seen)

    def follow(self, viewings: Sequence[Viewing]) -> list[Viewing]:
        """Take in those of the run's viewings whose trials have closed since, and return them."""
        closed = [viewing for viewing in viewings[self.followed :] if viewing.trial.closed]
        for viewing in closed:
            self._add(viewing.trial.key, viewing)
        self.followed += len(closed)
        return closed

    def of(self, stimulus: Stimulus, before: int | None = None) -> Pool:
        """Return an image's pool over the closed trials, or those `before` the one of that key."""
        seen, pools = (
            self._seen.get(_stem(stimulus), []),
            self._pools[_stem(stimulus), stimulus.path],
        )
        places = tuple(
            place
            for place, own in enumerate(seen)
            if (before is None or own.trial < before) and is_same_image(own.stimulus, stimulus)
        )
        if not places:
            return self.empty
        if (pool := pools.get(places)) is None:
            viewings = [(seen[place].observer, seen[place].fixations) for place in places]
            pool = pool_of(viewings, self._settings, lambda: content_of(self._cues(stimulus)))
            pool = pools.setdefault(places, pool)
            for outgrown in [key for key in list(pools) if key == places[: len(key)]][:-2]:
                pools.pop(outgrown, None)
        return pool

    def forget(self, stimulus: Stimulus) -> None:
        """Have an image pooled again, because its cue maps have come."""
        self._pools.pop((_stem(stimulus), stimulus.path), None)

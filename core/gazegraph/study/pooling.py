"""Grouping a study's viewings by image, and pooling their ROIs."""

import math
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import astuple
from functools import cache, cached_property, partial
from operator import attrgetter
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from gazegraph._utils.wording import quoted
from gazegraph.cues.backbone import ModelUnavailable
from gazegraph.cues.cache import compute_missing, get_cues, require_cues
from gazegraph.cues.maps import Cues
from gazegraph.cues.photographs import is_photograph
from gazegraph.errors import GazegraphError
from gazegraph.images import ImageFolder, Picture
from gazegraph.images.finding import picture_of
from gazegraph.pipeline.scene import Scene
from gazegraph.pipeline.viewing import Viewing
from gazegraph.rois.pool import Content
from gazegraph.rois.snapshot import COLUMNS, Snapshot
from gazegraph.settings import Settings
from gazegraph.study.clips import pool_of, with_frames
from gazegraph.study.naming import by_image


def content_of(cues: Cues | None) -> Content | None:
    return None if cues is None else Content(cues.features, is_photograph(cues))


class _Contents:
    """Gives the content of all images of a study, or of none: one study has one method."""

    def __init__(self, pictures: Sequence[Picture]) -> None:
        self._pictures = pictures

    @cached_property
    def _available(self) -> bool:
        try:  # each image's maps are computed when they are needed, so none is handed on here
            compute_missing(self._pictures, lambda *_: iter(()))
        except ModelUnavailable as error:
            error.warn_once()
            return False
        return True

    def of(self, picture: Picture) -> Content | None:
        with suppress(GazegraphError):  # the study's notes name a damaged image
            if self._available:
                return content_of(require_cues(picture))
        return None

    def of_frame(self, picture: Picture) -> Content | None:
        """A clip's frames only name its ROIs, so they stand apart from the study's method."""
        with suppress(GazegraphError):
            return content_of(get_cues(picture))
        return None


def pool_scenes(viewings: list[Viewing], images: ImageFolder | None) -> dict[str, Scene]:
    """Give each image its pool. Its ROIs are found when they are first read."""
    groups = dict(sorted(by_image(viewings).items()))
    pictures = {image: _picture(group, images) for image, group in groups.items()}
    contents = _Contents([picture for picture in pictures.values() if picture])
    settings, scenes = usual_settings(viewings), {}
    for image, group in groups.items():
        picture = pictures[image]
        own = partial(contents.of, picture) if picture else None
        pool = pool_of(
            [(v.observer, fixations_of(v)) for v in group], settings, own, contents.of_frame
        )
        for viewing, first in zip(group, pool.first_handles, strict=True):
            viewing.pool, viewing.first_handle = pool, first
        scenes[image] = Scene(image, picture, pool, group, [viewing.trial for viewing in group])
    return scenes


def find_rois(scenes: dict[str, Scene]) -> None:
    """Find the pictures' ROIs and their stability now, on several cores."""
    pools = [scene.pool for scene in scenes.values() if not scene.is_clip]
    if not (pools := [pool for pool in pools if "stability" not in vars(pool)]):
        return
    _ = pools[0].stability  # alone, since it loads the kernels and their BLAS
    if len(pools) == 1:
        return
    # The matrices are small, so BLAS's own threads would only be in each other's way.
    with _blas().limit(limits=1), ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as threads:
        list(threads.map(attrgetter("stability"), pools[1:]))


@cache
def _blas() -> Any:
    """Searching the loaded libraries is slow on Windows, so it is done once."""
    return ThreadpoolController().select(user_api="blas")


def usual_settings(viewings: Sequence[Viewing]) -> Settings:
    """Return the settings that most viewings have. All images are pooled by these."""
    counts = Counter(viewing.settings for viewing in viewings)
    return max(counts, key=lambda own: (counts[own], astuple(own)), default=Settings())


def fixations_of(viewing: Viewing) -> Snapshot:
    """Return a closed viewing's fixations for a pool, each in the row of its handle."""
    rows: list[tuple[float, ...]] = []
    handle = None
    for fixation in viewing.fixations:
        previous, handle = handle if fixation.linked else None, fixation.handle
        if handle is not None:
            rows += [(math.nan, math.nan, math.nan, 0, -1)] * (handle - len(rows))
            before = -1 if previous is None else previous
            rows.append((fixation.x, fixation.y, fixation.duration_s, 0, before))
    table = np.array(rows, np.float64).reshape(-1, COLUMNS)
    still = Snapshot(table, (), viewing.graph.px_per_degree, viewing.graph.size)
    return with_frames(viewing, still)


def _picture(group: list[Viewing], images: ImageFolder | None) -> Picture | None:
    shown = dict.fromkeys(viewing.stimulus for viewing in group)
    return next(filter(None, (picture_of(stimulus, images) for stimulus in shown)), None)


def pooling_notes(scenes: dict[str, Scene]) -> Iterator[str]:
    """Say where pooled ROIs mean little, or are not by a recording's own settings."""
    if random := [image or "the screen" for image, s in scenes.items() if s.pool.looks_random]:
        yield (
            f"gaze on {quoted(random)} is no more clustered than chance, so the discovered ROIs "
            "there mean little. See chance_p in images.csv."
        )
    used = {
        (v.settings.radius_deg, v.settings.binning) for s in scenes.values() for v in s.viewings
    }
    if len(used) > 1:
        usual = next(iter(scenes.values())).pool.settings
        yield (
            "the recordings differ in their radius or binning. ROIs are pooled as most trials have "
            f"it: --radius-deg {usual.radius_deg:g} --binning {usual.binning}."
        )

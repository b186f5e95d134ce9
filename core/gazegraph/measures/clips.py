"""Where each ROI of a clip lies over time, as rows."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from gazegraph._utils.arrays import Floats
from gazegraph.pipeline.defined_rois import as_clip
from gazegraph.pipeline.scene import Scene
from gazegraph.pipeline.trial import Trial
from gazegraph.rois.tracks import Track, Tracks

if TYPE_CHECKING:
    from gazegraph.clips.clip import Clip
    from gazegraph.clips.pool import ClipPool
    from gazegraph.pipeline.clip_viewing import ClipViewing

COLUMNS = ["image", "roi", "time_s", "x0", "y0", "x1", "y1", "kind", "lost", "observer", "trial"]
_NOWHERE = (math.nan,) * 4
_STEP_S = 0.1
_ROUTE_PX = 2.0


def clip_pool(scene: Scene) -> "ClipPool | None":
    """Return a scene's pool, if it is that of a clip whose file was found."""
    if not scene.is_clip:
        return None
    from gazegraph.clips.pool import ClipPool  # with PyAV, which is slow to load

    return scene.pool if isinstance(scene.pool, ClipPool) else None


def defined_tracks(scene: Scene) -> dict[Track, tuple[Trial, Tracks, int]]:
    """Return each of a clip's defined ROIs, with the first trial that has it."""
    found: dict[Track, tuple[Trial, Tracks, int]] = {}
    for viewing, trial in zip(scene.viewings, scene.trials, strict=True):
        for track, packed, place in trial.rois.given_on(viewing):
            found.setdefault(track, (trial, packed, place))
    return found


def _discovered(pool: "ClipPool") -> Iterator[tuple[Any, ...]]:
    times_s, size = pool.motion.clip.times_s, pool.size or pool.motion.clip.size
    for roi, route in pool.routes.items():
        for frame in route.frames.tolist():
            box = _NOWHERE
            if rings := pool.outline_at(roi, frame):
                corners = np.vstack(rings).clip(0, size)
                box = (*corners.min(axis=0), *corners.max(axis=0))
            yield roi, times_s[frame], *box, "discovered", rings is None


def _defined(clip: "Clip", track: Track, packed: Tracks, place: int) -> Iterator[tuple[Any, ...]]:
    from gazegraph.clips.clip import ROUNDING_S

    keys_s = np.array([key.time_s for key in track.keyframes]) - ROUNDING_S
    held = np.searchsorted(keys_s, clip.times_s, side="right") - 1
    # The first is for the time before the first keyframe.
    states = np.array([0, *(2 if key.region else key.follows for key in track.keyframes)])[held + 1]
    changes = np.flatnonzero(np.diff(states))
    regular = clip.frame_at(np.arange(0, clip.duration_s, _STEP_S))
    for frame in np.unique([*regular, *changes, *changes + 1, len(clip) - 1]).tolist():
        if states[frame]:
            time_s = clip.times_s[frame]
            region = packed.region_at(place, max(time_s, keys_s[held[frame]] + 2 * ROUNDING_S))
            yield track.name, time_s, *(region.box if region else _NOWHERE), "defined", not region


def track_rows(scenes: dict[str, Scene]) -> pd.DataFrame:
    """`observer` and `trial` are filled where ROIs of one name differ between trials."""
    rows: list[tuple[Any, ...]] = []
    for image, scene in scenes.items():
        if (pool := clip_pool(scene)) is None:
            continue
        rows += [(image, *row, "", "") for row in _discovered(pool)]
        tracks = defined_tracks(scene)
        names = [track.name for track in tracks]
        for track, (trial, packed, place) in tracks.items():
            whose = (trial.observer, trial.name) if names.count(track.name) > 1 else ("", "")
            own = _defined(pool.motion.clip, track, packed, place)
            rows += [(image, *row, *whose) for row in own]
    return pd.DataFrame(rows, columns=COLUMNS).round({"time_s": 4} | dict.fromkeys(COLUMNS[3:7], 1))


def lost_s(clip: "Clip", track: Track) -> float:
    """Return for how long following fails."""
    times_s: Floats = np.clip(
        [*(key.time_s for key in track.keyframes), math.inf], 0, clip.duration_s
    )
    return float(np.diff(times_s) @ [key.follows and not key.region for key in track.keyframes])


def clips_by_view(trials: list[Trial]) -> dict[int, "ClipViewing"]:
    """Return the viewings of clips, by their place among all the trials' stimuli."""
    stimuli = (as_clip(viewing) for trial in trials for viewing in trial.stimuli)
    return {view: clip for view, clip in enumerate(stimuli) if clip}


def with_clip_times(rows: pd.DataFrame, clips: dict[int, "ClipViewing"]) -> pd.DataFrame:
    """Give each fixation on a clip the clip's own time at its onset, and that frame."""
    if not clips:
        return rows
    shown = [
        (clip.playback.media_s(onset_s), clip.frame_at(onset_s))
        if (clip := clips.get(view))
        else (math.nan, None)
        for view, onset_s in zip(rows["view"].tolist(), rows["onset_s"].tolist(), strict=True)
    ]
    frames = pd.array([frame for _, frame in shown], dtype="Int64")
    return rows.assign(media_s=np.round([media_s for media_s, _ in shown], 6), frame=frames)


def _corners_of(places: Floats, times_s: Floats) -> list[int]:
    """Return the points that keep a route within `_ROUTE_PX` (Douglas and Peucker 1973)."""
    line = places[0] + np.outer(
        (times_s - times_s[0]) / (np.ptp(times_s) or 1), places[-1] - places[0]
    )
    worst = int((errors := np.hypot(*(places - line).T)).argmax())
    if errors[worst] <= _ROUTE_PX:
        return sorted({0, len(places) - 1})
    later = _corners_of(places[worst:], times_s[worst:])[1:]
    return _corners_of(places[: worst + 1], times_s[: worst + 1]) + [worst + at for at in later]


def discovered_keyframes(
    pool: "ClipPool", roi: int
) -> Iterator[tuple[Floats, float, float, float]]:
    """Give a discovered ROI's keyframes: a shift of its outline, a time, a start and an end."""
    route, clip = pool.routes[roi], pool.motion.clip
    edges = np.flatnonzero(np.diff(~np.isnan(route.places[:, 0]), prepend=False, append=False))
    for start, stop in edges.reshape(-1, 2).tolist():
        frames, places = route.frames[start:stop], route.places[start:stop] / pool.scale
        times_s, goes_on = clip.times_s[frames], frames[-1] == len(clip) - 1
        end_s = math.nan if goes_on else clip.end_s(frames[-1])
        for at in _corners_of(places, times_s):
            yield places[at] - route.home, times_s[at], times_s[0], end_s

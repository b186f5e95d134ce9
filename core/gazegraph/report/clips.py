"""What the report shows of a clip: key frames, each ROI's share over time, and agreement."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from gazegraph._utils.arrays import Floats
from gazegraph.drawing import layers, panels
from gazegraph.drawing.palette import roi_colour
from gazegraph.drawing.shapes import Box, Shape
from gazegraph.events import RoiId
from gazegraph.measures.clip_shares import clip_shares
from gazegraph.measures.clips import clip_pool, defined_tracks
from gazegraph.pipeline.scene import Scene
from gazegraph.report.assets import embedded
from gazegraph.rois.regions import Region
from gazegraph.rois.snapshot import Snapshot

if TYPE_CHECKING:
    from gazegraph.clips.pool import ClipPool
    from gazegraph.clips.stills import ClipFrame

KEY_FRAMES = 6
LEAST_SHARE = 0.02
MOST_LINES = 8
BIN_S, MOST_BINS = 0.25, 200


def _key_frames(pool: "ClipPool") -> list[int]:
    clip = pool.motion.clip
    middles_s = (np.arange(KEY_FRAMES) + 0.5) * clip.duration_s / KEY_FRAMES
    return list(dict.fromkeys(clip.frame_at(middles_s).tolist()))


def fullest(pool: "ClipPool") -> tuple[int, Snapshot, "ClipFrame"]:
    """Return the key frame whose ROIs have the most dwell, with its graph and its picture."""
    from gazegraph.clips.stills import ClipFrame

    graphs = {frame: pool.moving.at(frame) for frame in _key_frames(pool)}
    frame = max(graphs, key=lambda own: round(sum(roi.dwell_s for roi in graphs[own].rois)))
    return frame, graphs[frame], ClipFrame(pool.motion.clip, frame)


def remark(frame: int, box: Box) -> Shape:
    return layers.footnote(f"Frame {frame}, with its ROIs and all gaze on them", box)


def regions_at(scene: Scene, frame: int) -> dict[str, Region]:
    """Return the defined ROIs in a frame. Where trials differ, they are the first one's."""
    regions: dict[str, Region] = {}
    if pool := clip_pool(scene):
        time_s = (pool.motion.clip.times_s[frame] + pool.motion.clip.end_s(frame)) / 2
        for track, (_, packed, place) in defined_tracks(scene).items():
            if region := packed.region_at(place, time_s):
                regions.setdefault(track.name, region)
    return regions


def _frame(scene: Scene, pool: "ClipPool", frame: int, box: Box) -> list[Shape]:
    # An ROI counts by the gaze of about this time, so that those of a short shot are drawn too.
    near = scene.in_period(pool.moving.about(frame))
    large = {roi.id for roi in pool.rois if roi.bias_weight >= LEAST_SHARE}
    large |= {roi.id for roi in near.rois if roi.bias_weight >= 5 * LEAST_SHARE}
    rings = {
        roi.id: own
        for roi in pool.rois
        if roi.id in large
        if (own := pool.outline_at(roi.id, frame))
    }
    defined = list(regions_at(scene, frame).values())
    return [
        *(layers.outline(own, roi_colour(roi), 2) for roi, own in rings.items()),
        *layers.regions(defined),
        layers.gaze_dots(near.points, box),
        *layers.region_names(defined, box),
        *(layers.name_on(own[0], roi, scene.labels, box) for roi, own in rings.items()),
    ]


def _path(values: Floats) -> str:
    steps = [
        f"{'L' if at and not math.isnan(values[at - 1]) else 'M'}"
        f"{1000 * (at + 0.5) / len(values):.0f} {125 * (1 - value):.1f}h0"
        for at, value in enumerate(values.tolist())
        if not math.isnan(value)
    ]
    return "".join(steps)


def _lines(scene: Scene, shares: dict[RoiId, Floats], kind: type) -> list[dict[str, Any]]:
    own = sorted((r for r in shares if isinstance(r, kind)), key=lambda r: -np.nansum(shares[r]))
    labels: dict[Any, str] = scene.labels
    return [
        {"name": roi, "label": labels.get(roi, ""), "colour": roi_colour(roi)}
        | {"chip": panels.chip(roi), "path": _path(shares[roi])}
        for roi in own[:MOST_LINES]
    ]


def key_frames(scene: Scene, box: Box) -> list[list[Shape]]:
    """Return what the page paints over each of `section`'s frames."""
    pool = clip_pool(scene)
    return [_frame(scene, pool, frame, box) for frame in _key_frames(pool)] if pool else []


def section(scene: Scene, longest_px: int) -> dict[str, Any] | None:
    if (pool := clip_pool(scene)) is None:
        return None
    from matplotlib.ticker import MaxNLocator

    from gazegraph.clips.stills import ClipFrame

    clip = pool.motion.clip
    found = clip_shares(scene, clip.duration_s, min(math.ceil(clip.duration_s / BIN_S), MOST_BINS))
    note = f"of the time in fixations, in the clip's own time; at most the {MOST_LINES} largest"
    charts = [
        {"title": f"Share of each {name} ROI", "note": note, "lines": lines}
        for name, kind in (("discovered", int), ("defined", str))
        if (lines := _lines(scene, found.shares, kind))
    ]
    agreement = {"title": "Agreement", "note": "needs two observers or more", "lines": []}
    if not np.isnan(found.agreement).all():
        agreement["note"] = (
            f"two observers look at the same discovered ROI {np.nanmean(found.agreement):.0%} of "
            f"the time; at unrelated moments it would be {found.by_chance:.0%}"
        )
        line = {"name": "Agreement", "colour": "#1b2129", "chip": None}
        agreement["lines"] = [line | {"path": _path(found.agreement)}]  # type: ignore[list-item]
    scale, ticks_s = 1000 / clip.duration_s, MaxNLocator(10).tick_values(0, clip.duration_s)
    return {
        "frames": [
            (frame, clip.times_s[frame], embedded(ClipFrame(clip, frame), longest_px))
            for frame in _key_frames(pool)
        ],
        "charts": [*charts, agreement],
        "ticks": [(round(scale * at, 1), f"{at:g} s") for at in ticks_s if at <= clip.duration_s],
        "cuts": (scale * clip.times_s[pool.motion.cuts]).round(1).tolist(),
    }

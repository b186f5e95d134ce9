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
_TURN = np.linspace(0, 2 * np.pi, 24)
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


def _shape(roi: RoiId, name: str, ring: Floats) -> dict[str, Any]:
    x, y = round(float(ring[:, 0].mean())), round(float(ring[:, 1].min()))
    points = " ".join(f"{value:.0f}" for value in ring.ravel())
    own = {"colour": roi_colour(roi), "defined": isinstance(roi, str)}
    return own | {"points": points, "x": x, "y": y, "name": name}


def _ring(region: Region) -> Floats:
    x0, y0, x1, y1 = region.box
    if region.shape == "ellipse":
        shares = (1 + np.column_stack([np.cos(_TURN), np.sin(_TURN)])) / 2
        return np.asarray(shares * (x1 - x0, y1 - y0) + np.array([x0, y0]), dtype=np.float64)
    box = (x0, y0), (x1, y0), (x1, y1), (x0, y1)
    return np.array(region.points if region.shape == "polygon" else box)


def _frame(scene: Scene, pool: "ClipPool", frame: int, longest_px: int) -> dict[str, Any]:
    from gazegraph.clips.stills import ClipFrame

    # An ROI counts by the gaze of about this time, so that those of a short shot are drawn too.
    near = pool.moving.about(frame)
    shapes = [
        _shape(roi.id, f"{roi.id} {roi.label}", rings[0])
        for roi in pool.rois
        if roi.bias_weight >= LEAST_SHARE
        or any(own.id == roi.id and own.bias_weight >= 5 * LEAST_SHARE for own in near.rois)
        if (rings := pool.outline_at(roi.id, frame))
    ]
    shapes += [_shape(name, name, _ring(own)) for name, own in regions_at(scene, frame).items()]
    return {
        "number": frame,
        "time_s": pool.motion.clip.times_s[frame],
        "picture": embedded(ClipFrame(pool.motion.clip, frame), longest_px),
        "shapes": shapes,
        "gaze": near.points[:, :2].round().astype(int).tolist(),
    }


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


def section(scene: Scene, longest_px: int) -> dict[str, Any] | None:
    if (pool := clip_pool(scene)) is None:
        return None
    from matplotlib.ticker import MaxNLocator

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
        "size": pool.size or clip.size,
        "frames": [_frame(scene, pool, frame, longest_px) for frame in _key_frames(pool)],
        "charts": [*charts, agreement],
        "ticks": [(round(scale * at, 1), f"{at:g} s") for at in ticks_s if at <= clip.duration_s],
        "cuts": (scale * clip.times_s[pool.motion.cuts]).round(1).tolist(),
    }

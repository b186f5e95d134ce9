"""OSIE's boxes and gaze as the detectors are trained and scored on them."""

import zlib
from functools import cache

import numpy as np
import osie
from PIL import Image

from gazegraph.rois.graph import RoiGraph
from gazegraph.settings import Settings

MATCH_IOU = {"face": 0.15, "head": 0.5, "person": 0.5}
"""A face has no box of its own. It fills part of a head's, which may hold several heads."""
CLOSE_UP = " close up"
"""After an image's name, it means the part about its largest head, enlarged to the full size."""
CORNERS = ["x0", "y0", "x1", "y1"]


@cache
def _boxes(label):
    table = osie.table("head_boxes" if label == "head" else "object_boxes")
    rows = table[table.label == label].groupby("image")
    return {name: boxes[CORNERS].to_numpy(float) for name, boxes in rows}


def close_ups(names):
    """Return the names of close-ups for half of the images whose largest head can bear one."""
    heights = {name: np.diff(truth("head", name)[:, 1::2]).max(initial=0) for name in names}
    return [name + CLOSE_UP for name in names if heights[name] >= 120][::2]


def _view(name):
    """Return the image's own name, and the top left and the zoom of the part that is meant."""
    if not name.endswith(CLOSE_UP):
        return name, np.zeros(2), 1.0
    name, size = name.removesuffix(CLOSE_UP), np.array(osie.SIZE)
    head = max(truth("head", name), key=lambda box: box[3] - box[1])
    share = np.random.default_rng(zlib.crc32(name.encode())).uniform(0.55, 1)
    zoom = max(share * size[1] / (head[3] - head[1]), 1)
    return name, ((head[:2] + head[2:] - size / zoom) / 2).clip(0, size - size / zoom), zoom


def pixels(name):
    name, corner, zoom = _view(name)
    part = (*corner, *np.minimum(corner + np.divide(osie.SIZE, zoom), osie.SIZE))
    return np.array(Image.fromarray(osie.picture(name).load()).resize(osie.SIZE, box=part))


@cache
def truth(label, name):
    name, corner, zoom = _view(name)
    whole = _boxes("head" if label == "face" else label).get(name, np.empty((0, 4)))
    if zoom == 1:
        return whole
    seen = ((whole - np.tile(corner, 2)) * zoom).clip(0, osie.SIZE * 2)
    return seen[(seen[:, 2:] - seen[:, :2] > 80).all(axis=1)]


def headed(label, name):
    """Return each true box that has a head at its top, as the head's box and its own."""
    heads, pairs = truth("head", name), []
    if label == "head":
        return [(head, head) for head in heads]
    centres = (heads[:, :2] + heads[:, 2:]) / 2
    for box in truth(label, name):
        drop = np.abs(heads[:, 1] - box[1]) / (heads[:, 3] - heads[:, 1])
        drop[((centres < box[:2]) | (centres > box[2:])).any(axis=1)] = np.inf
        if drop.min(initial=np.inf) < 0.8:
            pairs.append((heads[drop.argmin()], box))
    return pairs


def iou(a, b):
    """Return the intersection over union of each box of `a` with each of `b`."""
    a, b = a[:, None, :4], b[None, :, :4]
    sides = np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])
    shared = sides.clip(0).prod(axis=2)
    area_a, area_b = ((c[..., 2:] - c[..., :2]).prod(axis=2) for c in (a, b))
    return shared / (area_a + area_b - shared)


def hits(label, name, found):
    """Say which boxes, given best first, are right. Each true box can be claimed once."""
    overlaps = iou(found, truth(label, name))
    right = np.zeros(len(found), bool)
    for i in np.flatnonzero(overlaps.max(axis=1, initial=0) >= MATCH_IOU[label]):
        if overlaps[i].max() >= MATCH_IOU[label]:
            right[i] = True
            overlaps[:, overlaps[i].argmax()] = 0
    return right


def best_threshold(label, results):
    """Return the threshold with the highest F1, and that F1, for (image, scored boxes) pairs."""
    scores = np.concatenate([found[:, 4] for _, found in results])
    right = np.concatenate([hits(label, name, found) for name, found in results])
    objects = sum(len(truth(label, name)) for name, _ in results)
    order = np.argsort(-scores)
    f1 = 2 * np.cumsum(right[order]) / (np.arange(1, len(order) + 1) + objects)
    # The top of the curve is flat and noisy, and its middle carries over better than its peak.
    top = np.flatnonzero(f1 >= 0.97 * f1.max())
    middle = top[len(top) // 2]
    return float(scores[order][middle]), float(f1[middle])


@cache
def _viewings():
    viewings = {}
    for (name, _), rows in osie.table("fixations").groupby(["image", "observer"]):
        viewings.setdefault(name, []).append(np.column_stack([rows.x, rows.y, rows.duration_ms]))
    return viewings


def gaze(name, observers=15, error_deg=0.0, fixations=None, draw=0):
    """Return the ROIs of some of an image's observers, each shifted in a random direction."""
    random = np.random.default_rng([zlib.crc32(name.encode()), observers, draw])
    name, corner, zoom = _view(name)
    viewings = [(rows - (*corner, 0)) * (zoom, zoom, 1) for rows in _viewings()[name]]
    graph = RoiGraph((osie.PX_PER_DEGREE,) * 2, Settings(), osie.SIZE)
    for i in sorted(random.permutation(len(viewings))[:observers]):
        shift = error_deg * osie.PX_PER_DEGREE * np.exp(2j * np.pi * random.random())
        for x, y, duration_ms in (viewings[i] + (shift.real, shift.imag, 0))[:fixations].tolist():
            if 0 <= x < osie.SIZE[0] and 0 <= y < osie.SIZE[1]:
                graph.add(x, y, duration_ms / 1000)
    return graph

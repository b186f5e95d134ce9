"""A photograph with one person in it, and gaze to put on it."""

from skimage import data

from gazegraph.rois.graph import RoiGraph
from gazegraph.settings import Settings

IMAGE = data.astronaut()
BOXES = {"face": (175, 70, 272, 167), "head": (160, 30, 290, 180), "person": (20, 15, 365, 512)}
"""Read off the photograph."""
ON_FACE = [(224, 112), (210, 102), (240, 104), (226, 140)]
ON_HELMET = [(400, 430), (390, 420)]


def graph(points, zoom=1.0, px_per_degree=24.0, size=(512, 512), **settings):
    size = size and (size[0] * zoom, size[1] * zoom)
    made = RoiGraph((px_per_degree * zoom,) * 2, Settings(**settings), size)
    for x, y in points:
        made.add(x * zoom, y * zoom, 0.25)
    return made


def overlap(found, label, zoom=1.0):
    """Return the intersection over union of a detection and the photograph's own box."""
    x0, y0, x1, y1 = (zoom * edge for edge in BOXES[label])
    width, height = min(x1, found.x1) - max(x0, found.x0), min(y1, found.y1) - max(y0, found.y0)
    shared = max(width, 0) * max(height, 0)
    areas = (x1 - x0) * (y1 - y0) + (found.x1 - found.x0) * (found.y1 - found.y0)
    return shared / (areas - shared)

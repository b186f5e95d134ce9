"""Gaze and images for the scene tests."""

import os
import tempfile

import numpy as np
from PIL import Image
from skimage import data

from gazegraph import Settings
from gazegraph.cues import backbone
from gazegraph.cues.backbone import grid
from gazegraph.rois.graph import RoiGraph

FACE, HELMET = (224, 120), (400, 430)
"""In scikit-image's astronaut, which is 512 pixels square."""
_load, _CACHE = backbone.load, os.environ.get("GAZEGRAPH_CACHE")


def graph_of(*fixations, size=(512, 512), px_per_degree=16.0):
    """Return the graph of one viewing, given x, y and perhaps a duration for each fixation."""
    graph, handle = RoiGraph((px_per_degree,) * 2, Settings(), size), None
    for x, y, *duration_s in fixations:
        handle = graph.add(x, y, *(duration_s or [0.25]), previous=handle)[0]
    return graph


def astronaut(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(data.astronaut()).save(path, compress_level=1)
    return path


def save_turned(pixels, path):
    """Store an image on its side, with the EXIF tag that sets it upright."""
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(pixels)).save(path, exif=exif, compress_level=1)
    return path


def use_colours_as_features(monkeypatch):
    """Stand in for DINOv2 where only the handling of its features is tested. Returns its calls."""
    calls = []

    def network(pixels):
        calls.append(pixels.shape)
        patches = Image.fromarray(pixels).resize(grid(pixels.shape[1::-1]), Image.Resampling.BOX)
        return np.tile(np.asarray(patches, np.float32) / 128 - 1, 128)

    # Other tests must not find these maps.
    monkeypatch.setenv("GAZEGRAPH_CACHE", tempfile.mkdtemp(dir=_CACHE))
    monkeypatch.setattr(backbone, "load", lambda: network)
    return calls


def without_the_model(monkeypatch, folder):
    """As on an offline computer that has computed nothing yet."""
    monkeypatch.setattr(backbone, "load", _load)
    monkeypatch.setenv(backbone.FOLDER_VARIABLE, str(folder / "no model"))
    monkeypatch.setenv("GAZEGRAPH_CACHE", str(folder / "empty cache"))

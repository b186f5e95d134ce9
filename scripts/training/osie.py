"""OSIE (Xu et al. 2014), as the training scripts and benchmarks read it."""

import os
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

import gazegraph
from gazegraph._utils.folders import user_cache
from gazegraph.cues.cache import require_cues
from gazegraph.cues.maps import ATTRIBUTES
from gazegraph.images import Picture

SIZE = (800, 600)
PX_PER_DEGREE = 24.0
FOLDER = Path(os.environ.get("GAZEGRAPH_DATA", Path(__file__).parents[3] / "shared/data")) / "osie"
CACHE = user_cache()
COPY = "1374.jpg"
"""The same photograph as 1279, which must not be on both sides of a split."""


def names(part="all"):
    """Return the file names of "all", "odd" (training) or "even" (test) images."""
    wanted = {"all": (0, 1), "odd": (1,), "even": (0,)}[part]
    left_out = COPY if part == "even" else None
    paths = sorted((FOLDER / "images").glob("*.jpg"))
    return [path.name for path in paths if int(path.stem) % 2 in wanted and path.name != left_out]


def picture(name):
    return Picture(FOLDER / "images" / name)


@cache
def table(stem):
    """Return "fixations", "action_labels", "head_boxes" or "object_boxes"."""
    return pd.read_csv(FOLDER / f"{stem}.csv")


@cache
def scenes():
    """Return each image's viewings and pooled ROIs, as `gazegraph analyze` has them."""
    fixations, images = FOLDER / "fixations.csv", FOLDER / "images"
    return gazegraph.analyze(fixations, images, px_per_degree=PX_PER_DEGREE, scenes=False).scenes


def masks(name):
    """Return height x width x 12 booleans, in the order of ATTRIBUTES."""
    bits = np.asarray(Image.open(FOLDER / "masks" / f"{Path(name).stem}.png"))
    return (bits[..., None] >> np.arange(len(ATTRIBUTES), dtype=np.uint16) & 1).astype(bool)


def features(name):
    """Return the image's DINOv2 features, 24 x 32 x 384, as its cue maps keep them."""
    cues = require_cues(picture(name))
    return cues.content * cues.content_step

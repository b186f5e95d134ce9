"""Train the two shipped scanpath models. Run density.py first, with the same --images.

They are fitted on the maps that density.py made of images which its networks had not seen.
"""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import osie

from gazegraph.cues import density
from gazegraph.cues.cache import require_cues
from gazegraph.scanpath import pixels
from gazegraph.scanpath.examples import Examples
from gazegraph.scanpath.field import grid_field
from gazegraph.scanpath.model import SHIPPED
from gazegraph.scanpath.recipe import Recipe
from gazegraph.scanpath.recorded import Recorded
from gazegraph.scanpath.training import fit

MODELS = {"plain": ("none", pixels.WEIGHTS), "semantic": ("maps", density.WEIGHTS)}
DEGREE = (osie.PX_PER_DEGREE, osie.PX_PER_DEGREE)


def recorded(names):
    table = osie.table("fixations").sort_values(["image", "observer", "index"])
    found = []
    for name, rows in table[table["image"].isin(names)].groupby("image"):
        firsts = np.flatnonzero(~rows["observer"].duplicated())
        paths = np.split(rows[["x", "y", "duration_ms"]].to_numpy(float), firsts[1:])
        observers = tuple(rows["observer"].iloc[firsts])
        found.append(Recorded(name, osie.SIZE, DEGREE, observers, tuple(paths), osie.picture(name)))
    return found


def held_out_maps(part, network):
    """Return the maps that density.py left, by image."""
    folder = osie.CACHE / "held-out" / part / network.stem
    maps = {}
    for file in sorted(folder.glob("*.npz")):
        with np.load(file) as stored:
            maps[file.stem] = dict(stored)
    return maps or sys.exit(f"run scripts/training/density.py --images {part} first")


def field(recipe, picture, maps, masks):
    """Return an image's field, with `maps` in place of those of the shipped networks."""
    if maps is None or recipe.semantics == "masks":
        return recipe.field(picture, DEGREE, masks)
    if recipe.semantics == "none":
        return grid_field(maps, osie.SIZE, DEGREE)
    return recipe.field(picture, DEGREE, masks, replace(require_cues(picture), maps=maps))


def examples(recipe, maps, masks=None):
    """Return the examples for the images in `maps`, each with its own cue maps."""
    seen = recorded(list(maps))
    return Examples(recipe, [field(recipe, s.picture, maps[s.image], masks) for s in seen], seen)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", choices=("all", "odd"), default="all")
    parser.add_argument("--out", type=Path, help="a folder; by default, into the package")
    given = parser.parse_args()
    out = given.out / "scanpath" if given.out else SHIPPED  # the action models share these names
    for name, (semantics, network) in MODELS.items():
        model, _ = fit(examples(Recipe("default", semantics), held_out_maps(given.images, network)))
        # The networks go on to learn from every image, so none of them is a fair test.
        replace(model, images=tuple(osie.names(given.images))).save(out / f"{name}.npz")


if __name__ == "__main__":
    main()

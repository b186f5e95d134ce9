"""Scanpaths: speed on one core and, with --accuracy, scores on OSIE's even-numbered images.

--accuracy takes the folder of `scripts/retrain.py --images odd --out DIR`.
"""

import argparse
import importlib
import sys
import time
from dataclasses import replace
from itertools import count
from pathlib import Path

import cv2
import numpy as np
from sklearn.cluster import MeanShift
from threadpoolctl import threadpool_limits

from common import data_folder, median_s, report
from gazegraph.cues import density
from gazegraph.cues.maps import ATTRIBUTES, attribute_maps
from gazegraph.scanpath import Model, Predictor, pixels
from gazegraph.scanpath.metrics.clusters import BANDWIDTHS_DEG, cluster_centres
from gazegraph.scanpath.metrics.evaluation import LENGTHS, as_table, pair_rows, summarise
from gazegraph.scanpath.metrics.scores import scanmatch
from gazegraph.scanpath.paper.baselines import compare
from gazegraph.scanpath.paper.objects import Masks
from gazegraph.scanpath.recipe import Recipe
from gazegraph.scanpath.training import evaluate, fit

data_folder()
sys.path.insert(0, str(Path(__file__).parents[1] / "scripts" / "training"))
osie, script = map(importlib.import_module, ("osie", "scanpath"))


def speed():
    names = osie.names("odd")
    picture, masks = osie.picture(names[0]), Masks(osie.FOLDER / "masks")
    for recipe in (Recipe("default", "none"), Recipe("paper", "masks")):
        examples = script.examples(recipe, dict.fromkeys(names), masks)
        fit(replace(examples, fields=examples.fields[:1], recorded=examples.recorded[:1]))
        start = time.perf_counter()
        model, _ = fit(examples)
        took_s = time.perf_counter() - start
        note = f"{21 * 60 / took_s:.0f} times the paper's speed"
        report(f"{recipe.preset}: training on 280 images' cues, s", took_s, at_most=10, note=note)
        path_speed(model, examples.fields[0])
    for recipe in (
        Recipe("default", "none"),
        Recipe("paper", "none"),
        Recipe("paper-judd", "none"),
    ):
        took_ms = 1e3 * median_s(lambda recipe=recipe: recipe.field(picture, script.DEGREE), 15)
        target = None if recipe.preset == "paper-judd" else 50
        report(f"{recipe.preset}: low-level cues from a JPEG file, ms", took_ms, at_most=target)
    paths = examples.recorded[0].in_degrees(examples.recorded[0].paths)
    peer_s = median_s(
        lambda: [MeanShift(bandwidth=b).fit(np.vstack(paths)) for b in BANDWIDTHS_DEG], 1
    )
    ratio = peer_s / median_s(lambda: cluster_centres(paths))
    report("clustering for the score: times scikit-learn's MeanShift", ratio, at_least=2)


def path_speed(model, field):
    name, predictor, seeds = model.recipe.preset, Predictor(model, field), count()
    took_ms = 1e3 * median_s(predictor.path, 200)
    note = f"{9.8 / took_ms:.0f} times the paper's speed"
    report(f"{name}: the likeliest path of six, ms", took_ms, at_most=0.5, note=note)
    report(
        f"{name}: a sample of six, ms", 1e3 * median_s(lambda: predictor.path(6, next(seeds)), 200)
    )
    first_s = median_s(lambda: Predictor(model, field).path(), 20)
    report(f"{name}: an image's first path, with its set-up, ms", 1e3 * first_s)


def show(title, summary):
    print(f"\n{title}\n{summary.drop(columns=['against', *LENGTHS[1:-1]]).round(4).to_string()}")
    return summary.set_index("source")


def default_accuracy(model, maps, target):
    examples = script.examples(model.recipe, maps)
    found = show(str(model.recipe), evaluate(model, examples))
    unfocused, alike = [], []
    for seed, (field, seen) in enumerate(zip(examples.fields, examples.recorded, strict=True)):
        predictor, length = Predictor(model, field), round(np.median(list(map(len, seen.paths))))
        draws = (predictor.path(length, [seed, n], focused=False) for n in range(10))
        paths = {str(n): np.array(path) for n, path in enumerate(draws)}
        unfocused.append(pair_rows(seen, "unfocused samples", paths))
        focused = [np.array(predictor.path(length, [seed, n])) for n in range(4)]
        alike.append(scanmatch(focused, focused, seen.size)[np.triu_indices(4, 1)].mean())
    show("", summarise(as_table(unfocused)))
    semantic, samples = model.recipe.semantics == "maps", found.loc["samples"]
    off = abs(samples["saccade_deg"] / found.loc["observers", "saccade_deg"] - 1)
    report("sequence score", found.loc["likeliest", "sequence"], at_least=target)
    report("samples: ScanMatch", samples["scanmatch"], at_least=0.39 if semantic else None)
    report("samples: ScanMatch with each other", np.mean(alike))
    report("samples: share by which saccade length is off", off, at_most=0.15)
    report("bits a fixation over centre bias", samples["bits"], at_least=2.5 if semantic else None)


def accuracy(folder):
    even, weights = osie.names("even"), folder / pixels.WEIGHTS.name
    seen = {name: pixels.density_maps(osie.picture(name).load(), weights) for name in even}
    default_accuracy(Model.load(folder / "scanpath" / "plain.npz"), seen, 0.31)
    network = density.Network(folder / density.WEIGHTS.name)
    test = {name: network(osie.features(name)) for name in even}
    default_accuracy(Model.load(folder / "scanpath" / "semantic.npz"), test, 0.48)
    train = script.held_out_maps("odd", density.WEIGHTS)
    with np.load(folder / "attributes.npz") as stored:
        read_out = dict(stored)
    for name, maps in (train | test).items():
        attributes = attribute_maps(osie.features(name), read_out)
        maps |= zip(ATTRIBUTES, attributes.transpose(2, 0, 1), strict=True)
    masks = Masks(osie.FOLDER / "masks")
    for recipe in (
        Recipe("paper", "maps"),
        Recipe("paper", "masks"),
        Recipe("paper-judd", "masks"),
    ):
        halves = (script.examples(recipe, maps, masks) for maps in (train, test))
        found = show(str(recipe), summarise(compare(*halves)))
        target = 0.38 if recipe.preset == "paper" else None
        report("sequence score", found.loc["LSPI", "sequence"], at_least=target)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--accuracy", type=Path, metavar="DIR")
    folder = parser.parse_args().accuracy
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        accuracy(folder) if folder else speed()

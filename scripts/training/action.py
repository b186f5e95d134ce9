"""Train the two action classifiers, and the map of action evidence.

python scripts/training/action.py [--images all|odd] [--out DIR]

It reads the attributes' read-outs, so train those first, into the same place.
"""

from functools import cache

import numpy as np
import osie
from cues import arguments, save

from gazegraph.classify import action
from gazegraph.classify.evidence import Evidence
from gazegraph.classify.features import FEATURES
from gazegraph.classify.fitting import Examples, fit
from gazegraph.cues import maps
from gazegraph.rois.graph import RoiGraph

INANIMATE_WEIGHT = 0.1
"""An image with nobody in it is easy, and would pull the boundary away from the hard ones."""
SINGLE_OBSERVERS = 2


@cache
def labels():
    return osie.table("action_labels").set_index("image")


def labelled(part):
    return [name for name in osie.names(part) if name in labels().index]


def classes_of(names):
    return np.array([action.CLASSES.index(labels().label[name]) for name in names])


def pooled(viewings):
    graph = RoiGraph((osie.PX_PER_DEGREE,) * 2, viewings[0].settings, osie.SIZE)
    for viewing in viewings:
        handle = None
        for x, y, duration_s, _ in viewing.graph.points:
            handle = graph.add(x, y, duration_s, handle)[0]
    return graph


@cache
def graphs(name):
    """Return an image's gaze as users will have it: from everyone, from a few, and from one."""
    scene = osie.scenes()[name]
    order = np.random.default_rng(int(name[:4])).permutation(len(scene.viewings))
    viewings = [scene.viewings[i] for i in order]
    return [scene.pool, pooled(viewings[-5:]), *(v.graph for v in viewings[:SINGLE_OBSERVERS])]


def cues_of(name, attributes):
    patches = osie.features(name)
    values = maps.attribute_maps(patches, attributes).transpose(2, 0, 1)
    return maps.with_content(dict(zip(maps.ATTRIBUTES, values, strict=True)), patches)


def observed(model, attributes, name, gaze):
    """Return a model's features for an image under each of some graphs."""
    evidence = Evidence(cues_of(name, attributes) if model == "semantic" else None)
    return [FEATURES[model].of(graph.snapshot(), evidence) for graph in gaze]


def examples(model, names, values):
    animate = labels().animate[names].to_numpy()
    weights = np.where(animate | (model != "semantic"), 1.0, INANIMATE_WEIGHT)
    return Examples(model, np.array(values), classes_of(names), action.CLASSES, weights)


def evidence_read_out(classifier):
    """Return the read-out of how far a look at a patch moves the log odds toward action."""
    weights = classifier.weights[:384] @ (1, -1)
    bias = -classifier.mean[:384] @ weights
    return {"weights": weights.astype(np.float32), "bias": np.float32(bias)}


def main():
    given = arguments(__doc__)
    names, out = labelled(given.images), given.out
    with np.load((out or maps.WEIGHTS) / "attributes.npz") as stored:
        attributes = dict(stored)
    for model in action.MODELS:
        values = [observed(model, attributes, name, graphs(name)) for name in names]
        classifier = fit(examples(model, names, values))
        classifier.save((out or action.WEIGHTS) / f"{model}.npz")
        if model == "semantic":
            save((out or maps.WEIGHTS) / "action.npz", evidence_read_out(classifier))


if __name__ == "__main__":
    main()

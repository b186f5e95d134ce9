"""How right the scene classifiers are on OSIE, beside their controls. It takes some minutes.

python scripts/retrain.py --images odd --out DIR
python benchmarks/scene_accuracy.py DIR [PART...]

The parts are interaction, semantic, semantic-folds, photographs, pair and emotion.
"""

import sys
from functools import cache
from pathlib import Path

import numpy as np
from scipy.ndimage import binary_dilation

from common import data_folder, report
from gazegraph import Settings
from gazegraph.classify.action import interacting_pair
from gazegraph.classify.classifier import DECISIVE_ODDS
from gazegraph.classify.evidence import Evidence, Inspection
from gazegraph.classify.features import FEATURES, key_pair
from gazegraph.classify.fitting import Examples, accuracy, fit, folds_of, held_out
from gazegraph.cues.cache import require_cues
from gazegraph.cues.photographs import LEAST_SHARE, photographic_share
from gazegraph.detect import get_detector
from gazegraph.rois.graph import RoiGraph
from gazegraph.rois.transitions import interaction

sys.path.insert(0, str(Path(__file__).parents[1] / "scripts" / "training"))
import action as training
import osie
import photographs
from cues import fit_attributes

TARGETS = {"semantic": (0.92, 0.88, None)}


def labelled(part):
    return [name for name in training.labelled(part) if name != osie.COPY]


def show(what, right, labels, at_least=None):
    found = accuracy(np.asarray(right, float), labels)
    note = f"{found.low:.3f} to {found.high:.3f}, {len(labels)} images"
    report(what, found.balanced, at_least=at_least, note=note)


@cache
def average_gaze():
    """One set of fixations for all images, so it says nothing about any of them."""
    fixations = osie.table("fixations")
    graph = RoiGraph((osie.PX_PER_DEGREE,) * 2, Settings(), osie.SIZE)
    for row in (
        fixations[fixations.image.isin(osie.names("odd"))].sample(140, random_state=0).values
    ):
        graph.add(row[3], row[4], row[5] / 1000)
    return graph


def gaze_on(name):
    """Return two controls, the graphs that training uses, and every single observer."""
    names, scenes = osie.names(), osie.scenes()
    other = scenes[names[(names.index(name) + 101) % len(names)]].pool
    singles = [v.graph for v in scenes[name].viewings]
    return [average_gaze(), other, *training.graphs(name), *singles]


def describer(model, attributes):
    return cache(lambda name: np.array(training.observed(model, attributes, name, gaze_on(name))))


def tested(model, describe, train, test):
    """Return P(action) for the test images: two controls, pooled, five observers, then singles."""
    taught, asked = (np.array([describe(name) for name in names]) for names in (train, test))
    looks = [slice(0, 1), slice(1, 2), slice(2, 4 + training.SINGLE_OBSERVERS)]
    # Each control has a classifier of its own, which makes the most of what is left to it.
    fits = [fit(training.examples(model, train, taught[:, each])) for each in looks]
    looks[2] = slice(2, None)
    return np.hstack(
        [f.probabilities(asked[:, s])[..., 0] for f, s in zip(fits, looks, strict=True)]
    )


def summarise(title, model, names, p_action):
    labels, animate = training.classes_of(names), training.labels().animate[names].to_numpy() > 0
    right = (p_action > 0.5) == (labels == 0)[:, None]
    on_all, on_animate, from_one = TARGETS.get(model, (None,) * 3)
    show(f"{title}: all images", right[:, 2], labels, on_all)
    show(f"{title}: animate images", right[animate, 2], labels[animate], on_animate)
    show(f"{title}: one observer", right[:, 4:].mean(axis=1), labels, from_one)
    for column, control in enumerate(("no gaze", "another image's gaze")):
        show(f"{title}: {control}", right[:, column], labels)
        show(f"{title}: {control}, animate", right[animate, column], labels[animate])
    weights = 1 / np.bincount(labels)[labels]
    for gaze, column in (("pooled", 2), ("one observer", 4)):
        sure = np.maximum(p_action[:, column], 1 - p_action[:, column])
        decided = sure >= DECISIVE_ODDS / (1 + DECISIVE_ODDS)
        report(f"{title}: undecided, {gaze}", 1 - np.average(decided, weights=weights))
        if decided.any():
            hit, said = (np.average(v, weights=weights * decided) for v in (right[:, column], sure))
            report(
                f"{title}: right where decided, {gaze}", hit, note=f"mean probability {said:.3f}"
            )


def cross_validate(title, model, names, describer_without):
    """Test each fifth of `names`, after training on all the other labelled images."""
    p_action = {}
    for fold in folds_of(training.classes_of(names), np.arange(len(names)), 5):
        test = np.array(names)[fold].tolist()
        train = [name for name in labelled("all") if name not in test]
        found = tested(model, describer_without(test), train, test)
        p_action |= dict(zip(test, found, strict=True))
    summarise(title, model, names, np.array([p_action[name] for name in names]))


def by_halves(model, attributes):
    test = labelled("even")
    found = tested(model, describer(model, attributes), labelled("odd"), test)
    summarise(f"{model}, even images", model, test, found)


def refusals(weights):
    """How often an image is taken for a photograph, and so gets a verdict."""

    def taken(all_cues):
        return [photographic_share(cues, weights) >= LEAST_SHARE for cues in all_cues]

    real = taken(require_cues(osie.picture(name)) for name in osie.names("even"))
    report("even photographs that get a verdict", np.mean(real), at_least=0.99)
    kinds = photographs.DRAWN | photographs.FROM_PHOTOGRAPHS
    others = taken(cues for kind in kinds for cues in photographs.made(kind, 3, "even"))
    report(f"of {len(others)} new made-up images, those that get one", sum(others), at_most=0)


def by_folds():
    """Cross-validate the semantic classifier, with the attributes' read-outs fitted anew too."""

    def describer_without(test):
        attributes = fit_attributes(
            [name for name in osie.names() if name not in {*test, osie.COPY}]
        )
        return describer("semantic", attributes)

    cross_validate("semantic, 5-fold", "semantic", labelled("all"), describer_without)


def pairs(attributes):
    """How often one ROI of the pair is within a degree of a face, and one of what is gazed at."""
    hits = {}
    for name in labelled("even"):
        if training.labels().label[name] != "action":
            continue
        pool, masks = osie.scenes()[name].pool, osie.masks(name)[4::8, 4::8]
        look = pool.snapshot()
        cells = {roi.id: (min(int(roi.y / 8), 74), min(int(roi.x / 8), 99)) for roi in look.rois}
        face, gazed = (
            binary_dilation(masks[..., osie.ATTRIBUTES.index(part)], iterations=3)
            for part in ("face", "gazed")
        )
        strongest = divmod(interaction(look.counts).argmax(), len(look.rois))
        cues = training.cues_of(name, attributes)
        for rule, pair in {
            "highest interaction measure": [look.rois[i].id for i in strongest],
            "the two ROIs with most dwell": [look.rois[i].id for i in key_pair(look)],
            "gaze alone": interacting_pair(look, Evidence(), "action"),
            "with cue maps": interacting_pair(look, Evidence(cues), "action"),
        }.items():
            a, b = (cells[roi] for roi in pair)
            hits.setdefault(rule, []).append((face[a] and gazed[b]) or (face[b] and gazed[a]))
    for rule, hit in hits.items():
        show(f"pair joins a face to what it looks at: {rule}", hit, np.zeros(len(hit), int))


def emotion():
    """Eyes against nose and mouth, on the images where a true face was found and looked at."""
    rows, labels = [], []
    for name in (name for name in osie.names() if name != osie.COPY):
        inspection = Inspection(osie.picture(name), [get_detector("face")])
        found = inspection.update(osie.scenes()[name].pool.snapshot())
        looks = (graph.snapshot() for graph in gaze_on(name)[:3])
        values = [FEATURES["eyes-mouth"].of(look, Evidence(found=found)) for look in looks]
        if values[2] is not None:
            masks = osie.masks(name)
            seen = [masks[int(d.y0 + d.y1) // 2, int(d.x0 + d.x1) // 2] for d in found.detections]
            has = dict(zip(osie.ATTRIBUTES, np.any(seen, axis=0), strict=True))
            if has["face"]:
                rows.append([[np.nan] if value is None else value for value in values])
                labels.append(int(not has["emotion"]))
    rows, labels, classes = np.array(rows), np.array(labels), ("expressive", "neutral")
    for column, gaze in ((2, "pooled"), (0, "no gaze"), (1, "another image's gaze")):
        examples = Examples("eyes-mouth", rows[:, [column]], labels, classes, np.ones(len(rows)))
        guesses = held_out(examples, folds_of(labels, np.arange(len(rows)), None))[:, 0].argmax(1)
        show(f"emotion from eyes against mouth, leave-one-out: {gaze}", guesses == labels, labels)


def main():
    data_folder()
    if len(sys.argv) < 2:
        print(__doc__)
        return
    folder = Path(sys.argv[1])
    attributes = dict(np.load(folder / "attributes.npz"))
    parts = {
        "interaction": lambda: by_halves("interaction", attributes),
        "semantic": lambda: by_halves("semantic", attributes),
        "semantic-folds": by_folds,
        "photographs": lambda: refusals(folder / "photographs.npz"),
        "pair": lambda: pairs(attributes),
        "emotion": emotion,
    }
    for part in sys.argv[2:] or parts:
        parts[part]()


if __name__ == "__main__":
    main()

"""Trains `head` and `person`, and for those and `face` the focusing, scores and thresholds.

All that follows the filters is fitted on images that the filter scanning them has not seen.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import boxes
import numpy as np
import osie
from hog_filters import LAYOUTS, Trainer, place
from sklearn.linear_model import LogisticRegression

from gazegraph.detect import weights
from gazegraph.detect.cascade import FaceCascade
from gazegraph.detect.focus import Prior
from gazegraph.detect.gaze import Gaze
from gazegraph.detect.pyramid import LEVELS, Pyramid
from gazegraph.detect.scanner import FIELDS
from gazegraph.detect.windows import SHIPPED, Tuning, WindowDetector, WindowFinder

FOLDS = 4
POOLED = [{}]
SINGLE = [{"observers": 1, "error_deg": 1.0}, {"observers": 1, "error_deg": 0.3, "draw": 1}]
BETWEEN = [{"observers": 4, "error_deg": 0.5}, {"observers": 1, "fixations": 3, "draw": 2}]
"""The kinds of gaze that the scores must hold for, as arguments of `boxes.gaze`."""


def fit_prior(head_cells, pyramids, pairs):
    """Find where in a window gaze gathers, and at which levels, from (head, box) pairs by image."""
    edges, places, levels = [], [], []
    for name, pyramid in pyramids.items():
        spots = Gaze(boxes.gaze(name), osie.SIZE).spots[:8]
        for head, box in pairs[name]:
            inside = spots[((spots >= head[:2]) & (spots <= head[2:4])).all(axis=1)]
            if len(inside):
                cell_px, top_centre = place(head_cells, head)
                edges.append((box[:4] - np.tile(top_centre, 2)) / cell_px)
                places.append((inside[0] - top_centre) / cell_px)
                levels.append(pyramid.level_of(cell_px))
    depth = np.median(places, axis=0)[1]
    reach = np.quantile(np.abs(np.array(places) - (0, depth)), 0.7, axis=0)
    common = np.exp(-0.5 * ((np.arange(LEVELS)[:, None] - levels) / 2.5) ** 2).sum(axis=1)
    common /= common.max()
    # Coarse levels cost next to nothing, and portraits need them however rare they are here.
    common[common.argmax() :] = common[common.argmax() :].clip(0.4)
    return Prior(np.median(edges, axis=0), float(depth), reach, common)


def filter_prior(label, pyramids):
    pairs = {name: boxes.headed(label, name) for name in pyramids}
    return fit_prior(LAYOUTS[label].head_cells, pyramids, pairs)


def is_right(label, name, candidates):
    overlaps = boxes.iou(candidates, boxes.truth(label, name))
    return overlaps.max(axis=1, initial=0) >= boxes.MATCH_IOU[label]


def fit_weights(detector, searches):
    """Return the logistic weights for rows of image, candidates and gaze."""
    cues = np.vstack([detector.cues(found, gaze) for _, found, gaze in searches])
    right = np.concatenate([is_right(detector.label, name, found) for name, found, _ in searches])
    model = LogisticRegression(C=0.3, fit_intercept=False, solver="newton-cholesky")
    return model.fit(cues, right).coef_[0]


def fit_threshold(detector, searches, mode):
    plain = [row for row in searches if not row[0].endswith(boxes.CLOSE_UP)]
    results = [(name, detector.best(found, gaze)) for name, found, gaze in plain]
    threshold, f1 = boxes.best_threshold(detector.label, results)
    print(f"{detector.label}, {mode}: held-out F1 {f1:.3f} at {threshold:.3f}", flush=True)
    return threshold


def search(detector, pyramids, scanners, kinds=(None,)):
    """Search each image with its held-out scanner, under each kind of gaze."""
    rows = []
    for name, pyramid in pyramids.items():
        scanner = scanners[name.removesuffix(boxes.CLOSE_UP)]
        finder = WindowFinder(replace(detector, scanner=scanner), pyramid)
        for kind in kinds:
            graph = None if kind is None else boxes.gaze(name, **kind)
            rows.append((name, *finder.candidates(graph)))
    return rows


def tuned(detector, **changes):
    return replace(detector, tuning=replace(detector.tuning, **changes))


def untuned(label, scanner):
    nothing = np.zeros(0)
    return WindowDetector(
        label, scanner, Prior(nothing, 0, nothing, nothing), Tuning(*[nothing] * 5)
    )


def tune(label, scanner, pyramids, scanners, exhaustive):
    detector = untuned(label, scanner)
    detector = tuned(detector, image_weights=fit_weights(detector, exhaustive))
    if label == "face":  # Faces have no true boxes, so the cascade's right ones stand in.
        best = {name: detector.best(found, None) for name, found, _ in exhaustive}
        right = {name: found[boxes.hits(label, name, found)] for name, found in best.items()}
        head_cells = (-scanner.size[0] / 2, 0, scanner.size[0] / 2, scanner.size[1])
        pairs = {name: [(box, box) for box in found] for name, found in right.items()}
        detector = replace(detector, prior=fit_prior(head_cells, pyramids, pairs))
    else:
        detector = replace(detector, prior=filter_prior(label, pyramids))

    # Which boxes are refined depends on the weights, so the search is made twice.
    any_gaze = Gaze(boxes.gaze(exhaustive[0][0]), osie.SIZE)
    start = np.zeros(detector.cues(np.empty((0, FIELDS)), any_gaze).shape[1])
    start[: len(detector.tuning.image_weights)] = detector.tuning.image_weights
    detector = tuned(detector, gaze_weights=start)
    shown = pyramids | {name: Pyramid(boxes.pixels(name)) for name in boxes.close_ups(pyramids)}
    for kinds in (POOLED, POOLED + SINGLE + BETWEEN):
        focused = search(detector, shown, scanners, kinds)
        detector = tuned(detector, gaze_weights=fit_weights(detector, focused))

    pooled, single = (
        [row for i, row in enumerate(focused) if kinds[i % len(kinds)] in wanted]
        for wanted in (POOLED, SINGLE)
    )
    literal = search(replace(detector, scale_rule="katti"), pyramids, scanners, POOLED)
    ends = (
        fit_threshold(detector, single, "one observer"),
        fit_threshold(detector, pooled, "pooled"),
    )
    return tuned(
        detector,
        focused_thresholds=np.array(ends),
        exhaustive_threshold=fit_threshold(detector, exhaustive, "exhaustive"),
        katti_threshold=fit_threshold(detector, literal, "the paper's rule"),
    )


def fit_scanners(label, pyramids):
    """Return the scanner fitted to all images, and for each image one that has not seen it."""
    if label == "face":
        scanner = FaceCascade()
        return scanner, dict.fromkeys(pyramids, scanner)
    trainer = Trainer(label, pyramids, filter_prior(label, pyramids))
    names, held_out = list(pyramids), {}
    for fold in range(FOLDS):
        rest = [name for name in names if name not in names[fold::FOLDS]]
        held_out |= dict.fromkeys(names[fold::FOLDS], trainer.filters(set(rest)))
    return trainer.filters(pyramids), held_out


def train(label, pyramids):
    scanner, scanners = fit_scanners(label, pyramids)
    exhaustive = search(untuned(label, scanner), pyramids, scanners)
    return tune(label, scanner, pyramids, scanners, exhaustive)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", choices=("all", "odd"), default="all")
    parser.add_argument("--out", type=Path, default=SHIPPED)
    arguments = parser.parse_args()
    pyramids = {name: Pyramid(osie.picture(name).load()) for name in osie.names(arguments.images)}
    for label in boxes.MATCH_IOU:
        weights.save(train(label, pyramids), arguments.out)


if __name__ == "__main__":
    main()

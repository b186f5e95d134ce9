"""How right the detectors are on images that they were not trained on, for benchmarks/detect.py."""

from dataclasses import replace

import boxes
import detectors
import numpy as np
import osie

from common import report
from gazegraph.classify.evidence import SURE
from gazegraph.detect import weights
from gazegraph.detect.pyramid import Pyramid
from gazegraph.detect.scanner import LEVEL, SCORE
from gazegraph.detect.windows import WindowFinder

ONE_OBSERVER = {"observers": 1, "error_deg": 1.0}
DRAWS = 3
TABLE_2 = {"person": ["person"], "bird": ["bird"], "cat or dog": ["cat", "dog"]}


def _resamples(count):
    """Return how often each image is drawn: once each in row 0, and then by the bootstrap."""
    drawn = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), 2000)
    return np.vstack([np.ones(count), drawn])


def _show(what, values, **target):
    low, high = np.percentile(values[1:], (2.5, 97.5))
    report(what, values[0], note=f"{low:.3f} to {high:.3f}", **target)


def _counts(label, name, found, threshold):
    """Return the numerator and denominator of F1."""
    found = found[found[:, SCORE] >= threshold]
    return 2 * boxes.hits(label, name, found).sum(), len(found) + len(boxes.truth(label, name))


def _focused(detector, pyramid, name, graphs):
    finder, counts = WindowFinder(detector, pyramid), []
    for graph in graphs:
        found = detector.best(*finder.candidates(graph))
        counts.append(_counts(detector.label, name, found, detector.threshold(graph)))
    return np.mean(counts, axis=0)


def _skipping_scales(detector, exhaustive):
    """Leave out the finest levels. To flatter it, how many and the threshold suit the test set."""
    options = []
    for finest in range(4, 32, 4):
        kept = [(name, detector.best(c[c[:, LEVEL] >= finest], None)) for name, c, _ in exhaustive]
        threshold, f1 = boxes.best_threshold(detector.label, kept)
        options.append((f1, [_counts(detector.label, *row, threshold) for row in kept]))
    return max(options)[1]


def _modes(detector, pyramids):
    """Return each image's `_counts` under each way of searching."""
    label, names = detector.label, list(pyramids)
    exhaustive = detectors.search(detector, pyramids, dict.fromkeys(names, detector.scanner))
    threshold = detector.threshold(None)
    modes = {
        "exhaustive": [
            _counts(label, name, detector.best(found, None), threshold)
            for name, found, _ in exhaustive
        ],
        "no gaze, skipping scales": _skipping_scales(detector, exhaustive),
    }
    literal = replace(detector, scale_rule="katti")
    for name, other in zip(names, np.roll(names, len(names) // 2), strict=True):
        pooled = [boxes.gaze(name)]
        single = [boxes.gaze(name, **ONE_OBSERVER, draw=draw) for draw in range(DRAWS)]
        for mode, searcher, graphs in (
            ("15 observers", detector, pooled),
            ("one observer, 1 degree off", detector, single),
            ("another image's gaze", detector, [boxes.gaze(other)]),
            ("the paper's scale rule", literal, pooled),
        ):
            modes.setdefault(mode, []).append(_focused(searcher, pyramids[name], name, graphs))
    return modes


def _pyramids(part):
    return {name: Pyramid(osie.picture(name).load()) for name in osie.names(part)}


def _naming(detector, pyramids):
    """Report how many of the boxes that name ROIs are right, and how many objects they find."""
    label = detector.label
    for mode, kind in (("15 observers", {}), ("one observer, 1 degree off", ONE_OBSERVER)):
        right = []
        for name, pyramid in pyramids.items():
            found = detector.best(
                *WindowFinder(detector, pyramid).candidates(boxes.gaze(name, **kind))
            )
            right += boxes.hits(label, name, found[found[:, SCORE] >= SURE]).tolist()
        recall = sum(right) / sum(len(boxes.truth(label, name)) for name in pyramids)
        report(f"{label} as a name, precision: {mode}", np.mean(right), note=f"recall {recall:.2f}")


def box_f1(label, folder=None):
    detector = weights.load(label, folder) if folder else detectors.train(label, _pyramids("odd"))
    pyramids = _pyramids("even")
    _naming(detector, pyramids)
    drawn, modes = _resamples(len(pyramids)), _modes(detector, pyramids)
    f1 = {mode: np.divide(*(drawn @ rows).T) for mode, rows in modes.items()}
    for mode, values in f1.items():
        floor = 0.2 if (label, mode) == ("person", "exhaustive") else None
        _show(f"{label} F1: {mode}", values, at_least=floor)
    for mode, baseline, target in (
        ("15 observers", "exhaustive", 1.4),
        ("one observer, 1 degree off", "exhaustive", 1.2),
        ("15 observers", "no gaze, skipping scales", 1),
    ):
        _show(f"{label} F1: {mode} / {baseline}", f1[mode] / f1[baseline], at_least=target)


def _area_f(found, true):
    """The paper's F-measure, on the areas that two sets of boxes cover."""
    covered = np.zeros((2, *osie.SIZE[::-1]), bool)
    for mask, each in zip(covered, (found, true), strict=True):
        for x0, y0, x1, y1 in np.rint(each).clip(0).astype(int):
            mask[y0:y1, x0:x1] = True
    return 2 * np.count_nonzero(covered[0] & covered[1]) / np.count_nonzero(covered)


def _roi_boxes(name):
    """Return the ROIs' boxes under each of several floors on their share of dwell."""
    rois = boxes.gaze(name).rois
    floors = (0, 0.02, 0.05, 0.1, 0.2)
    return [[(r.x0, r.y0, r.x1, r.y1) for r in rois if r.bias_weight >= least] for least in floors]


def rois_as_detections():
    """Table 2 of Katti et al. 2010. Odd images choose each setting for the even, and vice versa."""
    size, everything = np.array(osie.SIZE), osie.names()
    other = dict(zip(everything, np.roll(everything, len(everything) // 2), strict=True))
    centred = [[(*(size * (1 - k) / 2), *(size * (1 + k) / 2))] for k in np.arange(0.3, 1, 0.1)]
    for category, labels in TABLE_2.items():
        truths = {n: np.vstack([boxes.truth(label, n) for label in labels]) for n in everything}
        names = [name for name, true in truths.items() if len(true)]
        odd = np.isin(names, osie.names("odd"))
        for what, settings in (
            ("ROI boxes", _roi_boxes),
            ("another image's ROI boxes", lambda name: _roi_boxes(other[name])),
            ("a fixed centre box", lambda _: centred),
        ):
            f = np.array([[_area_f(found, truths[n]) for found in settings(n)] for n in names])
            for_even, for_odd = (f[:, f[part].mean(axis=0).argmax()] for part in (odd, ~odd))
            means = _resamples(len(names)) @ np.where(odd, for_odd, for_even) / len(names)
            _show(f"area F, {category} ({len(names)} images): {what}", means)

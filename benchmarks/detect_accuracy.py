"""How right the detectors are on images that they were not trained on, for benchmarks/detect.py."""

import boxes
import numpy as np
import osie

from common import report
from gazegraph.classify.evidence import SURE
from gazegraph.cues.cache import require_cues
from gazegraph.detect import Search, get_detector

ONE_OBSERVER = {"observers": 1, "error_deg": 1.0}
TARGETS = {"head": 0.78, "person": 0.60}
TABLE_2 = {"person": ["person"], "bird": ["bird"], "cat or dog": ["cat", "dog"]}


def _resamples(count):
    """Return how often each image is drawn: once each in row 0, and then by the bootstrap."""
    drawn = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), 2000)
    return np.vstack([np.ones(count), drawn])


def _show(what, values, **target):
    low, high = np.percentile(values[1:], (2.5, 97.5))
    report(what, values[0], note=f"{low:.3f} to {high:.3f}", **target)


def _searches(label, folder, name, other):
    """Return the boxes that each way of searching finds in an image."""
    detector, picture = get_detector(label, weights=folder), osie.picture(name)
    pixels, pooled = picture.load(), boxes.gaze(name)
    verified = Search(pixels, detector, cues=require_cues(picture))
    literal = get_detector(label, weights=folder, scale_rule="katti")
    return {
        "exhaustive": verified.update(None),
        "15 observers": verified.update(pooled),
        "one observer, 1 degree off": verified.update(boxes.gaze(name, **ONE_OBSERVER)),
        "another image's gaze": verified.update(boxes.gaze(other)),
        "15 observers, no cue maps": Search(pixels, detector, cues=False).update(pooled),
        "the paper's scale rule": Search(pixels, literal).update(pooled),
    }


def box_f1(label, folder):
    names, counts, naming = osie.names("even"), {}, []
    for name, other in zip(names, np.roll(names, len(names) // 2), strict=True):
        objects = len(boxes.truth(label, name))
        for mode, found in _searches(label, folder, name, other).items():
            rows = np.reshape([(d.x0, d.y0, d.x1, d.y1, d.score) for d in found], (-1, 5))
            right, sure = boxes.hits(label, name, rows), rows[:, 4] >= SURE
            counts.setdefault(mode, []).append((2 * right.sum(), len(rows) + objects))
            if mode == "15 observers":
                naming.append((right[sure].sum(), sure.sum(), objects))
    drawn = _resamples(len(names))
    for mode, rows in counts.items():
        target = TARGETS[label] if mode == "15 observers" else None
        _show(f"{label} F1: {mode}", np.divide(*(drawn @ rows).T), at_least=target)
    right, kept, objects = np.sum(naming, axis=0)
    report(f"{label}: precision in analyze", right / kept, note=f"recall {right / objects:.2f}")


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

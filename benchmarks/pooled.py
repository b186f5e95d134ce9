"""Pooled ROIs: how well they match OSIE's drawn objects, their names, and what they cost.

python benchmarks/pooled.py [--weights DIR] [--meanshift]

It trains on the odd-numbered images, which needs torch, unless `--weights` names the output of
`scripts/training/pooling.py --images odd`. `--meanshift` also scores that peer, for some minutes.
"""

import argparse
import sys
import time
from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.cluster import MeanShift
from sklearn.metrics import adjusted_rand_score

from common import data_folder, report
from gazegraph._utils.versioned import load_arrays
from gazegraph.cues.cache import require_cues
from gazegraph.cues.photographs import is_photograph
from gazegraph.rois.graph import RoiGraph
from gazegraph.rois.pooled.appearance import FORMAT, Appearance
from gazegraph.rois.pooled.discovery import Gaze, discover
from gazegraph.rois.pooled.names import LABELS, name_rois
from gazegraph.rois.pooled.outlines import as_polygon
from gazegraph.rois.pooled.reliability import CHANCE_P, came_back, chance_p, stability
from gazegraph.rois.regions import polygon
from gazegraph.settings import Settings

data_folder()
sys.path.append(str(Path(__file__).parents[1] / "scripts" / "training"))
import osie  # noqa: E402
import pooling  # noqa: E402

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--weights", type=Path)
parser.add_argument("--meanshift", action="store_true")
options = parser.parse_args()
if options.weights:
    weights = {m: load_arrays(options.weights / f"{m}.npz", FORMAT) for m in ("gaze", "image")}
else:
    weights = pooling.train(osie.names("odd"))
names = osie.names("even")
rng = np.random.default_rng(0)
MEAN_SHIFT = MeanShift(bandwidth=2.5 * osie.PX_PER_DEGREE)  # its best bandwidth


def report_mean(what, values, **target):
    means = np.random.default_rng(0).choice(values, (2000, len(values))).mean(axis=1)
    low, high = np.percentile(means, [2.5, 97.5])
    report(what, values.mean(), note=f"{low:.3f} to {high:.3f}", **target)


def binned(points, binning):
    """Return the ROIs of a rule that takes the fixations one by one."""
    graph = RoiGraph(pooling.DEGREE, Settings(binning=binning))
    return np.array([graph.roi_of(h) for h in [graph.add(x, y)[0] for x, y, _ in points.tolist()]])


def gaze(points, look=None):
    return Gaze(points, pooling.DEGREE, osie.SIZE, look=look, weights=weights["gaze"])


def from_half(points, own, look):
    """Return the ROIs of some observers, with each other fixation in that of its nearest."""
    nearest = cdist(points[:, :2], points[own, :2]).argmin(axis=1)
    return discover(gaze(points[own], look)).rois[nearest]


def kept_when_frozen(points, found):
    """Return the share of fixations that lie in their own ROI's polygon, and in no other."""
    regions = {roi: polygon("roi", as_polygon(rings)) for roi, rings in found.outlines.items()}
    held = ([roi for roi in regions if regions[roi].contains(x, y)] for x, y, _ in points.tolist())
    return np.mean([own == [roi] for own, roi in zip(held, found.rois, strict=True)])


def accuracy():
    scores, named = {}, []
    for name in names:
        (points, observers), drawn = pooling.fixations(name), pooling.objects(name)[0]
        look, on = Appearance.of(osie.features(name), weights["image"]), drawn > 0
        guide = look if is_photograph(require_cues(osie.picture(name))) else None
        for method, given in ("gaze alone", None), ("with the image", guide):
            found = discover(gaze(points, given))
            halves = [from_half(points, observers % 2 == half, given) for half in (0, 1)]
            own = {"halves": adjusted_rand_score(*halves), "ROIs": len(found.outlines)}
            own["frozen"] = kept_when_frozen(points, found)
            if len(set(drawn[on])) >= 2:
                own["index"] = adjusted_rand_score(drawn[on], found.rois[on])
            for what, value in own.items():
                scores.setdefault((what, method), []).append(value)
        if "index" in own:
            peers = {rule: binned(points, rule) for rule in ("merging", "katti")}
            if options.meanshift:
                peers["MeanShift"] = MEAN_SHIFT.fit_predict(points[:, :2])
            for method, rois in peers.items():
                index = adjusted_rand_score(drawn[on], rois[on])
                scores.setdefault(("index", method), []).append(index)
        given, masks = name_rois(look, points, found.rois, osie.SIZE), pooling.boxed(name)
        shares = {label: pooling.share_on(masks[label], points, found.rois) for label in LABELS}
        for roi in np.flatnonzero(np.bincount(found.rois) >= 5):
            label = given[roi].label if roi in given else ""
            named.append((label, {kind: share[roi - 1] for kind, share in shares.items()}))
    targets = {("index", "with the image"): 0.76, ("index", "gaze alone"): 0.70}
    targets |= {("halves", "with the image"): 0.85, ("frozen", "with the image"): 0.99}
    for key, values in sorted(scores.items()):
        what = f"{', '.join(key)} ({len(values)} images)"
        report_mean(what, np.array(values), at_least=targets.get(key))
    for label in LABELS:
        right = [shares[label] >= 1 / 3 for given, shares in named if given == label]
        owed = [given == label for given, shares in named if shares[label] >= 1 / 2]
        face = label == "face"
        report(
            f"{label}: precision of {len(right)}", np.mean(right), at_least=0.97 if face else 0.9
        )
        report(f"{label}: recall of {len(owed)}", np.mean(owed), at_least=0.92 if face else None)


def trust():
    """Does the stability in one half of the observers foretell what the other half finds?"""
    stable, back = [], []
    for name in names[:100]:
        points, observers = pooling.fixations(name)
        own, look = observers % 2 == 0, Appearance.of(osie.features(name), weights["image"])
        half = gaze(points[own], look)
        rois = discover(half).rois
        stable += [*stability(rois, observers[own] // 2, half.regroup)]
        others = from_half(points, ~own, look)[None, own]
        back += [*came_back(rois, others, np.ones_like(others))[0]]
    stable, back = np.array(stable), np.array(back)
    for what, chosen in ("0.9 or more", stable >= 0.9), ("under 0.7", stable < 0.7):
        report(f"ROIs found again by other observers: stability {what}", back[chosen].mean())
    real = [chance_p(p[:, :2] / osie.SIZE, who) for p, who in map(pooling.fixations, names)]
    report("images with gaze more clustered than chance", np.mean(np.less(real, CHANCE_P)))
    noise = [chance_p(rng.random((140, 2)), np.arange(140) % 15) for _ in range(1000)]
    report("the same for uniform noise", np.mean(np.less(noise, CHANCE_P)), at_most=CHANCE_P)


def cpu_s(work, *arguments):
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def pooled(points, features, observers=None):
    seen = gaze(points, Appearance.of(features, weights["image"]))
    found = discover(seen)
    name_rois(seen.look, points, found.rois, osie.SIZE)
    if observers is not None:
        stability(found.rois, observers, seen.regroup)
    return found


def crowd(name, size):
    """Return `size` observers: the real ones over and over, each fixation moved by 0.5 degrees."""
    points, observers = pooling.fixations(name)
    own = [points[observers == observer % 15] for observer in range(size)]
    points = np.vstack(own)
    points[:, :2] = rng.normal(points[:, :2], 0.5 * osie.PX_PER_DEGREE).clip(0, (799, 599))
    return points, np.repeat(np.arange(size), list(map(len, own)))


def speed():
    times = []
    for name in names[:21]:
        (points, observers), features = pooling.fixations(name), osie.features(name)
        ours = cpu_s(pooled, points, features), cpu_s(pooled, points, features, observers)
        times.append((cpu_s(MEAN_SHIFT.fit, points[:, :2]), *ours))
    peer_s, ours_s, stable_s = np.mean(times[1:], axis=0)
    report("MeanShift / pooling, outlines and names", peer_s / ours_s, at_least=10)
    report("MeanShift / the same with stability", peer_s / stable_s)
    for size in 10, 100, 1000:
        crowds = [(*crowd(name, size), osie.features(name)) for name in names[:5]]
        plain_s = np.mean([cpu_s(pooled, points, features) for points, _, features in crowds])
        all_s = np.mean([cpu_s(pooled, points, features, who) for points, who, features in crowds])
        report(f"{size} observers, ms", plain_s * 1e3, note=f"{all_s * 1e3:.0f} with stability")
    kept = [kept_when_frozen(points, pooled(points, features)) for points, _, features in crowds]
    report("frozen, 1000 observers", np.mean(kept), at_least=0.99)


accuracy()
trust()
speed()

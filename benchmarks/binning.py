"""ROI binning: its cost beside a DBSCAN refit, and its agreement with OSIE's drawn objects.

`--meanshift` also scores MeanShift, the best peer, which takes several minutes.
"""

import sys

import cv2
import numpy as np
import pandas as pd
from skimage.measure import label
from sklearn.cluster import DBSCAN, MeanShift
from sklearn.metrics import adjusted_rand_score

from common import data_folder, median_s, report
from gazegraph.rois.binning import make_binner
from gazegraph.rois.graph import RoiGraph
from gazegraph.settings import Settings

PX_PER_DEGREE = 24


def even_images(table, osie):
    """Yield each image's pooled fixations, and the object under each, or 0."""
    for image, rows in table.groupby("image"):
        if int(image[:4]) % 2 == 0:
            mask = label(cv2.imread(str(osie / "masks" / f"{image[:4]}.png"), cv2.IMREAD_UNCHANGED))
            points = rows[["x", "y"]].to_numpy()
            x, y = np.clip(points.astype(int), 0, (799, 599)).T
            if len(set(mask[y, x]) - {0}) >= 2:
                yield points / PX_PER_DEGREE, mask[y, x]


def binned(points, **changes):
    graph = RoiGraph((1.0, 1.0), Settings(**changes))
    handles = [graph.add(x, y)[0] for x, y in points.tolist()]
    return np.array([graph.roi_of(handle) for handle in handles])


def agreement(images, cluster):
    return np.array([adjusted_rand_score(o[o > 0], cluster(p)[o > 0]) for p, o in images])


def report_mean(what, values, **target):
    means = np.random.default_rng(0).choice(values, (2000, len(values))).mean(axis=1)
    low, high = np.percentile(means, [2.5, 97.5])
    report(what, values.mean(), note=f"{low:.3f} to {high:.3f}", **target)


def add_s(points, radius_deg=3.0):
    rows = points.tolist()

    def work():
        binner = make_binner(Settings(radius_deg))
        for x, y in rows:
            binner.add(x, y)

    return median_s(work) / len(rows)


osie = data_folder() / "osie"
table = pd.read_csv(osie / "fixations.csv")
points = table[["x", "y"]].to_numpy() / PX_PER_DEGREE
ours_s, refit_s = add_s(points[:1000]), median_s(lambda: DBSCAN(eps=1.0).fit(points[:1000]), 21)
report("one of 1,000 fixations, us", ours_s * 1e6)
report("DBSCAN refit / binning one fixation", refit_s / ours_s, at_least=100)
report("one of 50,000 fixations, us", add_s(points[:50_000]) * 1e6)
report("the same with a radius of 0.5 degrees, us", add_s(points[:50_000], 0.5) * 1e6)

images = list(even_images(table, osie))
ours = agreement(images, binned)
report_mean(f"adjusted Rand index on {len(images)} images: merging", ours)
for radius in (3.0, 4.0):
    plain = agreement(images, lambda p, r=radius: binned(p, binning="katti", radius_deg=r))
    report_mean(f"katti at {radius:g} degrees", plain)
if "--meanshift" in sys.argv:
    peers = []
    for bandwidth in (2.0, 2.5, 3.0):
        peers.append(agreement(images, MeanShift(bandwidth=bandwidth).fit_predict))
        report_mean(f"MeanShift at {bandwidth:g} degrees", peers[-1])
    report_mean("merging - the best MeanShift", ours - max(peers, key=np.mean), at_least=0.02)

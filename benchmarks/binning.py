"""Binning within a viewing: its cost beside a DBSCAN refit."""

import pandas as pd
from sklearn.cluster import DBSCAN

from common import data_folder, median_s, report
from gazegraph.rois.binning import make_binner
from gazegraph.settings import Settings

PX_PER_DEGREE = 24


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

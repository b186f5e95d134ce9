"""The tests of conditions: python benchmarks/groups.py [speed] [size] [errors] [maps] [speaking]

Without a name, all run. `size` writes 2 GB of scratch files.
"""

import os
import sys
import time

import numpy as np
import pandas as pd
from scipy import stats

import gazegraph
from common import data_folder, report
from gazegraph.io.tabular.output import write_csv
from gazegraph.stats import cluster_test, compare_curves, compare_maps, compare_means
from gazegraph.stats.means import holm, t_test
from gazegraph.stats.transitions import matrix_p
from study import FOLDER, analyze

SPLITS, PERMUTATIONS = 1000, 1000


def cpu_s(work):
    times = []
    for _ in range(3):
        start = time.process_time()
        result = work()
        times.append(time.process_time() - start)
    return min(times), result


def speed():
    import mne.stats

    noise = np.random.default_rng(0).normal(size=(2, 27, 59))
    a, b = sum(noise[..., i : i + 55] for i in range(5))
    a[:, 20:35] += 2.5
    for paired in True, False:
        options = {"n_permutations": 10_000, "tail": 0, "verbose": "error", "out_type": "indices"}
        options["threshold"] = stats.t.ppf(0.975, 26 if paired else 52)
        options |= {} if paired else {"stat_fun": mne.stats.ttest_ind_no_p}
        peer = getattr(mne.stats, f"permutation_cluster{'_1samp' * paired}_test")
        data = a - b if paired else [a, b]
        peer_s, (t, places, _, _) = cpu_s(lambda: peer(data, **options))  # noqa: B023
        own_s, found = cpu_s(lambda: cluster_test(a, b, paired=paired, seed=time.time_ns()))  # noqa: B023
        known = sorted((i[0], i[-1] + 1, t[i].sum()) for (i,) in places)
        np.testing.assert_allclose([cluster[1:4] for cluster in found], known, rtol=1e-9)
        what = f"clusters {'within' if paired else 'between'} observers: times MNE's speed"
        note = f"{1000 * own_s:.0f} and {1000 * peer_s:.0f} ms; {len(found)} equal clusters"
        report(what, peer_s / own_s, at_least=5, note=note)


def recording(observer, trials=100, trial_s=3):
    """Four looks a second at 1,000 Hz, mostly at the named picture from 1 s on."""
    random, count = np.random.default_rng(observer), 1000 * trial_s
    target = np.arange(trials) % 2
    named = (np.arange(4 * trial_s) >= 4) & (random.random((trials, 4 * trial_s)) < 0.3)
    side = np.where(named, target[:, None], random.integers(0, 2, named.shape)).ravel()
    places = np.array([300 + 600 * side, np.full(len(side), 400)]) + random.normal(
        0, 50, (2, len(side))
    )
    x, y = (places.repeat(250, axis=1) + random.normal(0, 0.5, (2, trials * count))).round(1)
    trial = np.arange(trials).repeat(count)
    x[np.arange(len(x)) % 4100 < 120] = np.nan
    table = pd.DataFrame({"time_ms": np.arange(len(x)), "x": x, "y": y, "trial": trial})
    table = table.assign(image=trial % 20, target=target[trial])
    write_csv(table, FOLDER / f"s{observer}.csv")
    return FOLDER / f"s{observer}.csv"


def timed(*arguments):
    """Return the command's CPU seconds, its seconds on the clock, and its peak memory in MB."""
    before = os.times()
    measured, after = analyze(*arguments), os.times()
    return sum(after[2:4]) - sum(before[2:4]), *measured


def size():
    files = [recording(observer) for observer in range(200)]
    (FOLDER / "rois.csv").write_text("roi,x0,y0,x1,y1\nleft,0,0,600,800\nright,600,0,1200,800\n")
    options = "--rois", FOLDER / "rois.csv", "--compare", "target", "--bin-ms", "50"
    options += "--period", "0.5..3", "--exclude", "poor"
    analyze(*files[:2], *options)
    (few_s, _, _), (all_s, wall_s, all_mb) = (timed(*own, *options) for own in (files[:40], files))
    assert pd.read_csv(FOLDER / "out" / "clusters.csv")["p"].min() < 0.001
    what = "200 observers of 100 trials of 3 s at 1,000 Hz to clusters, CPU s"
    report(what, all_s, at_most=120, note=f"{wall_s:.0f} s on the clock")
    report("the same, MB", all_mb, at_most=2000)
    report("the same against 40 observers: times the time", all_s / few_s, at_most=5.5)
    for file in files:
        file.unlink()


def mufvet(**options):
    """The faces are ROIs with a keyframe on every fifth frame."""
    folder = data_folder() / "mufvet"
    faces = pd.read_csv(folder / "faces.csv")
    faces["roi"] = "face " + faces["face"].astype(str)
    keyframes = faces.loc[
        faces["frame"] % 5 == 0, ["image", "roi", "time_s", "x0", "y0", "x1", "y1"]
    ]
    keyframes.to_csv(FOLDER / "faces.csv", index=False)
    options |= {"px_per_degree": 26, "rois": FOLDER / "faces.csv", "scenes": False}
    return gazegraph.analyze(folder / "fixations.csv", folder / "clips", **options), faces


def speaking():
    study, faces = mufvet(bin_ms=200)
    faces["time_ms"] = (1000 * faces["time_s"]).round() // 200 * 200
    speaks = faces.groupby(["image", "roi", "time_ms"])["speaking"].mean()
    course = study.timecourse.join(speaks[speaks.isin([0, 1])], on=["image", "roi", "time_ms"])
    face = ["image", "roi"]
    course = course[course.groupby(face)["speaking"].transform("nunique") == 2]
    rows = compare_means(course, "speaking", "share", by=face, weight="tracked_ms")
    each = course.assign(looked=course["share"] * course["tracked_ms"])
    each = each.groupby(["observer", "speaking", *face])[["looked", "tracked_ms"]].sum()
    shares = (each["looked"] / each["tracked_ms"]).rename("share").reset_index()
    row = compare_means(shares, "speaking", "share", by=()).iloc[0]
    note = f"{row.mean_b:.3f} and {row.mean_a:.3f}; {-row.ci_high:.3f} to {-row.ci_low:.3f}, "
    note += f"t({row.df:.0f}) = {-row.t:.1f}, dz = {-row.effect_size:.1f}, p = {row.p:.1g}"
    report("a face's share while it speaks, minus while it is silent", -row.difference, note=note)
    more = (rows["difference"] < 0) & (rows["p"] < 0.05)
    report("faces for which that holds alone", more.sum(), note=f"of {len(rows)}")


def false_alarms(name, found, sizes):
    """Count how often each test finds something in a split of the observers that means nothing."""
    random, design, alarms = np.random.default_rng(0), found.design, []
    within, pair = design.within, design.pairs[0]
    grid = pd.MultiIndex.from_product(
        [found.curves.columns.unique(n).sort_values() for n in (0, 1)]
    )
    tables = found.means | {"clusters": found.curves.reindex(columns=grid)}
    sides = {test: design.split(own, pair) for test, own in tables.items()}
    for _ in range(SPLITS):
        chosen = random.random((39, 1)) < 0.5 if within else random.permutation(sizes)
        p = {}
        for test, (a, b) in sides.items():
            if within:
                a, b = np.where(chosen, a, b), np.where(chosen, b, a)
            else:
                a, b = np.vstack([a, b])[chosen], np.vstack([a, b])[~chosen]
            if test == "clusters":
                a, b = (side.reshape(len(side), *grid.levshape) for side in (a, b))
                p[test] = [
                    c.p for c in cluster_test(a, b, paired=within, permutations=PERMUTATIONS)
                ]
            else:
                p[test] = holm(t_test(a, b, within)["p_uncorrected"])
            if test == "transitions":
                p["transition_matrix"] = [matrix_p(a, b, within, PERMUTATIONS, 0)]
        alarms.append({test: np.less(own, 0.05).any() for test, own in p.items()})
    for test, share in pd.DataFrame(alarms).mean().items():
        report(f"{name}: % significant, {test}", 100 * share, at_most=6.5)


def errors():
    table = pd.read_csv(data_folder() / "mufvet" / "fixations.csv")
    trials = table[["observer", "image"]].drop_duplicates()
    first = trials["observer"].rank(method="dense") <= 19
    half = trials["image"].rank(method="dense") % 2 == 0
    levels = trials.assign(group=np.where(first, "a", "b"), half=np.where(half, "a", "b"))
    levels.to_csv(FOLDER / "levels.csv", index=False)
    options = {"conditions": FOLDER / "levels.csv", "compare": ["group", "half"], "bin_ms": 500}
    study, _ = mufvet(permutations=PERMUTATIONS, **options)
    false_alarms("19 against 20", study.comparison("group"), np.arange(39) < 19)
    false_alarms("8 against 31", study.comparison("group"), np.arange(39) < 8)
    false_alarms("within 39", study.comparison("half"), None)

    course = study.timecourse
    planted = course.eval("group == 'a' and roi == 'face 2' and 8000 <= time_ms < 11000")
    course = course.assign(share=course["share"] + planted * 0.3 * (1 - course["share"]))
    for row in compare_curves(course, "group", bin_ms=500).query("p < 0.05").itertuples():
        note = f"{row.roi}, {row.start_ms:g} to {row.end_ms:g} ms"
        report("a cluster planted in face 2 from 8,000 to 11,000 ms: p", row.p, note=note)


def maps():
    table = pd.read_csv(data_folder() / "osie" / "fixations.csv")
    images = dict.fromkeys(table["image"].unique()[:3], (800, 600, 24))
    table, random = table[table["image"].isin(images)], np.random.default_rng(0)
    observer, alarms = pd.factorize(table["observer"])[0], []
    for _ in range(SPLITS):
        split = table.assign(group=(random.permutation(15) < 7)[observer])
        found = compare_maps(split, "group", images, permutations=PERMUTATIONS)
        alarms.append([any(m.p.min() < 0.05 for m in found), found[0].p_uncorrected.min() < 0.05])
    for what, share in zip(("any of 3 maps", "one map"), np.mean(alarms, axis=0), strict=True):
        report(f"7 against 8: % significant, {what}", 100 * share, at_most=6.5)
    moved = split["group"] & (split.groupby(["observer", "image"]).cumcount() % 4 == 1)
    moved &= split["image"] == next(iter(images))
    split = split.astype({"x": float, "y": float})
    split.loc[moved, ["x", "y"]] = random.normal((650, 120), 12, (moved.sum(), 2))
    for row in (row for m in compare_maps(split, "group", images) for row in m.regions()):
        note = f"{row['image']}, peak at {row['x']:.0f}, {row['y']:.0f}"
        report("a quarter of one group's looks moved to 650, 120: p", row["p"], note=note)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (speed, size, errors, maps, speaking)}
    for name in sys.argv[1:] or parts:
        parts[name]()

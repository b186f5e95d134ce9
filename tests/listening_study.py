"""Children who see an animal and a thing, and look at the one that is named: raw samples."""

import numpy as np
import pandas as pd

import gazegraph

ANIMAL, THING, CENTRE = (200, 300), (800, 300), (500, 300)
ROIS = "roi,x0,y0,x1,y1\nanimal,100,200,300,400\nthing,700,200,900,400\n"


def trial_samples(looks, rate_hz=100, random=None):
    """`looks` has the seconds and the place of each; None is lost."""
    random = random or np.random.default_rng(0)
    places = [place or (np.nan, np.nan) for _, place in looks]
    points = np.repeat(places, [round(rate_hz * seconds) for seconds, _ in looks], axis=0)
    x, y = (points + random.normal(0, 1, points.shape)).T
    return pd.DataFrame({"time_s": np.arange(len(x)) / rate_hz, "x": x, "y": y})


def samples(children=8):
    """After 1 s of chance, each looks at the named picture from 1.2 to 2.2 s. Trials last 3 s."""
    random, trials = np.random.default_rng(0), []
    for child in range(children):
        for number, target in enumerate(["animal", "thing"] * 3, 1):
            looks = [(0.2, [ANIMAL, THING][side]) for side in random.integers(0, 2, 15)]
            looks[0], looks[6:11] = (
                (0.2, CENTRE),
                [(0.2, ANIMAL if target == "animal" else THING)] * 5,
            )
            own = trial_samples(looks, random=random)
            wide = (own["time_s"] >= 1.5) * (target == "animal") * 0.5
            trials.append(
                own.assign(
                    pupil=3 + child + wide + random.normal(0, 0.02, len(own)),
                    observer=f"c{child}",
                    trial=number,
                    image="pair.png",
                    target=target,
                    age="young" if child % 2 else "old",
                )
            )
    return pd.concat(trials, ignore_index=True)


def write(folder, table):
    table.to_csv(folder / "gaze.csv", index=False)
    (folder / "rois.csv").write_text(ROIS)
    return folder / "gaze.csv"


def analyze(folder, table, **options):
    usual = {"px_per_degree": 30, "rois": folder / "rois.csv", "scenes": False, "permutations": 500}
    return gazegraph.analyze(write(folder, table), **usual | options)

"""From an EyeLink ASC file to fixations: against pymovements, and at ten times the size."""

import re
import tracemalloc
import warnings
from functools import partial
from pathlib import Path

import numpy as np

from common import data_folder, median_s, report, scratch
from gazegraph import Settings
from gazegraph.inputs import Samples
from gazegraph.io import read
from gazegraph.io.options import ReadOptions
from gazegraph.study.loading import load_study, trials_of

EYELINK = data_folder() / "lab_files" / "eyelink"
TIME = re.compile(r"\b\d{7,8}\b")


def tiled(name, copies):
    """Write a real file's trials again and again, each time 20 s later."""
    text = (EYELINK / name).read_text()
    cut = text.rindex("\n", 0, text.index("TRIALID")) + 1
    between, times_ms = TIME.split(text[cut:]), [int(time) for time in TIME.findall(text[cut:])]
    path = Path(scratch.name) / f"{copies}-{name}"
    with path.open("w") as file:
        file.write(text[:cut])
        for copy in range(copies):
            shifted = [*(time_ms + 20_000 * copy for time_ms in times_ms), ""]
            file.write("".join(f"{a}{b}" for a, b in zip(between, shifted, strict=True)))
    return path


def ours(path):
    return trials_of(read(path), Settings())


def analyzed(path):
    return load_study([path], ReadOptions(), {})


def theirs(path):
    """pymovements' shortest way, with the geometry that the file's own resolution implies."""
    gaze = pymovements.gaze.from_asc(path)
    screen = gaze.experiment.screen
    screen.width_cm, screen.height_cm, screen.distance_cm, screen.origin = (
        34,
        25.5,
        67,
        "upper left",
    )
    gaze.pix2deg()
    gaze.pos2vel()
    gaze.detect("ivt")
    return gaze.events


def compare_values():
    compared, differing, unreadable = 0, 0, []
    for path in sorted(EYELINK.glob("*.asc")):
        try:
            pixels = np.array(pymovements.gaze.from_asc(path).samples["pixel"].to_list(), float)
        except Exception:
            unreadable.append(path.stem)
            continue
        if not len(pixels) or np.isnan(pixels).all():
            unreadable.append(path.stem)
            continue
        for at, eye in enumerate(("left", "right") if pixels.shape[1] == 4 else ("both",)):
            inputs = read(path, ReadOptions(eye=eye)).inputs
            own = np.hstack([item[1:3] for item in inputs if isinstance(item, Samples)]).T
            same = np.isclose(
                own, pixels[:, 2 * at : 2 * at + 2], rtol=0, atol=1e-9, equal_nan=True
            )
            compared, differing = compared + same.size, differing + (~same).sum()
    note = f"of {compared}; it cannot read {', '.join(unreadable) or 'none'}"
    report("ASC positions that differ from pymovements'", differing, at_most=0, note=note)


def peak_mb(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def scaling(what, small, large, work):
    small_s, large_s = (median_s(lambda path=path: work(path), 3) for path in (small, large))
    size_mb = large.stat().st_size / 1e6
    note = f"{small_s:.3f} s, and {large_s:.2f} s for {size_mb:.0f} MB"
    report(f"{what}: time for ten times the input", large_s / small_s, at_most=12, note=note)


def table(rows):
    path = Path(scratch.name) / f"{rows}.csv"
    lines = (f"{row / 500},{row % 800}.25,{row % 600}.5,{row // 1500}.jpg\n" for row in range(rows))
    path.write_text("time_s,x,y,image\n" + "".join(lines))
    return path


small, large = tiled("bino1000.asc", 15), tiled("bino1000.asc", 150)
scaling("ASC to fixations", small, large, analyzed)
scaling("The same again", large, tiled("bino1000.asc", 1500), analyzed)
scaling("Reading a table of samples", table(100_000), table(1_000_000), read)
report(
    "Peak memory over the ASC file's size",
    peak_mb(lambda: ours(large)) * 1e6 / large.stat().st_size,
)
try:
    import pymovements
except ImportError:
    print("skipped: the comparison needs pymovements")
else:
    warnings.simplefilter("ignore")
    compare_values()
    for label, path in (
        ("bino1000.asc", EYELINK / "bino1000.asc"),
        ("mono500.asc", EYELINK / "mono500.asc"),
        ("bino1000.asc 15 times over", small),
    ):
        # In turns, so that a busy machine slows both alike.
        turns = [[median_s(partial(way, path), 1) for way in (ours, theirs)] for _ in range(9)]
        own_s, peer_s = np.median(turns, axis=0)
        note = f"{own_s * 1000:.1f} ms against {peer_s * 1000:.0f} ms"
        report(
            f"{label} to fixations, times pymovements' speed", peer_s / own_s, at_least=5, note=note
        )

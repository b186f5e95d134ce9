"""ROIs on clips against MUFVET's faces (Liu et al. 2017), and what clips cost.

python benchmarks/video.py [FOLDER...]

Each folder has clips/, fixations.csv and faces.csv. The default is the data set as filmed.
"""

import os
import sys
import time
import tracemalloc
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from common import data_folder, report, scratch
from gazegraph import analyze
from gazegraph.clips import cache, stills
from gazegraph.clips.clip import open_clip
from gazegraph.clips.detections import overlap
from gazegraph.clips.following import follow
from gazegraph.clips.graph import ClipGraph
from gazegraph.detect.faces import face_tracks
from gazegraph.settings import Settings

PX_PER_DEGREE = 26
CORNERS = ["x0", "y0", "x1", "y1"]


def cpu_s(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def indices(rows, clip, faces):
    """Return the index of the pooled ROIs, and the mean of that of each observer's own."""
    middle_s = (rows.onset_s + rows.duration_ms / 2000).to_numpy()
    places, boxes = rows[["x", "y"]].to_numpy(), faces[:, clip.frame_at(middle_s)]
    margin = PX_PER_DEGREE / 2
    on = ((places >= boxes[..., :2] - margin) & (places <= boxes[..., 2:] + margin)).all(axis=2)
    rows = rows.assign(face=on.argmax(axis=0))[on.any(axis=0) & (middle_s < clip.duration_s)]
    rows = rows.dropna(subset="roi")
    each = [adjusted_rand_score(own.face, own.viewing_roi) for _, own in rows.groupby("observer")]
    return adjusted_rand_score(rows.face, rows.roi), np.mean(each)


def detected(motion, faces):
    """Return each face's mean IoU with the best of the tracks, and how many tracks are spare."""
    times_s, tracks = motion.clip.times_s, []
    for track in face_tracks(motion, None):
        boxes = [
            np.full(4, np.nan),
            *(k.region.box if k.region else [np.nan] * 4 for k in track.keyframes),
        ]
        held = np.searchsorted([key.time_s for key in track.keyframes], times_s, side="right")
        tracks.append(np.array(boxes)[held])
    best = [max((overlap(own, face).mean() for own in tracks), default=0) for face in faces]
    return best, len(tracks) - sum(score > 0.3 for score in best)


def accuracy(folder):
    study = analyze(
        folder / "fixations.csv", folder / "clips", px_per_degree=PX_PER_DEGREE, scenes=False
    )
    table, scores, followed, found, spare = pd.read_csv(folder / "faces.csv"), {}, [], [], 0
    for name, rows in study.fixations.groupby("image"):
        motion = cache.get_motion(open_clip(folder / "clips" / name))
        own = table[table.image == name].groupby("face")
        faces = np.stack([boxes[CORNERS].to_numpy() for _, boxes in own])
        scores[name] = indices(rows, motion.clip, faces)
        tracks = follow(motion, [(0, face[0]) for face in faces])
        followed += [overlap(t.boxes, face).mean() for t, face in zip(tracks, faces, strict=True)]
        best, more = detected(motion, faces)
        found, spare = found + best, spare + more
    pooled, alone = np.transpose(list(scores.values()))
    print(folder)
    report("index of pooled ROIs against the faces", pooled.mean(), note=str(pooled.round(2)))
    report("the same for one observer's own ROIs", alone.mean(), note=str(alone.round(2)))
    report(f"mean IoU of {len(followed)} boxes that follow", np.mean(followed))
    report("faces with a detected track of mean IoU over 0.3", sum(score > 0.3 for score in found))
    report("further detected tracks", spare)


def costs(path):
    os.environ["GAZEGRAPH_CACHE"] = scratch.name
    clip, rng = open_clip(path), np.random.default_rng(0)
    tracemalloc.start()
    share = cpu_s(lambda: cache.get_motion(clip)) / clip.duration_s
    report("preparing: CPU time / the clip's length", share, at_most=0.25)
    report("preparing: peak of Python's memory, MB", tracemalloc.get_traced_memory()[1] / 1e6)
    tracemalloc.stop()
    graph = ClipGraph((PX_PER_DEGREE,) * 2, Settings(), clip.size, cache.get_motion(clip))
    rows = pd.read_csv(path.parents[1] / "fixations.csv")
    rows = rows[(rows.image == path.name) & (rows.observer == "s01")]

    def add():
        for row in rows.itertuples():
            graph.sight(int(clip.frame_at(row.onset_s)), row.x, row.y)
            graph.add(row.x, row.y)

    report("binning a fixation, ms", 1000 * cpu_s(add) / len(rows))
    source, player = stills.Stills(clip), cv2.VideoCapture(str(path))
    source.speed_up(wait=True)
    frames = rng.integers(len(clip), size=20).tolist()
    ours = [cpu_s(lambda n=n: stills.as_jpeg(source.pixels(n))) for n in frames]
    theirs = [
        cpu_s(lambda n=n: player.set(cv2.CAP_PROP_POS_FRAMES, n) and player.read()) for n in frames
    ]
    report("the slowest of 20 seeks, to a JPEG, ms", 1000 * max(ours), at_most=150)
    report("OpenCV's seek / ours", sum(theirs) / sum(ours), at_least=2)


for given in map(Path, sys.argv[1:] or [data_folder() / "mufvet"]):
    accuracy(given)
costs(data_folder() / "mufvet" / "clips" / "012.mp4")

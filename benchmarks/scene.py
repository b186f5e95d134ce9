"""How quick the scene results are. For how right they are, see scene_accuracy.py."""

import os
import shutil
import statistics
import time
from pathlib import Path
from queue import SimpleQueue

import numpy as np
from scipy.ndimage import gaussian_filter
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

import gazegraph
from common import data_folder, median_s, report, scratch
from gazegraph.classify import describe
from gazegraph.classify.action import judge
from gazegraph.classify.evidence import Evidence
from gazegraph.cues import backbone
from gazegraph.cues.cache import compute_missing, find_cues
from gazegraph.cues.maps import read_cues
from gazegraph.detect.detr import is_installed
from gazegraph.images import Picture
from gazegraph.rois.graph import RoiGraph
from psychopy_gazegraph.inference.worker import Worker

IMAGES = 10


def growing(viewing):
    """Yield a viewing's graph after each fixation, and whether that one made a new ROI."""
    graph, handle = (
        RoiGraph(viewing.graph.px_per_degree, viewing.settings, viewing.graph.size),
        None,
    )
    for x, y, duration_s, _ in viewing.graph.points.tolist():
        handle, _, created, _ = graph.add(x, y, duration_s, handle)
        yield graph, created


def per_fixation_s(scene, verdict):
    steps = sum(len(viewing.graph.points) for viewing in scene.viewings)
    return median_s(lambda: [verdict(g) for v in scene.viewings for g, _ in growing(v)]) / steps


def live_verdicts(scene):
    cues = find_cues(scene.picture)
    own_s = per_fixation_s(scene, lambda graph: judge(graph.snapshot(), Evidence(cues)))
    report("live verdict with binning: ms a fixation", own_s * 1e3, at_most=1)
    patches = cues.content * cues.content_step
    peer = LogisticRegression().fit(np.eye(2, 384), [0, 1])

    def usual(graph):
        x, y, dwell_s, _ = graph.points.T
        heat = np.histogram2d(y, x, (24, 32), ((0, 600), (0, 800)), weights=dwell_s)[0]
        return peer.predict_proba([np.tensordot(gaussian_filter(heat, 1), patches)])

    ratio = per_fixation_s(scene, usual) / own_s
    report("  times as quick as SciPy's blur and scikit-learn's classifier", ratio, at_least=2)


def beside_torch(picture):
    """Time an image's maps from its pixels, by turns with each network, on one core."""
    import torch
    from transformers import Dinov2Model

    model, pixels = Dinov2Model.from_pretrained(backbone.HUB_NAME), picture.load()
    torch.set_num_threads(1)

    @torch.inference_mode()
    def theirs(pixels):
        batch = torch.from_numpy(backbone.network_input(pixels).transpose(2, 0, 1)[None])
        return model(batch).last_hidden_state[0, 1:].numpy().reshape(24, 32, -1)

    def cpu_s(network):
        start = time.process_time()
        read_cues(network(pixels))
        return time.process_time() - start

    with threadpool_limits(1):
        own_s, peer_s = np.median([(cpu_s(backbone.load()), cpu_s(theirs)) for _ in range(7)], 0)
    note = f"{own_s:.2f} s and {peer_s:.2f} s"
    report("an image's cue maps: CPU over that with torch", own_s / peer_s, at_most=1.2, note=note)


def worker_delays(scenes):
    worker, replies, delays_ms = Worker(), SimpleQueue(), []
    for scene in scenes:
        worker.ask(0, scene.picture, replies.put)
        replies.get()
        viewing = scene.viewings[0]
        for graph, created in growing(viewing):
            start = time.perf_counter()
            worker.ask(0, scene.picture, replies.put, graph.snapshot())
            assert replies.get().detections is not None
            if created:
                delays_ms.append((time.perf_counter() - start) * 1e3)
    worker.close()
    report("new ROI to all three detectors' results: median ms", statistics.median(delays_ms))
    report("new ROI to all three detectors' results: worst ms", max(delays_ms), at_most=100)


def main():
    osie, folder = data_folder() / "osie", Path(scratch.name) / "images"
    os.environ["GAZEGRAPH_CACHE"] = scratch.name
    folder.mkdir()
    paths = [
        Path(shutil.copy(p, folder)) for p in sorted((osie / "images").iterdir())[1 : IMAGES + 1]
    ]
    study = gazegraph.analyze(osie / "fixations.csv", folder, px_per_degree=24, scenes=False)
    scenes = [study.scenes[path.name] for path in paths]
    compute_missing(scene.picture for scene in scenes)
    report("loading an image's cue maps: ms", median_s(lambda: find_cues(Picture(paths[0]))) * 1e3)
    each_s = median_s(lambda: [describe(scene) for scene in scenes], 3) / IMAGES
    report("an image's detections and 16 verdicts, given its maps: ms", each_s * 1e3)
    worker_delays(scenes)
    if is_installed():
        beside_torch(scenes[0].picture)
    live_verdicts(scenes[0])


if __name__ == "__main__":
    main()

"""Numba compiles each kernel at its first use. This is that use, so that it is not a run's."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from gazegraph import fixations
from gazegraph.classify.evidence import built_in_detectors
from gazegraph.clips import graph
from gazegraph.clips.cache import get_motion
from gazegraph.clips.clip import open_clip
from gazegraph.clips.writing import write_clip
from gazegraph.cues import transformer
from gazegraph.fixations.kernel import scan
from gazegraph.geometry import Screen
from gazegraph.rois import hits
from gazegraph.rois.pooled import discovery
from gazegraph.settings import StreamOptions
from gazegraph.trackers import StreamDescription, decoder_for
from gazegraph.trackers.description import Channel
from psychopy_gazegraph.doctor.findings import Finding, ok, warning


def compile_kernels() -> Iterator[Finding]:
    fixations.warm()
    hits.warm()
    discovery.warm()
    stream = StreamDescription("", "Gaze", channels=(Channel(), Channel()))
    decoder_for(stream, StreamOptions(coordinates="pixels"), Screen())
    built_in_detectors()
    transformer.warm()
    with tempfile.TemporaryDirectory() as folder:
        for count in 3, 50:  # a very short clip's motion lies in one piece, which is another type
            frames = np.zeros((count, 96, 128, 3), np.uint8)
            graph.warm(get_motion(open_clip(write_clip(Path(folder, f"{count}.mp4"), frames))))
    if scan.stats.cache_path is None:
        yield warning(
            "it cannot be kept, so each run will compile it again before its first trial. Set the "
            "environment variable NUMBA_CACHE_DIR to a folder that can be written to."
        )
    else:
        yield ok("all that a run needs is compiled.")

"""Detectors by name."""

import runpy
import sys
from dataclasses import replace
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import get_args

import numpy as np

from gazegraph.detect.search import Detector, detect
from gazegraph.detect.verification import candidates
from gazegraph.detect.votes import Votes
from gazegraph.detect.weights import load
from gazegraph.detect.whole import WholeImageDetector
from gazegraph.detect.windows import SHIPPED, ScaleRule
from gazegraph.errors import GazegraphError
from gazegraph.rois.graph import RoiGraph
from gazegraph.settings import Settings

BUILT_IN = ("face", "head", "person")


@cache
def get_detector(
    name: str, *, scale_rule: ScaleRule = "learned", weights: Path = SHIPPED
) -> Detector:
    """Return face, head, person, detr, detr:FOLDER, or your own as module:name or file.py:name.

    It is ready to run, so the first call may take seconds. `scale_rule` and `weights`, a folder of
    retrained files, are for the first three.
    """
    if scale_rule not in get_args(ScaleRule):
        raise GazegraphError(f'scale_rule is "{scale_rule}". Choose "learned" or "katti".')
    if name in BUILT_IN:
        detector = replace(load(name, weights), scale_rule=scale_rule)
        _compile(detector)
        return detector
    if scale_rule != "learned":
        raise GazegraphError(
            f'the scale rule "{scale_rule}" is for face, head and person, not "{name}". Omit it.'
        )
    kind, _, folder = name.partition(":")
    if kind == "detr":
        from gazegraph.detect.detr import THRESHOLD, Detr

        return WholeImageDetector(Detr(Path(folder).expanduser() if folder else None), THRESHOLD)
    return _imported(name)


def _compile(detector: Detector) -> None:
    graph = RoiGraph((8.0, 8.0), Settings())
    graph.add(32.0, 32.0)
    detect(np.zeros((64, 64, 3), np.uint8), detector, graph, cues=False)
    candidates(Votes(np.zeros((5, 2, 2), np.float32), (64, 64)), np.empty((0, 5)), None)


def _imported(name: str) -> Detector:
    source, _, attribute = name.rpartition(":")
    if not source:
        raise GazegraphError(
            f'there is no detector "{name}". Choose face, head, person or detr, or name your own '
            "as module:name or file.py:name."
        )
    # A module is looked for in the working folder, and a file's imports beside that file.
    folder = str(Path(source).resolve().parent if source.endswith(".py") else Path.cwd())
    if folder not in sys.path:
        sys.path.append(folder)
    try:
        names = runpy.run_path(source) if source.endswith(".py") else vars(import_module(source))
        own = names.get(attribute)
        own = own() if isinstance(own, type) else own
    except Exception as error:
        raise GazegraphError(
            f'the detector "{name}" cannot be loaded ({type(error).__name__}: {error}). '
            "Check its name, and that it runs in this Python."
        ) from error
    if isinstance(own, Detector):
        return own
    if not callable(own):
        raise GazegraphError(
            f'"{source}" has no function or detector "{attribute}". Check its name.'
        )
    return WholeImageDetector(own)

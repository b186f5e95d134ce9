"""The fixations.mat of the OSIE data set (Xu, Jiang, Wang, Kankanhalli and Zhao 2014)."""

from pathlib import Path

import numpy as np
import scipy.io

from gazegraph.errors import GazegraphError
from gazegraph.geometry import Stimulus
from gazegraph.inputs import TrialStart
from gazegraph.io import source
from gazegraph.io.options import ReadOptions
from gazegraph.io.tabular.rows import fixation_trial, fixations_of, running_sums, spans
from gazegraph.io.timeline import ImageRecording, one_after_another

_FIELDS = ("fix_x", "fix_y", "fix_duration")


def read(path: Path, options: ReadOptions) -> ImageRecording:
    damage = (scipy.io.matlab.MatReadError, ValueError, TypeError, IndexError, NotImplementedError)
    with source.damage_reported(path, *damage):
        stored = scipy.io.loadmat(path, variable_names=["fixations"], simplify_cells=True)
    try:
        viewings = [
            (str(scene["img"]), number, np.array([np.ravel(subject[f]) for f in _FIELDS], float))
            for scene in np.ravel(stored["fixations"])
            for number, subject in enumerate(np.ravel(scene["subjects"]), 1)
            if np.size(subject["fix_x"])
        ]
        x, y, duration_ms = np.hstack([values for _, _, values in viewings])
        if not (duration_ms >= 0).all():
            raise ValueError("a duration is missing")
    except (KeyError, TypeError, ValueError, IndexError):
        raise GazegraphError(
            f'"{path}" is not laid out like the fixations.mat of OSIE. Save its data as a table '
            "with the columns image, observer, index, x, y and duration_ms."
        ) from None
    firsts = np.concatenate([np.arange(values.shape[1]) == 0 for _, _, values in viewings])
    fixations = fixations_of(*running_sums(duration_ms / 1000, firsts), x, y)
    trials = [
        fixation_trial(
            TrialStart(0.0, Stimulus(image), f"s{number:02}", onsets_known=False),
            fixations[start:stop],
        )
        for (image, number, _), (start, stop) in zip(viewings, spans(firsts), strict=True)
    ]
    return ImageRecording(str(path), one_after_another(trials))

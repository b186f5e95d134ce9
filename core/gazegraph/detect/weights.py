"""The built-in detectors' files: plain arrays, named after the fields that they fill."""

from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

from gazegraph._utils.versioned import DAMAGE, load_arrays, save_arrays
from gazegraph.detect.cascade import FaceCascade
from gazegraph.detect.filters import Filters
from gazegraph.detect.focus import Prior
from gazegraph.detect.windows import Tuning, WindowDetector
from gazegraph.errors import GazegraphError

FORMAT = 1


def save(detector: WindowDetector, folder: Path) -> None:
    arrays = asdict(detector.prior) | asdict(detector.tuning)
    if isinstance(detector.scanner, Filters):
        arrays |= asdict(detector.scanner)
    save_arrays(folder / f"{detector.label}.npz", arrays, FORMAT)


def load(label: str, folder: Path) -> WindowDetector:
    path = folder / f"{label}.npz"
    try:
        stored = {name: a if a.ndim else a.item() for name, a in load_arrays(path, FORMAT).items()}

        def part(kind: Any) -> Any:
            return kind(*(stored[field.name] for field in fields(kind)))

        scanner = FaceCascade() if label == "face" else part(Filters)
        return WindowDetector(label, scanner, part(Prior), part(Tuning), folder=folder)
    except DAMAGE as error:
        raise GazegraphError(
            f'the detector "{path}" cannot be read ({error}). Install gazegraph again.'
        ) from error

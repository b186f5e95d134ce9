"""The built-in detectors' files: plain arrays, named after the fields that they fill."""

from dataclasses import asdict, fields
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from gazegraph._utils.files import replacing
from gazegraph.detect.cascade import FaceCascade
from gazegraph.detect.filters import Filters
from gazegraph.detect.focus import Prior
from gazegraph.detect.windows import Tuning, WindowDetector
from gazegraph.errors import GazegraphError

FORMAT = 1
SHIPPED = Path(__file__).with_name("trained")


def save(detector: WindowDetector, folder: Path) -> None:
    arrays = asdict(detector.prior) | asdict(detector.tuning)
    if isinstance(detector.scanner, Filters):
        arrays |= asdict(detector.scanner)
    with replacing(folder / f"{detector.label}.npz") as scratch:
        np.savez_compressed(scratch, format=FORMAT, **arrays)


def load(label: str, folder: Path) -> WindowDetector:
    path = folder / f"{label}.npz"
    try:
        with np.load(path, allow_pickle=False) as file:
            stored = {name: a if a.ndim else a.item() for name, a in file.items()}

        def part(kind: Any) -> Any:
            return kind(*(stored[field.name] for field in fields(kind)))

        if stored["format"] > FORMAT:
            raise GazegraphError(f'"{path}" was made by a newer gazegraph. Upgrade gazegraph.')
        scanner = FaceCascade() if label == "face" else part(Filters)
        return WindowDetector(label, scanner, part(Prior), part(Tuning))
    except (OSError, EOFError, ValueError, KeyError, BadZipFile) as error:
        raise GazegraphError(
            f'the detector "{path}" cannot be read ({error}). Install gazegraph again.'
        ) from error

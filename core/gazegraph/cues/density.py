"""Where people look, early and late, from small networks that run in NumPy.

One network reads DINOv2's features. Another of the same kind reads the pixels themselves, and so
needs no download.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gazegraph._utils.arrays import Floats32

PHASES = {"density_first": 0, "density_second": 1, "density_early": 2, "density_late": 5}
"""Each map's name, and the index of the first fixation that it stands for."""
WEIGHTS = Path(__file__).parent / "weights" / "density.npz"
_PHASE_SHARES = np.array([0.11, 0.11, 0.32, 0.46], np.float32)  # of the fixations in 3 s


def place_features(x: Floats32, y: Floats32) -> Floats32:
    """Describe places that run from -1 to 1 across the image, for the centre bias."""
    return np.stack([x, y, x * x, y * y], axis=-1)


def cell_centres(rows: int, columns: int) -> tuple[Floats32, Floats32]:
    """Return the x and y of a grid's cells, from -1 to 1 across the image."""
    x, y = (((2 * np.arange(n) + 1) / n - 1).astype(np.float32) for n in (columns, rows))
    return np.tile(x, (rows, 1)), np.tile(y[:, None], (1, columns))


@dataclass(frozen=True)
class _Convolution:
    kernel: Floats32
    """Rows x columns x inputs x outputs."""
    bias: Floats32
    stride: int
    dilation: int

    def __call__(self, maps: Floats32) -> Floats32:
        size, step = len(self.kernel), self.stride
        span = (size - 1) * self.dilation + 1
        pad = (span - step + 1) // 2
        padded = np.pad(maps, ((pad, pad), (pad, pad), (0, 0)))
        windows = sliding_window_view(padded, (span, span, maps.shape[2]))[:, :, 0]
        taps = windows[::step, ::step, :: self.dilation, :: self.dilation]
        summed: Floats32 = np.tensordot(taps, self.kernel, 3) + self.bias
        return summed


def _logits(layers: list[_Convolution], maps: Floats32) -> Floats32:
    """Run the convolutions, then a head that knows each cell's place and splits it in four."""
    *body, mix, head = layers
    for layer in body:
        found = np.maximum(layer(maps), 0)
        maps = maps + found if found.shape == maps.shape else found
    rows, columns = maps.shape[:2]
    placed = np.concatenate([maps, place_features(*cell_centres(rows, columns))], axis=-1)
    quarters = head(np.maximum(mix(placed), 0)).reshape(rows, columns, -1, 2, 2)
    return quarters.transpose(2, 0, 3, 1, 4).reshape(-1, 2 * rows, 2 * columns)


class Network:
    """One or more networks of one shape, whose logits are averaged."""

    def __init__(self, path: Path) -> None:
        with np.load(path) as file:
            stored = dict(file)
        self._members = [
            [
                _Convolution(stored[f"kernel{i}"][m].astype(np.float32), stored[f"bias{i}"][m], *s)
                for i, s in enumerate(stored["steps"].tolist())
            ]
            for m in range(len(stored["bias0"]))
        ]

    def logits(self, maps: Floats32) -> Floats32:
        """Return outputs x rows x columns, at twice the resolution of the last layer."""
        mean: Floats32 = np.mean([_logits(layers, maps) for layers in self._members], axis=0)
        return mean

    def __call__(self, maps: Floats32) -> dict[str, Floats32]:
        """Return a map for each phase and `density` for all together. Each averages 1."""
        logits = self.logits(maps)
        density = np.exp(logits - logits.max(axis=(1, 2), keepdims=True))
        density /= density.mean(axis=(1, 2), keepdims=True)
        overall = np.tensordot(_PHASE_SHARES, density, 1)
        return {"density": overall, **dict(zip(PHASES, density, strict=True))}


load_network = cache(Network)


def read_out(features: Floats32) -> dict[str, Floats32]:
    """Return the density maps for DINOv2's patch features, given as rows x columns x 384."""
    return load_network(WEIGHTS)(features)

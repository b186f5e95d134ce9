"""The synthetic tracker that the live and soak benchmarks share."""

import numpy as np
import pylsl

from gazegraph.geometry import Screen

SCREEN = Screen((1920, 1080), 40.0)


def gaze_info(rate_hz, source_id="benchmark"):
    info = pylsl.StreamInfo("benchmark", "Gaze", 3, rate_hz, "double64", source_id)
    info.set_channel_labels(["x", "y", "counter"])
    info.set_channel_types(["ScreenX", "ScreenY", "FrameNumber"])
    info.set_channel_units(["pixels", "pixels", "count"])
    return info


def viewer(seconds, rate_hz):
    """Return x and y of a viewer who looks at one of eight places every quarter of a second."""
    random = np.random.default_rng(0)
    places = random.uniform((100, 100), (1820, 980), (8, 2))
    looks = places[np.cumsum(random.integers(1, 8, 4 * seconds)) % 8]
    looks += random.normal(0, 15, looks.shape)
    return np.repeat(looks, rate_hz // 4, axis=0) + random.normal(0, 1, (seconds * rate_hz, 2))

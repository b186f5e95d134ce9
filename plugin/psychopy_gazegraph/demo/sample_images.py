"""Photographs for the demo and the examples, from those that scikit-image ships."""

from importlib.resources import files
from pathlib import Path

from gazegraph._utils.files import replacing

NAMES = ("astronaut.png", "chelsea.png", "coffee.png", "camera.png", "motorcycle_left.png")


def write_sample_images(folder: Path) -> list[Path]:
    """Copy the photographs into a folder, leaving alone any file that is there."""
    paths = [folder / name for name in NAMES]
    for path in paths:
        if not path.exists():
            with replacing(path) as scratch:
                scratch.write_bytes((files("skimage") / "data" / path.name).read_bytes())
    return paths

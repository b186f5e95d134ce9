"""Where the scanpath model would look on each image, worked out before an experiment starts."""

from gazegraph.images import ImageFolder, Picture
from gazegraph.simulation.eye import Look

Paths = dict[str, list[list[Look]]]
"""For each image's name, paths in shares of its width and height."""
_VIEWERS = 4
_LENGTH = 12


def model_paths(images: ImageFolder) -> Paths:
    from gazegraph.scanpath import Predictor  # slow to load, and most simulations do without it

    paths: Paths = {}
    for file in images.paths:
        picture = Picture(file)
        # The model on the pixels, since a simulator must start at once.
        predictor, (width, height) = Predictor.of(picture, compute_cues=False), picture.size
        paths[images.name(file)] = [
            [
                (f.x / width, f.y / height, f.duration_ms / 1000)
                for f in predictor.path(_LENGTH, seed)
            ]
            for seed in range(_VIEWERS)
        ]
    return paths

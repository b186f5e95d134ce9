"""The scanpath model's path for an image, to show beside its observers'."""

from gazegraph.scenes import Scene


def predicted_path(scene: Scene) -> list[complex]:
    raise NotImplementedError

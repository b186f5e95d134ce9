"""Signs that a study's input is not what the user thinks it is."""

from collections.abc import Iterator

from gazegraph.errors import GazegraphError
from gazegraph.images import ImageFolder
from gazegraph.pipeline.scene import Scene
from gazegraph.pipeline.viewing import Viewing


def image_doubts(scenes: dict[str, Scene], images: ImageFolder | None) -> Iterator[str]:
    """Name the images that are missing, unreadable, or not of the size that the gaze fits."""
    absent, askew = [], []
    for name, scene in scenes.items():
        if scene.picture is None:
            absent += [name] if name and images else []
            continue
        try:
            width, height = scene.picture.size
        except GazegraphError as error:
            scene.picture = None
            yield str(error)
            continue
        fixations = sum(len(viewing.fixations) for viewing in scene.viewings)
        if 2 * scene.pool.handles < fixations:
            askew.append(f'"{name}" ({width}x{height})')
    if images and absent:
        yield f'"{images.root}" lacks {len(absent)} of the images, such as "{absent[0]}".'
    if askew:
        yield (
            f"most fixations lie off {len(askew)} of the images, such as {askew[0]}. Check that "
            "these are the files that were shown, and --placement."
        )


def copy_doubts(viewings: list[Viewing]) -> Iterator[str]:
    """Name the pairs of files that hold the very same trials."""
    first_in: dict[object, str] = {}
    pairs: dict[tuple[str, str], None] = {}
    for viewing in viewings:
        ends = [(f.onset_s, f.x, f.y) for f in viewing.fixations[:1] + viewing.fixations[-1:]]
        other = first_in.setdefault((viewing.stimulus.image, *ends), viewing.source)
        if len(viewing.fixations) > 2 and other != viewing.source:
            pairs[other, viewing.source] = None
    for one, other in pairs:
        yield f'"{one}" and "{other}" hold the same gaze, which is counted twice. Is one a copy?'

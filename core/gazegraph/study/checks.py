"""Signs that a study's input is not what the user thinks it is."""

from collections.abc import Iterator

from gazegraph.errors import GazegraphError
from gazegraph.images import ImageFolder
from gazegraph.images.names import UNKNOWN_SCREEN
from gazegraph.pipeline.scene import Scene
from gazegraph.pipeline.trial import Trial
from gazegraph.study.clips import clip_notes


def image_notes(scenes: dict[str, Scene], images: ImageFolder | None) -> Iterator[str]:
    """Name the images that are missing, unreadable, or not of the size that the gaze fits."""
    absent, askew = [], []
    for name, scene in scenes.items():
        if scene.is_clip:
            continue
        if scene.picture is None:
            absent += [name] if name and images and not name.startswith(UNKNOWN_SCREEN) else []
            continue
        try:
            width, height = scene.picture.size
        except GazegraphError as error:
            scene.picture = None
            yield str(error)
            continue
        alone = [viewing for viewing in scene.viewings if len(viewing.trial.stimuli) == 1]
        fixations = sum(len(viewing.fixations) for viewing in alone)
        if 2 * sum(viewing.graph.handles for viewing in alone) < fixations:
            askew.append(f'"{name}" ({width}x{height})')
    if images and absent:
        yield f'"{images.root}" lacks {len(absent)} of the images, such as "{absent[0]}".'
    yield from clip_notes(scenes)
    if askew:
        yield (
            f"most fixations lie off {len(askew)} of the images, such as {askew[0]}. Check that "
            "these are the files that were shown, and --placement."
        )


def duplicate_file_notes(trials: list[Trial]) -> Iterator[str]:
    """Name the pairs of files that hold the very same trials."""
    first_in: dict[object, str] = {}
    pairs: dict[tuple[str, str], None] = {}
    for trial in trials:
        ends = [(f.onset_s, f.x, f.y) for f in trial.fixations[:1] + trial.fixations[-1:]]
        other = first_in.setdefault((trial.image, *ends), trial.source)
        if len(trial.fixations) > 2 and other != trial.source:
            pairs[other, trial.source] = None
    for one, other in pairs:
        yield f'"{one}" and "{other}" hold the same gaze, which is counted twice. Is one a copy?'

"""Which clip a stimulus shows."""

from dataclasses import replace

from gazegraph.geometry import Stimulus
from gazegraph.images import ImageFolder
from gazegraph.images.finding import file_of, with_file
from gazegraph.images.names import is_clip


def with_media(stimulus: Stimulus, images: ImageFolder | None, *, rename: bool = True) -> Stimulus:
    """Like `with_file`. A clip also gets its kind and the path of its file, or none."""
    stimulus = with_file(stimulus, images, rename=rename)
    if stimulus.kind != "clip" and not is_clip(stimulus.image):
        return stimulus
    if (path := file_of(stimulus, images)) is None:
        return replace(stimulus, kind="clip", path="")
    from gazegraph.clips.clip import open_clip  # PyAV is slow to load

    clip = open_clip(path)
    return replace(stimulus, kind="clip", path=str(clip.path), size=stimulus.size or clip.size)

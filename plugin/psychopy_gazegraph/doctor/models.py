"""Whether the image model can be had, and the stimuli are ready."""

from collections.abc import Iterator
from pathlib import Path

from gazegraph._utils.wording import counted
from gazegraph.clips.cache import find_motion
from gazegraph.clips.clip import open_clip
from gazegraph.cues import backbone
from gazegraph.cues.cache import find_cues
from gazegraph.images import ImageFolder, Picture
from psychopy_gazegraph.doctor.findings import Finding, ok, warning


def check_models(images: Path | None) -> Iterator[Finding]:
    stills: list[Path] = []
    if images is not None:
        folder = ImageFolder(images)
        stills = [path for path in folder.paths if find_cues(Picture(path)) is None]
        clips = [path for path in folder.clips if find_motion(open_clip(path)) is None]
        whole = f'{counted(len(folder.files), "file")} in "{images}"'
        if waiting := len(stills) + len(clips):
            yield warning(
                f"{waiting} of the {whole} would be prepared while the first participant waits. "
                f'Do it now: gazegraph prepare "{images}"'
            )
        else:
            yield ok(f"the {whole} {'are' if len(folder.files) > 1 else 'is'} prepared.")
        if not stills and not folder.clips:
            return  # their maps are all that the model is for
    try:
        backbone.load()
    except backbone.ModelUnavailable as error:
        yield warning(f"{error} Without it all gaze is recorded, but {backbone.WITHOUT_MODEL}")
    else:
        yield ok("the image model DINOv2 is on this computer.")

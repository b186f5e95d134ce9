"""`gazegraph prepare`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gazegraph.errors import GazegraphError
from psychopy_gazegraph.cli.studies import fail_for, progress

_OBJECTS = "Also find COCO's objects with DETR, so that ROIs are named dog, ball and so on."


def command(
    images: Annotated[
        Path, Argument(metavar="IMAGES", help="A folder of images and clips, or one.")
    ],
    objects: Annotated[bool, Option("--objects", help=_OBJECTS)] = False,
) -> None:
    """Compute the images' cue maps and the clips' motion, and store them beside the files."""
    from gazegraph._utils.folders import PREPARED
    from gazegraph.cues.cache import prepare
    from gazegraph.detect.prepared import prepare_objects
    from gazegraph.images import ImageFolder

    found = ImageFolder(images)
    paths, clips = found.paths, found.clips
    folders, failures = set(), []
    for path in clips:
        try:
            folders.add(_prepare_clip(path))
        except GazegraphError as error:
            failures.append(str(error))
    bad_clips = len(failures)
    for path in progress(paths, "Preparing", len(paths)) if paths else ():
        try:
            folders |= prepare(path) | (prepare_objects(path) if objects else set())
        except GazegraphError as error:
            if path.name not in str(error):  # the rest would fail alike
                raise
            failures.append(str(error))
    counts = {"clip": len(clips) - bad_clips, "image": len(paths) - len(failures[bad_clips:])}
    for kind, count in counts.items():
        if count:
            print(f"{count} {kind}s are prepared." if count > 1 else f"1 {kind} is prepared.")
    for folder in sorted(folders):
        if folder.name == PREPARED:
            print(f'Their maps are in "{folder}". Copy it along with the images.')
        else:
            print(
                f'The image folder cannot be written to, so their maps are in "{folder}", for this '
                "computer only. To use them on another, prepare a copy of the folder."
            )
    fail_for(failures, len(found.files), "files" if clips else "images")


def _prepare_clip(path: Path) -> Path:
    from gazegraph.clips import cache, clip, playable

    folder = cache.prepare(opened := clip.open_clip(path), progress)
    try:
        playable.check_upright(opened)
        doubt = playable.stalls(opened)
    except GazegraphError as error:
        doubt = str(error)
    if doubt:
        print(f"note: {doubt}")
    return folder

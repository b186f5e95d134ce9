"""`gazegraph prepare`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gazegraph.errors import GazegraphError
from psychopy_gazegraph.cli.studies import fail_for, progress

_OBJECTS = "Also find COCO's objects with DETR, so that ROIs are named dog, ball and so on."


def command(
    images: Annotated[Path, Argument(metavar="IMAGES", help="A folder of images, or one image.")],
    objects: Annotated[bool, Option("--objects", help=_OBJECTS)] = False,
) -> None:
    """Compute the images' cue maps, and store them beside the images."""
    from gazegraph._utils.folders import PREPARED
    from gazegraph.cues.cache import prepare
    from gazegraph.detect.prepared import prepare_objects
    from gazegraph.images import ImageFolder

    paths = ImageFolder(images).paths
    folders, failures = set(), []
    for path in progress(paths, "Preparing", len(paths)):
        try:
            folders |= prepare(path) | (prepare_objects(path) if objects else set())
        except GazegraphError as error:
            if path.name not in str(error):  # the rest would fail alike
                raise
            failures.append(str(error))
    if folders:
        print(f"{len(paths) - len(failures)} images are prepared.")
    for folder in sorted(folders):
        if folder.name == PREPARED:
            print(f'Their maps are in "{folder}". Copy it along with the images.')
        else:
            print(
                f'The image folder cannot be written to, so their maps are in "{folder}", for this '
                "computer only. To use them on another, prepare a copy of the folder."
            )
    fail_for(failures, len(paths), "images")

"""Matching the column `image` of a user's table to a study's images."""

from collections.abc import Collection, Iterable
from pathlib import Path

from gazegraph.errors import GazegraphError
from gazegraph.images.names import images_meant


def matched_images(file: Path, names: Iterable[str], images: Collection[str]) -> dict[str, str]:
    """Return the image of each name that has one. A name that fits several is refused."""
    meant = images_meant(dict.fromkeys(names), images)
    for name, found in meant.items():
        if len(found) > 1:
            raise GazegraphError(
                f'"{name}" in "{file}" could be "{found[0]}" or "{found[1]}". Write it in full.'
            )
    return {name: found[0] for name, found in meant.items() if found}

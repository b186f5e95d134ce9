"""Getting clips ready, so that no trial waits for one."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gazegraph.geometry import Stimulus

if TYPE_CHECKING:
    from gazegraph.io.regions import RoiFile


def announced(items: Iterable[Any], description: str, total: int) -> Iterable[Any]:
    from rich.progress import track

    return track(items, description.replace("[", "("), total)


def get_ready(path: Path, name: str = "", rois: "RoiFile | None" = None) -> None:
    """Work out a clip's motion, and follow its ROIs. What is wrong with it is raised now."""
    from gazegraph.clips.cache import get_motion
    from gazegraph.clips.clip import open_clip
    from gazegraph.clips.graph import warm

    clip = open_clip(path)
    warm(get_motion(clip, announced))
    if rois is not None:
        shown = Stimulus(name or path.name, clip.size, path=str(clip.path), kind="clip")
        rois.follow_ahead(shown, announced)

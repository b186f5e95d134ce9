"""Grouping a study's viewings by image, and pooling their ROIs."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PureWindowsPath

from gazegraph.images import ImageFolder, Picture
from gazegraph.images.names import name_parts
from gazegraph.pipeline.scene import Scene
from gazegraph.pipeline.viewing import Viewing
from gazegraph.rois.graph import RoiGraph


def pool_scenes(viewings: list[Viewing], images: ImageFolder | None) -> dict[str, Scene]:
    """Bin each image's fixations afresh, in the order of `viewings`."""
    _spell_alike(viewings)
    _tell_namesakes_apart(viewings)
    return {
        image: Scene(image, _picture(group, images), _pool(group), group)
        for image, group in sorted(_by_image(viewings).items())
    }


def _by_image(viewings: list[Viewing]) -> dict[str, list[Viewing]]:
    groups = defaultdict(list)
    for viewing in viewings:
        groups[viewing.stimulus.image].append(viewing)
    return groups


def _spell_alike(viewings: list[Viewing]) -> None:
    """Give one name to a file that Windows or macOS opened as Cat.JPG and as cat.jpg."""
    names: dict[object, str] = {}
    for viewing in viewings:
        if (stimulus := viewing.stimulus).path:
            key = name_parts(stimulus.image), stimulus.file_bytes
            viewing.stimulus = replace(stimulus, image=names.setdefault(key, stimulus.image))


def _tell_namesakes_apart(viewings: list[Viewing]) -> None:
    """Rename different images that share a name, as happy/1.jpg and sad/1.jpg do."""
    for image, group in _by_image(viewings).items():
        stimuli = {viewing.stimulus for viewing in group}
        folders = {PureWindowsPath(s.path).parent.name for s in stimuli if s.path}
        by_folder = len(folders) > 1 and len({s.file_bytes for s in stimuli if s.path}) > 1
        by_size = len({s.extent for s in stimuli if s.extent}) > 1
        for viewing in group if image and (by_folder or by_size) else ():
            stimulus, name = viewing.stimulus, image
            if by_folder and stimulus.path:
                name = "/".join(PureWindowsPath(stimulus.path).parts[-2:])
            elif by_size and stimulus.extent:
                name = f"{image} ({stimulus.extent[0]:g}x{stimulus.extent[1]:g})"
            viewing.stimulus = replace(stimulus, image=name)


def _picture(group: list[Viewing], images: ImageFolder | None) -> Picture | None:
    stimulus = group[0].stimulus
    if images is not None and (found := images.find(stimulus.image)) is not None:
        return Picture(found, stimulus.upright)
    for shown in {viewing.stimulus: None for viewing in group if viewing.stimulus.path}:
        path = Path(shown.path)
        with suppress(OSError):  # it may be gone, or in another user's folder
            if path.stat().st_size == shown.file_bytes:
                return Picture(path, shown.upright)
    return None


def _pool(group: list[Viewing]) -> RoiGraph:
    first = next((viewing for viewing in group if viewing.graph.size), group[0])
    pool = RoiGraph(first.graph.px_per_degree, first.settings, first.graph.size)
    for viewing in group:
        viewing.pool = pool
        handle: int | None = None
        for fixation in viewing.fixations:
            previous, handle = handle if fixation.linked else None, None
            if fixation.roi is not None:
                handle = pool.add(fixation.x, fixation.y, fixation.duration_s, previous)[0]
            fixation.pool_handle = handle
    return pool

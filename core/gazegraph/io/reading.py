"""One way in for every format."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import cast
from unicodedata import normalize

from gazegraph.errors import GazegraphError
from gazegraph.geometry import Screen, Stimulus
from gazegraph.images import ImageFolder, Picture
from gazegraph.inputs import Fixation, Input, Samples, TrialStart
from gazegraph.io import formats, source
from gazegraph.io.options import ReadOptions
from gazegraph.io.placement import place
from gazegraph.io.recording import Recording
from gazegraph.io.timeline import ImageRecording
from gazegraph.settings import Settings


def read(path: Path | str, options: ReadOptions | None = None) -> Recording:
    """Read a recording in any known format, and complete it from the user's options."""
    path = Path(path)
    try:
        return _read(path, options or ReadOptions())
    except GazegraphError as error:
        if path.name in str(error):
            raise
        raise GazegraphError(f'"{path}": {error}') from error


def _read(path: Path, options: ReadOptions) -> Recording:
    if not (head := source.head(path)):
        raise GazegraphError(f'"{path}" is empty. Copy or export it again.')
    if source.suffix(path) == ".edf":
        raise GazegraphError(f'"{path}" is binary. Convert it to ASC with SR Research\'s edf2asc.')
    if name := formats.of_file(path) or formats.of_head(head):
        recording: Recording = import_module(f"gazegraph.io.{name}").read(path, options)
    else:
        recording = _read_table(path, options)
    recording.screen = options.screen.filled_from(recording.screen)
    named = recording.observer or options.observer or source.stem(path)
    recording.observer = normalize("NFC", named)
    _complete_trials(recording, options)
    _choose_fixations(recording, options)
    return recording


def _read_table(path: Path, options: ReadOptions) -> Recording:
    from gazegraph.io.tabular.table import Table

    table = Table.open(path, lambda keys: bool(formats.of_table(keys, options.columns)))
    name = formats.of_table(table.keys, options.columns)
    if name == "scene_camera":
        raise GazegraphError(
            f'"{path}" gives gaze in a scene camera, not on the screen. Map it to a surface with '
            "the Marker Mapper of Pupil Cloud, and give that export."
        )
    if name and not len(table):
        raise GazegraphError(f'"{path}" has a header but no rows. Export it again.')
    reader = import_module(f"gazegraph.io.{name or formats.PLAIN}")
    return cast(Recording, reader.read(table, options))


def with_file(stimulus: Stimulus, images: ImageFolder | None) -> Stimulus:
    """Return the stimulus with the name and the size of its file, if that is among the images."""
    path = images.find(stimulus.image) if images and stimulus.image else None
    if images is None or path is None:
        return stimulus
    try:
        size, upright = Picture(path, stimulus.upright).size, stimulus.upright
    except GazegraphError:  # the gaze is good, as it is where the file is missing
        return replace(stimulus, image=images.name(path))
    if stimulus.size not in (None, size) and stimulus.size == Picture(path, upright=False).size:
        upright = False
    return replace(stimulus, image=images.name(path), size=stimulus.size or size, upright=upright)


def _complete_trials(recording: Recording, options: ReadOptions) -> None:
    in_image_pixels = isinstance(recording, ImageRecording)

    @cache
    def completed(given: Stimulus) -> Stimulus:
        stimulus = with_file(given, options.images)
        # A live run has placed each image whose size it knew.
        settled = in_image_pixels or (recording.settings is not None and given.size is not None)
        if settled and options.placement is None:
            return stimulus
        return place(stimulus, options.placement, recording.screen)

    add_regions = _region_adder(options, recording.screen)
    inputs: list[Input] = recording.inputs
    for at, item in enumerate(inputs):
        if isinstance(item, TrialStart):
            stimulus = completed(item.stimulus)
            inputs[at] = add_regions(
                item if stimulus == item.stimulus else replace(item, stimulus=stimulus)
            )
    if options.rois and not any(isinstance(item, TrialStart) for item in inputs):
        implied = [item for item in recording.by_time() if isinstance(item, TrialStart)]
        inputs[:0] = map(add_regions, implied[:1])


def _region_adder(options: ReadOptions, screen: Screen) -> Callable[[TrialStart], TrialStart]:
    if options.rois is None:
        return lambda start: start
    from gazegraph.io.regions import read_regions

    regions_on = cache(read_regions(options.rois, options.images).on)

    def add(start: TrialStart) -> TrialStart:
        shown = start.stimulus.image or start.stimulus.extent
        added = regions_on(start.stimulus if shown else Stimulus(size=screen.size_px))
        by_name = {region.name: region for region in (*start.regions, *added)}
        return replace(start, regions=tuple(by_name.values()))

    return add


def _choose_fixations(recording: Recording, options: ReadOptions) -> None:
    """Make the recording's settings say where its fixations come from."""
    kinds = set(map(type, recording.inputs))
    if options.fixations == "tracker" and Samples in kinds:
        if Fixation not in kinds:
            raise GazegraphError(
                f'"{recording.source}" has no fixations from the tracker. Leave out '
                "--fixations tracker, and they are detected in its samples."
            )
        recording.settings = replace(recording.settings or Settings(), fixations="tracker")

"""One way in for every format."""

from dataclasses import replace
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import cast
from unicodedata import normalize

from gazegraph.clips.finding import with_media
from gazegraph.errors import GazegraphError
from gazegraph.geometry import Stimulus
from gazegraph.inputs import Fixation, Samples, StimulusOn, TrialStart
from gazegraph.io import formats, source
from gazegraph.io.clip_times import check_clip_times
from gazegraph.io.labels import relabel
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
        raise GazegraphError(error.about(path)) from error


def _read(path: Path, options: ReadOptions) -> Recording:
    if not (head := source.head(path)):
        raise GazegraphError(f'"{path}" is empty. Copy or export it again.')
    if source.suffix(path) == ".edf" and head.startswith(formats.EEG):
        raise GazegraphError(f'"{path}" is in the European Data Format of EEG, and holds no gaze.')
    if source.suffix(path) == ".edf":
        raise GazegraphError(f'"{path}" is binary. Convert it to ASC with SR Research\'s edf2asc.')
    if name := formats.of_file(path) or formats.of_head(head):
        recording: Recording = import_module(f"gazegraph.io.{name}").read(path, options)
    else:
        name, recording = _read_table(path, options)
    recording.notes += formats.unused_options(name, options)
    if name in formats.BY_SUFFIX.values() or name == formats.BIDS:
        relabel(recording, options.columns)
    recording.screen = options.screen.filled_from(recording.screen)
    named = recording.observer or options.observer or source.stem(path)
    recording.observer = normalize("NFC", named)
    _complete_trials(recording, options)
    check_clip_times(recording)
    _choose_fixations(recording, options)
    return recording


def _read_table(path: Path, options: ReadOptions) -> tuple[str, Recording]:
    """Return the name of the table's reader, and what that makes of it."""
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
    return name or formats.PLAIN, cast(Recording, reader.read(table, options))


def _complete_trials(recording: Recording, options: ReadOptions) -> None:
    in_image_pixels = isinstance(recording, ImageRecording)

    @cache
    def completed(given: Stimulus) -> Stimulus:
        stimulus = with_media(given, options.images, rename=recording.first_trial is None)
        # A live run has placed each image whose size it knew.
        settled = in_image_pixels or (recording.settings is not None and given.size is not None)
        if (settled and options.placement is None) or (given.name and given.rect):
            return stimulus
        return place(stimulus, options.placement, recording.screen)

    for at, item in enumerate(recording.inputs):
        if isinstance(item, TrialStart):
            recording.inputs[at] = item.with_pictures(completed)
        elif isinstance(item, StimulusOn) and item.stimulus.is_picture:
            recording.inputs[at] = replace(item, stimulus=completed(item.stimulus))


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
    elif recording.settings is not None and "fixations" in options.stated:
        recording.settings = replace(recording.settings, fixations=options.fixations)

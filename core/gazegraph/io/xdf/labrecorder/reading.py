"""Choosing a file's gaze and markers, and merging them into a recording."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from gazegraph.clocks import strays
from gazegraph.clocks.gaze import LATE_S
from gazegraph.errors import GazegraphError
from gazegraph.inputs import Fault, Fixation, Timed, TrialEnd, TrialStart
from gazegraph.io.markers import MarkerReader, no_match, row_text
from gazegraph.io.options import ReadOptions
from gazegraph.io.recording import Recording
from gazegraph.io.source import damage_reported
from gazegraph.io.timeline import after_s, in_order
from gazegraph.io.xdf.labrecorder.timing import Epoch, marker_times, repaired
from gazegraph.io.xdf.streams import Rows, Stream, damage_notes, indexed, mapped
from gazegraph.trackers import decoder_for
from gazegraph.trackers.choice import choose_gaze, choose_markers, is_markers
from gazegraph.trackers.decoder import joined, unused_coordinates, wrong_units
from gazegraph.trackers.matching import EVENT_STREAM


def read(path: Path, options: ReadOptions) -> Recording:
    """Return the gaze with raw timestamps and clock offsets applied. Nothing is dejittered."""
    with damage_reported(path, ValueError, KeyError), mapped(path) as data:
        try:
            file = indexed(data)
            recording = _recording(str(path), list(file.streams.values()), options)
        except GazegraphError as error:
            raise GazegraphError(f'in "{path}", {error.with_flags}') from error
    recording.notes += damage_notes(path, file.closed, file.damaged)
    return recording


def _texts(rows: Rows) -> list[str]:
    return [row_text(row) for row in rows.values]


def _messages(texts: Sequence[str], times_s: Sequence[float], options: ReadOptions) -> list[Timed]:
    reader = MarkerReader(options, options.screen, None)
    timed = sorted(zip(times_s, texts, strict=True), key=lambda pair: pair[0])
    found = (message for time_s, text in timed for message in reader.parse(text, time_s))
    return [message for message in found if isinstance(message, Timed)]


def _has_trials(stream: Stream, options: ReadOptions) -> bool:
    texts = list(set(_texts(stream.rows())))
    return any(isinstance(m, TrialStart) for m in _messages(texts, [0.0] * len(texts), options))


def _gaze_stream(streams: list[Stream], options: ReadOptions) -> Stream:
    """Choose among the streams that hold samples, and only then among all, for the message."""
    try:
        chosen = choose_gaze([stream.description for stream in streams if stream.spans], options)
    except GazegraphError:
        if all(stream.spans for stream in streams):
            raise
        chosen = choose_gaze([stream.description for stream in streams], options)
    return next(stream for stream in streams if stream.description is chosen)


def _marker_stream(streams: list[Stream], options: ReadOptions) -> Stream | None:
    offered = [
        stream
        for stream in streams
        if stream.description.name != EVENT_STREAM
        and (stream.description.is_text or is_markers(stream.description))
    ]
    cutting = [stream for stream in offered if _has_trials(stream, options)]
    if options.trial_start and offered and not cutting and not options.markers:
        seen = (text for stream in offered for text in _texts(stream.rows()))
        raise GazegraphError(no_match(options, seen))
    if not options.markers:
        marking = cutting or [stream for stream in offered if is_markers(stream.description)]
        if len(marking) == 1:
            return marking[0]
        streams = cutting or streams
    chosen = choose_markers([stream.description for stream in streams], options)
    return next((stream for stream in streams if stream.description is chosen), None)


def _faults(epochs: Sequence[Epoch], markers: Sequence[Timed]) -> list[Fault]:
    """Flag each mended clock where it begins, and in each trial that it had to be guessed for."""
    starts_s = [marker.time_s for marker in markers if isinstance(marker, TrialStart)]
    return [
        Fault(time_s, epoch.fault)
        for epoch in epochs
        if epoch.fault
        for time_s in (epoch.first_s + epoch.shift_s, *starts_s)
        if epoch.first_s + epoch.shift_s <= time_s <= epoch.last_s + epoch.shift_s
    ]


def _recording(source: str, streams: list[Stream], options: ReadOptions) -> Recording:
    gaze = _gaze_stream(streams, options)
    name, marking = gaze.description.name, _marker_stream(streams, options)
    screen = options.screen.filled_from(marking.description.screen) if marking else options.screen
    screen = screen.filled_from(gaze.description.screen)
    every = gaze.rows()
    decoder = decoder_for(gaze.description, options, screen)
    # A fixation's stamp is its onset or its end, and may lie well before the last one's.
    of_samples = "samples" in decoder.gives
    keep = ~strays.wild(every.stamp_s, back_s=strays.JITTER_S if of_samples else LATE_S)
    rows = every if keep.all() else Rows(every.stamp_s[keep], every.values[keep], every.place[keep])
    if not len(rows.stamp_s):
        raise GazegraphError(f'stream "{name}" holds no samples. Check that the tracker was on.')
    sent = marking.rows() if marking else None
    time_s, epochs = repaired(rows, gaze, streams, keep_own_clock=sent is None)
    markers: list[Timed] = []
    if marking and sent:
        texts = _texts(sent)
        near_s = time_s[np.minimum(np.searchsorted(rows.place, sent.place), len(time_s) - 1)]
        markers = _messages(texts, marker_times(sent, marking, epochs, near_s).tolist(), options)
        starts_s = [marker.time_s for marker in markers if isinstance(marker, TrialStart)]
        if options.trial_start and not starts_s:
            raise GazegraphError(no_match(options, texts))
        if starts_s and (starts_s[0] > time_s.max() or markers[-1].time_s < time_s[0] - 60):
            raise GazegraphError(
                f"the trial markers lie {abs(starts_s[0] - time_s[0]):,.0f} s from the gaze of "
                f'"{name}", and nothing in the file ties their clocks together. Record this '
                "tracker with gazegraph listen, or have its sender stamp with LSL's clock."
            )
    markers += _faults(epochs, markers)
    markers += strays.faults(time_s, ~keep)
    decoder.preview(time_s, rows.values)
    decoded = [*decoder.decode(time_s, rows.values), *decoder.flush()]
    whole = [f for f in decoded if isinstance(f, Fixation) and f.offset_s >= f.onset_s]
    samples = joined(decoded)
    if doubt := wrong_units(decoded, options.coordinates):
        raise GazegraphError(f'stream "{name}" {doubt}')
    if samples is not None and not any(isinstance(m, TrialStart | TrialEnd) for m in markers):
        markers += [TrialStart(float(samples.time_s[0])), TrialEnd(after_s(samples.time_s))]
    notes = unused_coordinates(name, decoder, options)
    return Recording(source, in_order(markers, samples, whole), screen, notes=notes)

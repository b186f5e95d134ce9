"""Gives a recording's raw samples and journal back as the inputs that the live run had."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from gazegraph.clocks.gaze import LATE_S
from gazegraph.errors import GazegraphError
from gazegraph.geometry import Screen
from gazegraph.inputs import WHOLE_RUN, Fault, Finding, Input, Samples, TrialEnd, TrialStart
from gazegraph.io.formats import OWN_RECORDING, unused_options
from gazegraph.io.markers import MarkerReader, check_patterns, no_match
from gazegraph.io.options import ReadOptions
from gazegraph.io.recording import Recording
from gazegraph.io.xdf.contents import Contents, is_recording, load
from gazegraph.io.xdf.layout import Checkpoint, Entry, Flush, Marker, Rows
from gazegraph.io.xdf.migration import migrated
from gazegraph.io.xdf.streams import damage_notes
from gazegraph.settings import StreamOptions
from gazegraph.trackers import Decoder, decoder_for
from gazegraph.trackers.decoder import unused_coordinates, wrong_units

_PIECE_ROWS = 1 << 16
"""Decoding copies its rows, and a piece this long stays in the processor's cache."""


class LiveRecording(Recording):
    def by_time(self) -> Iterator[Input]:
        """Leave out the trial that stood in for the markers, if they came after all."""
        markers = [item for item in self.inputs if isinstance(item, TrialStart | TrialEnd)]
        if len({marker.slot == WHOLE_RUN for marker in markers}) < 2:
            return super().by_time()
        inputs = [
            replace(item, viewing=item.viewing - 1) if isinstance(item, Finding) else item
            for item in self.inputs
            if getattr(item, "slot", "") != WHOLE_RUN
        ]
        return Recording(self.source, inputs).by_time()


def read(path: Path, options: ReadOptions | None = None) -> Recording:
    """Read an XDF file. Options that say how to read gaze or markers go before the live run's."""
    path, options = Path(path), options or ReadOptions()
    if not is_recording(path):
        from gazegraph.io.xdf import labrecorder  # which is built on this package

        return labrecorder.read(path, options)
    check_patterns(options)
    contents = load(path)
    setup = contents.setup
    screen = options.screen.filled_from(setup.screen)
    journal = migrated(contents.journal if contents.closed else _with_tail(contents), setup)
    if options.trial_start:
        journal = list(_cut_anew(journal, MarkerReader(options, screen, options.images)))
        if not any(isinstance(e, TrialStart) and e.slot != WHOLE_RUN for e in journal):
            texts = (e.text for e in contents.journal if isinstance(e, Marker))
            raise GazegraphError(f'in "{path}", {no_match(options, texts)}')
    decoding = _decoding(setup.options, options)
    inputs = list(_inputs(journal, contents, decoding, screen))
    if doubt := wrong_units(inputs, decoding.coordinates):
        raise GazegraphError(f'in "{path}", the stream {doubt}')
    if not contents.closed:
        last_s = next(filter(math.isfinite, map(_last_time_s, reversed(inputs))), 0.0)
        inputs.append(Fault(last_s, "recording_cut"))
    recording = LiveRecording(
        str(path), inputs, screen, setup.observer, setup.settings, setup.first_trial
    )
    recording.notes += damage_notes(path, contents.closed, contents.damaged)
    recording.notes += unused_options(OWN_RECORDING, options)
    for number in {entry.stream for entry in journal if isinstance(entry, Rows)}:
        if options.coordinates and (stream := contents.streams.get(number)):
            decoder = decoder_for(stream.description, decoding, screen)
            recording.notes += unused_coordinates(stream.description.name, decoder, options)
    return recording


def _decoding(live: StreamOptions, given: ReadOptions) -> StreamOptions:
    names, default = ("profile", "coordinates", "eye", "fixations"), StreamOptions()
    changed = [n for n in names if n in given.stated or getattr(given, n) != getattr(default, n)]
    return replace(live, **{name: getattr(given, name) for name in changed})


def _last_time_s(item: Input) -> float:
    if isinstance(item, Samples):
        return float(item.time_s[-1]) if len(item.time_s) else math.nan
    return item.onset_s if isinstance(item, tuple) else getattr(item, "time_s", math.nan)


def _with_tail(contents: Contents) -> list[Entry]:
    """Add the samples of which the journal had not yet told, for as long as their stamps go on."""
    journal = contents.journal
    fed = [entry for entry in journal if isinstance(entry, Rows)]
    usable = [rows for rows in fed if rows.offset_s is not None and rows.stream == fed[-1].stream]
    if not usable or (stream := contents.streams.get(fed[-1].stream)) is None:
        return journal
    last, start, stamps_s = usable[-1], fed[-1].stop, stream.rows["stamp_s"]
    steps_s = np.diff(np.concatenate([stamps_s[last.stop - 1 : last.stop], stamps_s[start:]]))
    count = int(np.logical_and.accumulate(abs(steps_s) <= LATE_S).sum())
    return [*journal, replace(last, start=start, stop=start + count), Flush(last.stream)]


def _cut_anew(journal: list[Entry], reader: MarkerReader) -> Iterator[Entry]:
    entries = iter(journal)
    for entry in entries:
        if isinstance(entry, Marker):
            list(islice(entries, entry.messages))
            yield from reader.parse(entry.text, entry.time_s)
        else:
            yield entry


def _inputs(
    journal: list[Entry], contents: Contents, options: StreamOptions, screen: Screen
) -> Iterator[Input]:
    decoders: dict[int, Decoder] = {}
    for entry in journal:
        if isinstance(entry, Flush):
            yield from decoders[entry.stream].flush() if entry.stream in decoders else ()
        elif isinstance(entry, Rows):
            if entry.offset_s is None or (stream := contents.streams.get(entry.stream)) is None:
                continue
            if entry.stream not in decoders:
                decoders[entry.stream] = decoder_for(stream.description, options, screen)
                decoders[entry.stream].preview(stream.rows["stamp_s"], stream.rows["values"])
            for start in range(entry.start, entry.stop, _PIECE_ROWS):
                rows = stream.rows[start : min(start + _PIECE_ROWS, entry.stop)]
                if contents.damaged:
                    rows = rows[rows["stamp_bytes"] == 8]
                times_s = rows["stamp_s"] + entry.offset_s
                yield from decoders[entry.stream].decode(times_s, rows["values"])
        elif not isinstance(entry, Marker | Checkpoint):
            yield entry

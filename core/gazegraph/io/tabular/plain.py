"""Plain tables of samples or of fixations, under our column names or the user's own."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from gazegraph._utils.arrays import Bools, Floats, Ints
from gazegraph.coordinates import Axes, axes, coordinates_name
from gazegraph.errors import GazegraphError
from gazegraph.inputs import ClipTime, Samples
from gazegraph.io.clip_times import timed_by_rows
from gazegraph.io.labels import LABELS
from gazegraph.io.options import ReadOptions
from gazegraph.io.recording import Recording
from gazegraph.io.tabular.columns import renamed, with_variables
from gazegraph.io.tabular.header import key
from gazegraph.io.tabular.rows import (
    Labels,
    fixation_trial,
    fixations_of,
    running_sums,
    sample_trials,
    spans,
    unshuffled,
)
from gazegraph.io.tabular.several_images import as_one, regrouped, whole_trials
from gazegraph.io.tabular.spellings import respelled
from gazegraph.io.tabular.table import Table
from gazegraph.io.tabular.trial_times import marker_columns, on_trial_clock, with_marks
from gazegraph.io.timeline import ImageRecording, Trial, interval_s, one_after_another
from gazegraph.trackers.lost import blanked, in_pixels

_SLOWEST_S = 0.08
"""Samples usually follow each other sooner than this, and fixations later."""
_DURATIONS = ("duration", "dur", "fix_duration", "fixation_duration")
_SEVERAL_IMAGES = (
    "where the image changes within a trial, each image has a viewing in that one trial. If they "
    "are trials of their own, give each its own number under trial."
)
OVERLAP_S = 0.002
"""Rounded onsets and durations may overlap by this much."""


def read(table: Table, options: ReadOptions) -> Recording:
    table = renamed(table, options.columns)
    table = _without_words(replace(table, keys=respelled(table.keys)), options.columns)
    time, duration = table.timed("time"), table.timed("duration")
    if not ("x" in table and "y" in table and (time or duration)):
        raise GazegraphError(_lacking(table))
    labels = _labels(_one_eye(table, options.eye))
    used = {"", "x", "y", "pupil", *LABELS, *(["eye"] if _names_eyes(table) else [])}
    if time and not _are_fixations(labels, time, duration):
        labels, trials = _sample_trials(labels, time, options)
        rows = [np.arange(*span) for span in spans(labels.changes())]
        used.add(time)
    else:
        trials, rows = fixation_trials(labels, *_positions(labels.table, options))
        onset = table.timed("onset", "time") if trials[0].start.onsets_known else ""
        used |= {"index", onset, duration}
    media = table.timed("media")
    media_s = labels.table.seconds(media, required=False) if media else None
    by_trial = None if media_s is None else [media_s[own] for own in rows]
    trials = timed_by_rows(trials, by_trial, options.images)
    on_clip = [any(isinstance(marker, ClipTime) for marker in t.markers) for t in trials]
    if any(on_clip):
        used.add(media)
    # The further columns of our own table of fixations are results, which are made anew.
    is_ours = "viewing_roi" in table
    spare = set() if is_ours else set(table.keys) - used
    trials, unused = with_variables(trials, labels.table, rows, spare)
    # In our own table the image is the one that a fixation lay on, and x and y are in its pixels.
    groups = [] if is_ours else whole_trials(trials)
    if several := sum(len(group) > 1 for group in groups):
        trials = [as_one([trials[at] for at in group]) for group in groups]
        rows, unused = regrouped(groups, rows, unused)
    aligned = on_trial_clock(trials)
    trials = with_marks(aligned or trials, labels.table, rows)
    marking = marker_columns(table) if trials[0].start.onsets_known else ()
    marked = [table.name(column) for column in marking if column]
    notes = []
    if names := ", ".join(f'"{name}"' for name in unused if name not in marked):
        notes.append(f"these columns change within a trial, and are not used: {names}.")
    if several:
        notes.append(_SEVERAL_IMAGES)
    if options.eye != "both" and not _names_eyes(table):
        notes.append('--eye is not used for a table that has no L or R under "eye".')
    # All other coordinates are measured against the screen.
    on_image = coordinates_name(options.coordinates or "pixels") == "pixels"
    kind = ImageRecording if on_image else Recording
    inputs, own_clock = one_after_another(trials), bool(aligned) or (all(on_clip) and not media)
    return kind(str(table.path), inputs, notes=notes, varying=unused, trial_clock=own_clock)


def _labels(table: Table) -> Labels:
    return Labels(table, *LABELS)


def _without_words(table: Table, columns: Mapping[str, str]) -> Table:
    """Make further columns of those that have one of our names, but no number in them."""
    spare = [table.first("pupil"), table.timed("onset")]
    time, duration = table.timed("time"), table.timed("duration")
    if time and duration:
        spare.append(time if "index" in table and table.has_numbers(duration) else duration)
    named = set(map(key, columns))
    words = {k for k in spare if k and k not in named and not table.has_numbers(k)}
    return replace(table, keys=[f"{k}_text" if k in words else k for k in table.keys])


def _sample_trials(labels: Labels, time: str, options: ReadOptions) -> tuple[Labels, list[Trial]]:
    table, time_s = labels.table, labels.table.seconds(time)
    if (order := unshuffled(labels, time_s)) is not None:
        table, time_s = table.take(order), time_s[order]
        labels = _labels(table)
    if "eye" in table and (table.changes("eye") & (np.diff(time_s) == 0)).sum() > len(table) / 4:
        raise GazegraphError(
            f'"{table.path}" has rows for each eye. Write L and R under "{table.name("eye")}", and '
            "give --eye left or right."
        )
    samples = Samples(time_s, *_positions(table, options), _pupil(table))
    trials = sample_trials(labels, samples, time)
    check_rate(table, time, trials)
    return labels, trials


def _names_eyes(table: Table) -> bool:
    return bool(table.among(table.first("eye"), "left", "l", "right", "r").any())


def _one_eye(table: Table, eye: str) -> Table:
    """Keep the chosen eye's rows, where a table has rows for each eye of one observer."""
    column = table.first("eye")
    left, right = (table.among(column, side, side[0]) for side in ("left", "right"))
    if eye != "both" and (left.any() or right.any()):
        chosen = {"left": left, "right": right}.get(eye)
        if chosen is None or not chosen.any():
            raise GazegraphError(f'"{table.path}" has no rows of the eye "{eye}". Check --eye.')
        return table.where(chosen)
    switches = (left[1:] & right[:-1]) | (right[1:] & left[:-1])
    if switches.any() and (switches & ~_labels(table).changes()[1:]).any():
        raise GazegraphError(f'"{table.path}" has rows for each eye. Give --eye left or right.')
    return table


def _pupil(table: Table) -> Floats | None:
    if "pupil" not in table:
        return None
    pupil = table.numbers("pupil")
    return np.where(pupil > 0, pupil, np.nan)


def _unitless(table: Table, bare: str) -> str:
    ours = "duration" if bare in _DURATIONS else "time"
    return (
        f'"{table.path}" does not say in which unit "{table.name(bare)}" is. Give --columns '
        f'"{ours}_ms={table.name(bare)}", or the same with {ours}_s, {ours}_us or {ours}_ns.'
    )


def _lacking(table: Table) -> str:
    bare = table.first("time", "timestamp", "t", *_DURATIONS)
    if bare and "x" in table and "y" in table:
        return _unitless(table, bare)
    return (
        f'"{table.path}" has the columns {table.listing()}, but samples need time_s, x and y, and '
        "fixations need x, y and duration_ms. Name yours, as in --columns time_ms=Time,x=GX,y=GY."
    )


def _positions(table: Table, options: ReadOptions) -> tuple[Floats, Floats]:
    x, y = table.numbers("x"), table.numbers("y")
    as_pixels = blanked(x, y, Axes())
    reach = np.maximum(*map(np.abs, as_pixels))
    reach = reach[reach > 0]
    usual = float(np.median(reach)) if len(reach) else math.nan
    if not options.coordinates:
        if usual <= 1.5:
            raise GazegraphError(
                f'x and y in "{table.path}" are too small to be pixels. Say what they are, as in '
                "--coordinates normalized --screen-px WxH."
            )
        return as_pixels
    if usual > 10 and coordinates_name(options.coordinates).startswith(("normalized", "height")):
        raise GazegraphError(
            f'x and y in "{table.path}" reach about {usual:.0f}, which is too far for '
            f"--coordinates {options.coordinates}. If they are pixels, read this file without it."
        )
    return in_pixels(x, y, axes(options.coordinates, options.screen))


def _are_fixations(labels: Labels, time: str, duration: str) -> bool:
    """Tell fixations with their onsets from samples that repeat the length of their event."""
    table = labels.table
    if not (duration or "duration" in table):
        return False
    order = np.argsort(labels.viewings(), kind="stable")
    steps_s = np.abs(np.diff(table.seconds(time)[order], prepend=0))[~labels.changes(order)]
    apart = not steps_s.any() or np.median(steps_s[steps_s > 0]) > _SLOWEST_S
    if apart and not duration:
        raise GazegraphError(_unitless(table, "duration"))
    return bool(apart)


def check_rate(table: Table, time: str, trials: list[Trial]) -> None:
    longest = max((t.samples.time_s for t in trials if t.samples), key=len)
    step_s = interval_s(longest)
    if len(longest) > 2 and not 1e-4 <= step_s < 0.45:
        rate = f"{1 / step_s:.3g} samples a second" if step_s else "all samples at one time"
        raise GazegraphError(
            f'"{table.name(time)}" in "{table.path}" gives {rate}, which no eye tracker does. '
            f'Give its true unit, as in --columns "time_ms={table.name(time)}" (or _s, _us, _ns).'
        )


def fixation_trials(labels: Labels, x: Floats, y: Floats) -> tuple[list[Trial], list[Ints]]:
    """Return the trials of a table of fixations, and the rows of each."""
    table, pupil = labels.table, _pupil(labels.table)
    onset, duration = table.timed("onset", "time"), table.timed("duration")
    duration_s = table.seconds(duration)
    table.refuse_any(duration_s < 0, duration, "but no fixation lasts less than 0. Mend it.")
    if not 0.005 <= (usual_s := float(np.median(duration_s))) <= 30:
        raise GazegraphError(
            f'"{table.name(duration)}" in "{table.path}" makes fixations last {usual_s:g} s. '
            f'Give its true unit, as in --columns "duration_s={table.name(duration)}" (or _ms).'
        )
    if onset and not _are_onsets(labels, onset):
        onset = ""
    order, firsts = _viewing_order(labels, onset, duration_s)
    if onset:
        onset_s = table.seconds(onset)[order]
        offset_s = onset_s + duration_s[order]
        next_s = np.append(np.where(firsts, math.inf, onset_s)[1:], math.inf)
        overlaps = np.zeros(len(order), bool)
        overlaps[order] = offset_s > next_s + OVERLAP_S
        reason = "so it ends after the next fixation begins. Check the units, and keep one eye."
        table.refuse_any(overlaps, duration, reason)
        offset_s = np.minimum(offset_s, next_s)
    else:
        onset_s, offset_s = running_sums(duration_s[order], firsts)
    pupil = None if pupil is None else pupil[order]
    fixations = fixations_of(onset_s, offset_s, x[order], y[order], pupil)
    runs = spans(firsts)
    trials = [
        fixation_trial(labels.start(order[a], fixations[a].onset_s, bool(onset)), fixations[a:b])
        for a, b in runs
    ]
    return trials, [order[a:b] for a, b in runs]


def _are_onsets(labels: Labels, column: str) -> bool:
    """Tell onsets from an empty column, and from a time that is the whole trial's."""
    values, within = labels.table.numbers(column), ~labels.changes()
    shared = within.any() and not np.diff(values, prepend=0)[within].any()
    return not (np.isnan(values).all() or (shared and not column.startswith("onset")))


def _viewing_order(labels: Labels, onset: str, duration_s: Floats) -> tuple[Ints, Bools]:
    """Return the rows in the order of viewing, and which of them then begin a trial."""
    table = labels.table
    as_written = np.arange(len(table))
    if not (column := onset or table.first("index")):
        return as_written, labels.changes()
    rank = table.seconds(column) if onset else table.numbers(column, required=True)
    extent = np.maximum(duration_s - OVERLAP_S, 0) if onset else np.zeros(len(table))
    viewing = labels.viewings()
    # The rank may run through an observer's whole session, or start again with each viewing.
    for group in (labels.observers, viewing):
        order = np.lexsort((rank, group))
        clash = (np.diff(rank[order]) <= extent[order][:-1]) & (np.diff(group[order]) == 0)
        if not clash.any() and (group is viewing or not _scatters(labels, order)):
            return order, labels.changes(order)
    # An image was seen twice, so only the order of the rows tells the viewings apart.
    again = (np.diff(rank, prepend=math.nan) <= 0) & ~labels.changes()
    firsts = labels.changes() | again
    doubled = (np.diff(rank, prepend=math.nan) == 0) & (np.diff(duration_s, prepend=math.nan) == 0)
    shuffled = again.sum() > 4 + len(table) / 3
    table.refuse_any(
        again & (doubled | shuffled) | (firsts & (rank > 1) & (not onset)),
        column,
        "but this observer's fixations on this image repeat or are out of order. Remove doubled "
        'rows, or add a column "trial" that tells the viewings apart.',
    )
    return as_written, firsts


def _scatters(labels: Labels, order: Ints) -> bool:
    """Say whether this order cuts the rows into more trials than the file's own order does."""
    return bool(labels.changes(order).sum() > labels.changes().sum())

"""One stream's rows in, samples and fixations in screen pixels out."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from gazegraph._utils.arrays import Floats
from gazegraph.coordinates import COORDINATES, axes, coordinates_name
from gazegraph.geometry import Screen
from gazegraph.inputs import Fixation, Input, Samples
from gazegraph.settings import StreamOptions
from gazegraph.trackers.description import StreamDescription
from gazegraph.trackers.fixations import ASSEMBLERS, Report, State, Whole
from gazegraph.trackers.matching import profile_for
from gazegraph.trackers.profile import SECONDS, Column, EyeColumns, Profile

_LONGEST_FIXATION_S = 20
"""Also the shortest in ms, so a duration shows its unit where the stream states none."""


class Decoder:
    """Reads one stream from its start. What it gives doesn't depend on how rows are chunked."""

    def __init__(self, profile: Profile, screen: Screen, eye: str = "both") -> None:
        from gazegraph.trackers.eyes import Eyes  # listing streams needn't wait for Numba

        self.profile = profile.name
        self.coordinates = profile.coordinates
        sent = {"samples": profile.gaze, "fixations": profile.shape}
        self.gives = tuple(kind for kind, described in sent.items() if described)
        """Holds "samples", "fixations" or both."""
        self._profile, self._eye = profile, eye
        placed = axes(profile.coordinates, screen)
        own = profile.fixations
        points, has_points = {"both": EyeColumns(own.x, own.y, valid=own.valid)}, own.x is not None
        self._eyes = Eyes(profile.gaze or points, profile, placed)
        self._points = Eyes(points, profile, placed) if profile.gaze and has_points else None
        self._has_pupil = any(columns.pupil is not None for columns in profile.gaze.values())
        self._assembler = ASSEMBLERS[profile.shape]() if profile.shape else None
        if profile.shape == "state":
            self._assembler = State(running=has_points)
        self._unit_s = SECONDS.get(profile.duration_unit)
        self._width = 1 + max(cast(int, column) for column in profile.columns())

    def decode(self, time_s: Floats, values: NDArray[Any]) -> list[Samples | Fixation]:
        """Read rows of channels. A fixation under way is announced with a NaN `offset_s`."""
        if not len(time_s):
            return []
        time_s, values = np.array(time_s, np.float64), np.ascontiguousarray(values, np.float64)
        if not values.flags.writeable:  # Numba would compile again for it, in mid-trial
            values = values.copy()
        if values.shape[0] != len(time_s) or values.shape[1] < self._width:
            raise ValueError(f"{len(time_s)} timestamps came with values of shape {values.shape}")
        gaze = self._eyes.combine(time_s, values)
        samples = Samples(time_s, gaze[0], gaze[1], gaze[2] if self._has_pupil else None)
        if self._assembler is None:
            return [samples]
        found: list[Samples | Fixation] = []
        done = 0
        for row, report in enumerate(self._reports(samples, values)):
            if fixations := self._assembler.take(report):
                if self._profile.gaze and row > done:
                    found.append(samples.part(done, row))
                    done = row
                found += fixations
        return [*found, samples.part(done)] if self._profile.gaze else found

    def preview(self, time_s: Floats, values: NDArray[Any]) -> None:
        """Learn from all of a file's rows what a live stream shows only as it goes."""
        if self._unit_s is None and isinstance(at := self._profile.fixations.duration, int):
            durations = values[:, at][values[:, at] > 0]
            self._unit_s = _unit_s(float(np.median(durations))) if len(durations) else None
        if isinstance(whole := self._assembler, Whole):
            self.decode(time_s, values)
            self._assembler = Whole(whole.evidence_for_ends)

    def flush(self) -> list[Fixation]:
        """End the fixation under way, on silence or at the end. It is not given again."""
        return self._assembler.flush() if self._assembler else []

    def position(self, row: Sequence[float]) -> tuple[float, float]:
        """Return one row's gaze in screen pixels, NaN if lost. Any thread may call it."""
        return self._eyes.position(row)

    def _reports(self, samples: Samples, values: Floats) -> Iterator[Report]:
        columns = self._profile.fixations
        xs, ys = self._points.combine(samples.time_s, values)[:2] if self._points else samples[1:3]
        flagged = [eye for eye in self._profile.gaze.values() if eye.fixated is not None]
        for time_s, x, y, row in zip(
            samples.time_s.tolist(), xs.tolist(), ys.tolist(), values, strict=True
        ):
            duration, side = _cell(row, columns.duration), _cell(row, columns.eye)
            if flagged:
                elapsed = [
                    _cell(row, eye.elapsed) for eye in flagged if _cell(row, eye.fixated) > 0
                ]
                x, duration = (x, max(elapsed)) if elapsed else (math.nan, duration)
            if self._eye == ("left" if side > 0 else "right") and columns.eye is not None:
                x = math.nan
            if self._unit_s is None and duration > 0:
                self._unit_s = _unit_s(duration)
            yield Report(time_s, x, y, duration * (self._unit_s or 1), _cell(row, columns.id), side)


def _unit_s(duration: float) -> float:
    return 1.0 if duration < _LONGEST_FIXATION_S else 1e-3


def _cell(row: Floats, place: Column) -> float:
    value = row.item(place) if isinstance(place, int) else math.nan
    return value if math.isfinite(value) else math.nan


def joined(items: Iterable[Input]) -> Samples | None:
    """Return all the samples among the items as one run, if there are any."""
    parts = [item for item in items if isinstance(item, Samples) and len(item.time_s)]
    if len(parts) < 2:
        return parts[0] if parts else None
    return Samples.joined(parts)


def wrong_units(items: Iterable[Input], coordinates: str | None) -> str | None:
    """Say what is wrong, if --coordinates leaves next to no gaze on the screen."""
    if not coordinates:
        return None
    positions = (item for item in items if isinstance(item, Samples | Fixation))
    reach_px = np.hstack([[], *(np.fmax(np.abs(item.x), np.abs(item.y)) for item in positions)])
    reach_px = reach_px[np.isfinite(reach_px)]
    if np.count_nonzero((reach_px > 2) & (reach_px < 30_000)) >= 0.05 * len(reach_px):
        return None
    return (
        f"is not in --coordinates {coordinates}: read so, its gaze lies about "
        f"{np.median(reach_px):.1f} pixels from the corner. Give other coordinates."
    )


def unused_coordinates(name: str, decoder: Decoder, options: StreamOptions) -> list[str]:
    """Say so, if the stream's own unit or its profile went before the user's --coordinates."""
    if not options.coordinates or coordinates_name(options.coordinates) == decoder.coordinates:
        return []
    return [
        f'--coordinates is not used for the stream "{name}", which is known to give '
        f"{COORDINATES[decoder.coordinates]}. To overrule that, give your own --profile."
    ]


def decoder_for(stream: StreamDescription, options: StreamOptions, screen: Screen) -> Decoder:
    """Return a fresh decoder, or raise a `GazegraphError` that says why the stream is refused."""
    return Decoder(profile_for(stream, options), screen.filled_from(stream.screen), options.eye)

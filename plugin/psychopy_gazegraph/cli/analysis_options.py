"""The options of `gazegraph analyze` that lead from the tables to a paper's result."""

import functools
import math
from pathlib import Path
from typing import Annotated, Any

from typer import Context, Option

from gazegraph.errors import GazegraphError
from gazegraph.settings import DriftSource


def _option(panel: str, text: str, metavar: str | None = None, flag: str | None = None) -> Any:
    return Option(*filter(None, [flag]), help=text, metavar=metavar, rich_help_panel=panel)


_time = functools.partial(_option, "Periods, time courses and comparisons")
_exclusion = functools.partial(_option, "Exclusion")
_samples = functools.partial(_option, "Samples, pupil, drift and EEG")


def analysis_options(
    period: Annotated[
        list[str] | None,
        _time("A part of each trial: early=0..0.5, or word+0.2..word+2.", "[NAME=]START..END"),
    ] = None,
    bin_ms: Annotated[float | None, _time("Write time courses with bins this long.")] = None,
    compare: Annotated[
        list[str] | None, _time("Compare a condition's levels; or roi, or stimulus.", "COLUMN")
    ] = None,
    outside_as_lost: Annotated[
        bool, _time("Count gaze outside all ROIs as lost.", flag="--outside-as-lost")
    ] = False,
    permutations: Annotated[
        int | None, _time("How many the permutation tests use. Default: 10000.")
    ] = None,
    seed: Annotated[int | None, _time("For the permutation tests. Default: 0.")] = None,
    exclude: Annotated[
        list[str] | None,
        _exclusion(
            "Leave out the poor trials, or those in a table of observers or trials.", "poor|FILE"
        ),
    ] = None,
    min_trials: Annotated[
        int | None, _exclusion("Exclude observers with fewer trials left.")
    ] = None,
    max_lost: Annotated[
        float | None, _exclusion("A trial with more lost gaze is poor. Default: 0.25.", "SHARE")
    ] = None,
    max_off_screen: Annotated[
        float | None,
        _exclusion("A trial with more gaze off the screen is poor. Default: 0.25.", "SHARE"),
    ] = None,
    max_precision_deg: Annotated[
        float | None, _exclusion("A trial with more noise is poor. Default: 1.")
    ] = None,
    max_accuracy_deg: Annotated[
        float | None, _exclusion("A trial with a larger error is poor. Default: 1.5.")
    ] = None,
    samples: Annotated[bool, _samples("Write samples.csv.", flag="--samples")] = False,
    pupil: Annotated[
        bool, _samples("Write and compare the pupil's course.", flag="--pupil")
    ] = False,
    pupil_baseline: Annotated[
        str | None, _samples("The period to subtract, or none. Default: 0..0.2.", "START..END")
    ] = None,
    pupil_pad_ms: Annotated[float | None, _samples("Dropped around a blink. Default: 100.")] = None,
    pupil_max_gap_ms: Annotated[
        float | None, _samples("The longest loss to bridge. Default: 500.")
    ] = None,
    drift: Annotated[DriftSource | None, _samples("Correct each trial's drift from this.")] = None,
    cross_px: Annotated[
        str | None, _samples("Where the cross was, if not in the centre.", "X,Y")
    ] = None,
    max_drift_deg: Annotated[
        float | None, _samples("A larger error is not corrected. Default: 2.")
    ] = None,
    mne_events: Annotated[
        bool, _samples("Write fixations as events of the file's EEG.", flag="--mne-events")
    ] = False,
    eeg_stream: Annotated[str | None, _samples("The EEG stream's name or source id.")] = None,
) -> dict[str, Any]:
    return locals() | {"cross_px": None if cross_px is None else _point(cross_px)}


def _point(text: str) -> tuple[float, float]:
    try:
        x, y = map(float, text.replace("x", ",").split(","))
    except ValueError:
        x = y = math.nan
    if not math.isfinite(x + y):
        raise GazegraphError(f'--cross-px is "{text}". Give screen pixels, as in 960,540.')
    return x, y


def _use_settings(context: Context, path: Path | None) -> Path | None:
    """Make a file's options the defaults, so that those on the command line go before them."""
    if path is not None:
        from gazegraph.analysis import stored_options

        context.default_map = {name: _typed(own) for name, own in stored_options(path).items()}
    return path


def _typed(value: Any) -> Any:
    """Return an argument of Python's as it is typed on the command line."""
    if isinstance(value, dict):
        return ",".join(f"{ours}={theirs}" for ours, theirs in value.items())
    return "x".join(map(str, value)) if isinstance(value, tuple) else value


SettingsFile = Annotated[
    Path | None,
    Option(
        help="Options from a TOML file, or from the settings.json of earlier results.",
        metavar="FILE",
        is_eager=True,
        callback=_use_settings,
    ),
]

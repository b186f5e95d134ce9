"""What a user asks of a study, beyond reading it: periods, exclusion, comparisons and the like."""

import math
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, get_args

from gazegraph.errors import GazegraphError
from gazegraph.pipeline.quality import Limits
from gazegraph.settings import DriftSource
from gazegraph.stats.permutation import PERMUTATIONS
from gazegraph.study.periods import Period, parse_period, parse_periods

POOR = "poor"
DEFAULT_BIN_MS = 100.0
_LIMITS = Limits()


@dataclass(frozen=True)
class AnalysisOptions:
    """The fields have the names of the command's options. docs/groups.md describes each."""

    period: tuple[str, ...] = ()
    bin_ms: float | None = None
    outside_as_lost: bool = False
    exclude: tuple[str, ...] = ()
    min_trials: int = 0
    max_lost: float = _LIMITS.lost
    max_off_screen: float = _LIMITS.off_screen
    max_precision_deg: float = _LIMITS.precision_deg
    max_accuracy_deg: float = _LIMITS.accuracy_deg
    compare: tuple[str, ...] = ()
    permutations: int = PERMUTATIONS
    seed: int = 0
    samples: bool = False
    pupil: bool = False
    pupil_baseline: str = "0..0.2"
    pupil_pad_ms: float = 100.0
    pupil_max_gap_ms: float = 500.0
    drift: DriftSource | None = None
    cross_px: tuple[float, float] | None = None
    max_drift_deg: float = 2.0
    mne_events: bool = False
    eeg_stream: str | None = None

    @classmethod
    def given(cls, options: dict[str, Any]) -> "AnalysisOptions":
        """Take its own from a user's options, where None is an option that was not given."""
        own = {f.name: options[f.name] for f in fields(cls) if options.get(f.name) is not None}
        for name in own.keys() & {"period", "exclude", "compare"}:
            several = own[name] if isinstance(own[name], list | tuple) else [own[name]]
            own[name] = tuple(dict.fromkeys(map(str, several)))
        implied: dict[str, Any] = {
            "pupil": "pupil_baseline" in own,
            "mne_events": "eeg_stream" in own,
            "drift": "cross_px" in own and "cross",
        }
        return cls(**own | {name: own.get(name) or v for name, v in implied.items() if v})

    def __post_init__(self) -> None:
        for name in "max_lost", "max_off_screen":
            self._within(name, 0, 1, "a share from 0 to 1, as in 0.25")
        for name in "max_precision_deg", "max_accuracy_deg", "max_drift_deg":
            self._within(name, 0, 180, "degrees, from 0 to 180")
        for name in "pupil_pad_ms", "pupil_max_gap_ms":
            self._within(name, 0, 60_000, "milliseconds, from 0 to 60000")
        self._within("bin_ms", 1, 1e9, "milliseconds, 1 or more")
        self._within("permutations", 100, 1e6, "a whole number from 100 to 1000000", whole=True)
        for name in "min_trials", "seed":
            self._within(name, 0, math.inf, "a whole number, 0 or more", whole=True)
        if self.drift not in (None, *get_args(DriftSource)):
            raise GazegraphError(f'--drift is "{self.drift}". Choose cross, check or eyelink.')
        if self.cross_px and self.drift != "cross":
            raise GazegraphError("--cross-px goes only with --drift cross. Leave one out.")
        if "max_drift_deg" in self.changed and not self.drift:
            raise GazegraphError("--max-drift-deg needs --drift. Give both, or neither.")
        if self.changed.keys() & {"pupil_pad_ms", "pupil_max_gap_ms"} and not (
            self.pupil or self.samples
        ):
            raise GazegraphError("--pupil-pad-ms and --pupil-max-gap-ms need --pupil or --samples.")
        _ = self.periods, self.baseline

    def _within(self, name: str, low: float, high: float, what: str, whole: bool = False) -> None:
        value = getattr(self, name)
        if value is not None and not (
            low <= value <= high and (not whole or isinstance(value, int))
        ):
            raise GazegraphError(f"--{name.replace('_', '-')} is {value:g}. Give {what}.")

    @property
    def changed(self) -> dict[str, Any]:
        """The options that are not at their defaults."""
        values = ((f, getattr(self, f.name)) for f in fields(self))
        return {f.name: value for f, value in values if value != f.default}

    @cached_property
    def periods(self) -> tuple[Period, ...]:
        return parse_periods(self.period)

    @cached_property
    def baseline(self) -> Period | None:
        if self.pupil_baseline.casefold() == "none":
            return None
        return parse_period(self.pupil_baseline, "--pupil-baseline")

    @property
    def limits(self) -> Limits:
        return Limits(
            self.max_lost, self.max_off_screen, self.max_precision_deg, self.max_accuracy_deg
        )

    @property
    def bin_width_ms(self) -> float:
        return self.bin_ms or DEFAULT_BIN_MS

    @property
    def excludes(self) -> bool:
        return bool(self.exclude or self.min_trials)

    @property
    def exclusion_files(self) -> list[str]:
        return [name for name in self.exclude if name != POOR]

    @property
    def measures_shares(self) -> bool:
        return bool(self.bin_ms or self.compare or self.outside_as_lost)

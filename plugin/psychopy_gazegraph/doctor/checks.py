"""All checks in their order, and how their findings are printed."""

import textwrap
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from gazegraph._utils.wording import counted
from gazegraph.errors import GazegraphError
from gazegraph.geometry import Screen
from gazegraph.settings import StreamOptions
from psychopy_gazegraph.doctor.experiments import Experiment, read_experiment
from psychopy_gazegraph.doctor.findings import Finding, ok, problem
from psychopy_gazegraph.doctor.screens import ScreenCheck
from psychopy_gazegraph.doctor.versions import check_libraries, check_psychopy

Check = Callable[[], Iterable[Finding]]


def _guarded(check: Check) -> Iterator[Finding]:
    """A check that fails is a finding, and the others go on."""
    try:
        yield from check()
    except GazegraphError as error:
        yield problem(error.with_flags)
    except Exception as error:
        yield problem(
            f"the check failed ({type(error).__name__}: {error}). Mend the problems above. If "
            "there are none, install gazegraph again, as docs/install.md says."
        )


class Doctor:
    def __init__(self) -> None:
        self.levels: Counter[str] = Counter()
        self.experiments: list[Experiment] = []

    def run(self, title: str, check: Check) -> None:
        print(title, flush=True)
        for level, text in _guarded(check):
            self.levels[level] += 1
            lines = [own for line in text.splitlines() for own in _wrapped(line)]
            label = level.upper() if level == "problem" else level
            print(f"  {label:<9}" + f"\n{'':11}".join(lines), flush=True)

    def read(self, path: Path) -> Iterator[Finding]:
        if (experiment := read_experiment(path)) is None:
            yield ok("it has no Gaze Graph component, so its settings are not checked.")
        else:
            self.experiments.append(experiment)
            yield ok("its monitor and its tracker settings are used below.")

    @property
    def verdict(self) -> str:
        problems, warnings = (counted(self.levels[own], own) for own in ("problem", "warning"))
        if self.levels["problem"]:
            return f"Not ready: {problems} and {warnings}."
        return f"Ready, with {warnings}." if self.levels["warning"] else "Ready."


def _wrapped(line: str) -> list[str]:
    return textwrap.wrap(line, 68, break_long_words=False, break_on_hyphens=False)


def _trackers(given: StreamOptions, experiments: list[Experiment]) -> dict[StreamOptions, bool]:
    """Return each way in which the tracker will be read, and whether a gaze check goes with it."""
    ways: dict[StreamOptions, bool] = {}
    for own in experiments:
        unsaid = {k: v for k, v in own.tracker.items() if getattr(given, k) in (None, "both")}
        options = replace(given, **unsaid)  # type: ignore[arg-type]
        ways[options] = ways.get(options, True) and own.has_gaze_check
    return ways or {given: False}


def examine(
    tracker: StreamOptions,
    screen: Screen,
    monitor: str | None,
    images: Path | None,
    out: Path,
    wait_s: float,
) -> bool:
    """Check the computer for the experiments in the working folder. Says whether it is ready."""

    def kernels() -> Iterator[Finding]:
        from psychopy_gazegraph.doctor.kernels import compile_kernels

        return compile_kernels()

    def models() -> Iterator[Finding]:
        from psychopy_gazegraph.doctor.models import check_models

        return check_models(images)

    def folder() -> Iterator[Finding]:
        from psychopy_gazegraph.doctor.disk import check_folder

        return check_folder(out)

    def trackers() -> Iterator[Finding]:
        from psychopy_gazegraph.lsl.library import VERSIONS

        yield ok(f"{VERSIONS}.")
        from psychopy_gazegraph.doctor.tracker import check_tracker

        for options, has_gaze_check in _trackers(tracker, doctor.experiments).items():
            yield from check_tracker(options, screens.screen, wait_s, has_gaze_check)

    doctor = Doctor()
    doctor.run("Versions", check_libraries)
    doctor.run("PsychoPy", check_psychopy)
    for path in sorted(Path().glob("[!.]*.psyexp")):
        doctor.run(path.name, partial(doctor.read, path))
    doctor.run("Screen", screens := ScreenCheck(screen, monitor, doctor.experiments))
    doctor.run("Output folder", folder)
    doctor.run("Image model (its download is 88 MB)", models)
    doctor.run("Compiled code (the first time takes a minute)", kernels)
    doctor.run("LSL and the tracker", trackers)
    print(f"\n{doctor.verdict}")
    return not doctor.levels["problem"]

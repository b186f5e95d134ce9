"""Why a run ended before its time, in words for the page."""

import sys
from collections.abc import Sequence

from gazegraph.pipeline.trial import Trial


def unhandled() -> BaseException | None:
    """Return the exception that is ending the program: on its way up, or printed already."""
    return sys.exc_info()[1] or getattr(sys, "last_value", None)


def cause_of(error: BaseException | None) -> str:
    """
    >>> cause_of(SystemExit(0)), cause_of(SystemExit(143)), cause_of(KeyError("cue"))
    ('', 'It was ended from outside.', "It failed with KeyError: 'cue'")
    """
    if isinstance(error, KeyboardInterrupt):
        return "Ctrl-C was pressed."
    if isinstance(error, SystemExit):
        if isinstance(error.code, int) and error.code > 128:  # a signal's number is added to this
            return "It was ended from outside."
        return f"It ended with an error ({error.code})." if error.code else ""
    return "" if error is None else f"It failed with {type(error).__name__}: {error}"


def cut_short(trials: Sequence[Trial], never_ended: bool) -> str:
    """Name the last trial, if the run ended in it."""
    if not trials or (last := trials[-1]).implied:
        return ""
    # Where each trial ends with the start of the next, the last has no end to wait for.
    endless = len(trials) > 1 and trials[-2].end_s == last.start_s
    cut = "interrupted" in last.faults or (never_ended and not endless)
    return f"Trial {last.name} was cut short." if cut else ""

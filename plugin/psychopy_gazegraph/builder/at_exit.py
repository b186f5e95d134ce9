"""The list `runAtExit`, which Builder's scripts have only from PsychoPy 2025.1 on."""

from collections.abc import Callable
from typing import Any

AtExit = list[Callable[[], object]]


def at_exit_list(script: dict[str, Any]) -> AtExit:
    """Return a list of functions that run as the experiment ends, before its data are saved."""
    functions: AtExit = []
    end_experiment = script["endExperiment"]

    def ending(*given: Any, **named: Any) -> None:
        end_experiment(*given, **named)
        for function in functions:
            function()

    script["endExperiment"] = ending
    return functions

"""How replay names a study's trials: in its list, its address, and the files that it saves."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import Any

from gazegraph._utils.spelling import natural
from gazegraph.drawing.screen import names_file
from gazegraph.pipeline.trial import Trial, joined

_SHORT = 16
_KEPT = 4
"""Letters of what all names share that are kept, on either side of what differs."""


def _shared(names: Sequence[str]) -> int:
    """Return how many letters can go from the beginning that all names share."""
    alike = takewhile(lambda letters: len(set(letters)) == 1, zip(*names, strict=False))
    return max(len(list(alike)) - _KEPT, 0) if len(names) > 1 else 0


def shortened(names: Iterable[str]) -> dict[str, str]:
    """Return long names without most of the beginning and the end that they all share.

    >>> list(shortened(["attention_study_group_a_s01", "attention_study_group_b_s02"]).values())
    ['…oup_a_s01', '…oup_b_s02']
    """
    every = list(dict.fromkeys(names))
    long = [name for name in every if len(name) > _SHORT]
    start = _shared(long)
    end = _shared([name[start:][::-1] for name in long])
    cut = {n: "…" * bool(start) + n[start : len(n) - end] + "…" * bool(end) for n in long}
    return {name: cut.get(name, name) for name in every}


def _images(trial: Trial) -> list[str]:
    return [v.stimulus.image for v in trial.viewings if names_file(v.stimulus)] or [""]


def _name(*parts: str) -> str:
    return " · ".join(filter(None, parts))


def listing(trials: Sequence[Trial]) -> dict[str, Any]:
    """Return each trial under a name of its own, and the observers and images to choose from."""
    observers = shortened(trial.observer for trial in trials)
    images = shortened(image for trial in trials for image in _images(trial))
    numbers = shortened(trial.name for trial in trials)
    seen: Counter[str] = Counter()
    rows = []
    for trial in trials:
        own = _images(trial)
        seen[name := _name(trial.observer, trial.name, joined(own))] += 1
        again = f" ({seen[name]})" if seen[name] > 1 else ""
        short = observers[trial.observer], numbers[trial.name], joined(images[i] for i in own)
        rows.append(
            {"name": name + again, "short": _name(*short) + again, "observer": trial.observer}
            | {"images": own, "duration_s": trial.end_s - trial.start_s}
        )
    return {
        "trials": rows,
        "observers": sorted(observers, key=natural),
        "images": sorted(images, key=natural),
    }


def file_name(trial: Trial, *more: str) -> str:
    return re.sub(r"[^\w-]+", "_", _name(trial.observer, trial.name, joined(_images(trial)), *more))

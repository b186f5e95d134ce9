"""Lists and counts, as messages write them."""

from collections.abc import Iterable


def counted(count: int, noun: str) -> str:
    """
    >>> counted(1, "trial"), counted(1200, "trial")
    ('1 trial', '1,200 trials')
    """
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Iterable[object], most: int = 10, separator: str = ", ") -> str:
    """
    >>> listed("abcd", most=2)
    'a, b and 2 more'
    """
    texts = list(dict.fromkeys(map(str, names)))
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return separator.join(texts[:most]) + rest


def quoted(names: Iterable[object], most: int = 10) -> str:
    return listed((f'"{name}"' for name in names), most)


def trials_listed(trials: Iterable[tuple[object, object]]) -> str:
    """Name trials, which are given as pairs of observer and trial.

    >>> trials_listed([("s1", 2), ("s1", 5), ("s2", 1)])
    's1: trials 2, 5; s2: trial 1'
    """
    own: dict[object, dict[object, None]] = {}
    for observer, trial in trials:
        own.setdefault(observer, {})[trial] = None
    parts = (
        f"{observer}: trial{'s' * (len(names) > 1)} {listed(names)}".removeprefix(": ")
        for observer, names in own.items()
    )
    return listed(parts, separator="; ")

"""Which PsychoPy gazegraph works in."""

from packaging.version import Version

OLDEST = "2024.2"


def psychopy_before(release: str) -> bool:
    from psychopy import __version__

    return Version(Version(__version__).base_version) < Version(release)


def too_old() -> str | None:
    """Return the sentence that refuses this PsychoPy, if it must be refused."""
    from psychopy import __version__

    if not psychopy_before(OLDEST):
        return None
    return f"PsychoPy {__version__} is too old for gazegraph. Install PsychoPy {OLDEST} or later."

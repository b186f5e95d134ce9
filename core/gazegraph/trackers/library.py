"""The profiles that come with gazegraph, and finding the one that a user names."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TypeVar

from gazegraph.errors import GazegraphError
from gazegraph.settings import StreamOptions
from gazegraph.trackers.description import folded
from gazegraph.trackers.profile import Profile, parse_profile

Options = TypeVar("Options", bound=StreamOptions)


@cache
def built_in() -> dict[str, Profile]:
    files = sorted(Path(__file__).with_name("profiles").glob("*.toml"))
    return {file.stem: parse_profile(file.read_text(encoding="utf-8"), file.stem) for file in files}


def _built_in_named(name: str) -> Profile | None:
    return next((p for p in built_in().values() if folded(p.name) == folded(name)), None)


def _text(given: str) -> str:
    if "\n" in given:
        return given
    try:
        return Path(given).expanduser().read_text(encoding="utf-8-sig") + "\n"
    except (OSError, ValueError) as error:
        raise GazegraphError(
            f'the profile "{given}" is not built in, and cannot be read as a file ({error}). '
            f"Give a TOML file in UTF-8, or one of {', '.join(built_in())}."
        ) from error


def load_profile(given: str | Path) -> Profile:
    """Return the profile for a built-in name, a TOML file's path, or such a file's text."""
    given = str(given)
    name = "own" if "\n" in given else Path(given).stem
    return _built_in_named(given) or parse_profile(_text(given), name)


def portable(options: Options) -> Options:
    """Return the options with a profile's text in place of its path, for a recording to keep."""
    if options.profile is None or _built_in_named(given := str(options.profile)):
        return options
    load_profile(given)
    return replace(options, profile=_text(given))

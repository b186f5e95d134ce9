"""The names of a BIDS dataset's files, and the metadata that they inherit."""

import json
from pathlib import Path
from typing import Any

from gazegraph.errors import GazegraphError
from gazegraph.io import source

FORMAT = 1
"""The version of what gazegraph adds to a dataset, under the key `Gazegraph`."""
_DEPTH = 4
"""A file lies at most this deep: in the root, subject, session and data type."""


def _entities(path: Path) -> set[str]:
    return set(path.name.split("_")[:-1])


def applying(path: Path, ending: str) -> list[Path]:
    """Return the files with this ending that apply to `path`, the most general first."""
    found: list[Path] = []
    for folder in path.absolute().parents[:_DEPTH]:
        here = [*folder.glob(f"*_{ending}"), *folder.glob(ending)]
        fitting = [other for other in here if _entities(other) <= _entities(path)]
        found = sorted(fitting, key=lambda other: len(_entities(other))) + found
        if (folder / "dataset_description.json").exists():
            break
    return found


def metadata(path: Path, suffix: str) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    for sidecar in applying(path, f"{suffix}.json"):
        try:
            merged |= json.loads(b"".join(source.blocks(sidecar)))
        except (ValueError, TypeError, RecursionError) as error:
            raise GazegraphError(
                f'"{sidecar}" is no valid JSON ({error}). Mend it, or export it again.'
            ) from error
    if merged.get("Gazegraph", {}).get("Format", FORMAT) > FORMAT:
        raise GazegraphError(f'"{path}" was exported by a newer gazegraph. Update this one.')
    return merged

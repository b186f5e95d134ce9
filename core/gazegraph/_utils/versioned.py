"""Files of plain arrays that carry the version of their format. Nothing in them is unpickled."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any
from zipfile import BadZipFile
from zlib import error as ZlibError

import numpy as np
from numpy.typing import NDArray

from gazegraph._utils.files import replacing
from gazegraph.errors import GazegraphError

DAMAGE = (OSError, EOFError, ValueError, KeyError, TypeError, BadZipFile, ZlibError)
"""What reading or using a damaged file raises."""


def save_arrays(
    path: Path, arrays: Mapping[str, Any], version: int, key: str = "format", *, packed: bool = True
) -> None:
    stored: dict[str, Any] = {key: version, **arrays}
    with replacing(path) as scratch, scratch.open("wb") as file:
        (np.savez_compressed if packed else np.savez)(file, **stored)


def load_arrays(path: Path, newest: int, key: str = "format") -> dict[str, NDArray[Any]]:
    """Return all arrays but the version, which is under `key`. A newer one is refused."""
    with path.open("rb") as file, np.lib.npyio.NpzFile(file) as stored:
        if int(stored[key]) > newest:
            raise GazegraphError(f'"{path}" was made by a newer gazegraph. Upgrade gazegraph.')
        return {name: stored[name] for name in stored.files if name != key}

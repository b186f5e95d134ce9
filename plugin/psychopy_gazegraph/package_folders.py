"""Finding gazegraph and its libraries, wherever PsychoPy's installers have put them.

PsychoPy's package manager installs into a folder of its own, which `import psychopy` makes Python's
"user site". That folder goes last on the path, and child processes lose the user's true one.
"""

import os
import site
import sys
from pathlib import Path

DISTRIBUTION = "psychopy-gazegraph"
_PACKAGES = ("gazegraph", "psychopy_gazegraph", "gazegraph_experiments")


def prefer_own_libraries() -> None:
    """Put the libraries that came with gazegraph before Standalone's older ones, as Runner does."""
    own = str(site.USER_SITE)
    if "psychopy" in sys.modules and any(Path(own).glob("psychopy_gazegraph-*-info")):
        sys.path.insert(1, own)


def user_folders() -> list[str]:
    """Return the folders with gazegraph and its libraries, unless Python always finds them."""
    from importlib import metadata
    from importlib.util import find_spec

    home = Path(str(metadata.distribution(DISTRIBUTION).locate_file("")))
    if home in map(Path, site.getsitepackages()):
        return []
    # An install from a folder leaves the packages in that folder.
    roots = [
        Path(spec.origin).parents[1] for spec in map(find_spec, _PACKAGES) if spec and spec.origin
    ]
    return [*map(str, dict.fromkeys([home, *roots]))]


def path_for_child() -> dict[str, str]:
    """Return the variable that gives a child this process's path, which PsychoPy has added to."""
    return {"PYTHONPATH": os.pathsep.join(sys.path)}


def share_with_children() -> None:
    """Let the experiments that this process starts find gazegraph where this process has."""
    known = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    if missing := [folder for folder in user_folders() if folder not in known]:
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [*known, *missing]))

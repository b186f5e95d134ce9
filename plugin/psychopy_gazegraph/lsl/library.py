"""pylsl, or a sentence that says why it cannot be used."""

import os
from pathlib import Path

from gazegraph.errors import GazegraphError

__all__ = ["VERSIONS", "lib", "pylsl"]

OLDEST = (1, 20)

try:
    import pylsl
except RuntimeError as error:
    raise GazegraphError(
        "pylsl cannot load LSL's own library, liblsl. Install that, and set the environment "
        "variable PYLSL_LIB to its file."
    ) from error

if tuple(map(int, pylsl.__version__.split(".")[:2])) < OLDEST:
    raise GazegraphError(
        f'pylsl {pylsl.__version__} in "{Path(pylsl.__file__).parents[1]}" is too old: gazegraph '
        f"needs {OLDEST[0]}.{OLDEST[1]}. If your script imports pylsl, import psychopy_gazegraph "
        "before it. Otherwise install gazegraph again, as docs/install.md says."
    )

# On Windows liblsl cannot open a path with letters from outside the system's language, as in a
# user's name. It would go on with its default settings.
_settings = Path(os.environ.get("LSLAPICFG", ""))
if not str(_settings).isascii() and _settings.is_file():
    pylsl.set_config_content(_settings.read_text(encoding="utf-8", errors="replace"))

lib = pylsl.lib.lib
VERSIONS = "pylsl {}, with liblsl {}.{}".format(
    pylsl.__version__, *divmod(pylsl.library_version(), 100)
)

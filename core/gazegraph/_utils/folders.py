"""Where results that can be worked out again are kept."""

import os
from pathlib import Path

import platformdirs

PREPARED = "gazegraph-cues"
"""The folder that `gazegraph prepare` makes beside images and clips."""


def user_cache() -> Path:
    return Path(os.environ.get("GAZEGRAPH_CACHE") or platformdirs.user_cache_dir("gazegraph"))

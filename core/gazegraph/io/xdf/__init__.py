"""gazegraph's own recording: append-only XDF, with a journal of what the pipeline was fed."""

from gazegraph.io.xdf.progress import Progress, read_progress
from gazegraph.io.xdf.reader import read

__all__ = ["Progress", "read", "read_progress"]

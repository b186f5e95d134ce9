"""Whether recordings can be written."""

import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path

from gazegraph.errors import GazegraphError
from gazegraph.io.xdf.disk import check_new
from psychopy_gazegraph.doctor.findings import Finding, ok, problem, warning

_FULL_GB, _LOW_GB = 0.2, 2.0
"""An hour at 1,000 Hz with 20 channels takes 0.6 GB."""


def check_folder(out: Path) -> Iterator[Finding]:
    """Try the folder or, so as not to create it, the one in which it would be created."""
    out = out.expanduser().absolute()
    existing = next((folder for folder in (out, *out.parents) if folder.exists()), out)
    try:
        check_new(existing / f"{uuid.uuid4().hex}.xdf")
    except GazegraphError:
        yield problem(f'"{out}" cannot be written to. Record into another folder.')
        return
    free_gb = shutil.disk_usage(existing).free / 1e9
    text = f'"{out}" can be written to, and has {free_gb:.1f} GB free.'
    if free_gb >= _LOW_GB:
        yield ok(text)
    else:
        yield (problem if free_gb < _FULL_GB else warning)(f"{text} Make room on that disk.")

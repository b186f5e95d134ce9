"""Whether the libraries that come first on the path are new enough, and PsychoPy has the plugin."""

import platform
import sys
from collections.abc import Iterator
from importlib import metadata
from importlib.util import find_spec

from packaging.requirements import Requirement

from gazegraph import __version__
from psychopy_gazegraph.doctor.findings import Finding, ok, problem, warning
from psychopy_gazegraph.package_folders import DISTRIBUTION
from psychopy_gazegraph.psychopy_version import too_old

_AGAIN = "Install gazegraph again, as docs/install.md says."


def _requirements() -> list[Requirement]:
    every = map(Requirement, metadata.requires(DISTRIBUTION) or ())
    return [own for own in every if not own.marker or own.marker.evaluate({"extra": ""})]


def check_libraries() -> Iterator[Finding]:
    yield ok(f'gazegraph {__version__} on Python {platform.python_version()}, "{sys.executable}".')
    for needed in _requirements():
        try:
            found = metadata.distribution(needed.name)
        except metadata.PackageNotFoundError:
            # An installer may bundle a library with no record of it.
            yield warning(f"the version of {needed.name} is unknown. If it is missing: {_AGAIN}")
            continue
        if not needed.specifier.contains(found.version, prereleases=True):
            yield problem(
                f'{needed.name} is {found.version}, in "{found.locate_file("")}", but gazegraph '
                f"needs {needed.specifier}. {_AGAIN}"
            )


def check_psychopy() -> Iterator[Finding]:
    if find_spec("psychopy") is None:
        yield warning(
            "it is not in this Python. You can analyse data, and record with gazegraph listen. "
            "To show stimuli, install gazegraph into PsychoPy, as docs/install.md says."
        )
        return
    from psychopy import __version__ as version
    from psychopy import logging, plugins

    logging.console.setLevel(logging.ERROR)
    if refusal := too_old():
        yield problem(refusal)
        return
    plugins.activatePlugins()
    from psychopy.experiment import getAllElements

    if "GazeGraphComponent" in getAllElements(fetchIcons=False):
        yield ok(f"{version}, and Builder has gazegraph's components.")
    else:
        logging.flush()
        yield problem(f"{version} does not load gazegraph's components. {_AGAIN}")

"""`gazegraph doctor`"""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from gazegraph.geometry import Screen
from gazegraph.settings import StreamOptions
from psychopy_gazegraph.cli.options import screen_options, tracker_options, with_options


@with_options(tracker=tracker_options, screen=screen_options)
def command(
    tracker: StreamOptions,
    screen: Screen,
    out: Annotated[Path, Option(help="The recordings' folder.", metavar="DIR")] = Path("data"),
    images: Annotated[
        Path | None,
        Option(help="The folder of images and clips.", metavar="DIR", show_default="images"),
    ] = None,
    psychopy_monitor: Annotated[
        str | None, Option(help="The monitor in Monitor Center to check.", metavar="NAME")
    ] = None,
    wait: Annotated[
        float, Option(help="How long to look for the tracker.", metavar="SECONDS", min=0, max=600)
    ] = 2.0,
) -> None:
    """Check this computer and the tracker before the first participant.

    Run it in the experiment's folder: it takes the monitor and the tracker settings from the
    Builder experiments there. The exit status is 1 if it finds a problem.
    """
    from psychopy_gazegraph.doctor.checks import examine

    if images is None and Path("images").is_dir():
        images = Path("images")
    raise Exit(0 if examine(tracker, screen, psychopy_monitor, images, out, wait) else 1)

"""`gazegraph demo`"""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from gazegraph.geometry import Screen
from psychopy_gazegraph.cli.monitor_options import serving_options
from psychopy_gazegraph.cli.options import screen_options, with_options
from psychopy_gazegraph.launch import require_psychopy
from psychopy_gazegraph.monitor.options import Serving


@with_options(screen=screen_options, serving=serving_options)
def command(
    screen: Screen,
    serving: Serving,
    out: Annotated[Path, Option(help="The folder for the results.", metavar="DIR")] = Path(
        "gazegraph-demo"
    ),
    play: Annotated[
        Path | None, Option(help="Play real gaze from this file.", metavar="INPUT")
    ] = None,
    images: Annotated[Path | None, Option(help="The folder of images.", metavar="DIR")] = None,
) -> None:
    """See the whole product at work, with a simulated viewer."""
    require_psychopy()
    from gazegraph.images import ImageFolder
    from gazegraph.io.options import ReadOptions
    from psychopy_gazegraph.demo.demonstration import demonstrate

    read = ReadOptions(screen=screen, images=None if images is None else ImageFolder(images))
    raise Exit(demonstrate(out, play, read, serving))

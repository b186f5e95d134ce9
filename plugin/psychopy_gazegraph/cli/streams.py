"""`gazegraph streams`"""

from typing import Annotated

from typer import Option

from gazegraph.geometry import Screen
from gazegraph.settings import StreamOptions
from psychopy_gazegraph.cli.options import screen_options, stream_options, with_options


@with_options(options=stream_options, screen=screen_options)
def command(
    options: StreamOptions,
    screen: Screen,
    wait: Annotated[
        float, Option(metavar="SECONDS", min=0, max=600, help="How long to look.")
    ] = 1.0,
) -> None:
    """List the LSL streams, and how each would be read."""
    from psychopy_gazegraph.cli.stream_list import report

    print(report(options, screen, wait))

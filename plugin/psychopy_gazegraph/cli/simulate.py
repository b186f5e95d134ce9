"""`gazegraph simulate`"""

import functools
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gazegraph.errors import GazegraphError
from gazegraph.io.options import ReadOptions
from psychopy_gazegraph.cli.options import read_options, with_options


@with_options(read=read_options)
def command(
    read: ReadOptions,
    inputs: Annotated[
        list[Path] | None,
        Argument(metavar="INPUT", help="What to play. With none, a synthetic viewer."),
    ] = None,
    rate: Annotated[
        float | None,
        Option(metavar="HZ", help="Samples a second. It turns a table of fixations into samples."),
    ] = None,
    speed: Annotated[float, Option(metavar="X", help="How many times as fast as life.")] = 1.0,
    follow: Annotated[
        bool, Option("--follow", help="Play INPUT's gaze on each image as an experiment shows it.")
    ] = False,
    mouse: Annotated[bool, Option("--mouse", help="Send the mouse pointer as gaze.")] = False,
    prefer: Annotated[
        list[str] | None,
        Option(
            metavar="NAME=SHARE", help="The synthetic viewer's share of fixations on a stimulus."
        ),
    ] = None,
    wait: Annotated[
        float,
        Option(metavar="SECONDS", help="How long INPUT waits for a consumer before it plays."),
    ] = 45.0,
) -> None:
    """Send a recording or a synthetic viewer as a tracker would.

    Here --profile names the tracker whose layout is sent. The synthetic viewer follows any
    experiment that sends gazegraph's markers, by the scanpath model if it has the --images.
    """
    if mouse and (inputs or follow or speed != 1):
        raise GazegraphError(
            "--mouse sends only the pointer. Leave out INPUT, --follow and --speed."
        )
    if prefer and (inputs or mouse):
        raise GazegraphError("--prefer is for the synthetic viewer. Leave out INPUT and --mouse.")
    if read.rois and (follow or not inputs):
        raise GazegraphError(
            "--rois go out with the trial markers of an INPUT that is played. Here the experiment "
            "starts the trials, so give --rois to it, or to gazegraph listen."
        )
    shares = dict(map(_share, prefer or ()))
    from psychopy_gazegraph.lsl.exits import heed_interrupts
    from psychopy_gazegraph.simulator.simulation import Simulation

    heed_interrupts()
    simulation = Simulation(read, rate, speed, functools.partial(print, flush=True))
    with suppress(KeyboardInterrupt):
        if mouse:
            simulation.point()
        elif inputs and not follow:
            simulation.play(inputs, wait)
        else:
            simulation.view(inputs or (), shares)


def _share(text: str) -> tuple[str, float]:
    name, _, share = text.rpartition("=")
    with suppress(ValueError):
        if name.strip() and 0 <= (value := float(share.replace(",", "."))) <= 1:
            return name.strip(), value
    raise GazegraphError(
        f'--prefer is "{text}". Give a name and a share of 0 to 1, as in threat=0.7.'
    )

"""`gazegraph run`"""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Exit, Option

from gazegraph.errors import GazegraphError
from gazegraph.geometry import Screen
from gazegraph.settings import StreamOptions
from psychopy_gazegraph.cli.monitor_options import monitor_options
from psychopy_gazegraph.cli.options import (
    parse_pixels,
    screen_options,
    setting_changes,
    tracker_options,
    with_options,
)
from psychopy_gazegraph.launch import (
    DURATION_S,
    INSTRUCTIONS,
    Plan,
    has_screen,
    require_psychopy,
    run_experiment,
)
from psychopy_gazegraph.monitor.options import Serving


@with_options(
    screen=screen_options, tracker=tracker_options, changes=setting_changes, serving=monitor_options
)
def command(
    images: Annotated[Path, Argument(help="The folder of images and clips to show.")],
    screen: Screen,
    tracker: StreamOptions,
    changes: dict[str, Any],
    serving: Serving | None,
    observer: Annotated[str, Option(help="The participant's id.", metavar="ID")],
    out: Annotated[Path, Option(help="The study's folder of recordings.", metavar="DIR")],
    duration: Annotated[
        float | None,
        Option(
            help="Seconds for each image. A clip plays whole.",
            metavar="SECONDS",
            min=0.05,
            show_default=f"{DURATION_S:g}",
        ),
    ] = None,
    seed: Annotated[int | None, Option(help="Fixes the order. It is saved in any case.")] = None,
    resume: Annotated[bool, Option("--resume", help="Show the images not yet shown.")] = False,
    instructions: Annotated[
        str, Option(help="The text of the first screen.", show_default=False)
    ] = INSTRUCTIONS,
    start_after: Annotated[
        float | None,
        Option(help="Begin after these seconds, with no key press.", metavar="SECONDS", min=0),
    ] = None,
    cross_timeout: Annotated[
        float, Option(help="How long the cross waits for gaze.", metavar="SECONDS", min=0)
    ] = 5.0,
    check: Annotated[
        Literal["off", "measure", "correct"],
        Option(help="Begin with a gaze check; correct also takes out drift."),
    ] = "off",
    overlay: Annotated[bool, Option("--overlay", help="Draw gaze and ROIs on the images.")] = False,
    rois: Annotated[
        Path | None, Option(help="A table of ROIs that you define.", metavar="FILE")
    ] = None,
    pool: Annotated[bool, Option("--pool", help="Start from earlier observers' ROIs.")] = False,
    mouse: Annotated[bool, Option("--mouse", help="Use the mouse as the tracker.")] = False,
    window: Annotated[
        str | None, Option(help="Use a window, not the full screen.", metavar="WxH")
    ] = None,
    screen_number: Annotated[int, Option(help="Which screen, from 1.", min=1)] = 1,
    psychopy_monitor: Annotated[
        str | None, Option(help="Take the geometry from Monitor Center.", metavar="NAME")
    ] = None,
) -> None:
    """Run a free-viewing experiment on a folder of images or clips."""
    require_psychopy()
    if not has_screen():
        raise GazegraphError("there is no screen to show the images on. Run this at the computer.")
    if psychopy_monitor is None:
        screen.require_px_per_degree()
    # The experiment sends its own markers, so GazeSession has no options for reading any.
    session = {name: value for name, value in asdict(tracker).items() if value is not None}
    session |= changes | {"mouse": mouse, "pool_from": str(out) if pool else None}
    session |= {"screen_px": screen.size_px, "px_per_degree": screen.px_per_degree}
    plan = Plan(
        images=str(images),
        observer=observer,
        out=str(out),
        duration_s=duration,
        seed=seed,
        resume=resume,
        instructions=instructions,
        start_after_s=start_after,
        cross_timeout_s=cross_timeout,
        check=check,
        overlay=overlay,
        window_px=parse_pixels("--window", window),
        screen_number=screen_number - 1,
        psychopy_monitor=psychopy_monitor,
        serving=asdict(serving) if serving else None,
        session=session | {"rois": rois and str(rois)},
    )
    raise Exit(run_experiment(plan))

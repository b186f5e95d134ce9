"""`gazegraph listen`"""

import sys
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

from gazegraph.errors import GazegraphError
from gazegraph.geometry import Screen
from gazegraph.settings import Settings, StreamOptions
from psychopy_gazegraph.cli.monitor_options import monitor_options
from psychopy_gazegraph.cli.options import (
    screen_options,
    setting_changes,
    stream_options,
    with_options,
)
from psychopy_gazegraph.monitor.options import Serving

if TYPE_CHECKING:
    from gazegraph.images import ImageFolder
    from psychopy_gazegraph.live.consumer import Consumer

WAIT_S = 20.0


@with_options(
    screen=screen_options, options=stream_options, changes=setting_changes, serving=monitor_options
)
def command(
    screen: Screen,
    options: StreamOptions,
    changes: dict[str, Any],
    serving: Serving | None,
    out: Annotated[Path, Option(help="The recording to create.", metavar="FILE.xdf")],
    duration: Annotated[
        float | None, Option(help="End after this time.", metavar="SECONDS")
    ] = None,
    observer: Annotated[str, Option(help="The participant, where the markers name none.")] = "",
    images: Annotated[
        Path | None, Option(help="The folder of images and clips.", metavar="DIR")
    ] = None,
    lag: Annotated[
        Literal["delay", "clock"] | None,
        Option(help="Why samples steadily arrive late: a delay, or a clock that is behind."),
    ] = None,
    rois: Annotated[
        Path | None, Option(help="A table of ROIs that you define.", metavar="FILE")
    ] = None,
) -> None:
    """Record gaze and find ROIs beside any experiment. Ends on Ctrl-C."""
    from gazegraph.images import ImageFolder
    from psychopy_gazegraph.cli.status_line import ending, watch
    from psychopy_gazegraph.live.clips import get_ready
    from psychopy_gazegraph.live.consumer import Consumer
    from psychopy_gazegraph.lsl.exits import heed_interrupts

    heed_interrupts()
    if duration is not None and not duration > 0:
        raise GazegraphError(f"--duration is {duration:g}. Give a number of seconds above 0.")
    if out.is_dir():
        raise GazegraphError(f'"{out}" is a folder. Give --out a file name, such as s01.xdf.')
    folder = None if images is None else ImageFolder(images)
    settings, roi_file = Settings(**changes), None
    if rois is not None:
        from gazegraph.io.regions import read_regions

        roi_file = read_regions(rois, folder)
        for note in roi_file.check_images():
            print(f"note: {note}", file=sys.stderr)
    for name, path in ((folder.name(own), own) for own in folder.clips) if folder else ():
        get_ready(path, name, roi_file)
    print(f"Looking for the tracker, for up to {WAIT_S:g} s.", flush=True)
    consumer = Consumer(
        screen,
        options=options,
        settings=settings,
        record=out if out.suffix else out.with_suffix(".xdf"),
        observer=observer,
        images=folder,
        rois=roi_file,
        timeout_s=WAIT_S,
        lag=lag,
    )
    with ExitStack() as parts, consumer:
        try:
            if serving is not None:
                _start_monitor(consumer, serving, folder, parts)
        except GazegraphError:
            consumer.abandon()
            raise
        watch(consumer, duration)
    for note in roi_file.unused() if roi_file else ():
        print(f"note: {note}", file=sys.stderr)
    print(ending(consumer))


def _start_monitor(
    consumer: "Consumer", serving: Serving, images: "ImageFolder | None", parts: ExitStack
) -> None:
    from psychopy_gazegraph.monitor import LiveMonitor

    monitor = parts.enter_context(LiveMonitor(consumer, images=images, **asdict(serving)))
    print(f"The monitor is at {monitor.url}", flush=True)
    if images is not None:
        from psychopy_gazegraph.inference import LiveScene

        parts.callback(LiveScene(consumer, images=images).close)

"""What `listen` shows in the terminal."""

import math
import time
from contextlib import suppress
from datetime import timedelta

from rich.console import Console
from rich.live import Live
from rich.text import Text

from gazegraph.errors import GazegraphError
from psychopy_gazegraph.live.consumer import Consumer
from psychopy_gazegraph.live.health import Status

_REFRESH_S = 0.5
_COLOURS = {Status.OK: "green", Status.LOST: "yellow", Status.LATE: "yellow"}


def _counts(consumer: Consumer) -> str:
    with consumer.lock:
        every = consumer.pipeline.trials
        trials = [trial for trial in every if not trial.implied] or every
        fixations = sum(len(trial.fixations) for trial in trials)
    return f"trials {len(trials)}, fixations {fixations}"


def status_line(consumer: Consumer, elapsed_s: float) -> Text:
    health = consumer.health()
    status = Status.OK if health.status is Status.BLINK else health.status  # it would only flicker
    line = Text(f"{timedelta(seconds=int(elapsed_s))}  ", no_wrap=True, overflow="ellipsis")
    line.append(status.value.replace("_", " "), _COLOURS.get(status, "red"))
    if math.isfinite(health.rate_hz):
        line.append(f"  {health.rate_hz:4.0f} Hz  lost {health.lost_fraction:4.0%}")
    line.append(f"  {_counts(consumer)}")
    line.append("" if health.markers else "  no marker stream", "yellow")
    line.append("  DISK ERROR" if health.recording_error else "", "red")
    return line


def watch(consumer: Consumer, duration_s: float | None) -> None:
    """Keep a status line up until the time is over, or the process is asked to end."""
    with suppress(KeyboardInterrupt, SystemExit):
        health, start_s = consumer.health(), time.monotonic()
        print(f'Recording "{health.stream}" to "{health.recording}". Ctrl-C ends it.', flush=True)
        with Live(console=Console(stderr=True), auto_refresh=False, transient=True) as live:
            while (left_s := start_s + (duration_s or math.inf) - time.monotonic()) > 0:
                live.update(status_line(consumer, time.monotonic() - start_s), refresh=True)
                time.sleep(min(left_s, _REFRESH_S))


def ending(consumer: Consumer) -> str:
    """Say what a closed run recorded. Raises if the file that was asked for is not whole."""
    health = consumer.health()
    if health.recording_error:
        raise GazegraphError(health.recording_error)
    if not health.samples:
        return f'No gaze came. Check that the tracker is sending. "{health.recording}" has none.'
    return f'Saved "{health.recording}": samples {health.samples}, {_counts(consumer)}.'

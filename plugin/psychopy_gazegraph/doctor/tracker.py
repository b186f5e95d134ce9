"""Reads the tracker for a moment as a run does, and records nothing."""

import logging
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from logging.handlers import BufferingHandler

from gazegraph.geometry import Screen
from gazegraph.pipeline.quality import POOR_LOST_FRACTION
from gazegraph.settings import StreamOptions
from psychopy_gazegraph.doctor.findings import Finding, ok, problem, warning
from psychopy_gazegraph.live.consumer import TURN_S, Consumer
from psychopy_gazegraph.live.health import Health, Status
from psychopy_gazegraph.lsl.discovery import await_gaze

_LISTEN_S = 2.0
_ANY_SCREEN = Screen((1920, 1080), 40.0)
"""Nothing that is reported here depends on the screen, but no stream is read without one."""


@contextmanager
def _alerts() -> Iterator[list[logging.LogRecord]]:
    """Collect what a run would warn of."""
    log, kept = logging.getLogger("psychopy_gazegraph"), BufferingHandler(1000)
    log.addHandler(kept)
    try:
        yield kept.buffer
    finally:
        log.removeHandler(kept)


def _listen(consumer: Consumer) -> Health:
    """Return the last state with fresh gaze, as some senders keep their samples back for a time."""
    until_s, states = time.monotonic() + _LISTEN_S, [consumer.health()]
    while time.monotonic() < until_s:
        time.sleep(TURN_S)
        states.append(consumer.health())
    consumer.measure_lag()
    return next((own for own in reversed(states) if math.isfinite(own.rate_hz)), states[-1])


def _gaze(health: Health) -> Finding:
    if math.isnan(health.rate_hz):
        return problem("it sends no gaze. Start the tracking in its own program.")
    if health.status is Status.FROZEN:
        return problem("it sends one and the same position. Restart its program.")
    text = (
        f"it sends {health.rate_hz:.0f} samples a second, {health.lost_fraction:.0%} of them lost."
    )
    if health.lost_fraction > POOR_LOST_FRACTION:
        return warning(f"{text} Sit in front of it, calibrate, and check again.")
    return ok(text)


def _timing(consumer: Consumer, has_gaze_check: bool) -> Finding:
    lag_ms = 1000 * consumer.steady_lag_s
    text = (
        f"gaze arrives {abs(lag_ms):.0f} ms {'before' if lag_ms < 0 else 'after'} its timestamps."
    )
    if consumer.timing_in_doubt:
        text += " Either it is delayed, or the tracker's clock is wrong."
        if has_gaze_check:
            return warning(f"{text} The experiment's gaze check will tell which. Do not skip it.")
        return problem(
            f"{text} Trials would be flagged timing_doubt. Begin the experiment with a gaze check, "
            "which tells the two apart. For gazegraph listen, give --lag."
        )
    if not lag_ms:
        return warning(
            "its delay could not be measured, as gaze comes unevenly. Use a network cable, close "
            "other programs, and check again."
        )
    return ok(text)


def check_tracker(
    options: StreamOptions, screen: Screen, wait_s: float, has_gaze_check: bool
) -> Iterator[Finding]:
    stream = await_gaze(options, wait_s)[0].description
    yield ok(f"{stream.title} is the tracker.")
    screen = screen.filled_from(stream.screen).filled_from(_ANY_SCREEN)
    with _alerts() as alerts, Consumer(screen, options=options, sends_markers=True) as consumer:
        health = _listen(consumer)
        if consumer.sparse:
            findings = [ok("it sends fixations only, so its rate and delay are not measured.")]
        else:
            findings = [_gaze(health)]
            if math.isfinite(health.rate_hz):
                findings.append(_timing(consumer, has_gaze_check))
        said = [record.getMessage() for record in alerts]
    yield from findings
    if not consumer.timing_in_doubt and all(own.level != "problem" for own in findings):
        for text in dict.fromkeys(said):
            yield warning(f"a run would say: {text} See docs/recording.md.")

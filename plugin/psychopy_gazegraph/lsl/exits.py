"""Makes the ways in which a process is asked to end run its clean-up, as Ctrl-C does."""

import signal
import sys
import threading
from types import FrameType

_SIGNALS = [getattr(signal, n) for n in ("SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, n)]


def _leave(number: int, frame: FrameType | None) -> None:
    sys.exit(128 + number)


def exit_on_signals() -> None:
    """Turn them into `SystemExit`, except where the program has made its own arrangements."""
    if threading.current_thread() is threading.main_thread():
        for number in _SIGNALS:
            if signal.getsignal(number) is signal.SIG_DFL:
                signal.signal(number, _leave)


def heed_interrupts() -> None:
    """Let SIGINT end a command that a script started with `&`, for which shells turn it off."""
    signal.signal(signal.SIGINT, signal.default_int_handler)

"""Where the monitor is served."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Serving:
    open_browser: bool = True
    host: str = "127.0.0.1"
    """The address to listen on. Any but loopback puts a token in the page's address."""
    port: int = 0
    """0 takes a free one."""

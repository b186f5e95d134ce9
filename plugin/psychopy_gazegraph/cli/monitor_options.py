"""The options that say where the monitor is served."""

from typing import Annotated

from typer import Option

from psychopy_gazegraph.cli.options import with_options
from psychopy_gazegraph.monitor.options import Serving

_PANEL = "The monitor"


def serving_options(
    no_browser: Annotated[
        bool, Option("--no-browser", help="Only print the page's address.", rich_help_panel=_PANEL)
    ] = False,
    port: Annotated[
        int,
        Option(
            min=0, max=65535, help="The page's port; 0 takes a free one.", rich_help_panel=_PANEL
        ),
    ] = 0,
    host: Annotated[
        str,
        Option(
            help="To watch from another computer, this one's network address. Adds a token.",
            metavar="ADDRESS",
            rich_help_panel=_PANEL,
        ),
    ] = Serving.host,
) -> Serving:
    return Serving(not no_browser, host, port)


@with_options(serving=serving_options)
def monitor_options(
    serving: Serving,
    monitor: Annotated[
        bool, Option("--monitor", help="Watch the run in a browser.", rich_help_panel=_PANEL)
    ] = False,
) -> Serving | None:
    """Return how to serve the monitor, or None where nothing asks for it."""
    return serving if monitor or serving.port or serving.host != Serving.host else None

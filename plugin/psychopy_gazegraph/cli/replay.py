"""`gazegraph replay`"""

from typing import Any

from gazegraph.io.options import ReadOptions
from psychopy_gazegraph.cli.monitor_options import serving_options
from psychopy_gazegraph.cli.options import (
    Conditions,
    Inputs,
    read_options,
    setting_changes,
    with_options,
)
from psychopy_gazegraph.cli.studies import study_to_show
from psychopy_gazegraph.monitor.options import Serving


@with_options(read=read_options, changes=setting_changes, serving=serving_options)
def command(
    inputs: Inputs,
    read: ReadOptions,
    changes: dict[str, Any],
    serving: Serving,
    conditions: Conditions = None,
) -> None:
    """Watch recordings again in the browser."""
    from psychopy_gazegraph.editor.replay import replay_server
    from psychopy_gazegraph.monitor.address import Address

    address = Address.claim(serving.host, serving.port)
    with address.listener:
        study = study_to_show(inputs, read, changes, conditions)
        with replay_server(study, read, address) as server:
            print(f"Replay of {len(study.all_trials)} trials: {server.address.url}")
            print("Ctrl-C ends it.", flush=True)
            server.serve_pages(serving.open_browser)

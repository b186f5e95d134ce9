"""`gazegraph replay`"""

import sys
from typing import Any

from gazegraph.io.options import ReadOptions
from psychopy_gazegraph.cli.monitor_options import serving_options
from psychopy_gazegraph.cli.options import Inputs, read_options, setting_changes, with_options
from psychopy_gazegraph.cli.studies import opened_study
from psychopy_gazegraph.monitor.options import Serving


@with_options(read=read_options, changes=setting_changes, serving=serving_options)
def command(inputs: Inputs, read: ReadOptions, changes: dict[str, Any], serving: Serving) -> None:
    """Watch recordings again in the browser."""
    from psychopy_gazegraph.editor.replay import replay_server
    from psychopy_gazegraph.monitor.address import Address

    address = Address.claim(serving.host, serving.port)
    with (
        address.listener,
        opened_study(inputs, read, changes) as study,
        replay_server(study, read, address) as server,
    ):
        for reason in study.failures.values():
            print(f"left out: {reason}", file=sys.stderr)
        print(
            f"Replay of {len(study.all_trials)} trials: {server.address.url}\nCtrl-C ends it.",
            flush=True,
        )
        server.serve_pages(serving.open_browser)

"""The live monitor's server. `LiveMonitor` starts it, and it ends when its input does."""

import os
import sys

from gazegraph.errors import GazegraphError
from psychopy_gazegraph.monitor.address import Address


def main(host: str, port: str, open_browser: str) -> None:
    try:
        address = Address.claim(host, int(port))
    except GazegraphError as error:
        print(error)
        return
    # The experiment waits for this line, so it goes out before anything slow is imported.
    print(address.url, flush=True)
    # Nobody reads on, and a browser started from here would inherit the broken pipe.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    from psychopy_gazegraph.monitor.relay import relay

    relay(sys.stdin.buffer, address, open_browser == "True")


main(*sys.argv[1:])

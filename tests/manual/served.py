"""What the servers first tell their pages."""

import json
import re
from urllib.request import Request, urlopen

from websockets.sync.client import connect


def address(output):
    return re.search(r"http://127\.0\.0\.1:\S+", output.text)[0]


def greeting(output):
    """Return what a monitor or a replay first tells its page."""
    with connect(address(output).replace("http", "ws") + "frames") as socket:
        return json.loads(socket.recv())


def overview(output):
    """Return what an editor first tells its page."""
    origin = {"Origin": re.match(r"http://[^/]+", address(output))[0]}
    with urlopen(Request(address(output) + "calls/overview", b"{}", origin)) as reply:
        return json.load(reply)

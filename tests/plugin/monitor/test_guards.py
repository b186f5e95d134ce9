"""Who may see the page. Every request here goes to a server of the test's own, on loopback."""

import json
import threading
from contextlib import closing, contextmanager
from dataclasses import replace
from http.client import HTTPConnection

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from gaze import SCREEN
from gazegraph import GazegraphError, Pipeline
from psychopy_gazegraph.cli.monitor_options import monitor_options
from psychopy_gazegraph.monitor.address import Address
from psychopy_gazegraph.monitor.options import Serving
from psychopy_gazegraph.monitor.relay import Live
from psychopy_gazegraph.monitor.server import Server


@contextmanager
def serving(token=""):
    address = replace(Address.claim(Serving.host, 0), token=token)
    server = Server(Live(Pipeline(SCREEN), None), address)
    thread = threading.Thread(target=server.serve_pages, args=[False])
    thread.start()
    try:
        yield address.listener.getsockname()[1]
    finally:
        server.should_exit = True
        thread.join()


def status(port, path, **headers):
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        connection.request("GET", path, headers=headers)
        return connection.getresponse().status


def test_only_the_servers_own_page_is_answered():
    with serving() as port:
        assert status(port, "/") == status(port, "/draw.js", Host=f"localhost:{port}") == 200
        for host in (f"other.test:{port}", "127.0.0.1.other.test", "[", ""):
            assert status(port, "/", Host=host) == 403
        for origin in ("http://other.test", "null", f"http://127.0.0.1:{port + 1}"):
            assert status(port, "/", Origin=origin) == 403
            with pytest.raises(InvalidStatus, match="403"):
                connect(f"ws://127.0.0.1:{port}/frames", origin=origin)
        for path in ("/../server.py", "/%2e%2e%2fserver.py", "/pictures/a.png", "/pictures/%2fa"):
            assert status(port, path) == 404
        with connect(f"ws://127.0.0.1:{port}/frames", origin=f"http://127.0.0.1:{port}") as socket:
            assert json.loads(socket.recv()) == {"hello": True}
            socket.send('{"scope": "everything"}')
            with pytest.raises(ConnectionClosed):
                socket.recv()


def test_with_a_token_nothing_is_served_without_it():
    with serving("secret") as port:
        assert [status(port, path) for path in ("/secret/", "/secret/draw.js")] == [200, 200]
        assert {status(port, path) for path in ("/", "/draw.js", "/secre/", "/%C3%A9")} == {403}
        with pytest.raises(InvalidStatus, match="403"):
            connect(f"ws://127.0.0.1:{port}/frames")


def test_any_address_but_loopback_gets_a_token(monkeypatch):
    class Listener:
        def getsockname(self):
            return "192.0.2.7", 8000

    monkeypatch.setattr("socket.create_server", lambda _: Listener())
    first, second = (Address.claim("192.0.2.7", 8000) for _ in range(2))
    assert first.url == f"http://192.0.2.7:8000/{first.token}/"
    assert len(first.token) >= 22
    assert first.token != second.token


def test_a_port_in_use_is_named():
    with Address.claim(Serving.host, 0).listener as taken:
        port = taken.getsockname()[1]
        with pytest.raises(GazegraphError, match=f"{port}.*another --port"):
            Address.claim(Serving.host, port)


def test_the_monitor_is_off_unless_an_option_asks_for_it():
    defaults = {"monitor": False, "no_browser": True, "port": 0, "host": "127.0.0.1"}
    assert monitor_options(**defaults) is None
    assert monitor_options(**defaults | {"monitor": True}) == Serving(open_browser=False)

"""Debian's Firefox, driven by WebDriver BiDi. Playwright drives only builds of its own."""

import json
import shutil
import subprocess
import time
from contextlib import contextmanager

import pytest
from websockets.sync.client import connect

from senders import wait_for

OFFLINE = {
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "dom.ipc.processPrelaunch.enabled": False,
    "browser.newtab.preload": False,
}


class Tab:
    def __init__(self, socket):
        self._socket, self.errors = socket, []
        self._ask("session.new", capabilities={})
        self._ask("session.subscribe", events=["log.entryAdded"])
        self._context = self._ask("browsingContext.getTree")["contexts"][0]["context"]
        self.tell("browsingContext.setViewport", viewport={"width": 1366, "height": 768})

    def _ask(self, method, **params):
        self._socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        while (answer := json.loads(self._socket.recv(120)))["type"] == "event":
            self.errors += [answer["params"]["text"]] * (answer["params"]["type"] == "javascript")
        assert answer["type"] == "success", answer
        return answer["result"]

    def tell(self, method, **params):
        return self._ask(method, context=self._context, **params)

    def go(self, url):
        self.tell("browsingContext.navigate", url=url, wait="complete")

    def value(self, expression):
        answer = self._ask(
            "script.evaluate",
            expression=f"JSON.stringify(({expression}) ?? null)",
            target={"context": self._context},
            awaitPromise=False,
        )
        assert answer["type"] == "success", answer
        return json.loads(answer["result"]["value"])

    def wait(self, expression):
        return wait_for(lambda: self.value(expression) or time.sleep(0.1))

    def text(self, selector):
        return self.value(f"document.querySelector({selector!r}).textContent")

    def press(self, keys):
        actions = [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")]
        self.tell("input.performActions", actions=[{"type": "key", "id": "k", "actions": actions}])


@contextmanager
def firefox(folder):
    """Give a tab, whose downloads go to `folder`. It fails the test if a script fails."""
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("needs Firefox on the PATH")
    (profile := folder / "profile").mkdir()
    wanted = OFFLINE | {"browser.download.folderList": 2, "browser.download.dir": str(folder)}
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(to)});" for name, to in wanted.items())
    (profile / "user.js").write_text("\n".join(lines))
    command = [program, "--headless", "--profile", profile, "--remote-debugging-port", "0"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*command, "about:blank"], **quiet) as process:
        try:
            told = profile / "WebDriverBiDiServer.json"
            port = json.loads(wait_for(lambda: told.exists() and told.read_text()))["ws_port"]
            with connect(f"ws://127.0.0.1:{port}/session", max_size=None) as socket:
                yield (tab := Tab(socket))
        finally:
            process.terminate()
    assert not tab.errors, tab.errors

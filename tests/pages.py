"""What the tests of the pages share: a server in this process, and what a canvas was given."""

import threading
from contextlib import contextmanager
from itertools import combinations

from gaze import SCREEN, A, B, C, looks
from gazegraph.inputs import TrialEnd, TrialStart
from gazegraph.pipeline.pipeline import Pipeline
from psychopy_gazegraph.live.health import Health
from psychopy_gazegraph.monitor.address import Address
from psychopy_gazegraph.monitor.relay import Live
from psychopy_gazegraph.monitor.server import Server
from psychopy_gazegraph.monitor.update import Update

GOOD = dict.fromkeys(Health._fields) | {"status": "ok", "stream": "tracker", "rate_hz": 500}
GOOD |= {"lost_fraction": 0, "precision_deg": 0, "lag_s": 0.01, "recording": "run.xdf"}
_SPY = """() => {
    const own = CanvasRenderingContext2D.prototype;
    const { roundRect, fillText, fillRect } = own;
    if (window.spied) return;
    window.spied = true;
    own.fillRect = function (...area) {
        Object.assign(this.canvas, { plates: [], texts: [] });
        fillRect.apply(this, area);
    };
    own.roundRect = function (...area) {
        this.canvas.plates?.push(area);
        roundRect.apply(this, area);
    };
    own.fillText = function (...text) {
        for (const kept of [this.canvas.texts, window.written]) kept?.push(text[0]);
        fillText.apply(this, text);
    };
}"""


@contextmanager
def served(source, port=0):
    address = Address.claim("127.0.0.1", port)
    server = Server(source, address)
    thread = threading.Thread(target=server.serve_pages, args=[False], daemon=True)
    with address.listener:
        url = address.url
        thread.start()
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join()


def played(stimulus):
    """Return a run in its second trial, on A and B. The first was on B, C and B."""
    live = Live(Pipeline(SCREEN), None)
    first = TrialStart(0, stimulus), *looks(B, C, B), TrialEnd(1)
    live.take(Update([*first, TrialStart(2, stimulus), *looks(A, B, start_s=2)], 3, B, GOOD, False))
    return live


def spy(page):
    """From now on, and after each load, have every canvas keep its labels."""
    page.add_init_script(f"({_SPY})()")
    page.evaluate(_SPY)


def labels(canvas):
    """Return the texts on a canvas, having checked that none overlap or reach over its edge."""
    plates, texts, width, height = canvas.evaluate("c => [c.plates, c.texts, c.width, c.height]")
    assert all(0 <= x <= width - w and 0 <= y <= height - h for x, y, w, h, _ in plates)
    for (x, y, w, h, _), (u, v, s, t, _) in combinations(plates, 2):
        assert x + w <= u or u + s <= x or y + h <= v or v + t <= y
    return texts


def is_in_view(locator):
    """Say whether all of each element can be seen without scrolling."""
    return locator.count() and locator.evaluate_all(
        """all => all.every(own => {
            const { left, top, right, bottom } = own.getBoundingClientRect();
            const corners = [[left + 3, top + 3], [right - 3, bottom - 3]];
            const seen = corners.every(at => own.contains(document.elementFromPoint(...at)));
            return seen && own.scrollWidth <= own.clientWidth + 1;
        })"""
    )


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")

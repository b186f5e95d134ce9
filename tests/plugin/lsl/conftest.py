"""A live run in this process, which is checked against its own recording when it ends."""

import time

import pytest

from gazegraph.inputs import TrialEnd, TrialStart
from gazegraph.io import read
from gazegraph.pipeline.pipeline import Pipeline
from gazegraph.study.loading import trials_of
from psychopy_gazegraph.live.consumer import Consumer
from psychopy_gazegraph.lsl import discovery
from senders import SCREEN, wait_for


@pytest.fixture(scope="module", autouse=True)
def short_looks():
    """On loopback a stream answers at once, and a look that misses it is taken again."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(discovery, "LOOK_S", 0.1)
        yield


class Run:
    def __init__(self, path, screen=SCREEN, sends_markers=True, **options):
        self.path = path
        self.consumer = Consumer(
            screen, record=path, sends_markers=sends_markers, timeout_s=60, **options
        )
        self.events = []
        self.consumer.listen(lambda fed, events: self.events.extend(events))

    def start(self, time_s):
        self.consumer.feed(TrialStart(time_s))

    def end(self, time_s):
        self.consumer.feed(TrialEnd(time_s))

    def wait_samples(self, count):
        wait_for(lambda: self.consumer.health().samples >= count)

    def wait_status(self, status):
        wait_for(lambda: self.consumer.status == status)

    def wait_markers(self):
        wait_for(lambda: self.consumer.health().markers)

    def catch_up(self, time_s):
        """Wait until the present is past the stamps that a sender has rushed out."""
        time.sleep(max(time_s - self.consumer.now(), 0))

    def texts(self, kind):
        return [event.text for event in self.events if event.kind == kind]

    def finish(self):
        """Close, check that replay gives the live events, and return the analysed trials."""
        self.consumer.close()
        recording = read(self.path)
        pipeline = Pipeline(recording.screen, recording.settings)
        replayed = [event for item in recording.inputs for event in pipeline.push(item)]
        # What came before the listener was there, it has not heard.
        assert repr(replayed[len(replayed) - len(self.events) :]) == repr(self.events)
        assert [repr(v.fixations) for v in pipeline.viewings] == [
            repr(v.fixations) for v in self.consumer.pipeline.viewings
        ]
        return trials_of(recording, recording.settings)


@pytest.fixture
def run(tmp_path):
    runs = []

    def start(**options):
        runs.append(Run(tmp_path / f"s{len(runs)}.xdf", **options))
        return runs[-1]

    yield start
    for started in runs:
        started.consumer.close()


@pytest.fixture
def sender():
    """Makes a sender, and closes it even if a failure keeps the test's frame alive."""
    made = []

    def make(kind, *arguments, **options):
        made.append(kind(*arguments, **options))
        return made[-1]

    yield make
    for item in made:
        item.close()

"""Real LSL senders that tests steer by hand, and a viewer whose fixations are known."""

import sys
import threading
import time
import uuid

import numpy as np

from gazegraph.geometry import Screen
from psychopy_gazegraph.lsl.library import pylsl

SCREEN = Screen((1000, 800), 30.0)
PLACES = ((200.0, 200.0), (800.0, 200.0), (500.0, 600.0))
"""The viewer goes round these, and stays on each for `STAY_S`."""
STAY_S = 0.25


def wait_for(condition, deadline_s=90):
    until_s = time.monotonic() + deadline_s
    while not (value := condition()):
        assert time.monotonic() < until_s, "the condition never came true"
        time.sleep(0.002)
    return value


def viewer(start, stop, rate_hz):
    """Return rows of x, y and a counter for the samples numbered from `start` to `stop`."""
    counter = np.arange(start, stop)
    places = np.array(PLACES)[(counter // round(STAY_S * rate_hz)) % len(PLACES)]
    noise = 0.5 * np.sin(counter[:, None] ** 1.5 * np.array([1.0, 1.7]))
    return np.column_stack([places + noise, counter])


def places(viewing):
    """Return which of `PLACES` each of a trial's fixations is on."""
    known = {place: number for number, place in enumerate(PLACES)}
    return [known[round(f.x, -1), round(f.y, -1)] for f in viewing.fixations]


class Tracker:
    """A labelled gaze stream. Sample number n is stamped `start_s + n / rate_hz`."""

    def __init__(self, name="tracker", source_id=None, rate_hz=200, labels=("x", "y", "counter")):
        self.source_id = source_id or uuid.uuid4().hex
        info = pylsl.StreamInfo(name, "Gaze", len(labels), rate_hz, "double64", self.source_id)
        channels = info.desc().append_child("channels")
        for label in labels:
            channel = channels.append_child("channel")
            channel.append_child_value("label", label)
            if label in ("x", "y"):
                channel.append_child_value("type", f"Screen{label.upper()}")
                channel.append_child_value("unit", "pixels")
        self.outlet = pylsl.StreamOutlet(info)
        self.rate_hz, self.start_s, self.count = rate_hz, None, 0
        self.order = [("x", "y", "counter").index(label) for label in labels]

    def time_s(self, count=None):
        """Return the stamp of the next sample, or of the one with this number."""
        if self.start_s is None:
            wait_for(self.outlet.have_consumers)
            self.start_s = pylsl.local_clock()
        return self.start_s + (self.count if count is None else count) / self.rate_hz

    def next(self, seconds):
        """Return the next rows and their stamps, without sending them."""
        start, self.count = self.count, self.count + round(seconds * self.rate_hz)
        stamps_s = self.time_s(np.arange(start, self.count))
        return viewer(start, self.count, self.rate_hz)[:, self.order], stamps_s

    def push(self, rows, stamps_s):
        for row, stamp_s in zip(rows.tolist(), stamps_s.tolist(), strict=True):
            self.outlet.push_sample(row, stamp_s)

    def rush(self, seconds):
        self.push(*self.next(seconds))

    def play(self, seconds, shift_s=0.0):
        """Send in real time, stamped by a clock that is `shift_s` ahead of LSL's."""
        rows, stamps_s = self.next(seconds)
        for row, stamp_s in zip(rows.tolist(), stamps_s.tolist(), strict=True):
            time.sleep(max(stamp_s - pylsl.local_clock(), 0))
            self.outlet.push_sample(row, stamp_s + shift_s)

    def close(self):
        self.outlet = None


class Follower(Tracker):
    """An eye that looks where it is told, behind a tracker that is slow or has a wrong clock."""

    def __init__(self, delay_s=0.0, behind_s=0.0, burst_s=0.0):
        super().__init__(rate_hz=250)
        self.delay_s, self.behind_s, self.burst_s = delay_s, behind_s, burst_s
        self._looks, self._stop = [(0.0, 200.0, 200.0)], threading.Event()
        self._thread = threading.Thread(target=self._send, daemon=True)
        self._thread.start()

    def look(self, x, y, from_s):
        self._looks = sorted([*self._looks, (from_s, x, y)])

    def _send(self):
        self.start_s = pylsl.local_clock()
        while not self._stop.wait(self.burst_s or 0.004):
            due_s = pylsl.local_clock() - self.delay_s - self.time_s()
            rows, stamps_s = self.next(max(due_s - 0.002, 0))
            looks = np.array(self._looks)
            noise = rows[:, :2] - rows[:, :2].round(-1)
            rows[:, :2] = looks[np.searchsorted(looks[:, 0], stamps_s) - 1, 1:] + noise
            self.push(rows, stamps_s - self.behind_s)

    def close(self):
        self._stop.set()
        self._thread.join()
        super().close()


class FixationTracker(Tracker):
    """Sends whole fixations, each stamped at its onset."""

    def __init__(self):
        info = pylsl.StreamInfo("fixations", "Fixations", 3, 0, "double64", "fixations")
        info.set_channel_labels(["x", "y", "duration"])
        info.set_channel_units(["pixels", "pixels", "seconds"])
        self.outlet, self.rate_hz, self.start_s, self.count = pylsl.StreamOutlet(info), 4, None, 0

    def next(self, seconds):
        start, self.count = self.count, self.count + round(seconds * self.rate_hz)
        numbers = np.arange(start, self.count)
        rows = np.column_stack([np.array(PLACES)[numbers % len(PLACES)], [0.2] * len(numbers)])
        return rows, self.time_s(numbers)


class Markers:
    def __init__(self, name="gazegraph-markers", kind="string"):
        self.source_id = uuid.uuid4().hex
        info = pylsl.StreamInfo(name, "Markers", 1, 0, kind, self.source_id)
        self.outlet = pylsl.StreamOutlet(info)

    def send(self, value, stamp_s=0.0):
        wait_for(self.outlet.have_consumers)
        self.outlet.push_sample([value], stamp_s)

    def start(self, image, stamp_s=0.0):
        self.send(f'{{"event": "trial_start", "image": "{image}"}}', stamp_s)

    def end(self, stamp_s=0.0):
        self.send('{"event": "trial_end"}', stamp_s)

    def close(self):
        self.outlet = None


def main(name, rate_hz, seconds):
    """Play until the time is over or a line is typed, print the count, and stay until EOF."""
    tracker, typed = Tracker(name, name, int(rate_hz)), threading.Thread(target=sys.stdin.readline)
    typed.start()
    while typed.is_alive() and tracker.count < float(seconds) * tracker.rate_hz:
        tracker.play(STAY_S)
    print(tracker.count, flush=True)
    typed.join()
    sys.stdin.read()


if __name__ == "__main__":
    main(*sys.argv[1:])

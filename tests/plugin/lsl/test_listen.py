"""The real command, and the ways in which its process can end."""

import os
import shutil
import signal
import subprocess
import sys
import uuid
from contextlib import contextmanager
from pathlib import Path

import pytest
import pyxdf

import gazegraph
import senders
from gazegraph.inputs import Samples
from gazegraph.io import read
from senders import Tracker, places, wait_for

pytestmark = [pytest.mark.slow, pytest.mark.system]
LISTEN = [sys.executable, "-m", "psychopy_gazegraph.cli", "listen", "--px-per-degree", "30"]
SCRIPT = """
import sys
from gazegraph.geometry import Screen
from psychopy_gazegraph.live.consumer import Consumer
from senders import wait_for

consumer = Consumer(Screen(px_per_degree=30), record=sys.argv[1], timeout_s=60)
wait_for(lambda: consumer.health().samples == 150)
print("ready", flush=True)
wait_for(lambda: sys.argv[2] == "exception")
raise RuntimeError
"""
needs_signals = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")


@contextmanager
def child(*command, **options):
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def samples_in(path):
    if not (path.exists() and path.stat().st_size):
        return 0
    return sum(len(item.time_s) for item in read(path).inputs if isinstance(item, Samples))


def gaze_in_pyxdf(path):
    return pyxdf.load_xdf(path, [{"type": "Gaze"}], dejitter_timestamps=False)[0]


@pytest.mark.parametrize("ending", [pytest.param("SIGINT", marks=needs_signals), "kill"])
def test_listen_waits_for_the_tracker_and_its_file_survives(tmp_path, sender, ending):
    path, killed = tmp_path / "s01.xdf", ending == "kill"
    # With SIGINT ignored, as a shell script starts it in the background.
    ignoring = None if killed else lambda: signal.signal(signal.SIGINT, signal.SIG_IGN)
    with child(*LISTEN, "--out", path, preexec_fn=ignoring) as run:
        assert "Looking" in run.stdout.readline()
        sender(Tracker).rush(0.75)
        assert "Ctrl-C" in run.stdout.readline()
        wait_for(lambda: samples_in(path) == 150)
        run.kill() if killed else run.send_signal(signal.SIGINT)
        said = run.communicate()[0]
    (trial,) = gazegraph.analyze(path).all_trials
    (stream,) = gaze_in_pyxdf(path)
    assert (places(trial), stream["time_series"][:, 2].tolist()) == ([0, 1, 2], list(range(150)))
    assert ("recording_cut" in trial.faults, "footer" not in stream) == (killed, killed)
    assert killed or (run.returncode, "samples 150, trials 1, fixations 3" in said) == (0, True)


@pytest.mark.parametrize("ending", ["exception", pytest.param("SIGTERM", marks=needs_signals)])
def test_a_script_that_never_closes_still_leaves_a_complete_file(tmp_path, sender, ending):
    path, tracker = tmp_path / "s01.xdf", sender(Tracker)
    with child(
        sys.executable, "-c", SCRIPT, path, ending, cwd=Path(senders.__file__).parent
    ) as run:
        tracker.rush(0.75)
        assert run.stdout.readline() == "ready\n"
        if ending == "SIGTERM":
            run.terminate()
        assert run.wait() == (1 if ending == "exception" else 143)
    assert gaze_in_pyxdf(path)[0]["footer"]["info"]["sample_count"] == ["150"]


@pytest.fixture
def two_computers(tmp_path):
    """Two network namespaces that are joined by a cable, and to nothing else."""
    if not shutil.which("ip") or os.geteuid() != 0:
        pytest.skip("making network namespaces needs root and the ip command")
    names = [f"gazegraph-{uuid.uuid4().hex[:8]}" for _ in range(2)]
    addresses, prefixes = ["192.0.2.1", "192.0.2.2"], []

    def ip(words):
        subprocess.run(["ip", *words.split()], check=True, capture_output=True)

    try:
        try:
            for name in names:
                ip(f"netns add {name}")
            ip(f"-n {names[0]} link add cable type veth peer name cable netns {names[1]}")
        except subprocess.CalledProcessError as error:
            pytest.skip(f"this system allows no network namespaces: {error.stderr.decode()}")
        for name, own, peer in zip(names, addresses, addresses[::-1], strict=True):
            ip(f"-n {name} address add {own}/30 dev cable")
            ip(f"-n {name} link set cable up")
            ip(f"-n {name} link set lo up")
            settings = Path(os.environ["LSLAPICFG"]).read_text(encoding="utf-8")
            settings = settings.replace("KnownPeers = {127.0.0.1}", f"KnownPeers = {{{peer}}}")
            settings = settings.replace("ListenAddress = 127.0.0.1\n", "")
            (tmp_path / name).write_text(settings, encoding="utf-8")
            prefixes.append(["ip", "netns", "exec", name, "env", f"LSLAPICFG={tmp_path / name}"])
        yield *prefixes, lambda state: ip(f"-n {names[0]} link set cable {state}")
    finally:
        for name in names:
            subprocess.run(["ip", "netns", "delete", name], capture_output=True)


def test_nothing_is_lost_when_the_cable_is_pulled_and_put_back(tmp_path, two_computers):
    (there, here, cable), path = two_computers, tmp_path / "s01.xdf"
    send = [*there, sys.executable, senders.__file__, "far", "500", "inf"]
    with (
        child(*send, stdin=subprocess.PIPE) as tracker,
        child(*here, *LISTEN, "--out", path, stderr=subprocess.PIPE) as run,
    ):
        wait_for(lambda: samples_in(path) >= 100)
        cable("down")
        wait_for(lambda: "no gaze is coming" in run.stderr.readline())
        cable("up")
        tracker.stdin.write("\n")
        tracker.stdin.flush()
        sent = int(tracker.stdout.readline())
        wait_for(lambda: samples_in(path) == sent)
        run.terminate()
        assert run.wait() == 0
    (stream,) = gaze_in_pyxdf(path)
    assert stream["time_series"][:, 2].tolist() == list(range(sent))
    (trial,) = gazegraph.analyze(path).all_trials
    assert places(trial) == [number % 3 for number in range(sent // 125)]
    assert (trial.quality.lost_fraction, "clock_jump" in trial.faults) == (0, False)

"""Runs a test's PsychoPy code in a child process, which hands its findings back as JSON."""

import json
import subprocess
import sys
import textwrap
from contextlib import contextmanager

PRELUDE = """
import json, sys
from psychopy import logging, monitors, visual
logging.console.setLevel(logging.CRITICAL)
lab = monitors.Monitor("lab")
def window(**options):
    return visual.Window(**{"monitor": lab, "checkTiming": False, "units": "pix"} | options)
def answer(value):
    print("ANSWER", json.dumps(value), flush=True)
"""


def in_window(code, display, folder):
    """Return what the code passed to `answer`."""
    command = [sys.executable, "-c", PRELUDE + textwrap.dedent(code)]
    done = subprocess.run(command, env=display, cwd=folder, capture_output=True, text=True)
    answers = [line[7:] for line in done.stdout.splitlines() if line.startswith("ANSWER ")]
    assert answers, done.stdout + done.stderr
    return json.loads(answers[-1])


@contextmanager
def simulated_viewer(environment, *options):
    """Run `gazegraph simulate`, whose viewer follows any experiment."""
    command = [sys.executable, "-m", "psychopy_gazegraph.cli", "simulate", *map(str, options)]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as child:
        try:
            assert any(line.startswith("Sending") for line in child.stdout)
            yield
        finally:
            child.terminate()

"""Compiles a Builder file as PsychoPy does, after the test's changes, and runs the script."""

import subprocess
import sys
import textwrap

COMPILE = """
import code, sys  # as the app does: PsychoPy 2024 later hides "code" behind its Code component
from psychopy import plugins
plugins.activatePlugins()
from psychopy import experiment
from psychopy.scripts.psyexpCompile import compileScript
kinds = experiment.getAllElements(fetchIcons=False)
exp = experiment.Experiment()
exp.loadFromXML(sys.argv[1])

def part(routine, name):
    return exp.routines[routine].getComponentFromName(name)

def change(element, **values):
    for name, value in values.items():
        element.params[name].val = value
    return element

def add(routine, kind, name, **values):
    exp.routines[routine].addComponent(change(kinds[kind](exp, routine, name=name), **values))

exec(sys.argv[2])
exp.saveToXML(sys.argv[1])
compileScript(sys.argv[1], outfile="compiled.py")
"""


def run_psyexp(path, environment, changes="", *options, python=sys.executable):
    run = {"env": environment, "cwd": path.parent, "capture_output": True, "text": True}
    done = subprocess.run([python, "-c", COMPILE, path, textwrap.dedent(changes)], **run)
    assert done.returncode == 0, done.stdout + done.stderr
    return subprocess.run([python, "compiled.py", *options], timeout=200, **run)

"""The study of the README and the tutorial, with fewer people and shorter trials."""

import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from builder import run_psyexp
from manual.examples import runs
from manual.served import overview
from window import simulated_viewer

QUICKER = """
del exp.flow[0]
change(exp.settings, **{"Experiment info": "{'participant': 's1', 'group': 'anxious'}"})
change(part("fixation", "cross"), stopType="duration (frames)", stopVal="5")
for routine in (own for own in exp.routines.values() if isinstance(own, list)):
    for picture in (own for own in routine if own.type == "Image"):
        change(picture, stopVal="1.2")
"""


def take_part(name, group, room):
    """The first participant's run compiles the experiment, and the others change its dialog."""
    script = Path("compiled.py")
    if script.exists():
        own = script.read_text("utf-8-sig").replace("'s1'", repr(name))
        Path("next.py").write_text(own.replace("'anxious'", repr(group)), encoding="utf-8")
        done = subprocess.run([sys.executable, "next.py"], env=room, capture_output=True, text=True)
    else:
        done = run_psyexp(Path("attention_bias.psyexp").absolute(), room, QUICKER)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.slow
@runs("README.md", new="gazegraph new", cd="cd ", doctor="gazegraph doctor")
@pytest.mark.long
def test_the_doctor_finds_the_example_ready(new, cd, doctor, room, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    new.run()
    monkeypatch.chdir(*cd.words())
    with simulated_viewer(room), doctor.started(room, "\nReady", stop=False) as output:
        assert "attention_bias.psyexp" in output.text


@pytest.mark.slow
@runs("tutorial.md", new="gazegraph new", cd="cd ", biased="threat=0.8", even="threat=0.5")
@runs("tutorial.md", analyze="--compare group", figure="figure.pdf")
@runs("tutorial.md", periods="--period", pictures="--compare stimulus")
@runs("README.md", edit="gazegraph edit")
@pytest.mark.long
def test_the_tutorial_leads_from_builder_to_the_group_figure(
    new, cd, biased, even, analyze, figure, periods, pictures, edit, room, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    new.run()
    monkeypatch.chdir(*cd.words())
    # So few fixations need a bias that chance cannot turn round.
    for viewer, share, group, names in (biased, 1, "anxious", "12"), (even, 0.1, "control", "34"):
        with viewer.started(room, "Sending", "--prefer", f"threat={share}"):
            for number in names:
                take_part(f"s{number}", group, room)
    with edit.started(room, "Ctrl-C") as output:
        assert overview(output)["has_gaze"]
    analyze.run("--no-scenes", "--no-predicted")
    for command in periods, pictures:
        command.run("--no-scenes", "--no-report")
    figure.run()

    tests = pd.read_csv("results/comparisons.csv").query("roi == 'threat' and measure == 'share'")
    (row,) = tests.itertuples()
    assert (row.design, row.level_a, row.n_a, row.n_b) == ("between", "anxious", 2, 2)
    assert row.difference > 0.15
    assert "time course threat group" in Path("results/report.html").read_text(encoding="utf-8")
    assert Path("figure.pdf").stat().st_size > 5000
    assert set(pd.read_csv("periods/comparisons.csv")["period"]) == {"early", "late"}
    assert set(pd.read_csv("pictures/comparisons.csv")["level_b"]) == {"threat"}

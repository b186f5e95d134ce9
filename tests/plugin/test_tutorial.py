"""Runs the commands and the code of docs/tutorial.md, with fewer people and shorter trials."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from builder import run_psyexp
from psychopy_gazegraph.cli import build_app
from window import simulated_viewer

PAGE = (Path(__file__).parents[2] / "docs" / "tutorial.md").read_text(encoding="utf-8")
QUICKER = """
del exp.flow[0]
change(exp.settings, **{"Experiment info": "{'participant': 's1', 'group': 'anxious'}"})
change(part("fixation", "cross"), stopType="duration (frames)", stopVal="5")
for routine in (own for own in exp.routines.values() if isinstance(own, list)):
    for picture in (own for own in routine if own.type == "Image"):
        change(picture, stopVal="1.2")
"""


def commands(name):
    return [shlex.split(line) for line in re.findall(rf"^gazegraph ({name} .*)", PAGE, re.M)]


@pytest.mark.slow
def test_the_tutorial_leads_from_builder_to_the_group_figure(room, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    build_app()(*commands("new"), standalone_mode=False)
    monkeypatch.chdir(re.search(r"^cd (.*)", PAGE, re.M)[1])
    script, people = Path("compiled.py"), {"anxious": ["s1", "s2"], "control": ["s3", "s4"]}
    for (_, flag, bias), group in zip(commands("simulate"), people, strict=True):
        # So few fixations need a bias that chance cannot turn round.
        with simulated_viewer(room, flag, bias.replace("0.8", "1").replace("0.5", "0.1")):
            for name in people[group]:
                if not script.exists():
                    done = run_psyexp(Path("attention_bias.psyexp").absolute(), room, QUICKER)
                    compiled = script.read_text(encoding="utf-8-sig")
                else:
                    own = compiled.replace("'s1'", repr(name)).replace("'anxious'", repr(group))
                    script.write_text(own, encoding="utf-8")
                    run = [sys.executable, script]
                    done = subprocess.run(run, env=room, capture_output=True, text=True)
                assert done.returncode == 0, done.stdout + done.stderr
    first, *others = commands("analyze")
    build_app()([*first, "--no-scenes", "--no-predicted"], standalone_mode=False)
    for command in others:
        build_app()([*command, "--no-scenes", "--no-report"], standalone_mode=False)
    exec(re.search(r"```python\n(.*?)```", PAGE, re.S)[1], {})

    tests = pd.read_csv("results/comparisons.csv").query("roi == 'threat' and measure == 'share'")
    (row,) = tests.itertuples()
    assert (row.design, row.level_a, row.n_a, row.n_b) == ("between", "anxious", 2, 2)
    assert row.difference > 0.15
    assert "time course threat group" in Path("results/report.html").read_text(encoding="utf-8")
    assert Path("figure.pdf").stat().st_size > 5000
    assert set(pd.read_csv("periods/comparisons.csv")["period"]) == {"early", "late"}
    assert set(pd.read_csv("pictures/comparisons.csv")["level_b"]) == {"threat"}

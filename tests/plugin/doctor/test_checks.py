import json
import shutil
import subprocess
import sys
from importlib import metadata
from importlib.resources import files
from types import SimpleNamespace

import pytest

from gazegraph.geometry import Screen
from gazegraph.settings import StreamOptions
from psychopy_gazegraph.doctor import disk, versions
from psychopy_gazegraph.doctor.checks import Doctor
from psychopy_gazegraph.doctor.experiments import read_experiment
from psychopy_gazegraph.doctor.screens import ScreenCheck
from psychopy_gazegraph.doctor.tracker import check_tracker
from senders import SCREEN, Follower, Tracker

EXAMPLE = (files("gazegraph_experiments") / "examples" / "attention_bias.psyexp").read_text("utf-8")


def of_tracker(sender, has_gaze_check=False):
    try:
        return list(check_tracker(StreamOptions(sender.source_id), SCREEN, 60, has_gaze_check))
    finally:
        sender.close()


def test_a_good_tracker_has_its_rate_and_delay_stated():
    found, gaze, timing, *_ = of_tracker(Follower(delay_s=0.03))
    assert {found.level, gaze.level, timing.level} == {"ok"}
    assert gaze.text == "it sends 250 samples a second, 0% of them lost."
    assert 30 <= int(timing.text.split()[2]) < 100


@pytest.mark.parametrize(("has_gaze_check", "level"), [(False, "problem"), (True, "warning")])
@pytest.mark.slow
def test_a_clock_that_is_behind_needs_a_gaze_check(has_gaze_check, level):
    timing = of_tracker(Follower(behind_s=0.4), has_gaze_check)[-1]
    assert timing.level == level
    assert 400 <= int(timing.text.split()[2]) < 500
    assert "gaze check" in timing.text


def test_a_tracker_that_sends_in_bursts_is_not_taken_for_silent():
    assert of_tracker(Follower(burst_s=0.9))[1].text.startswith("it sends 250 samples a second")


@pytest.mark.slow
def test_a_stream_that_sends_nothing_is_a_problem():
    assert of_tracker(Tracker())[-1] == (
        "problem",
        "it sends no gaze. Start the tracking in its own program.",
    )


def test_an_old_library_that_comes_first_on_the_path_is_named(tmp_path, monkeypatch):
    record = tmp_path / "pylsl-1.17.6.dist-info"
    record.mkdir()
    (record / "METADATA").write_text("Name: pylsl\nVersion: 1.17.6\n")
    assert "problem" not in [own.level for own in versions.check_libraries()]
    monkeypatch.syspath_prepend(tmp_path)
    assert metadata.version("pylsl") == "1.17.6"
    [old] = [own.text for own in versions.check_libraries() if own.level == "problem"]
    assert old.startswith(f'pylsl is 1.17.6, in "{tmp_path}", but gazegraph needs >=1.20.')


def test_the_output_folder_is_tried_and_left_as_it_was(tmp_path, monkeypatch):
    def level(out, free=10e9):
        monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=free))
        return next(disk.check_folder(out)).level

    out = tmp_path / "study" / "data"
    assert [level(out), level(out, 1e9), level(out, 1e7)] == ["ok", "warning", "problem"]
    assert list(tmp_path.iterdir()) == []
    out.parent.touch()
    assert level(out) == "problem"


def test_an_experiments_monitor_and_tracker_settings_are_read(tmp_path):
    path = tmp_path / "study.psyexp"
    path.write_text(
        EXAMPLE.replace(
            'val="" valType="str" updates="None" name="stream"', 'val="Tobii" name="stream"'
        ),
        "utf-8",
    )
    assert read_experiment(path)[1:] == ("lab", 1, {"stream": "Tobii"}, True)
    path.write_text(EXAMPLE.replace('<GazeCheckRoutine name="gazeCheck"/>', ""), "utf-8")
    assert not read_experiment(path).has_gaze_check


def test_a_width_in_millimetres_is_noticed():
    def finding(width):
        return next(ScreenCheck(Screen.measured((1920, 1080), width, 60), None, [])())

    assert finding(53) == (
        "ok",
        "the screen that you gave has 1920 x 1080 pixels, and 37.9 in a degree.",
    )
    assert finding(530).level == "warning"


def test_a_check_that_breaks_is_a_problem_and_the_next_one_runs(tmp_path, capsys):
    doctor = Doctor()
    (tmp_path / "cut.psyexp").write_text(EXAMPLE[:500], "utf-8")
    doctor.run("First", lambda: __import__("absent"))
    doctor.run("Second", lambda: doctor.read(tmp_path / "cut.psyexp"))
    printed = " ".join(capsys.readouterr().out.split())
    assert "No module named 'absent'" in printed
    assert "Open it in Builder" in printed
    assert doctor.verdict == "Not ready: 2 problems and 0 warnings."


@pytest.mark.slow
def test_monitors_are_judged_as_a_run_judges_them(display):
    code = """
import json
from gazegraph.geometry import Screen
from psychopy_gazegraph.doctor.screens import ScreenCheck
print(json.dumps([[*ScreenCheck(Screen(), name, [])()] for name in (None, "testMonitor", "lob")]))
"""
    printed = subprocess.check_output([sys.executable, "-c", code], env=display, text=True)
    [any_one], [stock], [absent] = json.loads(next(s for s in printed.split("\n") if s[:2] == "[["))
    # 1280 pixels in 40 cm, and a degree is 1.047 cm at 60 cm.
    assert any_one[0] == "ok" and '"lab", 40 cm' in any_one[1] and "33.5 in a degree" in any_one[1]
    assert stock[0] == "problem" and "made-up width" in stock[1]
    assert absent[0] == "problem" and "no screen width" in absent[1]


@pytest.mark.slow
def test_with_no_psychopy_model_or_tracker_it_says_so_and_fails_for_the_tracker(tmp_path):
    code = """
import os, sys
from pathlib import Path
from psychopy_gazegraph.lsl import private_settings
os.environ |= {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": "absent", "GAZEGRAPH_DINOV2": ""}
os.environ["LSLAPICFG"] = str(private_settings(Path.cwd()))
sys.modules["psychopy"] = None
from psychopy_gazegraph.cli import main
main(["doctor", "--wait", "0"])
"""
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True
    )
    printed = " ".join(done.stdout.split())
    assert done.returncode == 1, done.stderr
    assert "PsychoPy warning it is not in this Python" in printed
    assert "warning the image model DINOv2 cannot be downloaded" in printed
    assert "PROBLEM no usable gaze stream was found" in printed
    assert "Not ready: 1 problem and" in printed

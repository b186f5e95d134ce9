"""What differs between systems: names of files, and locks. `scripts/windows.py` runs these too."""

import os
import subprocess
import sys

import pandas as pd
import pytest
from PIL import Image

from psychopy_gazegraph.lsl import private_settings
from videos import write_numbered

pytestmark = pytest.mark.system

GAZE = """\
observer,image,x,y,onset_ms,duration_ms
李,γάτα 1.png,40,40,0,200
李,γάτα 1.png,130,60,250,300
Zoë,映画 2.mp4,40,40,0,400
"""
SESSION = """
from psychopy_gazegraph.lsl.library import pylsl
print(pylsl.StreamOutlet(pylsl.StreamInfo(source_id="any")).get_info().session_id())
"""


@pytest.fixture
def folder(tmp_path):
    (own := tmp_path / "Мои данные 研究 (1)").mkdir()
    return own


@pytest.fixture
def analyze(folder, cli):
    (images := folder / "εικόνες").mkdir()
    Image.new("RGB", (160, 96), "green").save(images / "γάτα 1.png")
    write_numbered(images / "映画 2.mp4")
    (folder / "视线.csv").write_text(GAZE, encoding="utf-8")
    (rois := folder / "área.csv").write_text(
        "image,name,left,top,width,height\nγάτα 1.png,耳,100,0,60,96\n", encoding="utf-8"
    )
    given = folder / "视线.csv", "--images", images, "--rois", rois, "--px-per-degree", 30
    # A Western Windows has this encoding for output that goes to another program.
    western = {"env": os.environ | {"PYTHONIOENCODING": "cp1252"}, "encoding": "cp1252"}
    quick = "--no-scenes", "--no-predicted", "--out", folder / "結果"
    return lambda *more: cli("analyze", *given, *quick, *more, **western)


def test_names_may_have_spaces_and_any_letters(analyze, folder):
    done = analyze()
    assert done.returncode == 0, done.stderr
    visits = pd.read_csv(folder / "結果" / "visits.csv").set_index("roi")
    assert visits.loc["耳", ["observer", "image", "dwell_ms"]].tolist() == ["李", "γάτα 1.png", 300]
    assert sorted(pd.read_csv(folder / "結果" / "viewings.csv")["kind"]) == ["clip", "image"]
    assert "data:image/jpeg" in (folder / "結果" / "report.html").read_text(encoding="utf-8")


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows locks a file that is open")
def test_an_open_table_is_named_and_the_earlier_results_stay_whole(analyze, folder):
    def results():
        return {path.name: path.read_bytes() for path in (folder / "結果").iterdir()}

    assert analyze("--no-report").returncode == 0
    before = results()
    with (folder / "結果" / "visits.csv").open():
        done = analyze("--no-report", "--radius-deg", 9)
    assert done.returncode == 1
    assert 'visits.csv" cannot be written' in done.stderr
    assert results() == before


def test_lsl_reads_its_settings_from_a_folder_of_any_name(folder):
    settings = private_settings(folder)
    environment = os.environ | {"LSLAPICFG": str(settings)}
    session = subprocess.check_output([sys.executable, "-c", SESSION], env=environment, text=True)
    assert f"SessionID = {session}" in settings.read_text(encoding="utf-8")

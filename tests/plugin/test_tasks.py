import pytest

from gazegraph.errors import GazegraphError
from psychopy_gazegraph.builder import tasks

BLANK = {"example": "attention_bias", "images": "", "data": "", "rois": "", "more": ""}


def typed(task, **fields):
    return " ".join(tasks.arguments(task, **BLANK | fields))


def test_blank_fields_stand_for_the_usual_names_where_those_exist(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert typed(tasks.REPORT) == "analyze data --out results"
    assert typed(tasks.DRAW) == "edit images --rois rois.csv"
    assert typed(tasks.REPLAY, rois="absent.csv") == "replay data --rois absent.csv"
    for name in "images/a.png", "data/s01.xdf", "rois.csv":
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert typed(tasks.REPORT) == "analyze data --images images --rois rois.csv --out results"
    assert typed(tasks.DRAW) == "edit images data --rois rois.csv"
    assert typed(tasks.CHECK, more="--eye left") == "doctor --out data --images images --eye left"


def test_a_typed_command_keeps_spaces_backslashes_and_apostrophes():
    more = r"""gazegraph export "my data" --out D:\O'Neil#2"""
    found = tasks.arguments(tasks.OTHER, **BLANK | {"more": more})
    assert found == ["export", "my data", "--out", r"D:\O'Neil#2"]
    with pytest.raises(GazegraphError, match="quotation mark is not closed"):
        tasks.words('--out "my results')

import shutil

import pytest
from matplotlib import pyplot

from manual.study import write_study
from videos import sample_clip


@pytest.fixture(scope="session")
def original(tmp_path_factory):
    return write_study(tmp_path_factory.mktemp("study"))


@pytest.fixture
def folder(original, tmp_path, monkeypatch):
    """Work in a copy of the study."""
    monkeypatch.chdir(shutil.copytree(original, tmp_path / "study"))
    yield tmp_path / "study"
    pyplot.close("all")


@pytest.fixture
def clips(folder):
    (folder / "clips").mkdir()
    shutil.copy(sample_clip(), folder / "clips" / "talk.mp4")

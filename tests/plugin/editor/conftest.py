import pytest

from editing import editor_of, write_study


@pytest.fixture(autouse=True)
def no_earlier_streams():
    """These tests use no LSL, so they are spared the collection."""


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return write_study(tmp_path_factory.mktemp("study"))


@pytest.fixture
def file(tmp_path):
    return tmp_path / "my_rois.csv"


@pytest.fixture
def editor(study, file):
    return editor_of(file, *study)

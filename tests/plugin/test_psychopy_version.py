import sys
from types import SimpleNamespace

import pytest

from psychopy_gazegraph.coder.movies import Frames
from psychopy_gazegraph.psychopy_version import too_old
from videos import write_numbered


@pytest.mark.parametrize(
    ("version", "refused"),
    [("2023.2.3", True), ("2024.1.5", True), ("2024.2.0rc1", False), ("2026.2.5", False)],
)
def test_a_psychopy_before_2024_2_is_refused_by_its_version(monkeypatch, version, refused):
    monkeypatch.setitem(sys.modules, "psychopy", SimpleNamespace(__version__=version))
    assert (f"PsychoPy {version} is too old" in (too_old() or "")) == refused


class OlderMovie(SimpleNamespace):
    """Before 2026.2, a `MovieStim` also shows new frames while it is paused."""

    def _pixelTransfer(self):
        self.on_screen = self.pts


def test_the_frames_of_an_older_movie_are_followed(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "psychopy", SimpleNamespace(__version__="2026.1.3"))
    movie = OlderMovie(filename=write_numbered(tmp_path / "a.mp4", range(0, 200, 40)), pts=0.0)
    vars(movie).update(_isLoaded=True, _player=object(), _recentFrame=b"", isPlaying=False)
    frames = Frames(movie)
    movie.pts = 0.08
    movie._pixelTransfer()
    assert frames.changed_to_s() == pytest.approx(0.08) == movie.on_screen

"""Clips in replay and in the report."""

import numpy as np
import pandas as pd
import pytest

from browser import opened
from gazegraph import analyze
from gazegraph.clips import sample
from gazegraph.measures.clip_shares import clip_shares
from gazegraph.report import write_report
from looks import use_colours_as_features
from pages import labels, spy
from psychopy_gazegraph.monitor.replay import Replay
from psychopy_gazegraph.monitor.server import ViewRequest
from videos import looks, sample_clip


def study_of(tmp_path, monkeypatch, rows):
    use_colours_as_features(monkeypatch)
    table = pd.DataFrame(rows, columns=["observer", "onset_s", "duration_ms", "x", "y"])
    table.assign(image="sample.mp4").to_csv(tmp_path / "a.csv", index=False)
    return analyze(tmp_path / "a.csv", sample_clip(), px_per_degree=26)


@pytest.fixture
def study(tmp_path, monkeypatch):
    rows = [(seed, t, 200, x, y) for seed in range(4) for t, x, y, _ in looks(seed)]
    return study_of(tmp_path, monkeypatch, rows)


@pytest.mark.parametrize("scope", ["viewing", "pool", "study"])
def test_replay_draws_each_roi_where_its_thing_is(study, scope):
    replay = Replay(study, study.read)
    for time_s, things in (3.5, ["face", "cat"]), (5.0, ["cup"]):
        request = ViewRequest(scope, heat=True, trial=2, time_s=time_s, radius_deg=3.0)
        scene = replay.frame(request)["scene"]
        assert scene["subtitle"].endswith(f"frame {int(25 * time_s)}")
        assert scene["layers"]["heat"] and not scene["layers"]["remarks"]
        names = sorted(shape.x for shape in scene["layers"]["names"])
        assert names == pytest.approx([sample.places(time_s)[t][0] for t in things], abs=35)


def test_shares_and_agreement_are_those_counted_by_hand(tmp_path, monkeypatch):
    face, cat = (sample.places(0.25)[name][:2] for name in ("face", "cat"))
    rows = [
        ("a", 0, 500, *face),
        ("b", 0, 500, *face),
        ("c", 0, 250, *face),
        ("c", 0.25, 250, *cat),
    ]
    study = study_of(tmp_path, monkeypatch, rows)
    found = clip_shares(study.scenes["sample.mp4"], 6.0, 12)
    assert [found.shares[roi][0] for roi in (1, 2)] == pytest.approx([5 / 6, 1 / 6])
    assert found.agreement[0] == pytest.approx((1 + 0.5 + 0.5) / 3)
    assert np.isnan(found.agreement[1:]).all()


@pytest.mark.slow
def test_the_report_has_key_frames_shares_and_agreement(browser, study, tmp_path):
    with opened(browser, write_report(study, tmp_path).as_uri()) as page:
        spy(page)
        page.reload()
        page.locator("#image-1").scroll_into_view_if_needed()
        page.locator("#image-1.painted").wait_for()
        named = [labels(canvas) for canvas in page.locator(".key-frames canvas").all()]
        assert [texts[0] for texts in named] == [*"1111", *"22"]  # the cut is at 4 of 6 s
        graph = labels(page.locator("[data-layer=graph]"))
        assert not any(text.startswith("Image not found") for text in graph)
        text = page.text_content("main")
    assert "Share of each discovered ROI" in text and "two observers look at the same" in text
    assert "verdicts are for still images" in text

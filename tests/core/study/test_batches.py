"""A large study's tables are made some trials at a time."""

import pandas as pd
import pytest

from gazegraph.study import batches
from listening_study import analyze, samples


@pytest.mark.parametrize("options", [{}, {"period": ["early=0..1", "late=1.."], "bin_ms": 500}])
@pytest.mark.slow
def test_the_tables_are_the_same_in_batches_as_made_whole(tmp_path, monkeypatch, options):
    table = samples(children=2)
    table.loc[table["trial"] > 4, "image"] = "other.png"
    table.loc[(table["trial"] == 2) & (table["observer"] == "c0"), "x"] = None
    analyze(tmp_path, table, exclude="poor", **options).save(tmp_path / "whole")
    monkeypatch.setattr(batches, "TRIALS_AT_ONCE", 5)
    monkeypatch.setattr(batches, "TRIALS_IN_A_BATCH", 5)
    study = analyze(tmp_path, table, exclude="poor", **options)
    study.save(tmp_path / "batched")
    assert [len(batch.trials) for batch in study.batches] == [5, 5, 2]
    assert not {"fixations", "saccades"} & vars(study).keys()
    for path in (tmp_path / "whole").glob("*.csv"):
        batched = pd.read_csv(tmp_path / "batched" / path.name)
        pd.testing.assert_frame_equal(batched, pd.read_csv(path), check_exact=True, obj=path.name)

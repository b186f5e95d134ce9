from pathlib import Path

import pandas as pd

from psychopy_gazegraph.builder.loops import condition_rows, files_named


def test_the_clips_of_blocks_in_an_outer_loop_are_known_before_the_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("blocks.csv").write_text("block_file\na.csv\nb.csv\na.csv\n")
    Path("a.csv").write_text("clip\none.mp4\ntwo.mp4\n")
    Path("b.csv").write_text("clip\nthree.mp4\n")
    tables = "blocks.csv", "$block_file", "", "$made_in_code"
    rows = condition_rows(tables, lambda file: pd.read_csv(file).to_dict("records"))
    assert len(rows) == 6
    clips = [file.name for file in files_named("$clip", rows) if file.suffix]
    assert clips == ["one.mp4", "two.mp4", "three.mp4"]

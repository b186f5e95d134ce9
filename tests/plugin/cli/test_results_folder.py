import pytest
from typer.testing import CliRunner

import gazegraph
from gazegraph import GazegraphError
from gazegraph.report import write_report
from psychopy_gazegraph.cli import build_app
from psychopy_gazegraph.cli.studies import fail_for


@pytest.fixture
def analyze(tmp_path):
    (tmp_path / "a.csv").write_text("x,y,duration_ms\n90,90,200\n300,90,200\n")

    def run(*more):
        given = [tmp_path / "a.csv", "--px-per-degree", 30, "--out", tmp_path / "out", *more]
        arguments = ["analyze", *map(str, given), "--no-scenes", "--no-predicted"]
        CliRunner().invoke(build_app(("analyze",)), arguments, catch_exceptions=False)

    return run


def test_a_users_own_report_is_neither_overwritten_nor_removed(analyze, tmp_path):
    (tmp_path / "out").mkdir()
    (own := tmp_path / "out/report.html").write_text("<title>My thesis</title>")
    with pytest.raises(GazegraphError, match="not an earlier report"):
        analyze()
    analyze("--no-report")
    assert own.read_text() == "<title>My thesis</title>"


def test_an_earlier_report_never_stays_beside_new_tables(analyze, tmp_path):
    analyze()
    analyze()
    assert (tmp_path / "out/report.html").exists()
    analyze("--no-report")
    assert not (tmp_path / "out/report.html").exists()


def test_saving_keeps_the_report_of_the_same_study(analyze, tmp_path):
    study = gazegraph.analyze(tmp_path / "a.csv", px_per_degree=30, scenes=False)
    report = write_report(study, tmp_path / "out", predicted=False)
    study.save(tmp_path / "out")
    assert report.exists()


def test_every_failure_is_named():
    with pytest.raises(GazegraphError) as raised:
        fail_for([f"file {n}" for n in range(80)], 90, "files")
    assert str(raised.value).splitlines()[1:] == [f"file {n}" for n in range(80)]

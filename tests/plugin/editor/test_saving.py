"""No work is lost, and only the editor's own page writes. Requests go to the test's own server."""

import json
import re
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import openpyxl
import pytest
from typer.testing import CliRunner

from editing import Tab, box, editor_of, served
from gazegraph import GazegraphError
from psychopy_gazegraph.cli import build_app
from psychopy_gazegraph.monitor.server import Server

HEADER = "image,name,shape,left,top,width,height\n"
CUP = "a.png,cup,rectangle,100,100,200,200\n"
TYPED = (
    "Our ROIs, März;;;;;;;\r\n"
    "Image;ROI;X0;Y0;X1;Y1;Drawn by;shape\r\n"
    "a;cup;100,5;100;300;300;Zoë;\r\n"
    ";;;;;;;\r\n"
    'gone.jpg;hat;1;2;3;4;"a;b";\r\n'
    "a;odd;1;2;3;4;007;star\r\n"
)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16"])
def test_a_typed_file_keeps_its_layout_and_all_that_is_unknown(study, file, encoding):
    file.write_bytes(TYPED.encode(encoding))
    tab = Tab(editor_of(file, *study))
    assert file.read_bytes() == TYPED.encode(encoding)
    assert (list(tab.rois), tab.view["elsewhere"]) == (["cup"], '"gone.jpg"')
    assert '"star" is no shape' in tab.view["problems"][0]
    tab("reshape", "cup", figures=[box(100.5, 100, 320.5, 300)]).draw("new", 1, 2, 30, 40)
    moved = TYPED.replace("300;300;Zoë;", "320,5;300;Zoë;rectangle")
    assert file.read_bytes() == (moved + "a.png;new;1;2;30;40;;rectangle\r\n").encode("utf-8-sig")
    tab("undo")("undo")
    assert file.read_bytes() == TYPED.encode("utf-8-sig")
    assert list(file.parent.iterdir()) == [file]


def test_rows_that_the_reader_skips_stay_where_it_skips_them(study, file):
    file.write_text(HEADER + CUP + HEADER + "a,hat,,1,1,5,5\nTotal,,,101,,,\n")
    tab = Tab(editor_of(file, *study)).draw("new", 0, 0, 9, 9)
    assert (tab.view["problems"], tab.view["elsewhere"]) == ([], "")
    assert list(study[0].with_rois(file).scenes["a.png"].regions) == ["cup", "hat", "new"]


def test_a_workbook_keeps_its_other_sheets_and_one_with_formulas_is_refused(study, tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "rois.xlsx"
    book.active.append(["Read me"])
    for row in (
        ["name", "x0", "y0", "x1", "y1", "code"],
        ["a", 0, 0, 9, 9],
        ["b", 0, 0, 9, 9, "007"],
    ):
        (book["ROIs"] if "ROIs" in book else book.create_sheet("ROIs")).append(row)
    book.save(path)
    Tab(editor_of(path, *study))("delete", "a")("reshape", "b", figures=[box(0, 0, 9.5, 9)])
    book = openpyxl.load_workbook(path)
    assert book.active["A1"].value == "Read me"
    assert list(book["ROIs"].values)[1:] == [("b", 0, 0, 9.5, 9, "007", "rectangle")]
    book["ROIs"]["B2"] = "=1+1"
    book.save(path)
    with pytest.raises(GazegraphError, match="formulas"):
        editor_of(path, *study)


def test_two_tabs_lose_nothing_even_on_one_roi(editor):
    one = Tab(editor).draw("cup", 100, 100, 300, 300)
    two = Tab(editor)
    one("reshape", "cup", figures=[box(0, 0, 50, 50)]).draw("plate", 0, 0, 9, 9)
    two("reshape", "cup", figures=[box(500, 300, 700, 500)])
    assert two.dwell == {"cup": 0, "plate": 0, "cup_2": 350}
    assert two.view["notes"] == ['"cup" was also changed elsewhere. Your version is now "cup_2".']


def test_a_row_typed_meanwhile_outlasts_a_change_and_its_undo(editor, file):
    tab = Tab(editor).draw("cup", 100, 100, 300, 300)
    file.write_text(typed := file.read_text() + "b2,typed,,1,1,5,5\n")
    tab("rename", "cup", name="mug")
    assert {line.split(",")[1] for line in file.read_text().splitlines()} == {
        "name",
        "mug",
        "typed",
    }
    tab("undo")
    assert sorted(file.read_text().splitlines()) == sorted(typed.splitlines())


def test_rois_that_a_stale_spreadsheet_overwrites_can_be_brought_back(editor, file):
    tab = Tab(editor).draw("cup", 100, 100, 300, 300)
    file.write_text(typed := HEADER + "a,typed,,1,1,5,5\n")
    assert (list(tab("look").rois), tab.view["overwritten"]) == (["typed"], '"cup"')
    assert (tab("restore").view["overwritten"], file.read_text()) == ("", typed + CUP)


def test_a_file_whose_rois_were_all_deleted_opens_again(editor, study, file):
    Tab(editor).draw("cup", 0, 0, 9, 9)("delete", "cup")
    Tab(editor_of(file, *study)).draw("cup", 100, 100, 300, 300)
    assert file.read_text() == HEADER + CUP


def test_a_removed_file_is_written_again(editor, file):
    tab = Tab(editor).draw("cup", 100, 100, 300, 300)
    file.unlink()
    assert not editor.status()["saved"]
    assert (tab("look").view["saved"], file.read_text()) == (True, HEADER + CUP)


def test_a_locked_file_stays_whole_and_gets_the_changes_later(editor, file, monkeypatch):
    def locked(*_):
        raise PermissionError(13, "Permission denied")

    tab = Tab(editor).draw("cup", 100, 100, 300, 300)
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", locked)
        tab.draw("plate", 0, 0, 9, 9)
        assert (tab.view["saved"], file.read_text()) == (False, HEADER + CUP)
        assert "Close it if another program has it open" in tab.view["problem"]
        with pytest.raises(GazegraphError, match="plate,rectangle,0,0,9,9"), editor:
            pass
        file.write_text(HEADER + CUP + "a,typed,,1,1,5,5\n")
    assert (list(tab("look").rois), tab.view["saved"]) == (["cup", "typed", "plate"], True)
    assert list(file.parent.iterdir()) == [file]


def test_a_file_that_has_become_something_else_is_not_overwritten(editor, file):
    tab = Tab(editor).draw("cup", 100, 100, 300, 300)
    file.write_text("x,y\n1,2\n")
    assert not tab.draw("plate", 0, 0, 9, 9).view["saved"]
    assert file.read_text() == "x,y\n1,2\n"


def test_only_its_own_page_can_write(editor, file):
    def status(path, body, **headers):
        with closing(HTTPConnection(address.netloc)) as connection:
            connection.request("POST", path, json.dumps(body), headers)
            return connection.getresponse().status

    draw = {"image": "a.png", "action": "add", "given": {"figures": [box(0, 0, 9, 9)]}}
    with served(editor) as url:
        address = urlsplit(url)
        path, own = address.path + "calls/act", f"http://{address.netloc}"
        assert status("/calls/act", draw, Origin=own) == 403
        assert status(path, draw) == status(path, draw, Origin="http://other.test") == 403
        assert status(path, draw, Host="other.test", Origin="http://other.test") == 403
        for bad in [], {"image": "a.png", "action": "__init__"}, draw | {"path": "other.csv"}:
            assert status(path, bad, Origin=own) == 400
        assert not file.exists()
        assert status(path, draw, Origin=own) == 200
    assert file.exists()


def test_the_command_prints_an_address_with_a_token(study, monkeypatch):
    monkeypatch.chdir(study[1].images.root.parent)
    monkeypatch.setattr(Server, "serve_pages", lambda *_: None)
    arguments = ["edit", "images", "gaze.csv", "--rois", "new.csv", "--px-per-degree", "40"]
    result = CliRunner().invoke(build_app(("edit",)), arguments, catch_exceptions=False)
    assert re.search(r'Editing "new.csv": http://127.0.0.1:\d+/[\w-]{24}/\n', result.output)
    assert not Path("new.csv").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "--rois my_rois.csv"),
        (["--rois", "gaze.csv"], "no ROI file"),
        (["gaze.csv", "--rois", "gaze.csv"], "both as gaze and as --rois"),
        (["--rois", "images/a.png"], "Give a table"),
        (["--rois", "absent/rois.csv"], "does not exist"),
        (["--rois", "new.csv", "--radius-deg", "2"], "need recordings"),
    ],
)
def test_the_command_refuses_a_wrong_file(study, monkeypatch, arguments, cause):
    monkeypatch.chdir(study[1].images.root.parent)
    with pytest.raises(GazegraphError, match=cause):
        CliRunner().invoke(
            build_app(("edit",)), ["edit", "images", *arguments], catch_exceptions=False
        )

import gzip

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gazegraph import GazegraphError
from gazegraph.io.tabular.table import read_table

CLEAN = "observer,x,note\n007,1.5,NA\nZoë,1234.25,\n"
EXPECTED = {"observer": ["007", "Zoë"], "x": [1.5, 1234.25], "note": ["NA", ""]}


@pytest.fixture
def table(tmp_path):
    def read(content, name="t.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, ["observer"], optional=["note"], numbers=["x"])

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("ë", "e\u0308"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.strip(),
        CLEAN + "Total,1235.75,\n",
        'My "study, of 2024\n\n' + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace("\n", "\n\n,,\n"),
        CLEAN.replace("observer,x,note", " Observer , X,NOTE "),
        CLEAN.replace("25,", "25"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("NA\n", "NA\nobserver,x,note\n"),
        CLEAN.replace("1234.25", '"1,234.25"').replace(",NA", ', "NA"'),
        "observer;x;note\n007;1,5;NA\nZoë;1.234,25;\n",
        "observer;x;note\n007;1,5;NA\nZoë;1\u202f234,25;\n",
    ],
)
def test_a_table_as_people_save_it_reads_like_a_clean_one(table, content):
    assert table(content).to_dict("list") == EXPECTED


def test_gzip_is_unpacked(table):
    assert table(gzip.compress(CLEAN.encode()), "t.csv.gz").to_dict("list") == EXPECTED


def test_a_workbook_keeps_the_zeros_that_excel_shows(table, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet()
    for row in (["Title"], [], ["observer", "x", "note"], [7, 1.5, "NA"], ["Zoë", 1234.25]):
        sheet.append(row)
    sheet["A4"].number_format = "000"
    book.save(tmp_path / "saved.xlsx")
    found = table((tmp_path / "saved.xlsx").read_bytes(), "t.xlsx")
    assert found.to_dict("list") == EXPECTED
    assert found.index.tolist() == [4, 5]


def test_the_quote_that_guards_a_formula_is_dropped(table):
    assert table("observer\n'=A1\n'tis\n").observer.tolist() == ["=A1", "'tis"]


@pytest.mark.parametrize("lost", ["", ".", "NaN", "NA", "n/a", "#N/A", "inf"])
def test_the_signs_of_a_missing_number(table, lost):
    assert np.isnan(table(f"observer,x\na,{lost}\n").x.iloc[0])


def test_spaces_may_group_any_number_of_digits(table):
    assert table("observer,x\na\u00a0b,1 234\u00a0567\n").to_numpy().tolist() == [["a b", 1234567]]


def test_other_columns_settle_what_a_comma_means(table):
    assert table("observer;x;y\na;1,234;0,5\n").x.tolist() == [1.234]
    assert table("observer;x;y\na;1,234;0.5\n").x.tolist() == [1234]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("observer;x\na;1,234\n", 'row 2 .* "1,234" .* decimals or thousands'),
        ("observer;x\na;950\nb;1.200\n", 'row 3 .* "1.200" .* decimals or thousands'),
        ("observer,x\n\na,1\nb,2 px\n", 'row 4 .* "2 px" .* not a number'),
        ("observer,x\na,1,5\n", "row 2 .* 3 cells, but the header has 2"),
        ("observer,x,X\na,1,2\n", 'two columns named "x"'),
        ("name,x\na,1\n", 'no column "observer". Its columns are "name", "x"'),
        ('observer,x\n"a,1\nb,2\nc,3\n', "opens a quote"),
        ("observer,x,note\n" + "a,1,b\n" * 30 + "a,", "cut short"),
        ("observer" + ",a" * 5000 + "\n", "limit of 5000 columns"),
        (b"\xd0\xcf\x11\xe0", "old Excel format"),
        (b"PK\x03\x04 and no more", "damaged"),
        (b"\x01\x00\x02\x00\x03", "neither text nor xlsx"),
        ("\n\n", "empty"),
    ],
)
def test_what_is_ambiguous_or_broken_is_refused_with_its_cause(table, content, message):
    with pytest.raises(GazegraphError, match=message):
        table(content)


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(
    st.lists(
        st.tuples(st.text('aé0 ,;\t"|', min_size=1).map("n{}n".format), st.floats(-1e7, 1e7)),
        min_size=1,
        max_size=8,
    ),
    st.sampled_from(",;\t"),
    st.sampled_from(".,"),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_any_dialect_gives_back_what_was_written(
    tmp_path_factory, rows, separator, mark, newline, encoding
):
    cells = [("name", "x"), *((name, f"{x:.4f}".replace(".", mark)) for name, x in rows)]
    lines = [separator.join('"' + c.replace('"', '""') + '"' for c in row) for row in cells]
    path = tmp_path_factory.getbasetemp() / "dialect.csv"
    path.write_bytes(newline.join(lines).encode(encoding))
    found = read_table(path, ["name"], numbers=["x"])
    assert list(zip(found.name, found.x, strict=True)) == [(n, round(x, 4)) for n, x in rows]


@pytest.mark.parametrize("last", ["total,7,", "Sum,1235.75,b"])
def test_a_last_row_called_total_is_kept_unless_it_holds_only_sums(table, last):
    assert table(CLEAN + last)["observer"].tolist()[-1] == last.partition(",")[0]

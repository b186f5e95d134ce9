import pandas as pd
import pytest

from gazegraph.study.conditions import conditions_of


@pytest.fixture
def joined(tmp_path):
    def join(text, **trials):
        (tmp_path / "design.csv").write_text(text, encoding="utf-8")
        values = conditions_of(pd.DataFrame(trials), tmp_path / "design.csv")
        return values.iloc[:, 0].fillna("").tolist()

    return join


def test_names_match_as_a_spreadsheet_or_a_typist_left_them(joined):
    text = "Design,v2\n\n Observer ,group\n7,a\nS02,b\n3.0,c\n"
    assert joined(text, observer=["007", "s02", "3", "4"]) == ["a", "b", "c", ""]


def test_a_row_that_is_one_observers_own_goes_to_no_other(joined):
    assert joined("observer,group\n7,a\n", observer=["7", "007"]) == ["a", ""]


def test_images_match_without_folder_or_suffix_but_not_against_them(joined):
    text = "image,kind\nA,a\nb.jpg,b\nhappy/1.jpg,h\nc.png,p\n"
    images = ["stimuli/a.jpg", "stimuli/b.jpg", "x/happy/1.jpg", "sad/1.jpg", "c.jpg"]
    assert joined(text, image=images) == ["a", "b", "h", "", ""]


def test_decimal_commas_become_points(joined):
    assert joined("trial;contrast\n1;0,5\n2;1\n", trial=[1, 2]) == ["0.5", "1"]
    assert joined('trial,targets\n1,"2,5"\n', trial=[1]) == ["2,5"]


def test_commas_stay_where_nothing_shows_them_to_be_decimal(joined):
    assert joined("trial\ttargets\n1\t1,2\n2\t3\n", trial=[1, 2]) == ["1,2", "3"]
    assert joined("trial\tprice\n1\t1,200\n2\t950\n", trial=[1, 2]) == ["1,200", "950"]
    assert joined("trial;price\n1;1,200\n2;950\n", trial=[1, 2]) == ["1,200", "950"]
    assert joined("trial\tcontrast\n1\t1,5\n2\t0,5\n", trial=[1, 2]) == ["1.5", "0.5"]
    assert joined("trial;targets;size\n1;1,2;0.5\n2;0,3;1\n", trial=[1, 2]) == ["1,2", "0,3"]
    assert joined("trial;targets\n1;1,2\n2;1,2,3\n", trial=[1, 2]) == ["1,2", "1,2,3"]

import pytest

import gazegraph
from gazegraph import GazegraphError
from gazegraph.io import find_inputs

GAZE = "time_s,x,y\n0,9,9\n"


def make(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def names(*inputs, **options):
    return [path.name for path in find_inputs(inputs, **options)]


def test_a_folder_gives_its_recordings_and_whatever_may_be_a_damaged_one(tmp_path):
    wanted = {
        "a.csv": GAZE,
        "b.ASC": "",
        "c.csv": "broken",
        "d.txt": GAZE,
        "e.edf": "",
        "f/g.xdf": "",
    }
    others = {
        "LICENCE": "GPL",
        "notes.txt": "x, y and more",
        "b.edf": "",
        "a.log": "",
        "cat.jpg": "",
        "._a.csv": "",
        "~$a.xlsx": "",
        "psychopy.csv": "x,y,time_s,psychopyVersion\n",
        "conditions.csv": "image,group\n",
        "defined.csv": "name,left,top,width,height\n",
        "paths.csv": "image,index,x,y\n",
        "out/fixations.csv": "observer,trial,image,index,onset_s,duration_ms,x,y,roi,viewing_roi\n",
    }
    make(tmp_path, wanted | others)
    assert find_inputs([tmp_path]) == [tmp_path / name for name in wanted]


def test_the_tables_that_analyze_wrote_are_never_taken_for_recordings(tmp_path):
    make(tmp_path, {"a.csv": "image,observer,index,x,y,duration_ms\na.jpg,s,0,9,9,200\n"})
    gazegraph.analyze(tmp_path, px_per_degree=30).save(tmp_path / "out")
    assert names(tmp_path) == ["a.csv"]


def test_nor_are_the_samples_that_it_wrote(tmp_path):
    make(tmp_path, {"a.csv": GAZE + "".join(f"{n / 100},9,9\n" for n in range(1, 20))})
    gazegraph.analyze(tmp_path, px_per_degree=30, samples=True, scenes=False).save(tmp_path / "out")
    notes = []
    assert (names(tmp_path, notes=notes), notes) == (["a.csv"], [])


def test_patterns_are_expanded_and_each_file_counts_once(tmp_path):
    make(tmp_path, {"s2.csv": GAZE, "s1.csv": GAZE, "t[1].csv": GAZE})
    given = tmp_path / "s*.csv", tmp_path / "f/../s1.csv", tmp_path / "t[1].csv"
    assert names(*given) == ["s1.csv", "s2.csv", "t[1].csv"]
    assert names(tmp_path / "missing.csv") == ["missing.csv"]
    with pytest.raises(GazegraphError, match="holds no recordings"):
        names(tmp_path / "*.asc")


def test_the_users_columns_make_a_table_a_recording(tmp_path):
    make(tmp_path, {"a.txt": "trial,T,H,V\n"})
    assert names(tmp_path, columns={"x": "H", "y": "V"}) == ["a.txt"]


def test_two_exports_of_one_recording_count_once(data):
    assert names(*(data / "lab_files/gazepoint").iterdir()) == ["User 1_all_gaze.csv"]
    assert names(data / "lab_files/neon") == ["gaze.csv", "pupil_core_scene_camera_fixations.csv"]
    assert names(data / "lab_files/neon/fixations.csv") == ["fixations.csv"]
    assert names(data / "osie") == ["fixations.csv"]


def test_whatever_a_scan_passes_over_is_named(tmp_path):
    predicted = "image,index,x,y,duration_ms,observer,model\na.jpg,0,9,9,200,predicted 1,m\n"
    passed = {
        "eeg.edf": "0       X",
        "odd.csv": "image;GX;GY\n",
        "paths.csv": predicted,
        "s.idf": "",
    }
    read = {"a.asc": "", "b.txt": "time_s x y\n0 9 9\n", "c.csv": "x,y,duration_ms,thisN\n"}
    make(tmp_path, passed | read | {"a.edf": "SR_RESEARCH", "cat.jpg": ""})
    notes = []
    assert names(tmp_path, notes=notes) == list(read)
    assert [note.split('"')[1::2] for note in notes] == [
        [str(tmp_path / name) for name in group] for group in (passed, ["a.edf"])
    ]


def test_linked_folders_are_searched_once(tmp_path):
    make(tmp_path, {"data/a.csv": GAZE, "elsewhere/b.csv": GAZE})
    try:
        (tmp_path / "data/link").symlink_to(tmp_path / "elsewhere")
        (tmp_path / "elsewhere/back").symlink_to(tmp_path / "data")
        (tmp_path / "data/link").lstat()  # Wine only pretends to make one
    except OSError:
        pytest.skip("this system allows no links")
    assert names(tmp_path / "data") == ["a.csv", "b.csv"]


def test_psychopys_data_file_beside_its_recording_needs_no_note(tmp_path):
    psychopy = "\ufeffthisN,participant,expName,psychopyVersion,\n"
    passed = {"s2_10h30.00.123.csv": psychopy, "s3.csv": "image,group\n"}
    files = {"s1_10h30.00.123.xdf": "", "s1_10h30.00.123.csv": psychopy, "s3.xdf": ""}
    for name, text in (files | passed).items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    notes = []
    assert names(tmp_path, notes=notes) == ["s1_10h30.00.123.xdf", "s3.xdf"]
    assert [note.split('"')[1::2] for note in notes] == [[str(tmp_path / n) for n in passed]]

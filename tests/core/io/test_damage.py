"""Whatever happens to a file, it is read or refused with a message."""

import gzip
import random
import runpy

import numba
import pytest

from gazegraph import GazegraphError, Settings
from gazegraph._utils import compiled
from gazegraph._utils.compiled import njit
from gazegraph.geometry import Screen
from gazegraph.io import read, source
from gazegraph.io.options import ReadOptions
from gazegraph.study.loading import trials_of

FILES = (
    "lab_files/eyelink/bino250.asc",
    "lab_files/dataviewer/fixation_report.xls",
    "lab_files/gazepoint/User 1_all_gaze.csv",
    "lab_files/neon/gaze.csv",
    "lab_files/neon/fixations.csv",
    "lund2013/samples/TH34_vy.csv",
    "osie/fixations.csv",
)
SCRAPS = (b"", b"\0", b'"', b",", b"\t", b"\n", b"-", b".", b"\xff", b"nan", b"9" * 400, b"1e999")


def damaged(content, chance):
    for _ in range(chance.randint(1, 3)):
        at, length = chance.randrange(len(content)), chance.choice([0, 1, 5, 200])
        moved = content[chance.randrange(len(content)) :][:80]
        content = content[:at] + chance.choice([*SCRAPS, moved]) + content[at + length :]
    return content[: chance.randrange(len(content))] if chance.random() < 0.2 else content


@pytest.mark.parametrize("name", FILES)
def test_seeded_damage_never_gives_another_error(data, tmp_path, name):
    lines = (data / name).read_bytes().splitlines(keepends=True)
    content = b"".join(lines[110:400] if name.endswith(".asc") else lines[:30])
    path, outcomes = tmp_path / (data / name).name, set()
    for seed in range(25):
        chance = random.Random(seed)
        path.write_bytes(damaged(content, chance))
        own = chance.choice(["detect", "tracker"])
        try:
            recording = read(path, ReadOptions(screen=Screen((1024, 768), 30), fixations=own))
            trials_of(recording, Settings(fixations=own))
            outcomes.add("read")
        except GazegraphError as error:
            assert path.name in str(error)
            outcomes.add("refused")
    assert outcomes == {"read", "refused"}


@pytest.mark.parametrize("name", ["lab_files/iohub/tobii_2013.hdf5", "osie/fixations.mat"])
@pytest.mark.parametrize("kept_bytes", [5, 200, 100_000])
def test_a_binary_file_cut_short_is_refused(data, tmp_path, name, kept_bytes):
    path = tmp_path / (data / name).name
    path.write_bytes((data / name).read_bytes()[:kept_bytes])
    with pytest.raises(GazegraphError, match="damaged or cut short"):
        read(path)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", None, "does not exist"),
        ("a.xdf", b"", "is empty"),
        ("a.edf", b"SR_RESEARCH", "edf2asc"),
        ("a.asc.gz", gzip.compress(b"** text\n" * 99)[:-9], "damaged or cut short"),
        ("a.csv", b"time_s,x,y\n" + b"0,9,9\n" * 999, "more than the limit"),
        ("a.csv.gz", gzip.compress(b"time_s,x,y\n" + b"0,9,9\n" * 999), "more than the limit"),
    ],
    ids=range(6),
)
def test_files_that_cannot_be_begun(tmp_path, monkeypatch, name, content, message):
    monkeypatch.setattr(source, "MAX_BYTES", 5000)
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(GazegraphError, match=message):
        read(tmp_path / name)


@pytest.mark.parametrize("repeats", [True, False])
def test_a_gzip_that_unpacks_too_far_is_refused_before_it_is_kept(tmp_path, monkeypatch, repeats):
    monkeypatch.setattr(source, "_TRUSTED_BYTES", 2**16)
    monkeypatch.setattr(source, "MAX_BYTES", 2**30 if repeats else 2**19)
    content = b"0,9,9\n" * 2**22 if repeats else random.Random(0).randbytes(2**19).hex().encode()
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(content[: 2**24 if repeats else 600_000]))
    kept = []
    with pytest.raises(GazegraphError, match="times its size" if repeats else "GiB"):
        kept.extend(map(len, source.blocks(tmp_path / "a.csv.gz", 2**12)))
    assert sum(kept) < 2**16


def test_code_is_compiled_where_no_cache_can_be_written():
    namespace = {}
    exec("def twice(x): return 2 * x", namespace)  # with no file, Numba has no place for a cache
    with pytest.raises(RuntimeError, match="cannot cache"):
        numba.njit(cache=True)(namespace["twice"])
    assert njit(cache=True)(namespace["twice"])(4) == 8


def test_a_kernel_is_compiled_again_when_only_a_file_beside_it_changes(tmp_path):
    (tmp_path / "kernel.py").write_text("@njit(cache=True)\ndef scaled(x): return FACTOR * x")
    for factor in 2, 3:
        (tmp_path / "rules.py").write_text(f"FACTOR = {factor}")
        compiled._fingerprint.cache_clear()  # as in a new process
        rules = runpy.run_path(str(tmp_path / "rules.py"))
        kernel = runpy.run_path(str(tmp_path / "kernel.py"), rules | {"njit": njit}, "__main__")
        assert kernel["scaled"](4) == 4 * factor

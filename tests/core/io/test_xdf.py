"""The recording: what is written is read, by gazegraph and by pyxdf, however the file ends."""

import errno
import gzip
import json
import math
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from typing import get_args

import numpy as np
import pytest
import pyxdf

from gazegraph import inputs
from gazegraph.errors import GazegraphError
from gazegraph.geometry import Screen, Stimulus
from gazegraph.io import read
from gazegraph.io.options import ReadOptions
from gazegraph.io.xdf import disk, journal, writer
from gazegraph.io.xdf.layout import FORMAT, Rows, Setup
from gazegraph.rois.regions import mask, polygon
from gazegraph.rois.tracks import Track, packed_placements
from gazegraph.settings import Settings, StreamOptions
from recordings import samples
from senders import wait_for

SETUP = Setup(Screen((1000, 800), 30.0), Settings(radius_deg=2), observer='Zoë <&"\0>')
STIMULUS = Stimulus(
    "é\\.jpg", (8, 6), (0.1, 0.2, 8.0, 6.0), 5.0, (True, False), "a/é.jpg", 9, False
)
REGIONS = (polygon("p", [(0, 0), (1, 0), (0, 1)]), mask("m", np.eye(3, dtype=bool)))
MESSAGES = [
    inputs.StimulusOn(1.0, Stimulus(name="a", kind="shape", outline=((0, 0), (1, 0), (0, 1)))),
    inputs.StimulusOff(1.0, "a"),
    inputs.ClipTime(1.0, 0.5, False, "a"),
    inputs.TrialStart(1.0, tracks=(Track.still(polygon("p", [(0, 0), (1, 0), (0, 1)]), None),)),
    inputs.Moves(1.0, "rois", ("a",), packed_placements([1, 0, 0, 0, 1, 0])),
    inputs.Screenshot(1.0, (0, 0, 9, 9), b"\xff\x00"),
    inputs.TrialStart(1 / 3, STIMULUS, "s01", "t", "left", REGIONS, {"condition": "a"}, False),
    inputs.TrialEnd(2.0, "left"),
    inputs.Mark(1.0, "\ud800\n"),
    inputs.RegionChange(1.0, "p", REGIONS[0]),
    inputs.RegionChange(1.0, "p", None),
    inputs.ImageMove(1.0, STIMULUS),
    inputs.Fault(-math.inf, "late", 0.5),
    inputs.GazeCheck(1.0, None, (np.float32(1.5), np.int64(2))),
    inputs.Finding(1.0, 1, (inputs.Detection("face", 1, 2, 3, 4, 0.5),), None),
    inputs.Finding(1.0, 1, None, inputs.Verdict(0.9, "action", "katti", (1, 2))),
    inputs.Lags(1.0, (50, 0), (2.5, 400.0), 0.4, True),
    inputs.Silence(1.0),
    inputs.Restart(),
]


def header(channel_format="float32"):
    channels = "".join(
        f"<channel><eye>{eye}</eye><type>Screen{axis}</type><unit>pixels</unit></channel>"
        for eye in ("left", "right")
        for axis in "XY"
    )
    return (
        "<info><name>eyes</name><type>Gaze</type><channel_count>4</channel_count>"
        f"<nominal_srate>100</nominal_srate><channel_format>{channel_format}</channel_format>"
        f"<desc><channels>{channels}</channels></desc></info>"
    )


class Recorder:
    """Writes blocks of five samples, in which x is the sample's number plus 1."""

    def __init__(self, path, channel_format="float32", setup=SETUP):
        self.writer, self.count = writer.Writer(path, setup), 0
        self.stream = self.writer.add_stream(header(channel_format))

    def blocks(self, count):
        for _ in range(count):
            start, self.count = self.count, self.count + 5
            numbers = range(start, self.count)
            rows = [[n, 7, n + 2, 7] for n in numbers]
            self.writer.add_samples(self.stream, [5 + n / 100 for n in numbers], rows)
            self.writer.add_entry(0.0, Rows(self.stream, start, self.count, 95.0))
            wait_for(lambda: not self.writer._queue)

    def close(self):
        self.writer.close()


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr(writer, "WRITE_EVERY_S", 0.001)
    monkeypatch.setattr(writer, "_BLOCKS_TO_A_CHECKPOINT", 3)


def recorded(path, blocks, **options):
    with closing(Recorder(path, **options)) as recorder:
        recorder.blocks(blocks)
    return path


def xs(path, **options):
    """Return every x, having checked that each has its own time."""
    items = read(path, ReadOptions(**options)).inputs
    runs = [item[:2] for item in items if isinstance(item, inputs.Samples)]
    time_s, x = np.concatenate([np.empty((2, 0)), *runs], axis=1)
    assert options or time_s == pytest.approx(100 + (x - 1) / 100)
    return x.tolist()


def test_every_kind_of_message_comes_back_from_the_journal():
    assert set(map(type, MESSAGES)) == set(get_args(inputs.Message))
    for message in MESSAGES:
        assert journal.decode(json.loads(json.dumps(journal.encode(message)))) == message


@pytest.mark.parametrize("kind", ["float32", "double64", "int8", "int16", "int32", "int64"])
def test_both_readers_get_what_was_written(tmp_path, kind):
    path = recorded(tmp_path / "a.xdf", 4, channel_format=kind)
    recording = read(path)
    assert (recording.screen, recording.settings) == (SETUP.screen, SETUP.settings)
    assert recording.observer == SETUP.observer
    assert xs(path) == list(range(1, 21))
    assert xs(path, eye="right") == list(range(2, 22))
    _, stream = pyxdf.load_xdf(path, synchronize_clocks=False, dejitter_timestamps=False)[0]
    assert stream["time_series"].tolist() == [[n, 7, n + 2, 7] for n in range(20)]
    assert stream["time_stamps"].tolist() == [5 + n / 100 for n in range(20)]


def test_a_file_cut_at_any_byte_gives_every_whole_sample(tmp_path):
    data, cut = recorded(tmp_path / "a.xdf", 4).read_bytes(), tmp_path / "cut.xdf"
    rows = [np.array([n, 7, n + 2, 7], "<f4").tobytes() for n in range(20)]
    for size in range(data.index(rows[5]), len(data), 3):
        cut.write_bytes(data[:size])
        assert xs(cut) == [n + 1 for n, row in enumerate(rows) if row in data[:size]]
    cut.write_bytes(data[:200])
    with pytest.raises(GazegraphError, match="ends within its header"):
        read(cut)


def test_reading_goes_on_after_a_stretch_that_a_power_cut_left_blank(tmp_path):
    path = recorded(tmp_path / "a.xdf", 12)
    data = bytearray(path.read_bytes())
    at = data.index(np.array([20, 7], "<f4").tobytes()) - 40
    data[at : at + 200] = bytes(200)
    path.write_bytes(data)
    found = xs(path)
    assert (found[:15], found[-15:]) == (list(range(1, 16)), list(range(46, 61)))
    assert "lacks a part" in read(path).notes[0]


def test_a_packed_recording_reads_alike(tmp_path):
    packed = tmp_path / "a.xdf.gz"
    packed.write_bytes(gzip.compress(recorded(tmp_path / "a.xdf", 2).read_bytes()))
    assert xs(packed) == list(range(1, 11))


def test_a_newer_format_is_refused(tmp_path):
    path = recorded(tmp_path / "a.xdf", 1, setup=replace(SETUP, format=FORMAT + 1, release="9.0"))
    with pytest.raises(GazegraphError, match=r"gazegraph 9\.0.*Update"):
        read(path)


def test_of_stations_that_choose_one_name_only_one_gets_it(tmp_path):
    def record(name):
        try:
            return xs(recorded(tmp_path / "study" / name, 3))
        except GazegraphError as error:
            return "never overwritten" in str(error)

    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(record, ["a.xdf", "b.xdf"] * 3))
    assert (results.count(True), results.count(list(range(1, 16)))) == (4, 2)


@pytest.fixture
def room(monkeypatch, tmp_path):
    """How many bytes a file may have, by the name of its top folder."""
    limits, write = {}, disk._Part.write

    def limited(part, data):
        if part.size + len(data) > limits.get(part.path.relative_to(tmp_path).parts[0], math.inf):
            raise OSError(errno.ENOSPC, "No space left on device")
        write(part, data)

    monkeypatch.setattr(disk._Part, "write", limited)
    monkeypatch.setattr(disk, "spare_folders", lambda: [tmp_path / "spare"])
    return limits


def filled(path, room, spare_bytes):
    """Record 200 samples, let the disk fill up, and record 20 more."""
    recorder = Recorder(path)
    recorder.blocks(40)
    wait_for(lambda: len(xs(path)) == 200)
    room.update(study=0, spare=spare_bytes)
    recorder.blocks(4)
    wait_for(lambda: recorder.writer.disk.error)
    return recorder


@pytest.mark.parametrize("spare_bytes, first", [(math.inf, 1), (6000, 201)])
def test_a_full_disk_moves_all_or_the_rest_to_another_folder(tmp_path, room, spare_bytes, first):
    path = tmp_path / "study" / "a.xdf"
    recorder = filled(path, room, spare_bytes)
    recorder.close()
    (spare,) = (tmp_path / "spare").rglob("a.xdf")
    assert (xs(path), xs(spare)) == (list(range(1, 201)), list(range(first, 221)))
    assert str(spare) in recorder.writer.disk.error
    assert len(pyxdf.load_xdf(spare)[0][1]["time_stamps"]) == 221 - first


@pytest.mark.parametrize("spare_bytes", [0, 6000])
def test_the_file_is_made_whole_when_there_is_room_again(tmp_path, room, spare_bytes):
    path = tmp_path / "study" / "a.xdf"
    recorder = filled(path, room, spare_bytes)
    room.clear()
    recorder.close()
    assert (xs(path), recorder.writer.disk.error) == (list(range(1, 221)), None)
    assert not list((tmp_path / "spare").rglob("*.xdf"))


def test_data_for_which_there_is_no_room_anywhere_is_said_to_be_lost(tmp_path, room):
    recorder = filled(tmp_path / "study" / "a.xdf", room, 0)
    recorder.close()
    assert "is lost" in recorder.writer.disk.error


def test_both_eyes_can_be_asked_for_though_the_run_used_one(tmp_path):
    path = recorded(tmp_path / "a.xdf", 1, setup=replace(SETUP, options=StreamOptions(eye="left")))
    assert samples(read(path))[:, 1].tolist() == [0, 1, 2, 3, 4]
    assert xs(path, eye="both", stated=("eye",)) == [1, 2, 3, 4, 5]

import shutil
from io import BytesIO

import av
import cv2
import numpy as np
import pytest
from PIL import Image

from gazegraph import GazegraphError
from gazegraph.clips import stills
from gazegraph.clips.clip import open_clip
from gazegraph.clips.playable import original, playable
from videos import number_on, numbered, write_numbered

KINDS = [
    ("a.mp4", "libx264", {"bf": "3", "b_strategy": "0"}),
    ("a.mov", "libx264", {"x264-params": "open-gop=1:b-adapt=0"}),
    ("a.mkv", "libx264", {}),
    ("a.ts", "libx264", {}),
    ("a.webm", "libvpx-vp9", {"deadline": "realtime"}),
    ("a.avi", "mpeg4", {}),
    ("b.avi", "mpeg4", {"bf": "2"}),
    ("c.avi", "libx264", {"b_strategy": "0"}),
    ("a.mpg", "mpeg2video", {"bf": "2"}),
    ("a.wmv", "wmv2", {}),
]


@pytest.mark.parametrize(("name", "codec", "options"), KINDS)
def test_every_frame_is_found_by_its_number_and_its_time(tmp_path, name, codec, options):
    clip = open_clip(write_numbered(tmp_path / name, codec=codec, **options))
    assert clip.size == (160, 96)
    assert clip.times_s == pytest.approx(np.arange(60) * 0.04)
    assert clip.duration_s == pytest.approx(2.4, abs=0.04)
    assert [number_on(frame) for frame in clip.frames()] == list(range(60))
    assert [number_on(clip.frame(index)) for index in range(60)] == list(range(60))


def test_a_variable_frame_rate_and_a_late_start_keep_the_files_own_times(tmp_path):
    clip = open_clip(write_numbered(tmp_path / "a.mkv", [1800, 1840, 1850, 2500, 2533]))
    assert clip.times_s == pytest.approx([0, 0.04, 0.05, 0.7, 0.733])
    assert clip.first_stamp_s == pytest.approx(1.8)
    assert clip.frame_at([-1, 0.039, 0.04, 0.69, 0.7, 9]).tolist() == [0, 0, 1, 2, 3, 4]


@pytest.mark.skipif(
    not hasattr(av.VideoStream, "set_display_rotation"), reason="this PyAV cannot write a rotation"
)
@pytest.mark.parametrize("turn", [90, 180, -90])
def test_a_rotated_clip_is_turned_as_opencv_turns_it(tmp_path, turn):
    path = write_numbered(tmp_path / "a.mp4", turn=turn)
    player = cv2.VideoCapture(str(path))
    player.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
    shown, clip = player.read()[1][..., ::-1], open_clip(path)
    assert clip.size == shown.shape[1::-1] == ((160, 96) if turn == 180 else (96, 160))
    assert np.abs(clip.frame(0).astype(int) - shown).mean() < 5


@pytest.mark.parametrize(
    ("name", "muxing"),
    [("a.mp4", {}), ("b.mp4", {"movflags": "faststart"}), ("a.mkv", {}), ("a.avi", {})],
)
def test_a_file_that_was_cut_short_is_named(tmp_path, name, muxing):
    path = write_numbered(tmp_path / name, range(0, 8000, 40), "mpeg4", muxing=muxing)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(GazegraphError, match=f'{name}" cannot be read'):
        open_clip(path)


def test_a_missing_file_and_one_of_text_are_named(tmp_path):
    with pytest.raises(GazegraphError, match=r'a\.mp4" does not exist'):
        open_clip(tmp_path / "a.mp4")
    (tmp_path / "a.mp4").write_text("no video")
    with pytest.raises(GazegraphError, match=r'a\.mp4" cannot be read'):
        open_clip(tmp_path / "a.mp4")


def test_a_copy_has_the_same_digest_and_a_changed_file_another(tmp_path):
    path = write_numbered(tmp_path / "a.mp4")
    first = open_clip(path).digest
    assert open_clip(shutil.copy(path, tmp_path / "Zoë 1.mp4")).digest == first
    assert open_clip(write_numbered(path, range(0, 400, 40))).digest != first


@pytest.mark.parametrize("copied", [False, True])
def test_stills_are_exact_in_any_order(tmp_path, monkeypatch, copied):
    if copied:
        monkeypatch.setattr(stills, "SEEK_PIXELS", 0)
    source = stills.Stills(open_clip(write_numbered(tmp_path / "a.mp4")))
    source.speed_up(wait=True)
    asked = [5, 6, 6, 9, 40, 3, 59, 0, 17]
    frames = [np.asarray(Image.open(BytesIO(source.jpeg(index)))) for index in asked]
    assert [number_on(frame) for frame in frames] == asked
    assert np.abs(frames[0].astype(int) - numbered(5)).mean() < 8


def test_a_clip_that_starts_late_gets_a_copy_with_the_same_frames_from_0(tmp_path):
    late = open_clip(write_numbered(tmp_path / "a.mp4", range(1800, 3000, 40)))
    copy = playable(late)
    assert (copy.first_stamp_s, original(copy.path)) == (0, late.path)
    assert copy.times_s == pytest.approx(late.times_s)
    assert [number_on(frame) for frame in copy.frames()] == list(range(30))

import errno
from pathlib import Path

import av
import numpy as np
import pytest

from eyeshine.hardware.capture import Capture, Frame, FrameSource
from eyeshine.hardware.support.errors import ResourceError
from eyeshine.scenarios.report.video import open_video
from eyeshine.scenarios.report.video_file import VideoFile

RECORDING = Path(__file__).parents[2] / "stored/v2/recording"
GREY = np.full((48, 64, 3), 128, np.uint8)


def decoded(path):
    with av.open(str(path)) as container:
        frames = list(container.decode(video=0))
        pictures = [each.to_ndarray(format="rgb24").astype(int) for each in frames]
        return [each.time for each in frames], container.duration / 1e6, pictures


def test_pictures_stand_at_their_own_times_and_a_browser_plays_them(tmp_path, phone):
    with VideoFile(tmp_path / "a.mp4", is_private=False) as file:
        for time_s, continues in (
            (1e9, False),
            (1e9 + 0.02, True),
            (1e9 + 0.5, True),
            (0, False),
            (0.25, True),
        ):
            file.add(GREY, time_s, continues)
        assert not (tmp_path / "a.mp4").exists()
    times_s, duration_s, _ = decoded(tmp_path / "a.mp4")
    assert [*times_s, duration_s] == pytest.approx([0, 0.02, 0.5, 1.5, 1.75, 2], abs=1e-3)

    (tmp_path / "a.html").write_text('<video src="a.mp4" autoplay muted></video>')
    phone.goto((tmp_path / "a.html").as_uri())
    phone.wait_for_function("document.querySelector('video').ended || document.querySelector('video').error")
    played = phone.locator("video").evaluate("video => [video.error, video.duration, video.videoWidth]")
    assert played == [None, pytest.approx(2, abs=0.01), 64]


def test_ctrl_c_leaves_a_whole_video_and_a_file_that_took_its_name_is_kept(tmp_path):
    with pytest.raises(KeyboardInterrupt), VideoFile(tmp_path / "a.mp4", is_private=True) as file:
        file.add(GREY, 0, False)
        assert [path.stat().st_mode & 0o777 for path in tmp_path.rglob("*.mp4")] == [0o700, 0o600]
        (tmp_path / "a.mp4").write_text("mine")
        raise KeyboardInterrupt
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a-2.mp4", "a.mp4"]
    assert ((tmp_path / "a.mp4").read_text(), decoded(file.path)[0]) == ("mine", [0])


def test_a_full_disk_leaves_nothing(tmp_path):
    def fail(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(ResourceError, match="No space"), VideoFile(tmp_path / "a.mp4", False) as file:
        file.add(GREY, 0, False)
        file._write_held = fail
        file.add(GREY, 1, True)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(("name", "cause"), [("mine.mp4", "already exists"), ("a.avi", "must end in .mp4")])
def test_a_bad_name_is_refused_before_anything_is_taken(eyeshine, tmp_path, name, cause):
    (tmp_path / "mine.mp4").write_text("mine")
    for command in (["run", "--backend", "replay", "--recording", RECORDING], ["render", "quick"]):
        run = eyeshine(*command, "--out", tmp_path / "out", "--video", tmp_path / name)
        assert (run.status, cause in run.err, run.out) == (2, True, "")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("mine.mp4", "mine")]


def test_a_run_on_a_recording_is_private_and_has_overlays(eyeshine, tmp_path):
    run = eyeshine(
        "run", "--backend", "replay", "--recording", RECORDING, "--video", tmp_path / "a.mp4", "--json"
    )
    assert (run.status, len(run.lines), (tmp_path / "a.mp4").stat().st_mode & 0o777) == (0, 1, 0o600)
    (picture,) = decoded(tmp_path / "a.mp4")[2]
    assert (picture[:600, :, 0] - picture[:600, :, 1] > 60).sum() > 100  # magenta, above the legend


@pytest.mark.parametrize("shapes", [[(1, 1)], [(3, 2001), (121, 7)], [(30, 40)] * 128])
def test_any_frames_fit_and_keep_their_levels(tmp_path, shapes):
    frames = {f"é{n}": Frame(np.full(shape, 4, np.uint8), 0.0) for n, shape in enumerate(shapes)}
    capture = Capture(frames, {name: FrameSource(camera=name, band="nir") for name in frames})
    with open_video(tmp_path / "a.mp4", "found", False, print) as video:
        video.add(capture, {}, "", ["two\nlines \udcff" * 99] * 9)
    (picture,) = decoded(tmp_path / "a.mp4")[2]
    assert np.percentile(picture, 80) < 30


def test_a_rendered_video_shows_the_truth_and_may_lie_in_its_recording(eyeshine, tmp_path):
    assert (
        eyeshine(
            "render", "one-thermal", "--case", 0, "--out", tmp_path, "--video", tmp_path / "a.mp4"
        ).status
        == 0
    )
    (picture,) = decoded(tmp_path / "a.mp4")[2]
    assert (picture[:600, :, 1] - picture[:600, :, 0] > 60).sum() > 100  # green

import json
import shutil
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
import pytest

from eyeshine.hardware.calibration import Calibration
from eyeshine.hardware.capture import Capture, Frame
from eyeshine.hardware.formats.recorder import Recorder
from eyeshine.hardware.formats.recording import Recording, RecordingWriter
from eyeshine.hardware.rig.reading import read_rig
from eyeshine.hardware.support.errors import DeviceError, InputError

PAPER = read_rig().calibration
SOURCES = read_rig().schedule.sources
DUMPED = {name: source.model_dump() for name, source in SOURCES.items()}
RNG = np.random.default_rng(0)
THERMAL = Frame(RNG.integers(2**14, size=(480, 640), dtype=np.uint16), 0.1234567)
FLASHED = Capture(
    {name: Frame(RNG.integers(256, size=(480, 640), dtype=np.uint8), 0.1) for name in SOURCES}
    | {"thermal": THERMAL},
    SOURCES,
)
OTHER = Calibration.of(PAPER.cameras | {"nir2": PAPER["nir2"].changed(fx_px=1000.0)})


@pytest.fixture
def folder(tmp_path):
    writer = RecordingWriter(tmp_path / "take", PAPER)
    writer.add(FLASHED, PAPER)
    writer.add(Capture({"thermal": THERMAL}, SOURCES, continues=True), OTHER)
    writer.finish()
    return tmp_path / "take"


def test_a_recording_is_lossless(folder):
    (_, first, usual), (number, second, own) = Recording(folder)
    for name, frame in FLASHED.frames.items():
        assert np.array_equal(first.frames[name].pixels, frame.pixels)
        assert first.frames[name].time_s == frame.time_s
    assert (number, second.flashed, second.continues) == (1, False, True)
    assert (usual["nir2"].fx_px, own["nir2"].fx_px) == (1055.7334, 1000.0)


def test_a_recording_is_never_overwritten(folder):
    with pytest.raises(InputError, match="nothing was overwritten"):
        RecordingWriter(folder, OTHER)
    assert len(Recording(folder)) == 2


def test_a_capture_does_not_continue_one_that_was_deleted(folder):
    shutil.move(folder / "000001", folder / "000007")
    assert [(number, capture.continues) for number, capture, _ in Recording(folder)] == [
        (0, False),
        (7, False),
    ]


def test_a_grey_frame_saved_again_as_rgb_reads_the_same(folder):
    pixels = FLASHED.nir["nir1_eye"].pixels
    cv2.imwrite(str(folder / "000000/nir1_eye.png"), np.dstack([pixels] * 3))
    assert np.array_equal(next(iter(Recording(folder)))[1].nir["nir1_eye"].pixels, pixels)


def png(*shape, dtype=np.uint8):
    return cv2.imencode(".png", RNG.integers(200, size=shape).astype(dtype))[1].tobytes()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("recording.json", b'{"format_version": 4}', "format_version"),
        ("calibration.json", b"{}", "format_version: is missing"),
        (
            "000000/capture.json",
            json.dumps({"times_s": {"nir1_eye": 0}, "sources": DUMPED, "continues": False}).encode(),
            "times_s",
        ),
        ("000000/capture.json", b'{"times_s": {"thermal": 0}, "continues": false}', "sources: is missing"),
        ("000000/thermal.png", png(480, 640, dtype=np.uint16)[:5000], "truncated"),
        ("000000/nir1_eye.png", png(480, 640, 3), "colour"),
        ("000000/nir1_eye.png", png(48, 64), "64x48.*640x480"),
        ("000000/nir2_eye.png", b"", "not a PNG"),
        ("000000/nir2_face.png", None, "cannot be read"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_recording_is_named_by_file_and_cause(folder, name, content, message):
    (folder / name).unlink()
    if content is not None:
        (folder / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        list(Recording(folder))


def test_a_version_1_thermal_frame_that_was_saved_again_in_8_bits_is_refused(tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "stored/v1/recording", tmp_path / "take")
    (folder / "000000/thermal.png").write_bytes(png(128, 160))
    with pytest.raises(InputError, match=r"thermal.png.*8 bits"):
        list(Recording(folder))


def with_manifest(folder, **changes):
    keys = json.loads((folder / "recording.json").read_text()) | changes
    (folder / "recording.json").write_text(json.dumps({k: v for k, v in keys.items() if v is not None}))
    return folder


def test_a_recording_that_lost_captures_is_refused_until_its_owner_accepts_that(folder):
    shutil.rmtree(folder / "000001")
    with pytest.raises(InputError, match=r'holds 1 of its 2 captures.*"captures": 1'):
        Recording(folder)
    assert Recording(with_manifest(folder, captures=1)).shortfall is None
    shutil.rmtree(folder / "000000")
    with pytest.raises(InputError, match="holds no capture"):
        Recording(with_manifest(folder, captures=0))


def test_an_unfinished_recording_opens_only_if_it_was_live(folder):
    with pytest.raises(InputError, match="is unfinished"):
        Recording(with_manifest(folder, captures=None))
    assert "cut off after 2 captures" in Recording(with_manifest(folder, is_live=True)).shortfall


def test_an_earlier_version_opens_and_tells_its_gaps_by_their_numbers(folder):
    assert Recording(with_manifest(folder, format_version=2, captures=None)).shortfall is None
    shutil.rmtree(folder / "000000")
    assert "lacks 1 of its numbered captures" in Recording(folder).shortfall


@pytest.mark.parametrize(
    ("ending", "ends_by_interrupt", "is_whole"),
    [
        (None, False, True),
        (KeyboardInterrupt, True, True),
        (KeyboardInterrupt, False, False),
        (DeviceError, True, False),
    ],
)
def test_a_live_run_is_whole_if_it_ends_as_it_was_meant_to(tmp_path, ending, ends_by_interrupt, is_whole):
    with suppress(KeyboardInterrupt, DeviceError), Recorder(tmp_path / "take", ends_by_interrupt) as recorder:
        recorder.add(FLASHED, PAPER)
        if ending:
            raise ending
    assert (len(Recording(tmp_path / "take")), Recording(tmp_path / "take").shortfall is None) == (
        1,
        is_whole,
    )

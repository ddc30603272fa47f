"""Li et al.'s rig on the real drivers."""

import itertools
import re

import cv2
import numpy as np
import pytest

from eyeshine.hardware.real.rig import real_devices
from eyeshine.hardware.rig.reading import rig_of
from eyeshine.hardware.sequencer import FlashSequencer
from eyeshine.hardware.support.errors import DeviceError


class WebcamStandIn:
    """Like OpenCV's V4L2 back end, it gives colour, from a queue that fills while nobody reads."""

    def __init__(self, picture):
        self.picture, self.plugged, self._queue = picture, True, []

    def __call__(self, path, api):
        assert api == cv2.CAP_V4L2
        self.idle()
        return self

    def idle(self):
        self._queue = [self.picture] * 4

    def isOpened(self):
        return self.plugged

    def read(self):
        picture = self._queue.pop() if self._queue else self.picture
        return (True, np.dstack([picture] * 3)) if self.plugged else (False, None)

    def release(self):
        pass


@pytest.fixture
def webcam(tmp_path, monkeypatch):
    (tmp_path / "video").touch()
    (tmp_path / "rig.yaml").write_text(
        "layout: one_camera\naccept_without_liveness: true\n"
        f"devices: {{nir1: {{v4l2: {tmp_path / 'video'}}}, reconnect_s: 0.2}}"
    )
    monkeypatch.setattr(cv2, "VideoCapture", WebcamStandIn(np.zeros((480, 640), np.uint8)))
    return cv2.VideoCapture


@pytest.fixture(scope="module")
def portraits(twin):
    facing = {"yaw_deg": 5, "pitch_deg": 0, "distance_mm": 700, "rig": "li"}
    return [
        twin(seed, identity=identity, **facing).capture.frames["nir1_face"].pixels
        for seed, identity in enumerate((1, 1, 2))
    ]


def test_a_webcam_never_gives_a_queued_frame_and_its_loss_is_noticed(webcam, tmp_path):
    devices = {"nir1": {"v4l2": str(tmp_path / "video")}, "reconnect_s": 0.2}
    rig = rig_of({"layout": "one_camera", "devices": devices})
    with real_devices(rig) as camera:
        sequencer = FlashSequencer(camera, rig.timing)
        webcam.picture = webcam.picture + 9
        assert sequencer.capture().frames["nir1_face"].pixels.min() == 9
        webcam.plugged = False
        with pytest.raises(DeviceError, match="not back within"):
            sequencer.capture()


@pytest.mark.parametrize("driver", ["v4l2", "flea2"])
def test_a_person_enrolled_live_is_recognised_live_and_in_the_recording(
    eyeshine, bench, portraits, tmp_path, driver, request
):
    if driver == "v4l2":
        webcam, rig = request.getfixturevalue("webcam"), tmp_path / "rig.yaml"
    else:
        webcam, rig = WebcamStandIn(None), bench.rig_path(layout="one_camera", accept_without_liveness=True)
        bench.nir_scene = lambda camera, lit: webcam.picture
    live, gallery, names = (
        ("--backend", "real", "--rig", rig),
        ("--gallery", tmp_path / "people.db", "--json"),
        [],
    )
    webcam.picture = portraits[0]
    assert eyeshine("gallery", "enroll", "one", *live, *gallery).lines == [{"name": "one", "added": 5}]
    for number, webcam.picture in zip(itertools.count(), portraits[1:]):
        (line,) = eyeshine("run", *live, *gallery, "--captures", 1, "--out", tmp_path / f"take{number}").lines
        (again,) = eyeshine(
            "run", "--backend", "replay", "--recording", tmp_path / f"take{number}", *gallery
        ).lines
        assert again["faces"] == line["faces"]
        names += [face["person"] for face in line["faces"]]
    assert names == ["one", "unknown"]
    assert eyeshine("doctor", "--rig", rig).status == 0
    webcam.picture = portraits[0]
    rig.write_text(re.sub(r'(accept_without_liveness"?): true', r"\1: false", rig.read_text()))
    assert eyeshine("gallery", "verify", "one", *live, *gallery).lines[0]["refusals"] == ["no_liveness_check"]
    assert not (tmp_path / "log").exists()  # no relay was ever commanded

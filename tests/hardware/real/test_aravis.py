"""The GigE driver against Aravis's own fake camera.

That camera also listens for broadcasts, so it runs only in a network namespace that has loopback alone.
"""

import ctypes
import ctypes.util
import os
import socket
import subprocess
import sys
import time

import numpy as np
import pytest
from pydantic import ValidationError

from eyeshine.hardware.real.rig import real_devices
from eyeshine.hardware.real.video import GigeVideo, load_aravis
from eyeshine.hardware.rig.drivers import GigeSettings
from eyeshine.hardware.sequencer import FlashSequencer
from eyeshine.hardware.support.errors import DeviceError

IS_ISOLATED = [name for _, name in socket.if_nameindex()] == ["lo"]
isolated = pytest.mark.skipif(not IS_ISOLATED, reason="run by test_in_a_network_of_its_own")
FAKE = {"address": "127.0.0.1", "pixel_format": "mono16"}


@pytest.mark.skipif(IS_ISOLATED, reason="already in one")
def test_in_a_network_of_its_own(needs):
    needs(ctypes.util.find_library("aravis-0.8"), "libaravis-0.8-0")
    unshare = ["unshare", "--map-root-user", "--net", "sh", "-c"]
    if subprocess.run(
        [*unshare, "ip link set lo up"], env=os.environ | {"PATH": os.environ["PATH"] + ":/usr/sbin"}
    ).returncode:
        pytest.skip("needs iproute2, and leave to make a network namespace")
    script = 'PATH="$PATH:/usr/sbin" ip link set lo up && exec "$0" -m pytest -q -p no:cacheprovider "$1"'
    run = subprocess.run(
        [*unshare, script, sys.executable, __file__], capture_output=True, text=True, timeout=120
    )
    assert "7 passed, 1 skipped" in run.stdout, run.stdout


@pytest.fixture
def fake_camera(needs):
    needs(ctypes.util.find_library("aravis-0.8"), "libaravis-0.8-0")
    aravis = load_aravis()
    aravis.arv_gv_fake_camera_new.restype = ctypes.c_void_p
    camera = aravis.arv_gv_fake_camera_new(b"127.0.0.1", b"stand-in")
    yield
    aravis.g_object_unref(camera)


@isolated
def test_frames_come_by_address_whole_and_stamped(fake_camera):
    video = GigeVideo(GigeSettings(**FAKE), (120, 160))
    frames = [frame for _ in range(12) if (frame := video.grab())]
    video.close()
    assert len(frames) >= 6
    assert {(frame.pixels.shape, frame.pixels.dtype) for frame in frames} == {
        ((120, 160), np.dtype(np.uint16))
    }
    assert not np.array_equal(frames[0].pixels, frames[1].pixels)
    assert (np.diff([*(frame.time_s for frame in frames), time.monotonic()]) > 0).all()


@isolated
def test_a_whole_capture_with_gige_video(fake_camera, bench):
    bench.settings["devices"]["thermal"] |= {"v4l2": None, "gige": FAKE, "rate_hz": 25}
    with real_devices(bench.rig) as devices:
        capture = FlashSequencer(devices, bench.rig.timing, lambda *_: True).capture()
    assert (capture.flashed, capture.thermal.pixels.shape) == (True, (48, 64))


@isolated
def test_nothing_at_the_address():
    with pytest.raises(DeviceError, match=r"Tamarisk video at 127\.0\.0\.1: .*check its address"):
        GigeVideo(GigeSettings(**FAKE), (120, 160))


@pytest.mark.parametrize("address", ["255.255.255.255", "0.0.0.0", "224.0.0.1", "tamarisk"])
def test_only_one_devices_address_is_accepted(address):
    with pytest.raises(ValidationError, match="address"):
        GigeSettings(address=address)

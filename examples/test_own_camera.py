from pathlib import Path

import pytest

from eyeshine import DEVICE_CHECKS, read_rig, real_devices


@pytest.mark.parametrize("check", DEVICE_CHECKS)
def test_my_devices_keep_the_contract(check):
    rig = read_rig(Path(__file__).with_name("own-camera.yaml"))
    with real_devices(rig) as devices:
        check(devices, rig)

"""The twin's frames, for stand-ins to show to the real back end."""

import pytest

from eyeshine import create_pipeline
from eyeshine.hardware.radiometry import COUNTS_PER_RADIANCE, ZERO_C_K, temperature_c

POSE = {"yaw_deg": 20, "pitch_deg": -10, "roll_deg": 5}


def shown(shoot, cameras, **keys):
    rig = {"format_version": 2, "cameras": cameras, "calibration_error": {"scale": 0}} | keys
    return shoot(rig=rig, distance_mm=700, x_mm=0, y_mm=0, **POSE)


def kelvins(counts):
    return temperature_c(counts / COUNTS_PER_RADIANCE) + ZERO_C_K


def check_pose(eyeshine, bench, shot):
    run = eyeshine("run", "--backend", "real", "--rig", bench.rig_file, "--captures", 1, "--json")
    assert run.status == 0, run.err
    (face,), (expected,) = (
        run.lines[0]["faces"],
        create_pipeline(shot.world.rig.calibration).register(shot.capture).faces,
    )
    assert [face[name] for name in POSE] == pytest.approx(expected.rig_from_head.as_angles(), abs=0.3)
    assert [face[name] for name in POSE] == pytest.approx(list(POSE.values()), abs=8)
    # A canthus is a pixel or two wide, so the stand-ins' noise moves its peak.
    assert face.get("temperatures_c") == (
        expected.temperatures_c
        and {
            region: pytest.approx(degrees_c, abs=0.4 if "canthus" in region else 0.15)
            for region, degrees_c in expected.temperatures_c.items()
        }
    )

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from eyeshine.hardware.formats.trajectory import Trajectory
from eyeshine.hardware.geometry import Transform
from eyeshine.scenarios.scoring.alignment.solving import Alignment, Undetermined, align

TRUE = Alignment(
    Transform.from_angles((170, -20, 100), (900, -400, 1500)),
    Transform.from_angles((-30, 50, 10), (20, -110, 60)),
    -0.835,
)


def looking_about(t):
    return np.c_[30 * np.sin(1.7 * t), 15 * np.sin(2.6 * t + 1), 6 * np.sin(0.9 * t)]


def poses(angles_deg, has_positions=True):
    """The marker's, and the head's with noise and a few gross errors."""
    rng, times_s, captured_s = np.random.default_rng(0), np.arange(-2, 12, 0.01), np.arange(0, 10, 0.05)
    turns = Rotation.from_euler("YXZ", angles_deg(times_s), degrees=True)
    marker = Trajectory(times_s, turns, np.c_[40 * np.sin(times_s), 20 * np.cos(times_s), times_s])
    head = TRUE.applied_to(marker)
    errors_deg = rng.normal(0, 0.5, (200, 3))
    errors_deg[::25] += 40
    found = Trajectory(
        captured_s,
        Rotation.from_rotvec(errors_deg, degrees=True) * head.rotations_at(captured_s),
        head.positions_at(captured_s) + rng.normal(0, (0.5, 0.5, 5), (200, 3)),
    )
    return marker if has_positions else Trajectory(times_s, turns, None), found


@pytest.mark.parametrize("has_positions", [True, False])
def test_the_frame_the_marker_and_the_clock_are_recovered(has_positions):
    since_1970 = (replace(each, times_s=each.times_s + 1.7e9) for each in poses(looking_about, has_positions))
    solved = align(*since_1970)
    assert solved.clock_offset_s == pytest.approx(TRUE.clock_offset_s, abs=0.003)
    for name in ("rig_from_tracker", "marker_from_head"):
        assert getattr(solved, name).angle_to_deg(getattr(TRUE, name)) < 0.5
        if has_positions:
            assert getattr(solved, name).translation_mm == pytest.approx(
                getattr(TRUE, name).translation_mm, abs=3
            )


@pytest.mark.parametrize(
    ("angles_deg", "message"),
    [
        (lambda t: 0 * looking_about(t), "hardly turns"),
        (lambda t: looking_about(t) * (1, 0, 0), "one axis only"),
        (lambda t: np.c_[30 * np.sin(7 * t), 15 * np.cos(7 * t), 0 * t], "fit alike"),
        (lambda t: looking_about(t / 30), "fit alike|one axis only"),
    ],
    ids=["still", "only yaw", "repetitive", "slow"],
)
def test_a_motion_that_cannot_determine_them_is_refused(angles_deg, message):
    with pytest.raises(Undetermined, match=message):
        align(*poses(angles_deg))

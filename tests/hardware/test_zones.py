import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eyeshine import Calibration, InputError, read_rig
from eyeshine.hardware.face.gaze import gaze_direction
from eyeshine.hardware.geometry import unit
from eyeshine.hardware.zones import ELSEWHERE, Zone, ZoneMap

SCREEN = Zone(at_mm=(0, 0, -1000), size_mm=(2000, 2000, 0))


def triples(low, high):
    return st.tuples(*[st.floats(low, high)] * 3).map(np.array)


@given(triples(-2000, 2000), triples(5, 500), triples(-0.49, 0.49), triples(3000, 5000))
def test_a_ray_meets_a_zone_that_it_is_aimed_into_and_not_one_behind_it(at_mm, size_mm, shares, origin_mm):
    zones = ZoneMap({"box": Zone(at_mm=tuple(at_mm), size_mm=tuple(size_mm))})
    direction = unit(at_mm + shares * size_mm - origin_mm)
    assert zones.zone_at(origin_mm, direction) == "box"
    assert zones.zone_at(origin_mm, -direction, margin_deg=20) == ELSEWHERE


def test_the_nearer_zone_comes_first_and_a_margin_is_an_angle():
    zones = ZoneMap({"screen": SCREEN, "note": Zone(at_mm=(0, 0, -500), size_mm=(50, 50, 0))})
    found = [zones.zone_at(np.zeros(3), gaze_direction((yaw, 0)), 5) for yaw in (0, 20, 49, 51)]
    assert found == ["note", "screen", "screen", ELSEWHERE]


def test_zones_pass_through_a_calibration_file_and_one_without_them_is_as_before(tmp_path):
    read_rig("cab").calibration.write(tmp_path / "cab.json")
    (tmp_path / "rig.yaml").write_text("format_version: 2\ncalibration: cab.json\n")
    assert read_rig(tmp_path / "rig.yaml").calibration.zones == read_rig("cab").calibration.zones != {}
    read_rig("door").calibration.write(tmp_path / "door.json")
    assert "zones" not in (tmp_path / "door.json").read_text()
    assert Calibration.read(tmp_path / "door.json").zones == {}


@pytest.mark.parametrize(
    ("zones", "message"),
    [
        ("cars", "zones: should be 'car' or 'right_hand_car'"),
        ("{a: {at_mm: [0, 0, 0], size_mm: [0.5, 0.3, 0]}}", "zones.a.size_mm: .* is it in metres"),
        ("{elsewhere: {at_mm: [0, 0, 0], size_mm: [50, 30, 0]}}", "zones.elsewhere: a zone's name"),
    ],
)
def test_bad_zones_are_refused_with_their_key(tmp_path, zones, message):
    (tmp_path / "rig.yaml").write_text(f"preset: cab\nzones: {zones}\n")
    with pytest.raises(InputError, match=f"line 2: {message}"):
        read_rig(tmp_path / "rig.yaml")

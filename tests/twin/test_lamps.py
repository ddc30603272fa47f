"""Oval beams, and wavelengths between the usual two."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eyeshine.hardware.rig.irradiance import worst_irradiance
from eyeshine.hardware.support.errors import InputError
from tests.rigs import FACING, nir, rig_of

HALF_ANGLES_DEG = st.floats(5, 80)


def lit_by(**lamp):
    return {"cameras": {"only": nir(focal_px=200)}, "lights": {"lamp": {"at": "only"} | lamp}}


@given(HALF_ANGLES_DEG, HALF_ANGLES_DEG)
def test_an_oval_beam_has_half_its_intensity_at_each_half_angle(across_deg, down_deg):
    (emitter,) = rig_of(lit_by(half_angle_deg=[across_deg, down_deg])).emitters["lamp"]
    across, down = np.radians([across_deg, down_deg])
    directions = np.array([[0, 0, 1], [-np.sin(across), 0, np.cos(across)], [0, np.sin(down), np.cos(down)]])
    assert emitter.beam_shares(directions) == pytest.approx([1, 0.5, 0.5], abs=1e-4)


def test_an_oval_beam_lights_the_wall_as_each_round_one_does_along_its_own_axis(world_of):
    oval, wide, narrow = (
        world_of(lit_by(half_angle_deg=angles), {"wall": "plain"}, []).nir_radiance(
            "only", ("lamp",), False, 0, 1e-3
        )
        for angles in ([50, 20], 50, 20)
    )
    assert oval[120] == pytest.approx(wide[120], rel=0.02)
    assert oval[:, 120] == pytest.approx(narrow[:, 120], rel=0.02)


@pytest.mark.parametrize("angles_deg", [[60, 5], [5, 60]])
def test_the_safety_estimate_counts_oval_beams_where_they_overlap(angles_deg):
    def worst(angles):
        lights = {f"at{x}": {"position_mm": [x, 0, 0], "half_angle_deg": angles} for x in (-40, 40)}
        return worst_irradiance(rig_of({"cameras": {"only": nir()}, "lights": lights})).stuck_on_w_per_m2

    assert worst(angles_deg) == pytest.approx(worst(angles_deg[0]), rel=0.01)


def test_the_signal_falls_steadily_from_850_to_970_nm(world_of):
    frames = [shoot_at(world_of, nm) for nm in (850, 890, 940, 970)]
    assert np.all(np.diff(frames) < 0)


def shoot_at(world_of, wavelength_nm):
    world = world_of(lit_by(wavelength_nm=wavelength_nm), **FACING, identity=1, skin_darkness=0.2)
    return world.nir_radiance("only", ("lamp",), False, 0, 1e-3)[120:135, 110:130].mean()


@pytest.mark.parametrize(
    "lamp", [{"wavelength_nm": 700}, {"half_angle_deg": [30, 95]}, {"half_angle_deg": [30, 20, 10]}]
)
def test_what_no_lamp_has_is_refused_by_its_key(lamp):
    with pytest.raises(InputError, match=next(iter(lamp))):
        rig_of(lit_by(**lamp))

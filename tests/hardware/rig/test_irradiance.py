import json
from dataclasses import astuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eyeshine import InputError, Options, run_scenario
from eyeshine.hardware.rig.irradiance import NEAR_MM, check_eye_safety, irradiance_at, worst_irradiance
from eyeshine.twin.rendering.sensors import electrons_per_exposure
from tests.rigs import rig_of

CAMERAS = {"cam": {"band": "nir", "width_px": 96, "height_px": 96, "focal_px": 250}}
FLOOD = {"shape": "board", "leds": 24, "led_mw_per_sr": 600, "half_angle_deg": 10, "position_mm": [50, 0, 0]}
SEARCH_TOLERANCE = 1e-3


def points(across_mm, near_mm, far_mm):
    return st.tuples(*[st.integers(-across_mm, across_mm)] * 2, st.integers(near_mm, far_mm))


LIGHTS = st.fixed_dictionaries(
    {
        "position_mm": points(150, -50, 150),
        "aim_at_mm": points(200, 200, 900),
        "led_mw_per_sr": st.sampled_from([1, 300, 1000, 5000]),
        "half_angle_deg": st.sampled_from([5, 10, 30, 80]),
        "switching": st.sampled_from(["steady", "strobe"]),
    }
)


def rig_with(*lights, **keys):
    return rig_of({"cameras": CAMERAS, "lights": {f"l{n}": each for n, each in enumerate(lights)}} | keys)


def test_a_faint_light_in_the_beam_does_not_hide_the_worst_place():
    marker = {"led_mw_per_sr": 1, "position_mm": [50, 100, 100]}
    assert worst_irradiance(rig_with(FLOOD)).stuck_on_w_per_m2 == pytest.approx(360)
    assert 360 <= worst_irradiance(rig_with(FLOOD, marker)).stuck_on_w_per_m2 < 360.1


def test_beams_that_cross_far_from_their_lights_add_up():
    spots = [
        {"position_mm": [x, y, 0], "aim_at_mm": [0, 0, 220], "led_mw_per_sr": 1000, "half_angle_deg": 5}
        for x, y in ((-150, 0), (150, 0), (0, -150), (0, 150))
    ]
    at_crossing = 4 / (0.15**2 + 0.22**2)
    assert at_crossing <= worst_irradiance(rig_with(*spots)).mean_w_per_m2 < 1.05 * at_crossing


def test_a_light_beside_the_face_counts_at_that_distance():
    near = {"position_mm": [0, 0, 950], "led_mw_per_sr": 1000}
    assert worst_irradiance(rig_with(near)).mean_w_per_m2 == pytest.approx(1 / 0.05**2)


@given(st.lists(LIGHTS, min_size=1, max_size=5), LIGHTS, st.floats(1, 10))
def test_adding_light_never_lowers_the_estimate(lights, extra, gain):
    before = np.array(astuple(worst_irradiance(rig_with(*lights))))
    brighter = [lights[0] | {"led_mw_per_sr": gain * lights[0]["led_mw_per_sr"]}, *lights[1:]]
    for more in ([*lights, extra], brighter):
        assert (astuple(worst_irradiance(rig_with(*more))) >= (1 - SEARCH_TOLERANCE) * before).all()


@given(st.lists(LIGHTS, min_size=1, max_size=5))
def test_no_place_that_an_eye_can_reach_is_worse(lights):
    rig, rng = rig_with(*lights), np.random.default_rng(0)
    emitters = [each for own in rig.emitters.values() for each in own]
    worst = np.array(astuple(worst_irradiance(rig)))
    for emitter in emitters * 30:
        place_mm = emitter.centre_mm + rng.uniform(200, 350) * emitter.axis + rng.normal(0, 20, 3)
        if all(np.linalg.norm(place_mm - each.centre_mm) >= NEAR_MM for each in emitters):
            assert (astuple(irradiance_at(rig, place_mm)) <= (1 + SEARCH_TOLERANCE) * worst).all()


@pytest.mark.parametrize(
    ("light", "measured", "refusal"),
    [
        (FLOOD, None, "estimated to give an eye 360 W/m²"),
        (FLOOD | {"switching": "strobe"}, None, "estimated"),  # an output can stick on
        (FLOOD, 80, None),
        (FLOOD, 300, "a mean of 300 W/m²"),
        (FLOOD | {"switching": "strobe"}, 300, None),
        (FLOOD | {"led_mw_per_sr": 100}, None, None),
        (FLOOD | {"led_mw_per_sr": 100}, 300, "a mean of 300 W/m²"),
    ],
)
def test_real_lights_over_the_limit_need_a_measurement_within_it(light, measured, refusal):
    rig = rig_with(light, measured_irradiance_w_per_m2=measured)
    if refusal:
        with pytest.raises(InputError, match=refusal):
            check_eye_safety(rig)
    else:
        assert check_eye_safety(rig) is None


@pytest.mark.parametrize("kind", [{}, {"recognition": {"enrolled": 2}}])
def test_a_scenario_limits_the_worst_of_its_rigs(scenario_of, kind):
    rig = {"cameras": CAMERAS, "lights": {"flood": FLOOD | {"led_mw_per_sr": {"sweep": [10, 20, 200]}}}}
    limits = {"mean_irradiance_w_per_m2": {"max": 100}, "stuck_on_irradiance_w_per_m2": {"max": 130}}
    outcome = run_scenario(
        scenario_of(json.dumps({"count": 1, "rig": rig, "limits": limits} | kind)), Options()
    )
    assert [(each.value, each.passed) for each in outcome.verdicts] == [
        (pytest.approx(120), False),
        (pytest.approx(120), True),
    ]


def test_a_sweep_of_wavelengths_needs_an_efficiency_for_each(scenario_of):
    def swept(efficiency):
        camera = CAMERAS["cam"] | {"sensor": {"quantum_efficiency": efficiency}}
        lights = {"led": {"at": "cam", "wavelength_nm": {"sweep": [850, 940]}}}
        return scenario_of(json.dumps({"count": 1, "rig": {"cameras": {"cam": camera}, "lights": lights}}))

    with pytest.raises(
        InputError, match="quantum_efficiency: is one value, but the lights' wavelength varies"
    ):
        swept(0.3)
    with pytest.raises(InputError, match="quantum_efficiency: has no value for the lights' 940 nm"):
        swept({850: 0.3})
    with pytest.raises(InputError, match=r"quantum_efficiency.850: should be less than or equal to 1"):
        swept({850: 30, 940: 15})
    rigs = [swept({850: 0.3, 940: 0.15}).case(index).rig for index in (0, 1)]
    at_850, at_940 = (electrons_per_exposure(rig.cameras["cam"].sensor, rig.wavelength_nm) for rig in rigs)
    assert at_940 / at_850 == pytest.approx(0.5 * 940 / 850)

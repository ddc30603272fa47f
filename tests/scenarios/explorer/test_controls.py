import pytest

from eyeshine.hardware.documents import as_yaml
from eyeshine.hardware.rig.reading import PRESETS
from eyeshine.scenarios.explorer.controls import rig_controls

RIGS = [
    *PRESETS,
    "null",
    "{baseline_mm: 200, timing: {exposure_s: 0.003}}",
    "{preset: paper, cameras: {nir1: &both {sensor: {blur_px: 1}}, nir2: *both}}",
    "{cameras: {cam: {band: nir, width_px: 64, height_px: 64, fov_deg: 40}}}",
]


@pytest.mark.parametrize("rig", RIGS)
def test_each_of_a_rigs_controls_changes_its_own_setting_alone(scenario_of, rig):
    scenario = scenario_of(f"rig: {rig}")
    case, settings = scenario.case(0), scenario.pinned(0)
    controls = [control for group in rig_controls(case.rig).values() for control in group]
    before = {control: control.value_in(case, 0) for control in controls}
    for control, value in before.items():
        low, high, step = control.span
        assert low <= value <= high
        moved = value + step if value + step <= high else value - step
        saved = scenario_of(as_yaml(control.applied_to(settings, moved, case.rig))).case(0)
        assert {each: each.value_in(saved, 0) for each in controls} == before | {control: moved}
        assert saved.rig.calibration.is_same_as(case.rig.calibration)
        assert (saved.seed, saved.scene) == (case.seed, case.scene)


def test_a_rig_is_offered_only_what_it_has(scenario_of):
    assert list(rig_controls(scenario_of("rig: bedside").case(0).rig)) == ["Camera heat", "Calibration error"]

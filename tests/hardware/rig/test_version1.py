"""Rig files of version 1 describe the rigs that they did."""

import json
from pathlib import Path

import numpy as np
import pytest
import yaml

from eyeshine.hardware.rig.reading import read_rig
from tests.rigs import rig_of

STORED = Path(__file__).parents[2] / "stored/v1/rigs"
THEN = json.loads((STORED / "as_read_by_version_1.json").read_text())


def numbers(lamp):
    places = (*lamp.leds_mm[0], *lamp.leds_mm[-1], *lamp.centre_mm, *lamp.axis)
    return [len(lamp.leds_mm), *places, lamp.intensity_w_per_sr, lamp.beam_exponent]


def assert_as_it_was(rig, then, tolerance):
    assert (list(rig.cameras), list(rig.emitters)) == (list(then["cameras"]), list(then["lights"]))
    for name, keys in then["cameras"].items():
        for key, value in keys.items():
            assert getattr(rig.calibration[name], key) == pytest.approx(value, abs=tolerance), (name, key)
    for name, lamps in then["lights"].items():
        assert np.array([*map(numbers, rig.emitters[name])]) == pytest.approx(np.array(lamps), abs=tolerance)
    timing = dict(then["timing"])
    assert {rig.cameras[name].exposure_s for name in rig.names("nir")} == {timing.pop("exposure_s")}
    if len(rig.steps) == 1:
        del timing["max_pair_s"]
    assert rig.timing.model_dump(include=set(timing)) == timing


@pytest.mark.parametrize("name", THEN)
def test_a_file_gives_the_cameras_lights_and_timing_that_it_did(name):
    assert_as_it_was(read_rig(STORED / name), THEN[name], 1e-4)


def test_so_do_its_keys_within_a_scenario(scenario_of):
    keys = yaml.safe_load((STORED / "redesigned.yaml").read_text())
    rig = scenario_of(json.dumps({"rig": keys})).case(0).rig
    assert_as_it_was(rig, THEN["redesigned.yaml"], 1e-4)
    nir, thermal = rig.cameras["nir2"], rig.cameras["thermal"]
    assert (nir.bits, nir.sensor.read_noise_e, nir.faults.drop_rate) == (12, 20, 0.01)
    assert (thermal.rate_hz, thermal.sensor.netd_k, rig.relays.delay_s) == (9, 0.05, 0.002)


@pytest.mark.parametrize(("preset", "name"), [("paper", "usual.yaml"), ("li", "li.yaml")])
def test_the_presets_are_the_rigs_of_version_1(preset, name):
    new, old = read_rig(preset), read_rig(STORED / name)
    assert_as_it_was(new, THEN[name], 1e-4)
    assert new.schedule.steps == old.schedule.steps
    for ours, theirs in zip(new.cameras.values(), old.cameras.values(), strict=True):
        assert (ours.sensor, ours.faults, ours.bit_depth) == (theirs.sensor, theirs.faults, theirs.bit_depth)


def test_the_twins_lenses_and_baseline_do_not_change_a_real_rigs_calibration(tmp_path):
    calibration = json.dumps(str(STORED.parent / "recording/calibration.json"))
    (tmp_path / "rig.yaml").write_text(
        f"calibration: {calibration}\nbaseline_mm: 300\nnir: {{focal_px: 600}}\n"
        "devices: {thermal: {width_px: 160, height_px: 128}}"
    )
    rig = read_rig(tmp_path / "rig.yaml", simulated=False)
    assert_as_it_was(rig, THEN["calibrated.yaml"], 1e-4)
    assert (rig.geometry, rig_of({}).geometry) == ("measured", "assumed")


def test_the_devices_are_those_that_the_file_named():
    rig = read_rig(STORED / "example.yaml", simulated=False)
    assert [rig.cameras[name].device.guid for name in rig.names("nir")] == [
        0xB09D0100000001,
        0xB09D0100000002,
    ]
    assert rig.cameras["thermal"].device.port == "/dev/serial/by-id/your-tamarisk"
    assert [(each.device.serial_number, each.device.channel) for each in rig.lights.values()] == [
        (1, 0),
        (1, 1),
    ]

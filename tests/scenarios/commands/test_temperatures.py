"""Temperatures from files, imports and recordings."""

import json

import cv2
import numpy as np
import pytest
import tifffile

from eyeshine.hardware.radiometry import COUNTS_PER_RADIANCE, band_radiance, temperature_c
from tests.rigs import FACING, thermal
from tests.stand_ins.flir import emitted, flir_jpeg

RIG = {"cameras": {"heat": thermal(radiometric=True, sensor={"accuracy_k": 0})}}
SUBJECT = FACING | {"hair": "bald", "beard": "none"}
FILES = {
    "celsius.csv": (),
    "kelvins.tif": (),
    "centikelvins.png": ("--step-k", 0.01),
    "fahrenheit.csv": ("--step-k", 5 / 9, "--zero-c", -160 / 9),
    "flir.jpg": (),
    "corrected.tif": ("--emissivity", 0.9),
}


@pytest.fixture(scope="module")
def shot(shoot):
    return shoot(rig=RIG, **SUBJECT)


@pytest.fixture(scope="module")
def folder(shot, tmp_path_factory):
    folder, counts = tmp_path_factory.mktemp("radiometric"), shot.capture.thermal.pixels
    celsius = temperature_c(counts / COUNTS_PER_RADIANCE)
    np.savetxt(folder / "celsius.csv", celsius, "%.2f", ",")
    np.savetxt(folder / "fahrenheit.csv", 32 + 1.8 * celsius, "%.2f", ",")
    tifffile.imwrite(folder / "kelvins.tif", np.float32(celsius + 273.15))
    corrected_c = temperature_c((band_radiance(celsius) - 0.1 * band_radiance(22)) / 0.9)
    tifffile.imwrite(folder / "corrected.tif", np.float32(corrected_c))
    tifffile.imwrite(folder / "shares.tif", np.float32(counts / counts.max()))
    cv2.imwrite(str(folder / "centikelvins.png"), np.rint(100 * (celsius + 273.15)).astype(np.uint16))
    cv2.imwrite(str(folder / "counts.png"), counts)
    (folder / "flir.jpg").write_bytes(flir_jpeg(emitted(celsius), 0.9, 10))
    (folder / "rig.json").write_text(json.dumps({"format_version": 2} | RIG))
    shot.world.rig.calibration.write(folder / "calibration.json")
    return folder


def check_temperatures(run, shot):
    assert run.status == 0, run.err
    (face,), true_c = run.lines[0]["faces"], shot.truth.skin.temperatures_c
    for region, tolerance_k in (("inner_canthus", 0.3), ("forehead", 0.2), ("nose", 0.5)):
        assert face["temperatures_c"][region] == pytest.approx(true_c[region], abs=tolerance_k)


def replayed(eyeshine, recording):
    return eyeshine("run", "--backend", "replay", "--recording", recording, "--json")


@pytest.mark.parametrize("name", FILES)
def test_detect_and_import_read_each_kind_of_file(eyeshine, shot, folder, tmp_path, name):
    check_temperatures(eyeshine("detect", "--band", "thermal", folder / name, *FILES[name], "--json"), shot)
    source = ("--calibration", folder / "calibration.json", f"heat={folder / name}")
    assert eyeshine("import", *source, *FILES[name], "--out", tmp_path / "out").status == 0
    check_temperatures(replayed(eyeshine, tmp_path / "out"), shot)


@pytest.mark.parametrize("name", ["counts.png", "shares.tif", "fahrenheit.csv"])
def test_values_of_no_known_scale_give_none(eyeshine, folder, name):
    (face,) = eyeshine("detect", "--band", "thermal", folder / name, "--json").lines[0]["faces"]
    assert "temperatures_c" not in face


def test_a_wrong_scale_is_said_to_be_one(eyeshine, folder):
    run = eyeshine("detect", "--band", "thermal", folder / "centikelvins.png", "--step-k", 0.04)
    assert "inner canthus implausible" in run.out


@pytest.mark.parametrize(
    ("options", "message"),
    [(("--step-k", "nan"), "expected a number"), (("--zero-c", 0), "needs --step-k")],
)
def test_a_bad_scale_is_refused(eyeshine, folder, options, message):
    run = eyeshine("detect", "--band", "thermal", folder / "counts.png", *options)
    assert run.status == 2 and message in run.err


def test_a_radiometric_rig_imports_only_what_it_can_scale(eyeshine, shot, folder, tmp_path):
    rig = ("import", "--rig", folder / "rig.json", "--out", tmp_path / "out")
    refused = eyeshine(*rig, f"heat={folder / 'centikelvins.png'}")
    assert refused.status == 2 and "--step-k" in refused.err
    assert eyeshine(*rig, f"heat={folder / 'counts.png'}").status == 0
    check_temperatures(replayed(eyeshine, tmp_path / "out"), shot)


def test_a_recording_keeps_the_black_body(eyeshine, tmp_path):
    rig = {"cameras": {"heat": thermal(radiometric=True)}, "black_body": {"position_mm": [160, -130, 900]}}
    (tmp_path / "a.json").write_text(json.dumps({"count": 1, "rig": rig, "subjects": [SUBJECT]}))
    live = eyeshine(
        "run", "--backend", "twin", "--scenario", tmp_path / "a.json", "--out", tmp_path / "out", "--json"
    )
    (face,) = live.lines[0]["faces"]
    assert face["black_body_correction_k"] and face["temperatures_c"]["nose"]
    assert replayed(eyeshine, tmp_path / "out").lines[0]["faces"] == [face]


def test_a_rendered_recording_is_scored_for_temperatures(eyeshine, tmp_path):
    (tmp_path / "a.json").write_text(json.dumps({"count": 1, "rig": RIG, "subjects": [SUBJECT]}))
    assert eyeshine("render", tmp_path / "a.json", "--jobs", 1, "--out", tmp_path / "frames").status == 0
    run = eyeshine("validate", "--recording", tmp_path / "frames", "--out", tmp_path / "out", "--json")
    assert 0 < run.lines[0]["metrics"]["forehead_error_k"] < 0.3
    assert "°C, forehead" in eyeshine("run", "--backend", "replay", "--recording", tmp_path / "frames").out


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("celsius.csv", "degrees Celsius, assumed since no --step-k"),
        ("kelvins.tif", "kelvins, assumed since no --step-k"),
        ("centikelvins.png", "steps of 0.01 K from -273.15 °C"),
        ("flir.jpg", "the FLIR file's own"),
    ],
)
def test_a_result_says_which_scale_was_taken_and_why(eyeshine, folder, tmp_path, name, words):
    assert f"(scale: {words}" in eyeshine("detect", "--band", "thermal", folder / name, *FILES[name]).out
    source = ("--calibration", folder / "calibration.json", f"heat={folder / name}", *FILES[name])
    assert words in eyeshine("import", *source, "--out", tmp_path / "out").out
    assert words in replayed(eyeshine, tmp_path / "out").lines[0]["faces"][0]["temperature_scale"]


@pytest.mark.parametrize("offset", [700, 1000, -1200])
def test_counts_with_an_offset_that_no_face_could_have_are_withheld(eyeshine, shot, folder, tmp_path, offset):
    cv2.imwrite(str(tmp_path / "raw.png"), np.uint16(shot.capture.thermal.pixels.astype(int) + offset))
    eyeshine(
        "import", "--rig", folder / "rig.json", f"heat={tmp_path / 'raw.png'}", "--out", tmp_path / "out"
    )
    (face,) = replayed(eyeshine, tmp_path / "out").lines[0]["faces"]
    assert (set(face["temperatures_withheld"].values()), any(face["temperatures_c"].values())) == (
        {"implausible"},
        False,
    )
    assert "own counts of radiance, assumed since the rig is radiometric" in face["temperature_scale"]

import json
from pathlib import Path

import pytest

from eyeshine.hardware.calibration import Calibration
from eyeshine.hardware.support.errors import InputError

VERSION_1 = Path(__file__).parents[1] / "stored/v1/recording/calibration.json"
CAMERA = {"width_px": 640, "height_px": 480, "fx_px": 500, "fy_px": 500, "cx_px": 320, "cy_px": 240}
NIR = CAMERA | {"band": "nir"}


def test_version_1_is_migrated_whole():
    stored, migrated = json.loads(VERSION_1.read_text()), Calibration.read(VERSION_1)
    assert migrated.model_dump(mode="json")["cameras"] == {
        name: stored[name] | {"band": band}
        for name, band in (("nir1", "nir"), ("nir2", "nir"), ("thermal", "thermal"))
    }


@pytest.mark.parametrize("name", ["rig.json", "rig.yaml"])
def test_cameras_keep_their_order_bands_and_lenses(tmp_path, name):
    cameras = {"wide": NIR | {"lens": "fisheye", "k4": 1e-5}, "Heat-1": CAMERA | {"band": "thermal"}}
    written = Calibration.model_validate({"format_version": 2, "cameras": cameras})
    written.write(tmp_path / name)
    read = Calibration.read(tmp_path / name)
    assert read == written
    assert (list(read.cameras), read["wide"].k4, read["Heat-1"].band) == (["wide", "Heat-1"], 1e-5, "thermal")


@pytest.mark.parametrize(
    ("cameras", "message"),
    [
        ({}, "cameras: expected 1 to 6 cameras, got 0"),
        (dict.fromkeys("abcdefg", NIR), "got 7"),
        ({"a": CAMERA}, "cameras.a: band is missing"),
        ({"a": NIR | {"fx": 1}}, "cameras.a.fx: unknown key; did you mean fx_px"),
        ({"../a": NIR}, "must be 1 to 32 letters"),
        ({"left": NIR, "Left": NIR}, "left and Left must differ by more than case"),
        ({"a": NIR, "b": NIR | {"translation_mm": [0.12, 0, 0]}}, "b.translation_mm .* in metres"),
    ],
)
def test_a_calibration_that_makes_no_sense_is_refused(tmp_path, cameras, message):
    (tmp_path / "rig.json").write_text(json.dumps({"format_version": 2, "cameras": cameras}))
    with pytest.raises(InputError, match=f"rig.json.*{message}"):
        Calibration.read(tmp_path / "rig.json")

"""A seed's frames change only together with the twin's version. As a program, this stores their fingerprint."""

import json
from pathlib import Path

import cv2
import numpy as np
import pytest

from eyeshine import shoot
from eyeshine.twin.version import TWIN_VERSION

STORED = Path(__file__).with_name("fingerprint.json")
# Means over blocks, which another processor's rounding or other draws of the noise hardly move.
BLOCKS, TOLERANCE = (8, 8), 0.03
CAMERA = {"width_px": 160, "height_px": 160, "fov_deg": 30}
NIR = CAMERA | {"band": "nir", "bits": 12, "exposure_s": 0.003}
HEAT = CAMERA | {"band": "thermal", "radiometric": True, "sensor": {"accuracy_k": 0}}
SEEDS = (1, 2, 3)


def fingerprint(seed, nir=NIR, **subject):
    """Each frame's levels and fine detail block by block."""
    place = {"distance_mm": 700, "x_mm": 0, "y_mm": 0}
    shot, parts = shoot(seed, rig={"cameras": {"nir": nir, "heat": HEAT}}, **place, **subject), {}
    for name, frame in shot.capture.frames.items():
        pixels = frame.pixels.astype(np.float32)
        images = {"levels": pixels, "detail": np.abs(pixels - cv2.blur(pixels, (5, 5)))}
        for kind, image in images.items():
            blocks = cv2.resize(image, BLOCKS, interpolation=cv2.INTER_AREA)
            parts[f"seed {seed}, {name}, {kind}"] = np.rint(blocks).astype(int).ravel().tolist()
    return parts


def changed(now, then):
    return [
        name
        for name in now
        if np.abs(np.subtract(now[name], then[name])).max() > TOLERANCE * np.ptp(then[name])
    ]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_seed_gives_the_frames_of_this_version(seed):
    stored, update = json.loads(STORED.read_text()), "run `python -m tests.twin.test_version`"
    assert stored["twin_version"] == TWIN_VERSION, f"the fingerprint is of another version: {update}"
    assert not changed(fingerprint(seed), stored), (
        f"the twin's frames have changed. If twin {TWIN_VERSION} has been released,"
        f" raise TWIN_VERSION in twin/version.py. Then {update}"
    )


def test_the_fingerprint_notices_a_person_or_a_lens_and_not_a_slight_change():
    usual = fingerprint(1)
    assert changed(fingerprint(1, identity=12345), usual)
    assert changed(fingerprint(1, NIR | {"sensor": {"blur_px": 1.0}}), usual)
    assert not changed(fingerprint(1, NIR | {"bits": 14, "cx_px": 79.51}), usual)


if __name__ == "__main__":
    parts = {"twin_version": TWIN_VERSION} | {k: v for seed in SEEDS for k, v in fingerprint(seed).items()}
    lines = (f"{json.dumps(name)}: {json.dumps(value)}" for name, value in parts.items())
    STORED.write_text("{\n" + ",\n".join(lines) + "\n}\n")

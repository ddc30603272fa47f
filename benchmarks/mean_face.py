"""How far the twin's mean NIR face is from the mean real one, with pictures of both to judge by eye.

    python -m benchmarks.mean_face REAL_DATA OUT

OUT gets the renders, and `faces.png`: real faces and their mean, above rendered ones and theirs.
"""

import argparse
import json
from pathlib import Path

import cv2
import numpy as np

from benchmarks.look_alikes import rendered
from eyeshine.hardware.face.landmarks import EYES
from eyeshine.hardware.support.arrays import Array

_SIDE_PX, _EYES_PX = 160, np.array([[58.0, 64.0], [102.0, 64.0]])
_FACE = cv2.ellipse(np.zeros((_SIDE_PX, _SIDE_PX), np.uint8), (80, 82), (36, 42), 0, 0, 360, 1, -1) > 0
_SHOWN = 12


def faces_in(folder: Path) -> Array:
    """Turned and scaled to put the labelled eyes in one place, and in units of each face's own contrast."""
    faces = []
    for name, label in json.loads((folder / "expected.json").read_bytes()).items():
        to_square, _ = cv2.estimateAffinePartial2D(np.array([label[eye] for eye in EYES]), _EYES_PX)
        pixels = cv2.imread(str(folder / name), cv2.IMREAD_GRAYSCALE).astype(np.float32)
        face = cv2.warpAffine(cv2.GaussianBlur(pixels, (0, 0), 0.8), to_square, _FACE.shape)
        faces.append((face - face[_FACE].mean()) / face[_FACE].std())
    return np.array(faces)


def gap(first: Array, second: Array) -> float:
    """The RMS difference of two sets' means, from brows to mouth, less what their sampling errors explain."""
    sets = first[:, _FACE], second[:, _FACE]
    sampling = sum(np.var(each, axis=0, ddof=1) / len(each) for each in sets)
    return float(np.sqrt(max(np.mean(np.square(sets[0].mean(0) - sets[1].mean(0)) - sampling), 0)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("real", type=Path)
    parser.add_argument("out", type=Path)
    options = parser.parse_args()
    sets = [
        faces_in(each)
        for each in (options.real / "nir-people", rendered("nir-people", options.real, options.out))
    ]
    rows = [np.hstack([*each[:: len(each) // _SHOWN][:_SHOWN], each.mean(0)]) for each in sets]
    cv2.imwrite(str(options.out / "faces.png"), np.clip(175 + 22 * np.vstack(rows), 0, 255).astype(np.uint8))
    print(f"The mean faces differ by {gap(*sets):.2f} of a face's contrast.")


if __name__ == "__main__":
    main()

"""Runs in MediaPipe's own environment. Each line of its input is a JSON list of an image, the window to show
to Face Mesh, and a .npy file for the 478 points in the whole image's pixels (NaN if there is no face)."""

import json
import sys
from pathlib import Path

import cv2
import numpy as np
from mediapipe.python.solutions.face_mesh import FaceMesh


def main() -> None:
    with FaceMesh(static_image_mode=True, refine_landmarks=True) as face_mesh:
        for image, (left, top, side), out in map(json.loads, sys.stdin):
            pixels = cv2.imread(image)
            pixels = np.ascontiguousarray(pixels[top : top + side, left : left + side])
            (height, width), mesh = pixels.shape[:2], np.full((478, 3), np.nan)
            if found := face_mesh.process(pixels).multi_face_landmarks:
                mesh[:] = [(p.x * width, p.y * height, p.z * width) for p in found[0].landmark]
            partial = Path(out).with_suffix(".partial.npy")
            np.save(partial, mesh + np.array([left - 0.5, top - 0.5, 0]))
            partial.replace(out)


if __name__ == "__main__":
    main()

"""Runs in MediaPipe's own environment: frames.npy in; times_ms.npy and meshes.npy out."""

import sys
import time
from pathlib import Path

import numpy as np
from mediapipe.python.solutions.face_mesh import FaceMesh


def main(folder: Path) -> None:
    captures, times_ms = np.load(folder / "frames.npy"), []
    meshes, (height, width) = np.full((len(captures), 468, 3), np.nan), captures.shape[2:]
    with FaceMesh(static_image_mode=True) as face_mesh:
        for mesh, frames in zip(meshes, captures, strict=True):
            images, started = [np.dstack([frame] * 3) for frame in frames], time.perf_counter()
            found = [face_mesh.process(image).multi_face_landmarks for image in images]
            times_ms.append(1000 * (time.perf_counter() - started))
            if found[0]:
                mesh[:] = [(p.x * width, p.y * height, p.z * width) for p in found[0][0].landmark]
    np.save(folder / "times_ms.npy", times_ms)
    np.save(folder / "meshes.npy", meshes)


if __name__ == "__main__":
    main(Path(sys.argv[1]))

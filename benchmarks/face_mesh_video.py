"""Runs in MediaPipe's own environment: frames.npy in; the median processor time for a tracked face out."""

import sys
import time
from pathlib import Path

import numpy as np
from mediapipe.python.solutions.face_mesh import FaceMesh


def main(folder: Path) -> None:
    times_ms = []
    with FaceMesh(static_image_mode=False) as face_mesh:
        for (frame,) in np.load(folder / "frames.npy"):
            image, started = np.dstack([frame] * 3), time.process_time()
            if face_mesh.process(image).multi_face_landmarks:
                times_ms.append(1000 * (time.process_time() - started))
    print(np.median(times_ms))


if __name__ == "__main__":
    main(Path(sys.argv[1]))

"""Runs in MediaPipe's own environment: frames.npy in; the median time for a capture with a face out.

A program under test also reads files and writes JSON, which would make MediaPipe look slower than it is.
"""

import sys
import time

import numpy as np
from mediapipe.python.solutions.face_mesh import FaceMesh


def main(path: str, is_video: bool) -> None:
    times_ms, clock = [], time.process_time if is_video else time.perf_counter
    with FaceMesh(static_image_mode=not is_video) as face_mesh:
        for frames in np.load(path):
            images, started = [np.dstack([frame] * 3) for frame in frames], clock()
            found = [face_mesh.process(image).multi_face_landmarks for image in images]
            times_ms += [1000 * (clock() - started)] if found[0] else []
    print(np.median(times_ms))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2] == "video")

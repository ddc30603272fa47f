"""`eyeshine detect` in busy rooms as a 160x120 camera with automatic gain sees them, enlarged to 640x480."""

from functools import partial
from pathlib import Path

import cv2
import numpy as np

from eyeshine.pipeline.single_image import find_faces
from eyeshine.scenarios.cases.scenario import Scenario
from eyeshine.scenarios.running.workers import run_in_order, usable_cores
from eyeshine.twin.training.sets import ROOM_ZOOM, room_example

MIN_HEIGHT_PX = 64  # forehead to chin; smaller faces count neither way
MATCH_SHARE = 0.4  # of the face's height, between its centre and a box's


def counts(scenario: Scenario, index: int) -> tuple[int, int, int]:
    """Faces, those found, and false ones."""
    room = room_example(scenario.case(index).world(), automatic_gain=True)
    faces = room["faces"][np.isfinite(room["faces"][:, 0])]
    centres, heights = (faces[:, :2] + 0.5) / ROOM_ZOOM - 0.5, faces[:, 3] / ROOM_ZOOM
    image = cv2.resize(room["thermal"].astype(np.float32), None, fx=1 / ROOM_ZOOM, fy=1 / ROOM_ZOOM)
    found, false = np.zeros(len(faces), bool), 0
    for detection in (face.detection for face in find_faces("thermal", image)):
        gaps = (
            np.linalg.norm(centres - detection.box_px[:2] - detection.box_px[2:] / 2, axis=1) / heights
            + found
        )
        if (
            gaps.min(initial=1) < MATCH_SHARE
            and 0.5 < detection.box_px[2:].max() / heights[gaps.argmin()] < 2
        ):
            found[gaps.argmin()] = True
        else:
            false += 1
    return int((heights >= MIN_HEIGHT_PX).sum()), int(found[heights >= MIN_HEIGHT_PX].sum()), false


def measure(frames: int, jobs: int, seed: int | None = None) -> tuple[float, float]:
    """The share of faces found, and false faces a frame."""
    scenario = Scenario.load(str(Path(__file__).with_suffix(".yaml")), seed)
    faces, found, false = np.sum(
        list(run_in_order(partial(counts, scenario), range(frames), jobs, "rooms")), axis=0
    )
    return found / faces, false / frames


if __name__ == "__main__":
    print("found {:.1%}, {:.3f} false faces a frame".format(*measure(400, usable_cores())))

"""Answers made from a rendered recording's own truth, which a test then spoils in one known way."""

import json

import numpy as np

from eyeshine import Recording, Transform

CAMERA = {"band": "nir", "width_px": 240, "height_px": 180, "fov_deg": 40}
TILTED = CAMERA | {"position_mm": [120, 260, 100], "aim_at_mm": [0, 0, 800]}


def truths_in(folder):
    recording = Recording(folder)
    return {number: recording.capture_truth(number) for number in recording.capture_folders}


def box_of(true, camera="cam"):
    points_px = np.array([at for name, at in true.landmarks_px[camera].items() if "_ear_" not in name])
    return np.concatenate([points_px.min(0), np.ptp(points_px, axis=0)])


def angles(values):
    values = values.as_angles() if isinstance(values, Transform) else values
    return dict(zip(("yaw_deg", "pitch_deg", "roll_deg"), values, strict=True))


def pose(rig_from_head):
    return angles(rig_from_head) | {"position_mm": rig_from_head.translation_mm}


def write_answers(path, truths, face_of):
    """`face_of` is given a FaceTruth and the true cameras."""
    lines = [
        {"capture": number, "faces": [face_of(each, truth.calibration) for each in truth.faces][::-1]}
        for number, truth in truths.items()
    ]
    path.write_text("".join(json.dumps(line, default=np.ndarray.tolist) + "\n" for line in lines))
    return path

"""The signs of life that a rig can test: warmth, depth in stereo, and the pupils' reflex."""

import itertools
from dataclasses import dataclass

import numpy as np

from eyeshine.hardware.calibration import Calibration
from eyeshine.hardware.camera import Camera
from eyeshine.hardware.capture import Capture
from eyeshine.hardware.geometry import unit
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.camera_frames import has_pupil_pair
from eyeshine.pipeline.crops import pixels_per_mm
from eyeshine.pipeline.recognition.relief import StereoPair, relief
from eyeshine.pipeline.results import Face
from eyeshine.pipeline.single_image import ImageFace

MIN_RELIEF, SURE_RELIEF = 0.4, 0.55  # between these, the pupils' reflex decides
MAX_RELIEF = 2.5
MIN_REFLEX = 0.08
# Of disparity for each mm of depth, below which stereo cannot see a nose: the paper's rig at 1.6 m.
LEAST_DISPARITY_PX_PER_MM = 0.0445
SAME_MOMENT_S = 0.012


@dataclass(frozen=True)
class Liveness:
    checked: tuple[str, ...]
    refusals: tuple[str, ...] = ()


def signs_of_life(
    calibration: Calibration, capture: Capture, face: Face, seen: dict[str, ImageFace]
) -> Liveness:
    """Every sign that the rig can test must be there. `seen` holds the NIR frames that show the face."""
    nir, thermal = calibration.names("nir"), calibration.names("thermal")
    checked: tuple[str, ...] = ("warmth",) if thermal else ()
    if thermal and not set(thermal) & set(face.cameras):
        return Liveness(checked, ("no_warmth",))
    if nir and not seen:
        return Liveness(checked, ("no_nir_face",))
    can_see_reflex = any(has_pupil_pair(capture.sources, name) for name in nir)
    if len(nir) > 1:
        pairs = _stereo_pairs(capture, seen)
        if not pairs:
            return Liveness(checked, ("no_nir_face",))
        place_mm = face.whole_pose.translation_mm
        if not (
            pairs := [
                pair
                for pair in pairs
                if _disparity(pair[0][0], pair[1][0], place_mm) > LEAST_DISPARITY_PX_PER_MM
            ]
        ):
            return Liveness(checked, ("too_far",))
        found, checked = relief(face.whole_pose, pairs), (*checked, "depth")
        if SURE_RELIEF <= found <= MAX_RELIEF:
            return Liveness(checked)
        if not (can_see_reflex and MIN_RELIEF <= found <= MAX_RELIEF):
            return Liveness(checked, ("no_depth",))
    if not can_see_reflex:
        return Liveness(checked)
    return Liveness((*checked, "reflex"), ("no_reflex",) if (face.reflex or 0) < MIN_REFLEX else ())


def _stereo_pairs(capture: Capture, seen: dict[str, ImageFace]) -> list[StereoPair]:
    return [
        ((seen[first].camera, seen[first].landmarks), (seen[second].camera, seen[second].landmarks))
        for first, second in itertools.combinations(seen, 2)
        if capture.sources[first].camera != capture.sources[second].camera
        and abs(capture.frames[first].time_s - capture.frames[second].time_s) < SAME_MOMENT_S
    ]


def _disparity(first: Camera, second: Camera, place_mm: Array) -> float:
    parallax = np.linalg.norm(np.cross(unit(place_mm - first.centre_mm), unit(place_mm - second.centre_mm)))
    return float(parallax * min(pixels_per_mm(camera, place_mm) for camera in (first, second)))

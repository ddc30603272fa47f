"""Which result belongs to which person: by its position where that is sound, and otherwise in the image."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.optimize import linear_sum_assignment

from eyeshine.hardware.calibration import Calibration
from eyeshine.hardware.face.landmarks import FACE_CENTRE_MM
from eyeshine.hardware.face.truth import FaceTruth, Truth
from eyeshine.hardware.geometry import box_round
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.crops import pixels_per_mm
from eyeshine.pipeline.results import Detection, Face

# A result is on a person if it is this near across the line of sight. Its position is sound if its range is
# also within this ratio.
MATCH_ACROSS_MM, MATCH_RANGE_RATIO = 80.0, 1.5
BOX_SIDES_MM = (60.0, 450.0)  # from one round the eyes and mouth alone, to one round the head with a margin
_APART_MM = 1e6


def matched(truth: Truth, cameras: Calibration, faces: list[Face]) -> list[Face | None]:
    """The result for each person, if any.

    Of several results for one person the worst counts, an ok one first, so that guessing gains nothing.
    """
    if not all(each.has_position for each in truth.faces):
        return [max(faces, key=partial(_badness, truth.faces[0], lambda *_: 0.0), default=None)]
    chosen: dict[FaceTruth, Face] = {}
    for gap_mm in (partial(position_gap_mm, cameras), partial(_image_gap_mm, truth, cameras)):
        left = [each for each in truth.faces if each not in chosen]
        for true, own in _assigned(left, faces, gap_mm).items():
            chosen[true] = max(own, key=partial(_badness, true, gap_mm))
            faces = [each for each in faces if each not in own]
    return [chosen.get(each) for each in truth.faces]


def position_gap_mm(
    cameras: Calibration, true: FaceTruth, face: Face, ratio: float = MATCH_RANGE_RATIO
) -> float:
    """Across the line of sight of the first camera. It is infinite if the range is out by that ratio."""
    if (origin_mm := face.origin_mm) is None:
        return np.inf
    lens_mm = next(iter(cameras.cameras.values())).centre_mm
    true_mm, found_mm = true.rig_from_head.translation_mm - lens_mm, origin_mm - lens_mm
    if not true_mm[2] or not 1 / ratio < found_mm[2] / true_mm[2] < ratio:
        return np.inf
    return float(np.linalg.norm(found_mm[:2] * true_mm[2] / found_mm[2] - true_mm[:2]))


def box_of(face: Face | Detection) -> Array | None:
    if face.box_px is None and face.landmarks_px:
        return box_round(np.array([*face.landmarks_px.values()]))
    return face.box_px


def overlap(box_px: Array, other_px: Array) -> float:
    """Intersection over union."""
    ends_px = np.minimum(box_px[:2] + box_px[2:], other_px[:2] + other_px[2:])
    shared = (ends_px - np.maximum(box_px[:2], other_px[:2])).clip(0).prod()
    return float(shared / (box_px[2:].prod() + other_px[2:].prod() - shared)) if shared else 0.0


def _image_gap_mm(truth: Truth, cameras: Calibration, true: FaceTruth, face: Face) -> float:
    """The least that its landmarks, its box or the direction of its position give."""
    gaps_mm, name = [position_gap_mm(cameras, true, face, np.inf)], face.camera or cameras.main
    camera, centre_mm = cameras[name], true.rig_from_head.apply(FACE_CENTRE_MM)
    if not camera.sees(centre_mm, -camera.width_px / 2) or true.visible_shares.get(name) == 0:
        return gaps_mm[0]
    centre_px, px_per_mm = truth.as_shown(name, camera.project(centre_mm)), pixels_per_mm(camera, centre_mm)
    if found_px := face.landmarks_px:
        true_px = true.points_in(name, face.frame)[0]
        offsets_px = [at - true_px[each] for each, at in found_px.items() if each in true_px]
        offset_px = np.median(offsets_px or np.array([*found_px.values()]) - centre_px, axis=0)
        gaps_mm.append(float(np.linalg.norm(offset_px)) / px_per_mm)
    if face.box_px is not None:
        corner_px, sides_px = face.box_px.reshape(2, 2)
        if BOX_SIDES_MM[0] < sides_px.mean() / px_per_mm < BOX_SIDES_MM[1]:
            gaps_mm.append(float(np.linalg.norm(corner_px + sides_px / 2 - centre_px)) / px_per_mm)
    return min(gaps_mm)


def _assigned(
    people: list[FaceTruth], faces: list[Face], gap_mm: Callable[[FaceTruth, Face], float]
) -> dict[FaceTruth, list[Face]]:
    """One each as far as may be. A result that is left over goes to the nearest person within reach."""
    gaps_mm = np.reshape([gap_mm(true, face) for true in people for face in faces], (len(people), len(faces)))
    is_near = gaps_mm < MATCH_ACROSS_MM
    gaps_mm = np.where(is_near, gaps_mm, _APART_MM)
    owners = {
        column: row
        for row, column in zip(*linear_sum_assignment(gaps_mm), strict=True)
        if is_near[row, column]
    }
    assigned: dict[FaceTruth, list[Face]] = {}
    for column in np.flatnonzero(is_near.any(0)):
        assigned.setdefault(people[owners.get(column, gaps_mm[:, column].argmin())], []).append(faces[column])
    return assigned


def _badness(
    true: FaceTruth, gap_mm: Callable[[FaceTruth, Face], float], face: Face
) -> tuple[bool, float, float]:
    pose, turn, origin_mm = true.rig_from_head, face.turn, face.origin_mm
    return (
        face.status == "ok",
        turn.angle_to_deg(pose) if turn else np.inf,
        gap_mm(true, face) if origin_mm is None else float(np.linalg.norm(origin_mm - pose.translation_mm)),
    )

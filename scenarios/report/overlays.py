"""What is drawn over a frame for each face, true or found: in reports, videos, pictures and the page."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from eyeshine.hardware.calibration import Calibration
from eyeshine.hardware.camera import Camera
from eyeshine.hardware.capture import Capture, pupil_frame
from eyeshine.hardware.face.gaze import gaze_direction
from eyeshine.hardware.face.landmarks import EYES, FACE_CENTRE_MM, FIVE_POINTS
from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.crops import pixels_per_mm
from eyeshine.pipeline.results import Detection, Face
from eyeshine.scenarios.scoring.image_errors import true_box_px
from eyeshine.scenarios.scoring.matching import box_of
from eyeshine.scenarios.scoring.moment import FacePair, Moment

Layer = Literal["box", "pose", "landmarks", "pupils", "gaze", "glare", "labels"]
COLOURS = {"true": "#3cdc5a", "found": "#ff50ff", "false": "#ffb020"}  # by owner; the page has its own
BOX_REACH_MM, _GAZE_MM = 100.0, 120.0
_TRUE_RING_MM, _FOUND_RING_MM = 10.0, 7.0  # so that a result lies within the truth
# From the forehead, so that they leave the eyes clear: to the subject's left, up and forward.
_AXES_ENDS_MM = np.add((0, -40, -15), [(0, 0, 0), (40, 0, 0), (0, 0, 0), (0, -40, 0), (0, 0, 0), (0, 0, -90)])
_CORNERS = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
_RING = np.column_stack([turn(np.linspace(0, 2 * np.pi, 21)) for turn in (np.cos, np.sin)])
_FAR_PX = 1e4
_USUAL_FACE_MM = 140.0  # the longer side of a box round a face


@dataclass(frozen=True, eq=False)
class Shape:
    owner: str  # whose it is, which gives its colour
    frame: str
    layer: Layer
    points_px: Array  # for box, pose and gaze, the two ends of each line in turn
    text: str = ""
    radius_px: float = 0.0  # of the ring round each pupil

    def moved(self, to_new_px: Callable[[Array], Array]) -> "Shape":
        scale = float(np.linalg.norm(np.diff(to_new_px(np.array([[0.0, 0.0], [1.0, 0.0]])), axis=0)))
        points_px = np.nan_to_num(to_new_px(self.points_px), nan=-_FAR_PX).clip(-_FAR_PX, _FAR_PX)
        return replace(self, points_px=points_px, radius_px=scale * self.radius_px)

    def scaled(self, scale: Array | float) -> "Shape":
        """For the frame resized."""
        return self.moved(lambda points_px: (points_px + 0.5) * scale - 0.5)

    @property
    def lines_px(self) -> list[Array]:
        if self.layer == "pupils":
            return [at + self.radius_px * _RING for at in self.points_px]
        return list(self.points_px.reshape(-1, 2, 2)) if self.layer in ("box", "pose", "gaze") else []

    @property
    def dots_px(self) -> Array:
        return self.points_px if self.layer == "landmarks" else self.points_px[:0]


def shapes_in(moment: Moment) -> list[Shape]:
    """The truth, the results that count and the false faces."""
    shapes, capture, is_crowd = [], moment.frames, len(moment.matches) > 1
    for index, match in enumerate(moment.matches):
        shapes += true_shapes(
            "true", match, capture, moment.cameras, moment.as_shown, f"person {index}" if is_crowd else ""
        )
        shapes += found_shapes("found", match.face, capture, moment.calibration) if match.face else []
    for face in moment.false_faces:
        shapes += found_shapes("false", face, capture, moment.calibration, "false")
    return shapes


def true_shapes(
    owner: str,
    match: FacePair,
    capture: Capture,
    cameras: Calibration,
    as_shown: Callable[[str, Array], Array],
    label: str = "",
) -> list[Shape]:
    """Points are at each frame's own time. Pose and gaze are at the capture's, as a result's are."""
    if (true := match.true) is None or (pose := match.pose) is None:
        return []
    shapes, gaze = [], None if true.gaze_rig_deg is None else gaze_direction(true.gaze_rig_deg)
    for frame in capture.frames:
        if is_in_view(camera := cameras[name := capture.sources[frame].camera], pose):
            points_px, found, box_px = _five_of(true.frames_px.get(frame, {})), match.face, None
            if found and name == (found.camera or cameras.main):
                if found.box_px is not None and not found.rig_from_head:  # the one that it is scored against
                    box_px = true_box_px(true, name, frame)
                true_px = true.points_in(name, frame)[0]
                points_px |= {each: true_px[each] for each in _drawn_points(found) if each in true_px}
            pupils_px = {eye: points_px[eye] for eye in EYES if eye in points_px and camera.band == "nir"}
            of_head = _of_head(owner, frame, camera, pose, true.eyes_mm, gaze, label)
            shapes += [
                each.moved(partial(as_shown, name))
                for each in of_head
                if box_px is None or each.layer != "box"
            ]
            shapes += _of_sides(owner, frame, box_px, "")
            shapes += _of_points(
                owner, frame, points_px, pupils_px, _TRUE_RING_MM * face_px_per_mm(camera, pose)
            )
            shapes += [Shape(owner, frame, "glare", true.glare_px[frame])] if frame in true.glare_px else []
    return shapes


def found_shapes(
    owner: str, face: Face | Detection, capture: Capture, believed: Calibration | None, label: str = ""
) -> list[Shape]:
    """A result has its landmarks in one camera alone, and the pupils that it used."""
    shapes, main = [], main_camera(capture, believed)
    if isinstance(face, Detection) or believed is None:
        return [each for frame in capture.of_camera(main) for each in image_shapes(owner, frame, face, label)]
    for frame in capture.frames:
        camera, ring_px = believed[name := capture.sources[frame].camera], 0.0
        is_own_image = name == (face.camera or main) and face.frame in (None, frame)
        of_head: list[Shape] = []
        if (pose := _drawn_pose(face, camera if is_own_image else None)) and is_in_view(camera, pose):
            of_head = _of_head(owner, frame, camera, pose, face.eyes_mm, face.gaze_direction, label)
            ring_px = _FOUND_RING_MM * face_px_per_mm(camera, pose)
        if is_own_image and not (face.rig_from_head and of_head) and box_of(face) is not None:
            shapes += _of_sides(owner, frame, box_of(face), label)
            of_head = [each for each in of_head if each.layer == "pose"]
        shapes += [each for each in of_head if face.turn or each.layer != "pose"]
        pupils_px = face.pupils_px.get(name, {}) if frame == pupil_frame(capture.sources, name) else {}
        shapes += _of_points(owner, frame, _drawn_points(face) if is_own_image else {}, pupils_px, ring_px)
    return shapes


def _drawn_pose(face: Face, camera: Camera | None) -> Transform | None:
    """Angles with no position are put on a head of the usual size, behind its pixels in that camera."""
    turn = face.turn or Transform()
    if face.origin_mm is not None:
        return Transform(turn.rotation, face.origin_mm)
    if camera is None or face.turn is None or (box_px := box_of(face)) is None:
        return None
    range_mm = camera.fx_px * _USUAL_FACE_MM / max(box_px[2:].max(), 1.0)
    centre_mm = camera.centre_mm + range_mm * camera.rays(box_px[:2] + box_px[2:] / 2)
    return Transform(turn.rotation, centre_mm - turn.rotation @ FACE_CENTRE_MM)


def _drawn_points(face: Face) -> dict[str, Array]:
    """With a whole pose to show, five are enough."""
    return _five_of(face.landmarks_px) if face.rig_from_head else face.landmarks_px


def _five_of(points_px: Mapping[str, Array]) -> dict[str, Array]:
    return {name: points_px[name] for name in FIVE_POINTS if name in points_px}


def _of_sides(owner: str, frame: str, box_px: Array | None, label: str) -> list[Shape]:
    return (
        [] if box_px is None else _of_box(owner, frame, box_px[:2] + (_CORNERS + 1) / 2 * box_px[2:], label)
    )


def image_shapes(owner: str, frame: str, face: Face | Detection, label: str = "") -> list[Shape]:
    """Those that need no calibration."""
    return _of_sides(owner, frame, box_of(face), label) + _of_points(
        owner, frame, _five_of(face.landmarks_px), {}, 0.0
    )


def main_camera(capture: Capture, calibration: Calibration | None) -> str:
    return calibration.main if calibration else next(iter(capture.sources.values())).camera


def is_in_view(camera: Camera, pose: Transform) -> bool:
    """Whether the middle of the face is in the image, or not far beside it."""
    centre_mm = pose.apply(FACE_CENTRE_MM)
    is_clear_of_lens = np.linalg.norm(centre_mm - camera.centre_mm) > BOX_REACH_MM
    return bool(is_clear_of_lens and camera.sees(centre_mm, -0.1 * camera.width_px))


def _of_head(
    owner: str,
    frame: str,
    camera: Camera,
    pose: Transform,
    eyes_mm: Array | None,
    gaze: Array | None,
    label: str,
) -> list[Shape]:
    box_px = (
        camera.project(pose.apply(FACE_CENTRE_MM)) + BOX_REACH_MM * face_px_per_mm(camera, pose) * _CORNERS
    )
    shapes = _of_box(owner, frame, box_px, label)
    shapes.append(Shape(owner, frame, "pose", camera.project(pose.apply(_AXES_ENDS_MM))))
    if eyes_mm is not None and gaze is not None:
        ends_mm = np.hstack([eyes_mm, eyes_mm + _GAZE_MM * gaze]).reshape(-1, 3)
        shapes.append(Shape(owner, frame, "gaze", camera.project(ends_mm)))
    return shapes


def _of_box(owner: str, frame: str, corners_px: Array, label: str) -> list[Shape]:
    """A bracket at each corner, and the label above."""
    ends_px = [corners_px + 0.15 * (np.roll(corners_px, way, axis=0) - corners_px) for way in (1, -1)]
    box = Shape(
        owner, frame, "box", np.hstack([corners_px, ends_px[0], corners_px, ends_px[1]]).reshape(-1, 2)
    )
    return [box, Shape(owner, frame, "labels", corners_px[:2].mean(0)[None], label)] if label else [box]


def _of_points(
    owner: str, frame: str, points_px: Mapping[str, Array], pupils_px: Mapping[str, Array], ring_px: float
) -> list[Shape]:
    dots_px = [at for name, at in points_px.items() if name not in pupils_px]
    layers: dict[Layer, list[Array]] = {"landmarks": dots_px, "pupils": list(pupils_px.values())}
    return [
        Shape(owner, frame, layer, np.array(own), radius_px=ring_px) for layer, own in layers.items() if own
    ]


def face_px_per_mm(camera: Camera, pose: Transform) -> float:
    return pixels_per_mm(camera, pose.apply(FACE_CENTRE_MM))

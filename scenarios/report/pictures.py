"""A capture as pictures: its frames, the flashes' difference, the result over the truth, frontal views."""

import cv2
import numpy as np

from eyeshine.hardware.camera import Camera
from eyeshine.hardware.capture import Capture, by_light_offset, pupil_frame
from eyeshine.hardware.face import EYES, FACE_CENTRE_MM, FIVE_POINTS
from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.camera_frames import has_pupil_pair
from eyeshine.pipeline.crops import Crop, angle_of, pixels_per_mm
from eyeshine.pipeline.paper.pupils import flash_difference
from eyeshine.pipeline.recognition.views import aligned_crop
from eyeshine.pipeline.results import Face
from eyeshine.scenarios.execution.playing import Moment
from eyeshine.scenarios.scoring.pose import match
from eyeshine.twin.truth import FaceTruth, in_frames
from eyeshine.twin.world import World

TRUE_BGR, FOUND_BGR = (90, 220, 60), (255, 80, 255)
CLOSE_UP_PX, CLOSE_UP_MM = 360, 250.0
AXIS_MM = 70.0
_SUBPIXEL_BITS = 4

Pictures = list[tuple[str, Array]]  # captions and images


def frame_pictures(capture: Capture | None) -> Pictures:
    """NIR frames share one scale, so that they can be compared."""
    if capture is None:
        return []
    nir = {name: frame.as_share_of_full_scale() for name, frame in capture.nir.items()}
    white = max((float(np.percentile(image, 99.8)) for image in nir.values()), default=1.0)
    pictures = [(_caption(capture, name), _grey(image, 0, white, 0.7)) for name, image in nir.items()]
    return pictures + [
        (name if "thermal" in name else f"{name}, thermal", _stretched(frame.pixels, 1, 99.8, 1.4))
        for name, frame in capture.in_band("thermal").items()
    ]


def _caption(capture: Capture, name: str) -> str:
    source = capture.sources[name]
    return f"{name}, lit by {' and '.join(source.lights) or 'the room'}"


def face_pictures(world: World, moment: Moment, subject: int) -> Pictures:
    if moment.capture is None or not moment.truths:
        return []
    truth, face = moment.truths[subject], match(world, moment.truths, moment.faces)[subject]
    capture, name = moment.capture, world.cameras.main
    pictures = _pupil_pictures(world, capture, subject, truth, face)
    camera, pixels = world.cameras[name], capture.frames[pupil_frame(capture.sources, name)].pixels
    crop = _close_up(camera, truth)
    image = _colour(_stretched(crop.cut(pixels), 5, 99.5, 2.5 if camera.band == "thermal" else 0.8))
    _draw_pose(image, crop, camera, truth.rig_from_head, truth.landmarks_px[name], TRUE_BGR, 5)
    if face:
        _draw_pose(image, crop, camera, face.rig_from_head, face.landmarks_px, FOUND_BGR, 2)
    pictures.append((f"{name}: found (magenta) over true (green)", image))
    return pictures + _frontal_pictures(pixels, truth, face)


def _pupil_pictures(
    world: World, capture: Capture, subject: int, truth: FaceTruth, face: Face | None
) -> Pictures:
    """In the first NIR camera: the difference of its two kinds of light, if it has them."""
    if not capture.nir:
        return []
    name = world.cameras.names("nir")[0]
    frames = by_light_offset(capture.sources, name)
    eye_lit, face_lit = (capture.frames[each].as_share_of_full_scale() for each in (frames[0], frames[-1]))
    crop = _close_up(world.cameras[name], truth)
    level = float(np.percentile(crop.cut(eye_lit), 90))
    if has_pupil_pair(capture.sources, name):
        caption = f"difference in {name}, with the pupils"
        image = _colour(_grey(crop.cut(flash_difference(eye_lit, face_lit)), -0.1 * level, 0.35 * level, 1.0))
    else:
        caption, image = f"{name}, with the pupils", _colour(_grey(crop.cut(eye_lit), 0, 1.2 * level, 0.7))
    for pixel in map(in_frames(world, capture, subject)[frames[0]].__getitem__, EYES):
        _circle(image, crop.to_crop(pixel), 16, TRUE_BGR, 1)
    for pixel in face.pupils_px.get(name, {}).values() if face else []:
        _circle(image, crop.to_crop(pixel), 12, FOUND_BGR, 1)
    return [(caption, image)]


def _frontal_pictures(thermal: Array, truth: FaceTruth, face: Face | None) -> Pictures:
    if truth.frontal is None or truth.frontal_mask is None:  # the rig has no thermal camera
        if face is None or face.frontal is None:
            return []
        grey = _stretched(np.nan_to_num(face.frontal), 0, 99.5, 0.8)
        return [("frontal view", cv2.resize(grey, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC))]
    views = {"true frontal view": truth.frontal}
    if face and face.frontal is not None:
        views["frontal view"] = face.frontal
    if face and face.landmarks_px.keys() >= set(EYES):
        views["2D eye-aligned crop"] = aligned_crop(thermal, face.landmarks_px)
    skin = truth.frontal[truth.frontal_mask]
    low, high = np.percentile(skin, [2, 99.5]) - np.median(skin)
    pictures = []
    for caption, view in views.items():
        levelled = np.nan_to_num(view - np.nanmedian(view[truth.frontal_mask]), nan=-1e6)
        grey = _grey(levelled, low - 0.7 * (high - low), high, 1.3)
        pictures.append((caption, cv2.resize(grey, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)))
    return pictures


def _close_up(camera: Camera, truth: FaceTruth) -> Crop:
    centre_mm = truth.rig_from_head.apply(FACE_CENTRE_MM)
    return Crop(
        camera.project(centre_mm),
        CLOSE_UP_MM / CLOSE_UP_PX * pixels_per_mm(camera, centre_mm),
        _quarter_turns(camera) * np.pi / 2,
        CLOSE_UP_PX,
    )


def _quarter_turns(camera: Camera) -> int:
    """By which an upright person lies over in the image of a camera that is mounted on its side."""
    return round(angle_of(camera.camera_from_rig.rotation[:2, 1]) / (np.pi / 2)) - 1


def _draw_pose(
    image: Array,
    crop: Crop,
    camera: Camera,
    pose: Transform,
    landmarks_px: dict[str, Array],
    colour: tuple[int, ...],
    radius: int,
) -> None:
    origin, *tips = crop.to_crop(
        camera.project(pose.apply(AXIS_MM * np.array([[0, 0, 0], [1, 0, 0], [0, -1, 0], [0, 0, -1]])))
    )
    for tip in tips:
        cv2.line(image, _fixed(origin), _fixed(tip), colour, 1, cv2.LINE_AA, _SUBPIXEL_BITS)
    for name in FIVE_POINTS:
        if name in landmarks_px:
            _circle(image, crop.to_crop(landmarks_px[name]), radius, colour, 1 if radius > 2 else -1)


def _circle(image: Array, centre_px: Array, radius_px: int, colour: tuple[int, ...], thickness: int) -> None:
    cv2.circle(
        image, _fixed(centre_px), radius_px << _SUBPIXEL_BITS, colour, thickness, cv2.LINE_AA, _SUBPIXEL_BITS
    )


def _fixed(point_px: Array) -> list[int]:
    return np.rint(np.clip(point_px, -1e4, 1e4) * (1 << _SUBPIXEL_BITS)).astype(int).tolist()


def _grey(values: Array, black: float, white: float, gamma: float) -> Array:
    return (255 * np.clip((values - black) / (white - black + 1e-9), 0, 1) ** gamma).astype(np.uint8)


def _stretched(values: Array, low_percent: float, high_percent: float, gamma: float) -> Array:
    black, white = np.percentile(values, [low_percent, high_percent])
    return _grey(values, black, white, gamma)


def _colour(grey: Array) -> Array:
    return cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR)

"""A recorded face and its doubles as rows of pictures, at one scale and with one table of greys."""

from collections.abc import Iterator

import numpy as np

from eyeshine.hardware.capture import Frame
from eyeshine.hardware.face.landmarks import EYES
from eyeshine.hardware.formats.levels import GAMMAS, grey, shown_range
from eyeshine.hardware.rig.cameras import RigCamera
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.crops import angle_of
from eyeshine.scenarios.report.figures import Picture, PictureRow
from eyeshine.scenarios.tools.rig_matching.camera_match import CameraMatch
from eyeshine.scenarios.tools.rig_matching.measures import FaceWindow

_PEOPLE_SHOWN = 2
_EYES_MM = (120.0, 50.0)


def picture_rows(match: CameraMatch, frame: str, advised: RigCamera, light_factor: float) -> list[PictureRow]:
    face, band = match.doubles[0].recorded, match.camera.band
    recorded = face.views[frame]
    shown = [(f"recording, capture {face.capture}", recorded.head, recorded.window)]
    shown += _renders(match, frame, advised, light_factor)
    is_radiometric = match.sources[frame].radiometry is not None and match.camera.radiometric
    gamma = GAMMAS[band] if advised.sensor.processing.gamma == 1 else 1.0  # one curve is enough
    faces, eyes = [], []
    for caption, head, window in shown:
        # NIR is shown to full scale. Thermal counts share a scale only if they are radiometric.
        image = grey(head.pixels, *shown_range(recorded.head if is_radiometric else head, band), gamma)
        turns = round(angle_of(np.subtract(*(window.landmarks_px[eye] for eye in EYES[::-1]))) / (np.pi / 2))
        faces.append(Picture.of(caption, "", np.rot90(image, turns), is_exact=True))
        eyes.append(Picture.of(caption, "", np.rot90(_eyes(image, window, turns), turns), is_exact=True))
    return [PictureRow("Faces", faces), PictureRow("Eyes", eyes)]


def _renders(
    match: CameraMatch, frame: str, advised: RigCamera, light_factor: float
) -> Iterator[tuple[str, Frame, FaceWindow]]:
    cameras = [("twin", match.camera, 1.0)]
    cameras += (
        [("as advised", advised, light_factor)] if advised is not match.camera or light_factor != 1 else []
    )
    doubles = [each for each in match.doubles if each.recorded is match.doubles[0].recorded]
    for words, camera, factor in cameras:
        for number, double in enumerate(doubles[:_PEOPLE_SHOWN], 1):
            exposure_s = match.exposure_s(double.recorded, frame)
            head = match.darkroom(camera).head(double, frame, exposure_s and factor * exposure_s)
            is_matched = camera.band == "nir" and not exposure_s and match.sources[frame].lights
            yield f"{words}, person {number}{', exposed alike' if is_matched else ''}", head, double.window


def _eyes(image: Array, window: FaceWindow, turns: int) -> Array:
    size_px = np.minimum(np.ceil(window.px_per_mm * np.roll(_EYES_MM, turns)), image.shape[::-1])
    middle_px = np.mean([window.landmarks_px[eye] for eye in EYES], axis=0)
    left, top = np.clip(middle_px - size_px / 2, 0, image.shape[::-1] - size_px).astype(int)
    return image[top : top + int(size_px[1]), left : left + int(size_px[0])]

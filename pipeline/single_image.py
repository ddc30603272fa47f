"""Faces in one image from any camera, calibrated or not, by the fused method's own networks."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import expit

from eyeshine.hardware.camera import Band, Camera
from eyeshine.hardware.face.landmarks import mirror_order
from eyeshine.hardware.geometry import Transform, unit
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.threads import one_blas_thread
from eyeshine.pipeline.crops import Crop
from eyeshine.pipeline.fused.detector import propose_faces
from eyeshine.pipeline.fused.faces import FoundHeads, faces_among
from eyeshine.pipeline.fused.fit import Fit, LandmarkView, fit_head
from eyeshine.pipeline.fused.landmarks import Landmarks, crop_round, find_landmarks
from eyeshine.pipeline.fused.parameters import HeadState
from eyeshine.pipeline.fused.search import proposals_in
from eyeshine.pipeline.fused.surface import frontal_view
from eyeshine.pipeline.fused.verdict import reasons_for_doubt, turn_error
from eyeshine.pipeline.reference import face_box_px, reference_head
from eyeshine.pipeline.results import Detection, ImagePose
from eyeshine.pipeline.unknown_lens import FOCAL_SD, assumed_camera, likely_camera


@dataclass(frozen=True, eq=False)
class ImageFace:
    band: Band
    image: Array
    camera: Camera
    start: HeadState
    landmarks: Landmarks

    @classmethod
    def at(cls, band: Band, image: Array, camera: Camera, start: HeadState, log_odds: float) -> "ImageFace":
        """Its landmarks are the mean of those in a crop and in its mirror image, which err differently."""
        crop = crop_round(camera, start.pose())
        flip = np.array([-1, 1])
        shift = np.array([image.shape[1] - 1, 0])
        plain, other = find_landmarks(band, [image, image[:, ::-1]], [crop, crop.mirrored(image.shape[1])])
        points_px = (
            plain.points_px + shift + flip * other.points_px[mirror_order(reference_head().names)]
        ) / 2
        return cls(band, image, camera, start, replace(plain, points_px=points_px, log_odds=log_odds))

    @property
    def detection(self) -> Detection:
        names, points_px = reference_head().names, self.landmarks.points_px
        return Detection(
            face_box_px(points_px),
            float(expit(self.landmarks.log_odds)),
            dict(zip(names, points_px, strict=True)),
        )

    @cached_property
    def fit(self) -> Fit:
        return fit_head({self.band: self.camera}, self.start, [LandmarkView(self.band, 0.0, self.landmarks)])

    def pose(self, is_lens_known: bool) -> ImagePose:
        """Through an assumed lens, the direction to a face off the axis is in doubt, and so is its turn."""
        pose, error = self.fit.head.pose(), turn_error(self.fit)
        if not is_lens_known:
            turn_rad = FOCAL_SD * np.cross((0, 0, 1), unit(pose.translation_mm))
            error = replace(error, covariance=error.covariance + np.outer(turn_rad, turn_rad))
        reasons = reasons_for_doubt(self.fit, {self.band: self.camera})
        if error.is_too_large and "uncertain_pose" not in reasons:
            reasons.insert(0, "uncertain_pose")
        position_mm = pose.translation_mm if is_lens_known else None
        return ImagePose(pose.as_angles(), error.intervals_deg(pose), tuple(reasons), position_mm)

    def frontal(self) -> Array:
        pose = self.fit.head.as_seen_by(self.camera, self.band)
        return frontal_view(self.image, self.camera, pose, self.fit.head.shape_mm)


@one_blas_thread
def find_faces(band: Band, image: Array, camera: Camera | None = None) -> list[ImageFace]:
    """The image may be in any unit; a thermal one is white-hot. Of `camera`, only the lens counts."""
    if not np.ptp(image):
        return []
    image = (image - image.min()).astype(np.float32) * np.float32(1000 / np.ptp(image))
    if camera:
        camera = camera.changed(band=band).mounted(Transform())
        found = faces_among(band, camera, image, proposals_in(camera, image))
    else:
        camera, found = _without_a_lens(band, image)
    return [ImageFace.at(band, image, camera, start, marks.log_odds) for start, marks in found]


def _without_a_lens(band: Band, image: Array) -> tuple[Camera, FoundHeads]:
    # A portrait's face is larger than a rig ever sees it, so the image is also shown at half the size.
    proposals = propose_faces(band, image) + propose_faces(band, image, zoom=0.5)
    found = faces_among(band, assumed_camera(image), image, proposals)
    camera = likely_camera(image, [marks for _, marks in found])
    return camera, [
        (start, marks) for _, marks in found if (start := HeadState.from_landmarks(camera, marks))
    ]


def face_near(band: Band, image: Array, camera: Camera, crop: Crop) -> ImageFace | None:
    """For a face whose place is known already."""
    (marks,) = find_landmarks(band, [image], [crop])
    start = HeadState.from_landmarks(camera, marks)
    return ImageFace.at(band, image, camera, start, marks.log_odds) if start else None

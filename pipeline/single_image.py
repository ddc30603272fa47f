"""Faces in one image from a camera that is not calibrated, by the fused method's own networks."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from eyeshine.hardware.camera import Band, Camera
from eyeshine.hardware.face import mirror_order
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.crops import Crop
from eyeshine.pipeline.frontal import with_depth_test
from eyeshine.pipeline.fused.detector import propose_faces
from eyeshine.pipeline.fused.faces import faces_among
from eyeshine.pipeline.fused.fit import LandmarkView, fit_head
from eyeshine.pipeline.fused.landmarks import Landmarks, crop_round, find_landmarks
from eyeshine.pipeline.fused.parameters import HeadState
from eyeshine.pipeline.fused.surface import fitted_surface_mm
from eyeshine.pipeline.reference import face_box_px, reference_head
from eyeshine.pipeline.results import Detection
from eyeshine.pipeline.threads import one_blas_thread

ASSUMED_FOCAL_PER_SIDE = 1.3  # it places crops and shapes the frontal view; no distance is drawn from it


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
        crop, flip, shift = (
            crop_round(camera, start.pose()),
            np.array([-1, 1]),
            np.array([image.shape[1] - 1, 0]),
        )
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

    def frontal(self) -> Array:
        head = fit_head(
            {self.band: self.camera}, self.start, [LandmarkView(self.band, 0.0, self.landmarks)]
        ).head
        pose = head.as_seen_by(self.camera, self.band)
        return with_depth_test(self.image, self.camera, pose, fitted_surface_mm(head.shape_mm))


@one_blas_thread()
def find_faces(band: Band, image: Array) -> list[ImageFace]:
    """The image may be in any unit; a thermal one is white-hot."""
    if not np.ptp(image):
        return []
    image = (image - image.min()).astype(np.float32) * np.float32(1000 / np.ptp(image))
    camera, proposals = assumed_camera(image), propose_faces(band, image)
    # In a portrait the face is larger than the rig ever sees it, so the image is also shown at half the size.
    proposals += propose_faces(band, image, zoom=0.5)
    return [
        ImageFace.at(band, image, camera, start, marks.log_odds)
        for start, marks in faces_among(band, camera, image, proposals)
    ]


def face_near(band: Band, image: Array, camera: Camera, crop: Crop) -> ImageFace | None:
    """For a face whose place is known already."""
    (marks,) = find_landmarks(band, [image], [crop])
    start = HeadState.from_landmarks(camera, marks)
    return ImageFace.at(band, image, camera, start, marks.log_odds) if start else None


def assumed_camera(image: Array) -> Camera:
    (height, width), focal_px = image.shape, ASSUMED_FOCAL_PER_SIDE * max(image.shape)
    sizes = {"width_px": width, "height_px": height, "cx_px": width / 2, "cy_px": height / 2}
    return Camera.model_construct(None, **sizes, fx_px=focal_px, fy_px=focal_px)

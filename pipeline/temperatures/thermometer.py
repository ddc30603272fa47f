"""Gives faces their temperatures, whichever method found them."""

from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from eyeshine.hardware.calibration import Calibration
from eyeshine.hardware.camera import Camera
from eyeshine.hardware.capture import Capture
from eyeshine.hardware.face.landmarks import FACE_CENTRE_MM
from eyeshine.hardware.face.regions import CANTHI, REGIONS, WARMER_CANTHUS
from eyeshine.hardware.geometry import gap_across_mm
from eyeshine.hardware.radiometry import Radiometry, band_radiance, temperature_c
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.fused.landmarks import crop_round
from eyeshine.pipeline.reference import reference_head
from eyeshine.pipeline.results import CAMERAS_OWN_SCALE, Detection, Face, Registration
from eyeshine.pipeline.single_image import ImageFace, face_near
from eyeshine.pipeline.temperatures.black_body import plate_radiance, true_radiance
from eyeshine.pipeline.temperatures.regions import Reading, Readings, read_regions, withheld
from eyeshine.pipeline.temperatures.skin_view import SkinView

BLACK_BODY_HIDDEN = "black_body_hidden"
ROOM_PERCENTILE = 15  # of a frame, which is taken for the room's temperature
SAME_FACE_MM = 45.0

AnyFace = TypeVar("AnyFace", Face, Detection)


@dataclass(frozen=True, eq=False)
class Thermogram:
    """A radiometric frame in W/m²/sr."""

    radiance: Array
    mirrored: float  # the radiance of the surroundings
    scale: str
    correction_k: float | None = None  # that the black body called for, and that has been made
    fault: str | None = None  # why it gives no temperatures

    @classmethod
    def of(cls, counts: Array, radiometry: Radiometry, camera: Camera | None) -> "Thermogram":
        radiance = counts.astype(np.float32) / np.float32(radiometry.counts_per_radiance)
        if (emissivity := radiometry.applied_emissivity) < 1:
            reflected_c = radiometry.applied_reflected_c
            reflected = _room(radiance) if reflected_c is None else float(band_radiance(reflected_c))
            radiance = emissivity * radiance + (1 - emissivity) * reflected
        stated_c, body = radiometry.surroundings_c, radiometry.black_body
        mirrored = _room(radiance) if stated_c is None else float(band_radiance(stated_c))
        scale = radiometry.scale or CAMERAS_OWN_SCALE
        if body is None:
            return cls(radiance, mirrored, scale)
        if camera is None:
            return cls(radiance, mirrored, scale, fault="no_calibration")
        if (read := plate_radiance(radiance, camera, body)) is None:
            return cls(radiance, mirrored, scale, fault=BLACK_BODY_HIDDEN)
        lacking = true_radiance(body, mirrored) - read
        if stated_c is None:  # the room was read with the same offset
            lacking /= body.emissivity
            mirrored += lacking
        return cls(
            radiance + lacking, mirrored, scale, float(temperature_c(read + lacking) - temperature_c(read))
        )

    def read(self, face: ImageFace) -> Readings:
        if self.fault:
            return withheld(self.fault)
        head = face.fit.head
        view = SkinView.of(
            self.radiance, self.mirrored, face.camera, head.as_seen_by(face.camera, face.band), head.shape_mm
        )
        spreads = dict(zip(reference_head().names, face.landmarks.spreads_px.mean(1), strict=True))
        return read_regions(view, spreads)


def with_temperatures(registration: Registration, calibration: Calibration, capture: Capture) -> Registration:
    """Unchanged if no camera is radiometric."""
    thermograms = {
        source.camera: Thermogram.of(
            capture.frames[name].pixels, source.radiometry, calibration[source.camera]
        )
        for name, source in capture.sources.items()
        if source.radiometry and name in capture.frames
    }
    if not thermograms:
        return registration
    faces = [
        _stated(
            face,
            [(each, _read_at(face, name, calibration[name], each)) for name, each in thermograms.items()],
        )
        for face in registration.faces
    ]
    faults = (f"{each.fault}:{name}" for name, each in thermograms.items() if each.fault)
    return replace(registration, faces=faces, faults=(*registration.faults, *faults))


def in_single_image(detection: Detection, face: ImageFace, thermogram: Thermogram) -> Detection:
    return _stated(detection, [(thermogram, thermogram.read(face))])


def _room(radiance: Array) -> float:
    return float(np.percentile(radiance[::4, ::4], ROOM_PERCENTILE))


def _read_at(face: Face, name: str, camera: Camera, thermogram: Thermogram) -> Readings:
    """The landmarks are found again in this very frame: a pose from other frames may be millimetres off."""
    centre_mm = face.whole_pose.apply(FACE_CENTRE_MM)
    if "partly_hidden" in face.reasons:
        return withheld("covered")
    if not camera.sees(centre_mm) or (face.cameras and name not in face.cameras):
        return withheld("out_of_sight")
    seen = face_near("thermal", thermogram.radiance, camera, crop_round(camera, face.whole_pose))
    if (
        seen is None
        or seen.landmarks.log_odds <= 0
        or gap_across_mm(seen.start.centre_mm, centre_mm, camera.centre_mm) > SAME_FACE_MM
    ):
        return withheld("out_of_sight")
    return thermogram.read(seen)


def _stated(face: AnyFace, cameras: list[tuple[Thermogram, Readings]]) -> AnyFace:
    best = {region: max((own[region] for _, own in cameras), key=_detail) for region in REGIONS}
    best = {WARMER_CANTHUS: max((best[side] for side in CANTHI), key=_warmth)} | best
    corrections_k = (thermogram.correction_k for thermogram, _ in cameras)
    return replace(
        face,
        temperatures_c={
            region: each.temperature_c if isinstance(each, Reading) else None for region, each in best.items()
        },
        temperatures_withheld={region: each for region, each in best.items() if isinstance(each, str)},
        temperature_scale="; ".join(dict.fromkeys(thermogram.scale for thermogram, _ in cameras)),
        black_body_correction_k=next((each for each in corrections_k if each is not None), None),
    )


def _detail(reading: Reading | str) -> tuple[bool, float]:
    return (True, reading.detail_px_per_mm) if isinstance(reading, Reading) else _telling(reading)


def _warmth(reading: Reading | str) -> tuple[bool, float]:
    return (True, reading.temperature_c) if isinstance(reading, Reading) else _telling(reading)


def _telling(reason: str) -> tuple[bool, float]:
    """Any other reason says more than that one side or one camera does not see it."""
    return False, reason != "out_of_sight"

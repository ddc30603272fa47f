"""An eyeball with a corneal bulge. Iris, pupil and glint are found along each ray, not painted."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from eyeshine.hardware.face import CORNEA_REACH_MM, PUPIL_REACH_MM
from eyeshine.hardware.geometry import Transform, unit
from eyeshine.hardware.support.arrays import Array
from eyeshine.twin.people import reflex
from eyeshine.twin.rendering import shapes
from eyeshine.twin.rendering.lamps import Lamp
from eyeshine.twin.rendering.surfaces import Material, Part, Samples

BALL_RADIUS_MM = 12.0
CORNEA_RADIUS_MM = 7.8
GLINT_AREA_MM2 = np.pi * 0.02 * CORNEA_RADIUS_MM**2 / 4  # of a white diffuser as bright as a 2 % mirror
SCLERA_REFLECTANCE = {850: 0.5, 940: 0.4}  # assumed
_CORNEA_HALF_ANGLE_DEG = 46.0
_CONJUNCTIVA_RADII_MM = (15.0, 11.3, 11.5)  # fills the corners between ball and lids


@dataclass(frozen=True)
class EyeOptics:
    pupil_mm: float
    iris_mm: float
    iris_reflectance: float
    sclera_reflectance: float
    fundus_return: float
    focus_dioptres: float  # accommodation plus uncorrected myopia
    cornea_c: float
    corners_k: float  # over the cornea, which has no vessels


@dataclass(frozen=True, eq=False, kw_only=True)
class Eye(Material):
    optics: EyeOptics
    centre_mm: Array
    gaze: Array

    @property
    def pupil_centre_mm(self) -> Array:
        """The centre of the entrance pupil."""
        return self.centre_mm + PUPIL_REACH_MM * self.gaze

    def albedo(self, samples: Samples) -> Array:
        offsets = samples.points_mm - self.centre_mm
        ahead = offsets @ self.gaze
        off_axis = np.linalg.norm(offsets - ahead[:, None] * self.gaze, axis=1)
        iris = _edge(self.optics.iris_mm / 2 - off_axis, 0.8) * (ahead > 0)
        tissue = self.optics.sclera_reflectance + iris * (
            self.optics.iris_reflectance - self.optics.sclera_reflectance
        )
        return tissue * (1 - self._pupil_coverage(samples))

    def temperature(self, samples: Samples) -> Array:
        off_axis = np.linalg.norm(np.cross(samples.points_mm - self.centre_mm, self.gaze), axis=1)
        return self.optics.cornea_c + self.optics.corners_k * np.clip((off_axis - 4) / 7, 0, 1.3)

    def returned(self, samples: Samples, lamp: Lamp) -> Array:
        return self._pupil_coverage(samples) * self._reflex(samples, lamp) + self._glint(samples, lamp)

    def _view_deg(self, samples: Samples) -> float:
        return float(
            np.degrees(np.arccos(np.clip(unit(samples.camera_mm - self.pupil_centre_mm) @ self.gaze, -1, 1)))
        )

    def _pupil_coverage(self, samples: Samples) -> Array:
        toward = unit(samples.camera_mm - self.pupil_centre_mm)
        short_axis = unit(self.gaze - (self.gaze @ toward) * toward)
        misses = _misses(samples, self.pupil_centre_mm)
        squeezed = (misses @ short_axis) ** 2 * (reflex.pupil_aspect(self._view_deg(samples)) ** -2 - 1)
        radii = np.sqrt((misses**2).sum(1) + squeezed)
        through_cornea = (samples.points_mm - self.centre_mm) @ self.gaze > PUPIL_REACH_MM - 1
        return _edge(self.optics.pupil_mm / 2 - radii, samples.footprint_mm) * through_cornea

    def _reflex(self, samples: Samples, lamp: Lamp) -> float:
        optics, view_deg = self.optics, self._view_deg(samples)
        range_m = float(np.linalg.norm(samples.camera_mm - self.pupil_centre_mm)) / 1000
        defocus = optics.focus_dioptres - reflex.CHROMATIC_DIOPTRES - 1 / range_m
        angles = lamp.angles_from_lens_rad(self.pupil_centre_mm, samples.camera_mm)
        reflectance = reflex.pupil_reflectance(angles, optics.pupil_mm, defocus, optics.fundus_return).mean()
        return float(reflectance) * reflex.pupil_aspect(view_deg) * reflex.gaze_factor(view_deg)

    def _glint(self, samples: Samples, lamp: Lamp) -> Array | float:
        """The lamp's image in the cornea, spread over about one ray's footprint."""
        centre = self.centre_mm + (CORNEA_REACH_MM - CORNEA_RADIUS_MM) * self.gaze
        normal = unit(unit(lamp.centre_mm - centre) + unit(samples.camera_mm - centre))
        if normal @ self.gaze < np.cos(np.radians(_CORNEA_HALF_ANGLE_DEG)):
            return 0.0
        variance = (0.6 * samples.footprint_mm) ** 2
        squared = (_misses(samples, centre + CORNEA_RADIUS_MM * normal) ** 2).sum(1)
        return GLINT_AREA_MM2 * np.exp(-squared / (2 * variance)) / (2 * np.pi * variance)


def eyeball(optics: EyeOptics, rig_from_socket: Transform, socket_from_eye: Transform) -> Part:
    rig_from_eye = rig_from_socket @ socket_from_eye
    (ball, filler), triangles = _meshes()
    material = Eye(optics=optics, centre_mm=rig_from_eye.translation_mm, gaze=-rig_from_eye.rotation[:, 2])
    return Part.of(np.vstack([rig_from_eye.apply(ball), rig_from_socket.apply(filler)]), triangles, material)


@cache
def _meshes() -> tuple[tuple[Array, Array], Array]:
    cornea = np.radians(np.linspace(0.05, _CORNEA_HALF_ANGLE_DEG, 6))
    sclera = np.radians(np.linspace(36, 120, 8))
    radii = np.concatenate([CORNEA_RADIUS_MM * np.sin(cornea), BALL_RADIUS_MM * np.sin(sclera)])
    bulge = CORNEA_REACH_MM - CORNEA_RADIUS_MM * (1 - np.cos(cornea))
    vertices, triangles = shapes.lathe(radii, np.concatenate([bulge, BALL_RADIUS_MM * np.cos(sclera)]), 20)
    ball, filler = vertices[:, [0, 2, 1]] * (1, 1, -1), shapes.ellipsoid(_CONJUNCTIVA_RADII_MM)
    return (ball, filler[0]), shapes.joined([(ball, triangles), filler])[1]


def _misses(samples: Samples, point_mm: Array) -> Array:
    """The offset at which each ray passes a point."""
    offsets = samples.points_mm - point_mm
    return offsets - (offsets * samples.directions).sum(1, keepdims=True) * samples.directions


def _edge(inside_mm: Array, width_mm: float) -> Array:
    return np.clip(0.5 + inside_mm / width_mm, 0, 1)

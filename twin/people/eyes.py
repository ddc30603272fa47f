"""An eyeball with a corneal bulge. Iris, pupil and glint are found along each ray, not painted."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from eyeshine.hardware.face.landmarks import CORNEA_REACH_MM, PUPIL_REACH_MM
from eyeshine.hardware.geometry import Transform, unit
from eyeshine.hardware.support.arrays import Array
from eyeshine.twin import noise
from eyeshine.twin.people import reflex
from eyeshine.twin.rendering import shapes
from eyeshine.twin.rendering.lamps import Lamp
from eyeshine.twin.rendering.surfaces import Material, Part, Samples

BALL_RADIUS_MM = 12.0
CORNEA_RADIUS_MM = 7.8
CORNEA_REFLECTANCE = 0.02
_CORNEA_HALF_ANGLE_DEG = 46.0
_COARSEST_FOR_FIBRES_MM = 0.7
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
    iris_pattern: float = 0.0  # where in the noise its fibres are taken from


@dataclass(frozen=True)
class EyeBuild:
    """How an eye departs from a centred one. Pairs are to the subject's left and down, as in the head."""

    optical_axis_deg: tuple[float, float] = (0.0, 0.0)  # from the visual axis
    pupil_offset_mm: tuple[float, float] = (0.0, 0.0)  # from the optical axis
    cornea_radius_mm: float = CORNEA_RADIUS_MM  # of the mirror that makes the glints


@dataclass(frozen=True, eq=False, kw_only=True)
class Eye(Material):
    optics: EyeOptics
    build: EyeBuild
    rig_from_socket: Transform
    socket_from_gaze: Transform  # the visual axis is that frame's -z
    upper_lid_mm: Array | None = None  # points along its margin, in the socket's frame

    @cached_property
    def rig_from_eye(self) -> Transform:
        """The optical axis is the eye frame's -z."""
        left_deg, down_deg = self.build.optical_axis_deg
        return self.rig_from_socket @ self.socket_from_gaze @ Transform.from_angles((-left_deg, down_deg, 0))

    @property
    def centre_mm(self) -> Array:
        return self.rig_from_socket.translation_mm

    @property
    def optical_axis(self) -> Array:
        return -self.rig_from_eye.rotation[:, 2]

    @property
    def visual_axis(self) -> Array:
        return -self.rig_from_socket.rotation @ self.socket_from_gaze.rotation[:, 2]

    @cached_property
    def pupil_centre_mm(self) -> Array:
        """The centre of the entrance pupil."""
        return self.rig_from_eye.apply([*self.build.pupil_offset_mm, -PUPIL_REACH_MM])

    def albedo(self, samples: Samples) -> Array:
        iris, optics = self.iris_coverage(samples), self.optics
        tissue = optics.sclera_reflectance + iris * (
            optics.iris_reflectance * self._iris_texture(samples) - optics.sclera_reflectance
        )
        return tissue * self._lid_shade(samples) * (1 - self.pupil_coverage(samples))

    def shading_normals(self, samples: Samples, width_px: int) -> Array:
        """The sclera is a smooth ball that light spreads in, and the iris lies flat behind the cornea."""
        ball, iris = unit(samples.points_mm - self.centre_mm), self.iris_coverage(samples)[:, None]
        return unit(ball * (1 - iris) + self.optical_axis * (0.4 + iris)).astype(np.float32)

    def iris_coverage(self, samples: Samples) -> Array:
        """With the pupil."""
        local_mm = self.rig_from_eye.inverse().apply(samples.points_mm)
        return _edge(self.optics.iris_mm / 2 - np.hypot(*local_mm.T[:2]), 1.0) * (local_mm[:, 2] < 0)

    def _iris_texture(self, samples: Samples) -> Array:
        """Radial fibres and crypts, a brighter collarette, and a darker rim (assumed)."""
        x, y, _ = (_misses(samples, self.pupil_centre_mm) @ self.rig_from_eye.rotation).T
        outward = (2 * np.hypot(x, y) - self.optics.pupil_mm) / (self.optics.iris_mm - self.optics.pupil_mm)
        rings = (
            1 + 0.1 * np.exp(-(((outward - 0.3) / 0.18) ** 2)) - 0.22 * noise.smoothstep(outward, 0.6, 1.0)
        )
        if samples.pixel_mm > _COARSEST_FOR_FIBRES_MM:
            return rings
        round_px, start = (
            np.arctan2(y, x) * noise.TILE_PX / (2 * np.pi),
            self.optics.iris_pattern + 40 * self.build.pupil_offset_mm[0],
        )
        return rings + 0.09 * noise.sample(noise.tile(7, 4), round_px, start + 22 * outward)

    def _lid_shade(self, samples: Samples) -> Array:
        """The upper lid and its lashes shade the top of the eye, and the corners lie deep (assumed)."""
        x, y, _ = self.rig_from_socket.inverse().apply(samples.points_mm).T
        shade = 1 - 0.05 * noise.smoothstep(np.abs(x), 7, 14)
        if self.upper_lid_mm is None:
            return shade
        lid_mm = self.upper_lid_mm[np.argsort(self.upper_lid_mm[:, 0])]
        return shade * (1 - 0.35 * noise.smoothstep(y - np.interp(x, *lid_mm.T[:2]), 3.0, 0))

    def temperature(self, samples: Samples) -> Array:
        off_axis = np.linalg.norm(np.cross(samples.points_mm - self.centre_mm, self.optical_axis), axis=1)
        return self.optics.cornea_c + self.optics.corners_k * np.clip((off_axis - 4) / 7, 0, 1.3)

    def returned(self, samples: Samples, lamp: Lamp) -> Array:
        return self.pupil_coverage(samples) * self._reflex(samples, lamp) + self._glint(samples, lamp)

    def glint_mm(self, lamp: Lamp, camera_mm: Array) -> Array | None:
        """Where the cornea mirrors a lamp toward a camera. None if that would be beyond its edge."""
        radius_mm = self.build.cornea_radius_mm
        centre = self.centre_mm + (CORNEA_REACH_MM - radius_mm) * self.optical_axis
        normal = unit(unit(lamp.centre_mm - centre) + unit(camera_mm - centre))
        is_on_cornea = normal @ self.optical_axis >= np.cos(np.radians(_CORNEA_HALF_ANGLE_DEG))
        return centre + radius_mm * normal if is_on_cornea else None

    def _view_deg(self, samples: Samples, axis: Array) -> float:
        return float(
            np.degrees(np.arccos(np.clip(unit(samples.camera_mm - self.pupil_centre_mm) @ axis, -1, 1)))
        )

    def _pupil_aspect(self, samples: Samples) -> float:
        return reflex.pupil_aspect(self._view_deg(samples, self.optical_axis))

    def pupil_coverage(self, samples: Samples) -> Array:
        if "pupil" not in samples.known:
            samples.known["pupil"] = self._pupil_coverage(samples)
        return samples.known["pupil"]

    def _pupil_coverage(self, samples: Samples) -> Array:
        toward = unit(samples.camera_mm - self.pupil_centre_mm)
        short_axis = unit(self.optical_axis - (self.optical_axis @ toward) * toward)
        misses = _misses(samples, self.pupil_centre_mm)
        squeezed = (misses @ short_axis) ** 2 * (self._pupil_aspect(samples) ** -2 - 1)
        radii = np.sqrt((misses**2).sum(1) + squeezed)
        through_cornea = (samples.points_mm - self.centre_mm) @ self.optical_axis > PUPIL_REACH_MM - 1
        return _edge(self.optics.pupil_mm / 2 - radii, samples.footprint_mm) * through_cornea

    def _reflex(self, samples: Samples, lamp: Lamp) -> float:
        optics, off_gaze_deg = self.optics, self._view_deg(samples, self.visual_axis)
        range_m = float(np.linalg.norm(samples.camera_mm - self.pupil_centre_mm)) / 1000
        defocus = optics.focus_dioptres - reflex.CHROMATIC_DIOPTRES - 1 / range_m
        angles = lamp.angles_from_lens_rad(self.pupil_centre_mm, samples.camera_mm)
        reflectance = reflex.pupil_reflectance(angles, optics.pupil_mm, defocus, optics.fundus_return).mean()
        return float(reflectance) * self._pupil_aspect(samples) * reflex.gaze_factor(off_gaze_deg)

    def _glint(self, samples: Samples, lamp: Lamp) -> Array | float:
        """The lamp's image in the cornea, spread over about one ray's footprint."""
        if (point_mm := self.glint_mm(lamp, samples.camera_mm)) is None:
            return 0.0
        variance, radius_mm = (0.6 * samples.footprint_mm) ** 2, self.build.cornea_radius_mm
        squared = (_misses(samples, point_mm) ** 2).sum(1)
        area_mm2 = np.pi * CORNEA_REFLECTANCE * radius_mm**2 / 4  # of a white diffuser that is as bright
        return area_mm2 * np.exp(-squared / (2 * variance)) / (2 * np.pi * variance)


def eyeball(eye: Eye) -> Part:
    (ball, filler), triangles = _meshes()
    return Part.of(
        np.vstack([eye.rig_from_eye.apply(ball), eye.rig_from_socket.apply(filler)]), triangles, eye
    )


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

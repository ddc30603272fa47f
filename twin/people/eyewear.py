"""Spectacles: a frame of tubes, and lenses as pairs of spherical surfaces that rays are traced through."""

from dataclasses import dataclass, replace

import numpy as np

from eyeshine.hardware.geometry import Transform, unit
from eyeshine.hardware.support.arrays import Array
from eyeshine.twin.people.head.shape import Head
from eyeshine.twin.people.head.template import SIDES
from eyeshine.twin.rendering.surfaces import Air, Material, Part, Samples
from eyeshine.twin.rendering.wires import wire_part
from eyeshine.twin.scene import Eyewear

INDICES = (1.5, 1.6, 1.67)
COATED_REFLECTANCE = (0.05, 0.20)  # coatings made for visible light reflect more in NIR (range assumed)
_FRAME_RADII_MM = {"plastic": (0.8, 2.0), "metal": (0.45, 0.9), "rimless": (0.5, 0.8)}
_LEAST_CURVATURE_PER_MM = 1 / 2000


@dataclass(frozen=True, eq=False, kw_only=True)
class Glass(Material):
    """A lens in thermal, in its own frame. The face warms it most near the brow and the nose."""

    nearer_k: float
    nose_side: int = 1  # the sign of x

    def temperature(self, samples: Samples) -> Array:
        x, y, _ = samples.attributes.T
        nearness = np.exp(-(((x - 20 * self.nose_side) / 30) ** 2) - ((y + 12) / 24) ** 2)
        return super().temperature(samples) + self.nearer_k * (1.5 * nearness - 0.5)


@dataclass(frozen=True, eq=False)
class SpectacleLens:
    """In the lens frame, the origin is the front surface's optical centre and z points to the eye."""

    rig_from_lens: Transform
    front_radius_mm: float
    rear_radius_mm: float
    thickness_mm: float
    index: float
    reflectance: float  # of each surface
    tint_transmission: float
    outline_centre_mm: Array
    half_sizes_mm: Array
    squareness: float  # the outline is a superellipse of this exponent
    material: Material

    @property
    def transmission(self) -> float:
        return (1 - self.reflectance) ** 2 * self.tint_transmission

    def moved(self, new_from_old: Transform) -> "SpectacleLens":
        return replace(self, rig_from_lens=new_from_old @ self.rig_from_lens)

    def front_points_mm(self, across_mm: Array) -> Array:
        sag = self.front_radius_mm - np.sqrt(np.maximum(self.front_radius_mm**2 - (across_mm**2).sum(1), 0))
        return self.rig_from_lens.apply(np.column_stack([across_mm, sag]))

    def outline_mm(self) -> Array:
        turn = np.linspace(0, 2 * np.pi, 33)
        circle = np.column_stack([np.cos(turn), np.sin(turn)])
        radii = (np.abs(circle) ** self.squareness).sum(1, keepdims=True) ** (-1 / self.squareness)
        return self.front_points_mm(self.outline_centre_mm + circle * radii * self.half_sizes_mm)

    def enter(self, origin_mm: Array, directions: Array) -> tuple[Array, Array]:
        """How far each ray runs to the front surface (infinite where it misses), and the normal there."""
        distances, normals = self._meet_sphere(origin_mm, directions, 0.0, self.front_radius_mm)
        local = self.rig_from_lens.inverse().apply(origin_mm + distances[:, None] * directions)
        inside = self._holds(local[:, :2]) & (local[:, 2] < self.front_radius_mm) & (distances > 0)
        return np.where(inside, distances, np.inf), normals

    def refract(self, points_mm: Array, directions: Array, normals: Array) -> tuple[Array, Array]:
        """Where rays that entered the front surface leave the rear one, and in which direction."""
        inside = _snell(directions, normals, 1 / self.index)
        distances, rear_normals = self._meet_sphere(points_mm, inside, self.thickness_mm, self.rear_radius_mm)
        return points_mm + distances[:, None] * inside, _snell(inside, rear_normals, self.index)

    def apparent_mm(self, point_mm: Array, camera_mm: Array) -> Array:
        return self.shown(point_mm[None], camera_mm)[0][0]

    def shown(self, points_mm: Array, camera_mm: Array, steps: int = 3) -> tuple[Array, Array]:
        """Where some points seem to be, and which of them are behind the lens."""
        aims_mm, ranges_mm = points_mm.astype(float), np.linalg.norm(points_mm - camera_mm, axis=1)
        behind = np.arange(len(points_mm))
        for _ in range(steps):
            rays = unit(aims_mm[behind] - camera_mm)
            distances, normals = self.enter(camera_mm, rays)
            meets = distances < ranges_mm[behind]
            aims_mm[behind[~meets]], behind = points_mm[behind[~meets]], behind[meets]
            starts, onward = self.refract(
                camera_mm + distances[meets, None] * rays[meets], rays[meets], normals[meets]
            )
            misses_mm = points_mm[behind] - starts
            aims_mm[behind] += misses_mm - (misses_mm * onward).sum(1, keepdims=True) * onward
        return aims_mm, np.isin(np.arange(len(points_mm)), behind)

    def glare(self, leds_mm: Array, camera_mm: Array) -> tuple[Array, Array]:
        """Each LED's mirror point on each surface, and the area of a white diffuser as bright (paraxial)."""
        lens_from_rig = self.rig_from_lens.inverse()
        leds, camera = lens_from_rig.apply(leds_mm), lens_from_rig.apply(camera_mm)
        if camera[2] >= 0 or (leds[:, 2] >= 0).any():
            return np.empty((0, 3)), np.empty(0)
        slopes = (leds[:, :2] / -leds[:, 2:] + camera[:2] / -camera[2]) / 2
        slopes /= np.sqrt(1 + (slopes**2).sum(1, keepdims=True))
        nearness = (1 / np.linalg.norm(leds, axis=1).mean() + 1 / np.linalg.norm(camera)) / 2
        # The rear surface is seen through the front one, twice.
        rear = self.index / self.rear_radius_mm - (self.index - 1) / self.front_radius_mm
        points, areas = [], []
        for curvature, loss in (
            (1 / self.front_radius_mm, 1.0),
            (rear, ((1 - self.reflectance) * self.tint_transmission) ** 2),
        ):
            power = np.copysign(max(abs(curvature + nearness), _LEAST_CURVATURE_PER_MM), curvature + nearness)
            across = slopes / power
            across = across[self._holds(across)]
            points.append(self.front_points_mm(across))
            areas.append(np.full(len(across), np.pi * self.reflectance * loss / (4 * power**2)))
        return np.vstack(points), np.concatenate(areas)

    def _holds(self, across_mm: Array) -> Array:
        return (np.abs((across_mm - self.outline_centre_mm) / self.half_sizes_mm) ** self.squareness).sum(
            1
        ) <= 1

    def _meet_sphere(
        self, origins: Array, directions: Array, vertex_mm: float, radius_mm: float
    ) -> tuple[Array, Array]:
        offsets = origins - self.rig_from_lens.apply([0, 0, vertex_mm + radius_mm])
        along = (offsets * directions).sum(-1)
        distances = -along - np.sqrt(np.maximum(along**2 - (offsets**2).sum(-1) + radius_mm**2, 0))
        return distances, unit(offsets + distances[:, None] * directions)


def _snell(directions: Array, normals: Array, index_ratio: float) -> Array:
    cosines = -(directions * normals).sum(1, keepdims=True)
    refracted = np.sqrt(np.maximum(1 - index_ratio**2 * (1 - cosines**2), 0))
    return unit(index_ratio * directions + (index_ratio * cosines - refracted) * normals)


def fit_eyewear(
    spec: Eyewear, head: Head, air: Air, rng: np.random.Generator
) -> tuple[Part, list[SpectacleLens]]:
    """The frame and both lenses, in the head frame. Ranges are assumed."""
    index, tinted = float(rng.choice(INDICES)), spec.kind == "sunglasses"
    bare = ((index - 1) / (index + 1)) ** 2
    coated = rng.uniform(*COATED_REFLECTANCE)
    tint = rng.uniform(0.1, 0.9)
    drawn = {
        "power_dioptres": rng.uniform(-6, 4) * (not tinted),
        "tilt_deg": rng.normal(8, 3),
        "wrap_deg": rng.uniform(2, 8),
        "surface_reflectance": coated if spec.kind == "coated" else bare,
        "tint_transmission": tint if tinted else 1.0,
        "frame": rng.choice(list(_FRAME_RADII_MM), p=(0.42, 0.46, 0.12)),
        "lens_width_mm": rng.uniform(48, 57) + 3 * tinted,
        "lens_height_mm": rng.uniform(30, 46) + 6 * tinted,
    } | spec.model_dump(exclude_none=True)
    power = drawn["power_dioptres"]
    front_dioptres = max(float(np.clip(5.5 + 0.55 * power + rng.normal(0, 1), 2, 8)), power + 0.8)
    half_sizes = np.array([drawn["lens_width_mm"], drawn["lens_height_mm"]]) / 2
    bridge_mm, drop_mm, squareness = rng.uniform(15, 21), rng.uniform(1, 5), rng.uniform(2.2, 4.8)
    points = head.points_mm
    front_z = min(points["left_cornea"][2] - rng.uniform(15, 19), points["left_brow"][2] - 7)
    warmth = rng.uniform(0.1, 0.36)
    glass = Glass(
        temperature_c=float(air.surface_c(warmth)),
        emissivity=rng.uniform(0.89, 0.97),
        grain_k=0.1,
        nearer_k=rng.uniform(0.08, 0.18) * (air.core_c - air.temperature_c),
    )

    lenses, paths, inner_ends = [], [], []
    radius_mm = rng.uniform(*_FRAME_RADII_MM[drawn["frame"]])
    for side, sign in zip(SIDES, (-1, 1), strict=True):
        x, y, _ = points[f"{side}_cornea"]
        lens = SpectacleLens(
            rig_from_lens=Transform.from_angles(
                (-sign * drawn["wrap_deg"], drawn["tilt_deg"], 0), (x, y + 2, front_z)
            ),
            front_radius_mm=1000 * (index - 1) / front_dioptres,
            rear_radius_mm=1000 * (index - 1) / (front_dioptres - power),
            thickness_mm=2 + 0.7 * max(power, 0),
            index=index,
            reflectance=drawn["surface_reflectance"],
            tint_transmission=drawn["tint_transmission"],
            outline_centre_mm=np.array([sign * (bridge_mm / 2 + half_sizes[0]) - x, drop_mm - 2]),
            half_sizes_mm=half_sizes,
            squareness=squareness,
            material=replace(glass, nose_side=-sign),
        )
        outline = lens.outline_mm()
        inner, hinge = outline[[30, 18]] if side == "right" else outline[[18, 30]]
        temple_x = sign * max(abs(points[f"{side}_temple"][0]) + 3, abs(hinge[0]) + 2)
        ear = points[f"{side}_ear_top"] + (-sign * 6, 0, 0)
        arm = np.array(
            [hinge, (temple_x, hinge[1], hinge[2] + 8), ((temple_x + ear[0]) / 2 + sign * 3, -4, 40), ear]
        )
        paths.append(arm)
        if drawn["frame"] != "rimless":
            paths.append(outline)
        lenses.append(lens)
        inner_ends.append(inner)
    over_nose = np.mean(inner_ends, 0) - (0, 4, 0)
    over_nose[2] = min(over_nose[2], points["nose_bridge"][2] - radius_mm)
    paths.append(np.array([inner_ends[0], over_nose, inner_ends[1]]))

    is_polished = drawn["frame"] != "plastic" and rng.random() < 0.4  # most metal is lacquered
    frame = wire_part(
        paths,
        radius_mm,
        reflectance=0.03 + 0.4 * rng.random() ** 2,  # most are dark
        temperature_c=float(air.surface_c(warmth + rng.uniform(0, 0.15))),
        gloss=0.5 if is_polished else 0.04,
        shininess=200,
        emissivity=0.5 if is_polished else 0.96,
    )
    return frame, lenses

"""Spectacles: a frame of tubes, and lenses as pairs of spherical surfaces that rays are traced through."""

from dataclasses import dataclass, replace

import numpy as np

from eyeshine.hardware.geometry import Transform, unit
from eyeshine.hardware.support.arrays import Array
from eyeshine.twin.people.head.shape import Head
from eyeshine.twin.people.head.template import SIDES
from eyeshine.twin.rendering.surfaces import Air, Material, Part
from eyeshine.twin.rendering.wires import wire_part
from eyeshine.twin.scene import Eyewear

INDICES = (1.5, 1.6, 1.67)
COATED_REFLECTANCE = (0.05, 0.20)  # coatings made for visible light reflect more in NIR (range assumed)
_FRAME_RADII_MM = {"plastic": (1.4, 3.0), "metal": (0.5, 1.0), "rimless": (0.5, 0.8)}
_LEAST_CURVATURE_PER_MM = 1 / 2000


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
        """Where a point behind the lens seems to be."""
        aim = point_mm
        for _ in range(3):
            ray = unit(aim - camera_mm)[None]
            distance, normal = self.enter(camera_mm, ray)
            if not distance[0] < np.linalg.norm(point_mm - camera_mm):
                return point_mm
            (start,), (onward,) = self.refract(camera_mm + distance * ray, ray, normal)
            aim = aim + point_mm - (start + (point_mm - start) @ onward * onward)
        return aim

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
        "frame": rng.choice(list(_FRAME_RADII_MM), p=(0.5, 0.38, 0.12)),
        "lens_width_mm": rng.uniform(46, 56) + 3 * tinted,
        "lens_height_mm": rng.uniform(28, 44) + 6 * tinted,
    } | spec.model_dump(exclude_none=True)
    power = drawn["power_dioptres"]
    front_dioptres = max(float(np.clip(5.5 + 0.55 * power + rng.normal(0, 1), 2, 8)), power + 0.8)
    half_sizes = np.array([drawn["lens_width_mm"], drawn["lens_height_mm"]]) / 2
    bridge_mm, drop_mm, squareness = rng.uniform(15, 21), rng.uniform(1, 5), rng.uniform(2.1, 4.5)
    points = head.points_mm
    front_z = min(points["left_cornea"][2] - rng.uniform(15, 19), points["left_brow"][2] - 7)
    warmth = rng.uniform(0.1, 0.36)
    glass = Material(
        temperature_c=float(air.surface_c(warmth)), emissivity=rng.uniform(0.89, 0.97), grain_k=0.1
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
            material=glass,
        )
        outline = lens.outline_mm()
        inner, hinge = outline[[30, 18]] if side == "right" else outline[[18, 30]]
        temple_x = sign * max(abs(points[f"{side}_temple"][0]) + 5, abs(hinge[0]) + 2)
        ear = points[f"{side}_ear_top"] + (-sign * 6, 0, 0)
        arm = np.array(
            [hinge, (temple_x, hinge[1], hinge[2] + 8), ((temple_x + ear[0]) / 2 + sign * 3, -4, 40), ear]
        )
        paths.append(arm)
        if drawn["frame"] != "rimless":
            paths.append(outline)
        lenses.append(lens)
        inner_ends.append(inner)
    over_nose = np.mean(inner_ends, 0) - (0, 2, 0)
    over_nose[2] = min(over_nose[2], points["nose_bridge"][2] - radius_mm)
    paths.append(np.array([inner_ends[0], over_nose, inner_ends[1]]))

    metal = drawn["frame"] != "plastic"
    frame = wire_part(
        paths,
        radius_mm,
        reflectance=0.03 + 0.42 * rng.random() ** 2.5,  # most are dark
        temperature_c=float(air.surface_c(warmth + rng.uniform(0, 0.15))),
        gloss=0.5 if metal else 0.05,
        shininess=80,
        emissivity=0.5 if metal else 0.96,
    )
    return frame, lenses

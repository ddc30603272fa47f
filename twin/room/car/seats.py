"""Seats and belts. Places 0 to 3 are the driver's, the one beside it, and the two behind."""

import numpy as np

from eyeshine.hardware.geometry import Transform, unit
from eyeshine.hardware.rig.car import EYES_MM, MIDDLE_X_MM, DriverSide, outboard
from eyeshine.hardware.support.arrays import Array
from eyeshine.twin.people.motion.aiming import NECK_PIVOT_MM
from eyeshine.twin.people.person import Person
from eyeshine.twin.rendering import shapes
from eyeshine.twin.rendering.renderers import RayCaster
from eyeshine.twin.rendering.scenery import Trim
from eyeshine.twin.rendering.surfaces import Material, Part
from eyeshine.twin.scene import Subject

PLACES = 4
MEDIAN_STATURE_MM = 1690.0
TRUNK_DEG = (0.0, -14.0, 0.0)
HABIT_SD_MM = (14.0, 14.0, 22.0)  # between people of one stature
_FROM_DRIVER_MM = np.array([(0, 0, 0), (2 * MIDDLE_X_MM, 0, 30), (2 * MIDDLE_X_MM, -10, 880), (0, -10, 880)])
# A tall person sits lower and further back, as far as the roof and the wheel allow.
_MM_PER_MM_OF_STATURE, _SHIFTS_MM = np.array([0, -0.33, 0.55]), ((-50, -75, -130), (50, 130, 200))
_SEAT_DAYLIGHT = 0.13
_BELT_HALF_MM, _BELT_LIFT_MM = 24.0, 5.0
_AFAR_MM = 20_000.0  # rays from so far ahead are as good as parallel, and need no tree


def seated_origin_mm(
    subject: Subject, place: int, side: DriverSide, stature_mm: float, habit_mm: Array
) -> Array:
    """Of the head at rest. The keys that the subject gives come first."""
    shift_mm = np.clip(_MM_PER_MM_OF_STATURE * (stature_mm - MEDIAN_STATURE_MM) + habit_mm, *_SHIFTS_MM)
    facing = Transform.from_angles((subject.yaw_deg, subject.pitch_deg, subject.roll_deg))
    origin_mm = (EYES_MM + _FROM_DRIVER_MM[place] + shift_mm) * (outboard(side), 1, 1)
    origin_mm += NECK_PIVOT_MM - facing.apply(NECK_PIVOT_MM)  # the head turns, and the neck stays
    given = (
        subject.x_mm,
        subject.y_mm,
        subject.distance_mm if "distance_mm" in subject.model_fields_set else None,
    )
    return np.array([own if mm is None else mm for own, mm in zip(origin_mm, given, strict=True)])


def empty_seat_pose(place: int, side: DriverSide) -> Transform:
    """That of the body which would sit in it."""
    trunk = Transform.from_angles(TRUNK_DEG)
    origin_mm = seated_origin_mm(Subject(), place, side, MEDIAN_STATURE_MM, np.zeros(3))
    return Transform(trunk.rotation, origin_mm + NECK_PIVOT_MM - trunk.apply(NECK_PIVOT_MM))


def seats(bodies: list[Transform], air_c: float, rng: np.random.Generator) -> Part:
    """One behind each resting body."""
    width_mm, height_mm, drop_mm = rng.uniform((105, 80, 20), (140, 115, 70))
    pieces = [
        (shapes.box((width_mm, height_mm, 52)), (0, drop_mm, 275)),
        (shapes.box((245, 345, 55)), (0, 565, 285)),
        (shapes.box((250, 60, 270)), (0, 935, 20)),
        *((shapes.ellipsoid((52, 290, 100)), (x, 600, 235)) for x in (-235, 235)),
        *((shapes.box((6, 70, 6)), (x, 180, 285)) for x in (-60, 60)),
    ]
    vertices_mm, triangles = shapes.joined([(own + at, faces) for (own, faces), at in pieces])
    is_leather = rng.random() < 0.5
    cover = Trim(
        rng.uniform(0.03, 0.15) if is_leather or rng.random() < 0.4 else rng.uniform(0.25, 0.6),
        air_c + rng.uniform(0, 4),
        gloss=0.02 * is_leather,
        shininess=15,
        grain_mm=(60, 60),
        grain_contrast=0.04,
    )
    return cover.on(*shapes.joined([(body.apply(vertices_mm), triangles) for body in bodies]), _SEAT_DAYLIGHT)


class Belt:
    """From a guide on the pillar, over the outer shoulder, to the inner hip."""

    def __init__(self, person: Person, guide_mm: Array, outward: int, material: Material) -> None:
        self._guide_mm, self._material, scale = guide_mm, material, person.traits.body_scale
        across = np.linspace((125, 150 + 50 * scale), (-140, 150 + 560 * scale), 16) * (outward, 1)
        side = unit(np.array([across[-1, 1] - across[0, 1], across[0, 0] - across[-1, 0]])) * _BELT_HALF_MM
        places_mm = np.stack([across - side, across, across + side], 1)
        body = RayCaster(person.skin.rest_mm, person.head.triangles)
        rays = unit(np.pad(places_mm.reshape(-1, 2), ((0, 0), (0, 1)), constant_values=_AFAR_MM))
        depths_mm = np.minimum(
            body.distances_mm(np.array([0, 0, -_AFAR_MM]), rays) * rays[:, 2] - _AFAR_MM, 70
        )
        front_mm = depths_mm.reshape(-1, 3).min(1)
        for _ in range(20):  # it is taut, and spans the hollows
            front_mm[1:-1] = np.minimum(front_mm[1:-1], (front_mm[:-2] + front_mm[2:]) / 2)
        self._worn_mm = np.dstack([places_mm, np.repeat(front_mm[:, None] - _BELT_LIFT_MM, 3, 1)])
        over_shoulder_mm = self._worn_mm[0] + (15 * outward, -45, 0)
        over_shoulder_mm[:, 2] = 100
        self._worn_mm = np.concatenate([over_shoulder_mm[None], self._worn_mm])

    def on(self, rig_from_body: Transform) -> Part:
        worn_mm = rig_from_body.apply(self._worn_mm)
        guide_mm = self._guide_mm + np.outer((-1, 0, 1), worn_mm[0, 2] - worn_mm[0, 1])
        free_mm = np.linspace(guide_mm, worn_mm[0], 4, endpoint=False)
        return Part.of(*shapes.sheet(np.concatenate([free_mm, worn_mm])), self._material)

"""A car with people in it."""

from dataclasses import replace
from functools import partial

import numpy as np

from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.rig.car import MIDDLE_X_MM, outboard
from eyeshine.hardware.rig.description import Rig
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.randomness import random_stream
from eyeshine.twin import noise
from eyeshine.twin.environment import Environment
from eyeshine.twin.people.hands import SIGNS, HandPose
from eyeshine.twin.people.motion.channel import Channel
from eyeshine.twin.people.person import Person, Posed
from eyeshine.twin.people.posture import Seating
from eyeshine.twin.rendering.scenery import Backdrop
from eyeshine.twin.rendering.surfaces import Material, Part
from eyeshine.twin.room.car.cabin import cabin_parts
from eyeshine.twin.room.car.seats import HABIT_SD_MM, PLACES, Belt, empty_seat_pose, seated_origin_mm, seats
from eyeshine.twin.room.car.wheel import Wheel
from eyeshine.twin.room.wall import Wall
from eyeshine.twin.script import written_steps

WINDOWS_PASS = 0.7  # of the NIR outside; solar glass passes less
LUX_AT_EYES = 0.25  # of that outside
_APERTURE_MM = 45.0  # the trim is cut away this far round a camera or a light that is mounted in it
_OUTSIDE_MM, _PANORAMA_PX = 10_000.0, 256


class Car:
    def __init__(self, environment: Environment, rig: Rig, seed: int) -> None:
        self._environment, self._rig, self._rng = environment, rig, partial(random_stream, seed, "car")
        self._side, self._wheel = environment.side_for(rig), Wheel(environment.air_c, self._rng("wheel"))
        self._bodies = [empty_seat_pose(place, self._side) for place in range(PLACES)]
        self._belts: list[Belt] = []
        self._steering: Channel | None = None  # if the wheel ever turns; otherwise it is of the backdrop

    @property
    def outside(self) -> Wall:
        """Glass is opaque to a thermal camera, which sees it at the air's temperature."""
        blank = np.zeros((2, 2), np.float32)
        return Wall(_OUTSIDE_MM, blank, blank + np.float32(self._environment.air_c))

    def origin_mm(self, person: Person, place: int) -> Array:
        habit_mm = self._rng("habit", place).normal(0, HABIT_SD_MM)
        return seated_origin_mm(person.subject, place, self._side, person.traits.stature_mm, habit_mm)

    def seat(self, person: Person, place: int, origin_mm: Array) -> Seating:
        """Moves that seat up to a person, and belts them in. They come in the world's order."""
        body = self._bodies[place] = Transform(translation_mm=origin_mm) @ person.movement.resting_body
        outward, rng = outboard(self._side) * (1 if place in (0, 3) else -1), self._rng("belt")
        guide_mm = np.array([outboard(self._side) * MIDDLE_X_MM + outward * 605, -5, 950 + 850 * (place > 1)])
        webbing = Material(
            rng.choice([rng.uniform(0.04, 0.12), rng.uniform(0.35, 0.65)]), self._environment.air_c + 2
        )
        self._belts.append(Belt(person, guide_mm, outward, webbing))
        free_hand = int(outward < 0)
        if place:
            on_lap = [
                HandPose(
                    np.array([110.0 * sign, 690, -170]),
                    np.array([-0.3 * sign, 0, -1]),
                    np.array([0, 1.0, 0]),
                    0.3,
                )
                for sign in SIGNS
            ]
            return Seating(lambda time_s: [hand.moved(body) for hand in on_lap], free_hand)
        if (acting := person.movement.acting) and any(
            s.steer_deg for _, s in written_steps(person.subject.script)
        ):
            self._steering = acting.steer_deg
        return Seating(lambda time_s: self._wheel.hands(self._wheel_deg(time_s)), free_hand)

    def backdrop(self) -> Backdrop:
        """Once everybody is seated."""
        air_c, mirror = self._environment.air_c, Transform(np.diag([outboard(self._side), 1.0, 1.0]))
        parts = [part.moved(mirror) for part in cabin_parts(air_c, self._rng("cabin"))]
        mounts_mm = [camera.centre_mm for camera in self._rig.calibration.cameras.values()]
        mounts_mm += [each.centre_mm for own in self._rig.emitters.values() for each in own]
        parts = [_with_apertures(part, np.array(mounts_mm)) for part in parts]
        parts += [] if self._steering else [self._wheel.turned(self._wheel_deg(0.0))]
        return Backdrop(
            [*parts, seats(self._bodies, air_c, self._rng("seats"))], _panorama(self._rng("outside"))
        )

    def moving_parts(self, time_s: float, people: list[Posed]) -> list[Part]:
        belts = (belt.on(person.rig_from_body) for belt, person in zip(self._belts, people, strict=True))
        return [*belts, *([self._wheel.turned(self._wheel_deg(time_s))] if self._steering else [])]

    def _wheel_deg(self, time_s: float) -> float:
        return self._environment.wheel_deg + (float(self._steering.at(time_s)[0]) if self._steering else 0.0)


def _with_apertures(part: Part, mounts_mm: Array) -> Part:
    gaps_mm = np.linalg.norm(part.vertices_mm[part.triangles].mean(1) - mounts_mm[:, None], axis=2)
    return replace(part, triangles=part.triangles[gaps_mm.min(0) > _APERTURE_MM])


def _panorama(rng: np.random.Generator) -> Array:
    """Sky, trees and road. Leaves are bright in NIR and a clear sky is dark."""
    elevations_deg = np.linspace(90, -90, _PANORAMA_PX, dtype=np.float32)[:, None]
    tops_deg = rng.uniform(2, 14) + 5 * noise.patch(rng, _PANORAMA_PX, 3, 3)[0]
    trees = rng.uniform(0.1, 0.35) * np.maximum(1 + 0.35 * noise.patch(rng, _PANORAMA_PX, 1.2, 1.2), 0.2)
    land = np.where(elevations_deg > -2, trees, rng.uniform(0.06, 0.15))
    return np.where(elevations_deg > tops_deg, rng.uniform(0.05, 0.35), land).astype(np.float32)

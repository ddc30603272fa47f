"""A scene made real: its people and room at any moment, and the radiance that reaches each camera."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Protocol

import numpy as np

from eyeshine.hardware.camera import Camera
from eyeshine.hardware.face.landmarks import FACE_CENTRE_MM
from eyeshine.hardware.geometry import unit
from eyeshine.hardware.rig.description import Rig
from eyeshine.hardware.rig.irradiance import Irradiance, worst_irradiance
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.randomness import random_stream
from eyeshine.hardware.zones import Zone, ZoneMap
from eyeshine.twin.calibration_error import true_calibration
from eyeshine.twin.people.assembly import draw_person, with_posture, with_pupils_following
from eyeshine.twin.people.motion.movement import Placing
from eyeshine.twin.people.person import Person, Posed
from eyeshine.twin.people.placement import place
from eyeshine.twin.rendering.defocus import defocused
from eyeshine.twin.rendering.exposure_moments import even_shares, moment_count, rolling_moments, row_delays_s
from eyeshine.twin.rendering.lamps import Lamp, ambient_lamps
from eyeshine.twin.rendering.nir import nir_radiance
from eyeshine.twin.rendering.radiometric import black_body_parts
from eyeshine.twin.rendering.renderers import RendererName
from eyeshine.twin.rendering.scenery import Scenery
from eyeshine.twin.rendering.snapshot import Snapshot
from eyeshine.twin.rendering.surfaces import Part
from eyeshine.twin.rendering.thermal import thermal_radiance
from eyeshine.twin.room.car.car import LUX_AT_EYES, WINDOWS_PASS, Car
from eyeshine.twin.room.car.seats import TRUNK_DEG
from eyeshine.twin.room.clutter import build_bed, build_clutter
from eyeshine.twin.room.furnishing import furnished
from eyeshine.twin.room.lighting import Lighting
from eyeshine.twin.room.photograph import picture_of
from eyeshine.twin.room.props import build_props
from eyeshine.twin.room.wall import Wall, build_wall, with_heat_patterns, with_pictures
from eyeshine.twin.scene import Scene, Stream, Subject
from eyeshine.twin.script import events_of

_EMPTY_ROOM_DEPTH_MM = 1500.0
_HEAD_REACH_MM = 170.0
TIME_DIGITS = 7  # times that agree to this many decimals give the very same image


class Radiance(Protocol):
    """What the cameras ask of a world. A cache or other processes may answer in its place."""

    def nir_radiance(
        self, name: str, lights: tuple[str, ...], has_room_light: bool, start_s: float, end_s: float
    ) -> Array: ...

    def thermal_radiance(self, name: str, time_s: float) -> Array: ...


class World:
    def __init__(
        self,
        scene: Scene,
        rig: Rig,
        seed: int,
        renderer: RendererName = "raycast",
        stream: Stream = "evaluation",
        props: Sequence[Part] = (),
    ) -> None:
        self.scene, self.rig, self.seed, self.renderer = scene, rig, seed, renderer
        self.cameras = true_calibration(rig)
        environment, cameras = scene.environment, list(self.cameras.cameras.values())
        self._car = Car(environment, rig, seed) if environment.place == "car" else None
        self._lighting, zones = Lighting(environment), environment.true_zones(rig)
        self.zones = ZoneMap(zones)
        everyone = [self._drawn(index, subject, stream) for index, subject in enumerate(scene.subjects)]
        if self._car:
            places_mm = [self._car.origin_mm(person, index) for index, person in enumerate(everyone)]
        else:
            places_mm = place(everyone, cameras, self.rng("placement"))
        living = [index for index, person in enumerate(everyone) if person.subject.shown_as == "person"]
        self.people = [self._placed(everyone[index], index, places_mm[index], zones) for index in living]
        self._positions_mm = [places_mm[index] for index in living]
        self.events = [
            each for at, person in enumerate(self.people) for each in events_of(person.subject.script, at)
        ]
        self.wall = self._car.outside if self._car else self._wall_behind(everyone)
        self.things = [*props, *self._things_round(everyone, places_mm)]
        self.scenery = Scenery(
            build_props(environment.props, environment.air_c), self._car.backdrop() if self._car else None
        )
        self.lamps = {name: list(map(Lamp.of, emitters)) for name, emitters in rig.emitters.items()}
        self._floor_slope = max(_floor_slope(camera, self.wall.distance_mm) for camera in cameras)
        self.is_still = not self._lighting.changes and all(person.movement.is_still for person in self.people)
        self._snapshots: dict[float, Snapshot] = {}
        self._still_images: dict[tuple[str, object], Array] = {}

    def rng(self, *purpose: int | str) -> np.random.Generator:
        return random_stream(self.seed, *purpose)

    def _drawn(self, index: int, subject: Subject, stream: Stream) -> Person:
        environment, at_eyes = self.scene.environment, LUX_AT_EYES if self._car else 1.0
        inside = environment.model_copy(update={"ambient_lux": at_eyes * environment.ambient_lux})
        seed = int(self.rng("subject", index).integers(2**63))
        person = draw_person(subject, inside, self.rig.wavelength_nm, stream, seed)
        if not self._lighting.changes:
            return person
        return with_pupils_following(
            person,
            inside.ambient_lux,
            lambda time_s: [at_eyes * lux for lux in self._lighting.recent_lux(time_s)],
        )

    def _placed(self, person: Person, index: int, origin_mm: Array, zones: dict[str, Zone]) -> Person:
        person = replace(
            person, movement=person.movement.on(Placing(origin_mm, zones, TRUNK_DEG if self._car else None))
        )
        seating = self._car.seat(person, index, origin_mm) if self._car else None
        return with_posture(person, seating, self.scene.environment.air_c)

    def _wall_behind(self, everyone: list[Person]) -> Wall:
        environment = self.scene.environment
        farthest_mm = max((person.movement.farthest_mm for person in everyone), default=_EMPTY_ROOM_DEPTH_MM)
        wall = build_wall(farthest_mm, environment.air_c, self.rng("wall"), environment.wall_gap_mm)
        wall = with_heat_patterns(wall, environment.clutter, environment.air_c, self.rng("wall", "heat"))
        wall = furnished(wall, environment, self.rng("wall", "furniture"))
        return with_pictures(wall, environment.clutter, self.rng("wall", "pictures"))

    def _things_round(self, everyone: list[Person], places_mm: list[Array]) -> Iterator[Part]:
        air_c, clutter = self.scene.environment.air_c, self.scene.environment.clutter
        if self.rig.black_body:
            yield from black_body_parts(self.rig.black_body, air_c)
        for index, (person, at) in enumerate(zip(everyone, places_mm, strict=True)):
            if person.subject.shown_as != "person":
                yield picture_of(person, at, self.wall, air_c, self.renderer, self.rng("picture", index))
            elif person.subject.in_bed:
                yield from build_bed(person.movement.poses(0.0)[0], at, air_c, self.rng("bed", index))
        main = self.cameras[self.cameras.main]
        viewers = sorted(self.cameras.cameras.values(), key=lambda camera: camera is not main)
        yield from build_clutter(clutter, self.wall, viewers, places_mm, air_c, self.rng("clutter"))

    def things_at(self, time_s: float, people: list[Posed]) -> list[Part]:
        return [*self.things, *(self._car.moving_parts(time_s, people) if self._car else ())]

    def room_lamps(self, camera: str, time_s: float = 0.0) -> list[Lamp]:
        sensor, passed = self.rig.cameras[camera].sensor, WINDOWS_PASS if self._car else 1.0
        return [
            lamp.dimmed(share * passed, ambient.shadows_mm)
            for share, ambient in self._lighting.at(time_s)
            for lamp in ambient_lamps(ambient.keys, sensor, self.rig.wavelength_nm, self.rng("ambient"))
        ]

    def lamps_on(self, camera: str, lights: Sequence[str], time_s: float = 0.0) -> list[Lamp]:
        """Those of some lights, and the room's."""
        return [*(lamp for light in lights for lamp in self.lamps[light]), *self.room_lamps(camera, time_s)]

    def room_light_share(self, point_mm: Array) -> float:
        """Of the light that falls on a surface that faces the rig, in the first NIR frame."""
        source = next(iter(self.rig.schedule.sources.values()))
        if source.band != "nir":
            return 0.0
        room, whole = (
            sum(
                lamp.irradiance_w_per_m2(point_mm) * max(lamp.axis[2], 0) + lamp.fill_w_per_m2
                for lamp in lamps
            )
            for lamps in (self.room_lamps(source.camera), self.lamps_on(source.camera, source.lights))
        )
        return float(room / (whole + 1e-12))

    @cached_property
    def irradiance(self) -> Irradiance:
        return worst_irradiance(self.rig)

    def posed_one(self, subject: int, time_s: float) -> Posed:
        return self.people[subject].at(time_s, self._positions_mm[subject])

    def posed(self, time_s: float) -> list[Posed]:
        return [self.posed_one(subject, time_s) for subject in range(len(self.people))]

    def at(self, time_s: float) -> Snapshot:
        time_s = 0.0 if self.is_still else round(time_s, 4)
        if (snapshot := self._snapshots.get(time_s)) is None:
            people = self.posed(time_s)
            things = self.things_at(time_s, people)
            snapshot = Snapshot(people, things, self.wall, self.renderer, self._floor_slope, self.scenery)
            self._snapshots = {time_s: snapshot}
        return snapshot

    def nir_radiance(
        self, name: str, lights: tuple[str, ...], has_room_light: bool, start_s: float, end_s: float
    ) -> Array:
        """The mean radiance from some lights, over the exposure of a camera's middle row."""
        camera, start_s, end_s = self.cameras[name], *(round(float(t), TIME_DIGITS) for t in (start_s, end_s))
        lamps = [lamp for light in lights for lamp in self.lamps[light]]
        lamps += self.room_lamps(name, (start_s + end_s) / 2) if has_room_light else []
        if not lamps:
            return np.zeros(camera.shape, np.float32)
        count = moment_count(end_s - start_s, self._speed_px_s(camera, start_s))
        times_s = start_s + (end_s - start_s) * even_shares(count)

        def render(now: Snapshot) -> Array:
            return defocused(nir_radiance(now, camera, lamps), now, camera, self.rig.cameras[name])

        return self._mean(name, (lights, has_room_light), times_s, render)

    def thermal_radiance(self, name: str, time_s: float) -> Array:
        """As a bolometer with a first-order lag holds it at a moment."""
        time_s = round(float(time_s), TIME_DIGITS)
        camera, lag_s = self.cameras[name], self.rig.cameras[name].sensor.time_constant_s
        ages = -np.log(even_shares(moment_count(2 * lag_s, self._speed_px_s(camera, time_s - lag_s))))
        times_s, air_c = time_s - lag_s * ages / ages.mean(), self.scene.environment.air_c
        return self._mean(name, None, times_s, lambda now: thermal_radiance(now, camera, air_c))

    def row_delay_s(self, name: str, subject: int, time_s: float) -> float:
        """How long after a frame's time a rolling shutter exposes the middle of a subject's face."""
        if not (readout_s := self.rig.cameras[name].rolling_s):
            return 0.0
        camera = self.cameras[name]
        row = camera.project(self._face_centre_mm(subject, time_s))[1]
        return float(readout_s * (np.clip(row / camera.height_px, 0, 1) - 0.5))

    def _face_centre_mm(self, subject: int, time_s: float) -> Array:
        return self._positions_mm[subject] + self.people[subject].movement.poses(time_s)[0].apply(
            FACE_CENTRE_MM
        )

    def _speed_px_s(self, camera: Camera, time_s: float) -> float:
        depths_mm = (max(float(np.linalg.norm(at - camera.centre_mm)), 100.0) for at in self._positions_mm)
        speeds = (p.movement.speed_mm_s(time_s) / mm for p, mm in zip(self.people, depths_mm, strict=True))
        return max(speeds, default=0.0) * camera.fx_px

    def _mean(self, name: str, light: object, times_s: Array, render: Callable[[Snapshot], Array]) -> Array:
        if self.is_still:
            if (name, light) not in self._still_images:
                self._still_images[name, light] = render(self.at(0.0))
            return self._still_images[name, light]
        camera, readout_s = self.cameras[name], self.rig.cameras[name].rolling_s
        if not readout_s or not self.people:
            return np.mean([render(self.at(float(time_s))) for time_s in times_s], axis=0)
        rows = self._rows_with_people(camera, float(times_s.mean()))
        delays_s = row_delays_s(camera.height_px, readout_s)
        image = np.zeros(camera.shape, np.float32)
        for time_s, weights in zip(
            *rolling_moments(times_s, delays_s, rows, self._speed_px_s(camera, times_s[0])), strict=True
        ):
            image += weights.astype(np.float32)[:, None] * render(self.at(float(time_s)))
        return image

    def _rows_with_people(self, camera: Camera, time_s: float) -> slice:
        down_mm = _HEAD_REACH_MM * camera.camera_from_rig.rotation[1]
        centres_mm = np.array([self._face_centre_mm(subject, time_s) for subject in range(len(self.people))])
        rows = np.nan_to_num(camera.project([centres_mm - down_mm, centres_mm + down_mm])[..., 1])
        top = int(np.clip(rows.min(), 0, camera.height_px - 2))
        return slice(top, int(np.clip(rows.max(), top + 2, camera.height_px)))


def _floor_slope(camera: Camera, wall_mm: float) -> float:
    """The steepest y over z that a camera sees, from 250 mm on. What lies below need not be rendered."""
    height, width = camera.shape
    rays = unit(camera.rays([[x, y] for x in (0, width / 2, width) for y in (0, height / 2, height)]))
    if rays[:, 2].min() < 0.3:
        return np.inf
    (_, y_mm, z_mm), depths_mm = camera.centre_mm, np.array([[max(camera.centre_mm[2], 250.0)], [wall_mm]])
    return max(float(((y_mm + rays[:, 1] / rays[:, 2] * (depths_mm - z_mm)) / depths_mm).max()), 0.1)

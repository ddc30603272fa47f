"""A scene made real: its people and room at any moment, and the radiance that reaches each camera."""

from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np

from eyeshine.hardware.calibration import CAMERAS
from eyeshine.hardware.camera import Camera
from eyeshine.hardware.devices import LIGHTINGS, Lighting
from eyeshine.hardware.support.arrays import Array
from eyeshine.twin import noise
from eyeshine.twin.people.person import Person, Posed
from eyeshine.twin.picture import picture_of
from eyeshine.twin.placement import place
from eyeshine.twin.rendering.lamps import Lamp, ambient_lamps, flash_lamps
from eyeshine.twin.rendering.nir import nir_radiance
from eyeshine.twin.rendering.renderers import RendererName
from eyeshine.twin.rendering.snapshot import Snapshot
from eyeshine.twin.rendering.surfaces import Part
from eyeshine.twin.rendering.thermal import thermal_radiance
from eyeshine.twin.rig import Rig
from eyeshine.twin.room import build_clutter, build_wall, with_heat_patterns, with_pictures
from eyeshine.twin.scene import Scene, Stream

Light = Lighting | Literal["ambient"]

MAX_MOMENTS = 6  # averaged within one exposure
MOMENT_SPACING_PX = 1.5  # movement between them, which the lens's blur hides
_EMPTY_ROOM_DEPTH_MM = 1500.0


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
        environment, cameras = scene.environment, rig.cameras
        everyone = [
            Person(
                subject,
                environment,
                rig.lamps.wavelength_nm,
                stream,
                int(self.rng("subject", i).integers(2**63)),
            )
            for i, subject in enumerate(scene.subjects)
        ]
        places_mm = place(everyone, [cameras[name] for name in rig.camera_names], self.rng("placement"))
        self.people = [person for person in everyone if person.subject.shown_as == "person"]
        self._positions_mm = [places_mm[everyone.index(person)] for person in self.people]
        farthest_mm = max((subject.distance_mm for subject in scene.subjects), default=_EMPTY_ROOM_DEPTH_MM)
        wall = build_wall(farthest_mm, environment.air_c, self.rng("wall"))
        self.wall = with_heat_patterns(wall, environment.clutter, environment.air_c, self.rng("wall", "heat"))
        self.wall = with_pictures(self.wall, environment.clutter, self.rng("wall", "pictures"))
        pictures = [
            picture_of(person, at, self.wall, environment.air_c, renderer, self.rng("picture", index))
            for index, (person, at) in enumerate(zip(everyone, places_mm, strict=True))
            if person not in self.people
        ]
        self.things = [*props, *pictures] + build_clutter(
            environment.clutter,
            self.wall,
            cameras.thermal,
            places_mm,
            environment.air_c,
            self.rng("clutter"),
        )
        self.lamps: dict[Light, list[Lamp]] = {lighting: flash_lamps(rig, lighting) for lighting in LIGHTINGS}
        self.lamps["ambient"] = self._room_lamps = ambient_lamps(environment, rig, self.rng("ambient"))
        if rig.has_one_camera:  # its ring is never switched off
            self.lamps = {"face": [], "eye": [], "ambient": self.lamps["eye"] + self.lamps["ambient"]}
        corners = [
            cameras[name].rays([[0, cameras[name].height_px], cameras[name].shape[::-1]]) for name in CAMERAS
        ]
        self._floor_slope = max(float((rays[:, 1] / rays[:, 2]).max()) for rays in corners)
        self._is_still = all(person.movement.is_still for person in self.people)
        self._snapshots: dict[float, Snapshot] = {}
        self._still_images: dict[tuple[str, str], Array] = {}

    def rng(self, *purpose: int | str) -> np.random.Generator:
        return noise.stream(self.seed, *purpose)

    def room_light_share(self, point_mm: Array) -> float:
        """Of the light that falls on a surface that faces the rig, in a face-lit frame."""
        room, rig = (
            sum(lamp.irradiance_w_per_m2(point_mm) * lamp.axis[2] + lamp.fill_w_per_m2 for lamp in lamps)
            for lamps in (
                self._room_lamps,
                flash_lamps(self.rig, "eye" if self.rig.has_one_camera else "face"),
            )
        )
        return float(room / (room + rig + 1e-12))

    def posed(self, time_s: float) -> list[Posed]:
        return [person.at(time_s, at) for person, at in zip(self.people, self._positions_mm, strict=True)]

    def at(self, time_s: float) -> Snapshot:
        time_s = 0.0 if self._is_still else round(time_s, 4)
        if time_s not in self._snapshots:
            posed = self.posed(time_s)
            self._snapshots = {
                time_s: Snapshot(posed, self.things, self.wall, self.renderer, self._floor_slope)
            }
        return self._snapshots[time_s]

    def nir_radiance(self, camera: Camera, light: Light, start_s: float, end_s: float) -> Array:
        """The mean radiance from one light over an exposure."""
        times_s = start_s + (end_s - start_s) * self._moments(end_s - start_s, camera.fx_px)
        return self._mean(
            (repr(camera), light), times_s, lambda now: nir_radiance(now, camera, self.lamps[light])
        )

    def thermal_radiance(self, camera: Camera, time_s: float) -> Array:
        """As a bolometer with a first-order lag holds it at a moment."""
        lag_s = self.rig.thermal.time_constant_s
        ages = -np.log(self._moments(2 * lag_s, camera.fx_px))
        times_s = time_s - lag_s * ages / ages.mean()
        air_c = self.scene.environment.air_c
        return self._mean(
            (repr(camera), "thermal"), times_s, lambda now: thermal_radiance(now, camera, air_c)
        )

    def _moments(self, duration_s: float, focal_px: float) -> Array:
        """The middles of as many equal shares of an interval as its motion blur needs."""
        speeds = [person.movement.speed_mm_s / person.subject.distance_mm for person in self.people]
        count = int(
            np.clip(
                np.ceil(max(speeds, default=0) * duration_s * focal_px / MOMENT_SPACING_PX), 1, MAX_MOMENTS
            )
        )
        return (np.arange(count) + 0.5) / count

    def _mean(self, key: tuple[str, str], times_s: Array, render: Callable[[Snapshot], Array]) -> Array:
        if not self._is_still:
            return np.mean([render(self.at(float(time_s))) for time_s in times_s], axis=0)
        if key not in self._still_images:
            self._still_images[key] = render(self.at(0.0))
        return self._still_images[key]

"""A world that renders each image once, however many methods play it, and that can be interrupted."""

import copy
from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np

from eyeshine.hardware.capture import Capture
from eyeshine.hardware.capturing.device_log import Activity, DeviceLog
from eyeshine.hardware.support.arrays import Array
from eyeshine.scenarios.cases.scenario import Case
from eyeshine.scenarios.running.playing import captures_of
from eyeshine.twin.rendering.renderers import RendererName
from eyeshine.twin.world import World

_IMAGES_KEPT = 16  # in each band


class SharedWorld(World):
    def __init__(self, case: Case, renderer: RendererName, before_each_image: Callable[[], None]) -> None:
        """`before_each_image` may raise, to end work that is no longer wanted."""
        super().__init__(case.scene, case.rig, case.seed, renderer)
        self._before_each_image = before_each_image
        self._nir = lru_cache(_IMAGES_KEPT)(partial(World.nir_radiance, self))
        self._thermal = lru_cache(_IMAGES_KEPT)(partial(World.thermal_radiance, self))
        self.thermal_only_at_s: dict[str, float] | None = None  # by camera; other moments are left blank
        self.thermal_asked_s: dict[str, float] = {}  # each camera's latest

    def logged(self) -> tuple["SharedWorld", DeviceLog]:
        """The same world and images, for a set of devices of its own."""
        other = copy.copy(self)
        other.device_log, other.thermal_asked_s = (log := DeviceLog()), {}
        return other, log

    def nir_radiance(
        self, name: str, lights: tuple[str, ...], has_room_light: bool, start_s: float, end_s: float
    ) -> Array:
        self._before_each_image()
        return self._nir(name, lights, has_room_light, start_s, end_s)

    def thermal_radiance(self, name: str, time_s: float) -> Array:
        self._before_each_image()
        self.thermal_asked_s[name] = time_s
        if self.thermal_only_at_s is not None and self.thermal_only_at_s.get(name) != time_s:
            return np.zeros(self.cameras[name].shape, np.float32)
        return self._thermal(name, time_s)


def first_capture(case: Case, world: SharedWorld) -> tuple[Capture, Activity] | None:
    """The very frames that any pipeline gets if it asks for a flash, in about half the time.

    Most of the thermal frames that the sequencer reads only serve that choice, or show that the camera is not
    frozen. So it runs once with them all blank, to learn which it keeps, and once more with those alone.
    """
    if not case.rig.names("thermal") or all(person.movement.is_still for person in world.people):
        return _taken(case, world, None)[0]
    blank, kept_s = _taken(case, world, {})
    taken, _ = _taken(case, world, kept_s)
    if blank is None or taken is None:
        return None
    thermal = taken[0].in_band("thermal").items()
    return (
        None
        if any(np.array_equal(own.pixels, blank[0].frames[name].pixels) for name, own in thermal)
        else taken
    )


def _taken(
    case: Case, shared: SharedWorld, thermal_only_at_s: dict[str, float] | None
) -> tuple[tuple[Capture, Activity] | None, dict[str, float]]:
    world, log = shared.logged()
    world.thermal_only_at_s = thermal_only_at_s
    _, capture = next(captures_of(case, world, lambda *_: True))
    return (capture, log.activity(capture)) if isinstance(capture, Capture) else None, world.thermal_asked_s

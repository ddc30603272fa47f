"""Renders each image of a world once, however many methods play it, and can be interrupted."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

import numpy as np

from eyeshine.hardware.capture import Capture
from eyeshine.hardware.capturing.device_log import Activity, DeviceLog
from eyeshine.hardware.support.arrays import Array
from eyeshine.scenarios.running.twin_take import TwinTake
from eyeshine.twin.world import World

_IMAGES_KEPT = 16  # in each band


class SharedImages:
    def __init__(self, world: World, before_each_image: Callable[[], None]) -> None:
        """`before_each_image` may raise, to end work that is no longer wanted."""
        self._before_each_image = before_each_image
        self._nir = lru_cache(_IMAGES_KEPT)(world.nir_radiance)
        self._thermal = lru_cache(_IMAGES_KEPT)(world.thermal_radiance)

    def nir_radiance(
        self, name: str, lights: tuple[str, ...], has_room_light: bool, start_s: float, end_s: float
    ) -> Array:
        self._before_each_image()
        return self._nir(name, lights, has_room_light, start_s, end_s)

    def thermal_radiance(self, name: str, time_s: float) -> Array:
        self._before_each_image()
        return self._thermal(name, time_s)


class _FewThermalImages:
    """Each thermal camera's image is blank at any moment but one."""

    def __init__(self, take: TwinTake, only_at_s: dict[str, float]) -> None:
        self._images = take.radiance or take.world
        self._cameras = take.world.cameras
        self._only_at_s = only_at_s
        self.nir_radiance = self._images.nir_radiance
        self.asked_s = dict[str, float]()  # each camera's latest

    def thermal_radiance(self, name: str, time_s: float) -> Array:
        self.asked_s[name] = time_s
        is_wanted = self._only_at_s.get(name) == time_s
        if is_wanted:
            return self._images.thermal_radiance(name, time_s)
        return np.zeros(self._cameras[name].shape, np.float32)


def first_capture(take: TwinTake) -> tuple[Capture, Activity] | None:
    """The very frames that any pipeline gets if it asks for a flash, in about half the time.

    Most of the thermal frames that the sequencer reads only serve that choice, or show that the camera is not
    frozen. So it runs once with them all blank, to learn which it keeps, and once more with those alone.
    """
    if not take.case.rig.names("thermal") or take.world.is_still:
        return _taken(take)
    blank = _taken(replace(take, radiance=(rehearsal := _FewThermalImages(take, {}))))
    taken = _taken(replace(take, radiance=_FewThermalImages(take, rehearsal.asked_s)))
    if blank is None or taken is None:
        return None
    thermal = taken[0].in_band("thermal").items()
    is_blank = any(np.array_equal(own.pixels, blank[0].frames[name].pixels) for name, own in thermal)
    return None if is_blank else taken


def _taken(take: TwinTake) -> tuple[Capture, Activity] | None:
    capture = next(replace(take, log=(log := DeviceLog())).arrivals(lambda *_: True)).capture
    return (capture, log.activity(capture)) if capture else None

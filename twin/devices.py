"""Simulated devices on a virtual clock. A camera collects whatever light is really on while it exposes."""

import numpy as np

from eyeshine.hardware.capture import Frame
from eyeshine.hardware.devices import LIGHTINGS, Devices, Lighting, OneCamera
from eyeshine.twin.rendering.sensors import Bolometer, Ccd
from eyeshine.twin.rendering.thermal import band_radiance
from eyeshine.twin.rig import TRANSFER_S, Relays
from eyeshine.twin.world import Light, World

START_S = -0.11  # so that the first flash falls near time zero, when a scene's stated poses hold
COMMAND_S = 0.001  # for one USB transfer (assumed)
_HISTORY_S = 2.0


class VirtualClock:
    def __init__(self, start_s: float = START_S) -> None:
        self._now_s = start_s

    def now_s(self) -> float:
        return self._now_s

    def sleep(self, duration_s: float) -> None:
        self._now_s += duration_s

    def wait_until(self, time_s: float) -> None:
        self._now_s = max(self._now_s, time_s)


class TwinLights:
    def __init__(self, relays: Relays, clock: VirtualClock, rng: np.random.Generator) -> None:
        self._relays, self._clock, self._rng = relays, clock, rng
        self._commanded = dict.fromkeys(LIGHTINGS, False)
        self._spells_s: dict[Lighting, list[tuple[float, float]]] = {lighting: [] for lighting in LIGHTINGS}

    def arm(self) -> None:
        """The twin's relays are never unplugged."""

    def switch(self, lighting: Lighting, on: bool) -> None:
        self._clock.sleep(COMMAND_S)
        relays, now_s = self._relays, self._clock.now_s()
        lighting = LIGHTINGS[LIGHTINGS.index(lighting) ^ relays.swapped]
        if on == self._commanded[lighting]:
            return
        self._commanded[lighting] = on
        delay_s = (relays.delay_s if on else relays.release_s) + relays.jitter_s * self._rng.uniform(-1, 1)
        moves_s = now_s + max(delay_s, 0.0)
        spells = [spell for spell in self._spells_s[lighting] if spell[1] > now_s - _HISTORY_S]
        spells = [(start, min(end, moves_s)) for start, end in spells if start < moves_s]
        if on:  # the contacts close, bounce open twice and settle
            edges = moves_s + relays.bounce_s * np.sort([0, *self._rng.random(3), 1])
            spells += [(edges[0], edges[1]), (edges[2], edges[3]), (edges[4], np.inf)]
        self._spells_s[lighting] = spells

    def lit_s(self, lighting: Lighting, start_s: float, end_s: float) -> float:
        return float(
            sum(max(min(off, end_s) - max(on, start_s), 0.0) for on, off in self._spells_s[lighting])
        )


class TwinNirCamera:
    def __init__(self, world: World, name: str, lights: TwinLights, clock: VirtualClock) -> None:
        rig = world.rig
        self._world, self._name, self._lights, self._clock = world, name, lights, clock
        self._losses, self._camera = world.rng(name, "losses"), rig.cameras[name]
        self._ccd = Ccd(rig.nir, rig.lamps.wavelength_nm, self._camera.shape, world.rng(name, "sensor"))
        self._exposure_s: tuple[float, float] | None = None

    def arm(self) -> None:
        self._exposure_s = None

    def trigger(self, exposure_s: float) -> None:
        start_s = self._clock.now_s() + self._world.rig.nir.skew_s * (self._name == "nir2")
        self._exposure_s = (start_s, start_s + exposure_s)

    def fetch(self, timeout_s: float) -> Frame | None:
        if self._exposure_s is None:
            return None
        (start_s, end_s), self._exposure_s = self._exposure_s, None
        deadline_s = self._clock.now_s() + timeout_s
        if self._losses.random() < self._world.rig.nir.drop_rate or end_s + TRANSFER_S > deadline_s:
            self._clock.wait_until(deadline_s)
            return None
        self._clock.wait_until(end_s + TRANSFER_S)
        exposure = np.zeros(self._camera.shape, np.float32)
        world, lag_s = self._world, self._world.rig.lag_s(self._name)
        spells_s: dict[Light, float] = {each: self._lights.lit_s(each, start_s, end_s) for each in LIGHTINGS}
        spells_s["ambient"] = end_s - start_s
        for light, lit_s in spells_s.items():
            if lit_s and world.lamps[light] and self._name != world.rig.faults.dead_camera:
                exposure += lit_s * world.nir_radiance(self._camera, light, start_s - lag_s, end_s - lag_s)
        lit_readout_s = sum(self._lights.lit_s(lighting, end_s, end_s + TRANSFER_S) for lighting in LIGHTINGS)
        return Frame(self._ccd.read(exposure, lit_readout_s / (end_s - start_s)), (start_s + end_s) / 2)


class TwinThermalCamera:
    def __init__(self, world: World, clock: VirtualClock) -> None:
        self._world, self._clock, self._spec = world, clock, world.rig.thermal
        self.period_s = 1 / self._spec.rate_hz
        self._phase_s = world.rng("thermal", "phase").uniform(0, self.period_s)
        self._bolometer = Bolometer(
            self._spec, world.rig.cameras.thermal.shape, world.rng("thermal", "sensor")
        )
        self._ring: dict[int, np.ndarray] = {}

    def arm(self) -> None:
        """The twin's shutter closes when the rig's settings say, not when asked."""

    def read(self, after_s: float) -> Frame | None:
        spec = self._spec
        number = self._number_at(after_s - spec.latency_s + 1e-9) + 1
        stamp_s = self._taken_s(number) + spec.latency_s
        self._clock.wait_until(stamp_s)
        if self._world.rng("thermal", "losses", number % 2**32).random() < spec.drop_rate:
            return None
        if (
            spec.shutter_at_s is not None
            and 0 <= self._taken_s(number) - spec.shutter_at_s < spec.shutter_duration_s
        ):
            number = self._number_at(spec.shutter_at_s)
        if number not in self._ring:
            shutter = float(band_radiance(self._world.scene.environment.air_c))
            shown_s = self._taken_s(number) - self._world.rig.lag_s("thermal")
            radiance = self._world.thermal_radiance(self._world.rig.cameras.thermal, shown_s)
            pixels = self._bolometer.read(radiance, shutter)
            self._ring = dict([*self._ring.items(), (number, pixels)][-4:])
        return Frame(self._ring[number], stamp_s)

    def _number_at(self, time_s: float) -> int:
        return int(np.floor((time_s - self._phase_s) / self.period_s))

    def _taken_s(self, number: int) -> float:
        return self._phase_s + number * self.period_s


def twin_devices(world: World) -> Devices:
    clock = VirtualClock()
    lights = TwinLights(world.rig.relays, clock, world.rng("relays"))
    nir1, nir2 = (TwinNirCamera(world, name, lights, clock) for name in ("nir1", "nir2"))
    return Devices(nir1, nir2, TwinThermalCamera(world, clock), lights, clock)


def twin_camera(world: World) -> OneCamera:
    clock = VirtualClock(0.0)
    never_switched = TwinLights(world.rig.relays, clock, world.rng("relays"))
    return OneCamera(TwinNirCamera(world, "nir1", never_switched, clock), clock)

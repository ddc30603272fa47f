"""How much of a rig's light reaches an eye. It is an estimate from the rig file, and certifies nothing."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from itertools import product

import numpy as np

from eyeshine.hardware.rig.description import Rig
from eyeshine.hardware.rig.lights import beam_shares
from eyeshine.hardware.rig.timing import STROBE_MARGIN_S, TRIGGER_MARGIN_S
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.errors import InputError

LIMIT_W_PER_M2 = 100.0  # at the cornea, for long viewing: IEC 62471 as commonly applied (docs/bring-up.md)
NEAR_MM = 200.0  # the usual distance at which a lamp is assessed
_LEAST_MM = 10.0  # of a light that stands where the face is expected (assumed)
# The search starts along each beam, at these multiples of its nearest distance, and climbs from the best.
_ALONG_BEAM = np.concatenate([[1e-4], np.geomspace(1 / 16, 16, 33)])
_CLIMBERS, _CLIMBING_STEPS = 12, 70
_NEIGHBOURS = np.array(list(product((0, -1, 1), repeat=3)), float)


@dataclass(frozen=True)
class Irradiance:
    """Each light counts in full, as if the eye faced it."""

    peak_w_per_m2: float  # in the pattern's brightest step
    mean_w_per_m2: float  # at the fastest pace and the longest exposure that the rig allows
    stuck_on_w_per_m2: float  # with every light on


@dataclass(frozen=True)
class _Beam:
    centre_mm: tuple[float, ...]
    axis: tuple[float, ...]
    exponent: float
    oval_exponent: float  # and `down`, as in `Emitter.oval`
    down: tuple[float, ...]
    intensity_w_per_sr: float
    nearest_mm: float  # an eye that is nearer counts as this far away


def by_light_w_per_m2(rig: Rig, eye_mm: Array) -> dict[str, float]:
    return {
        name: sum(emitter.irradiance_w_per_m2(eye_mm) for emitter in emitters)
        for name, emitters in rig.emitters.items()
    }


def irradiance_at(rig: Rig, eye_mm: Array) -> Irradiance:
    own = by_light_w_per_m2(rig, eye_mm)
    return _figures(rig, lambda shares: sum(own[light] * share for light, share in shares.items()))


def worst_irradiance(rig: Rig) -> Irradiance:
    """Each figure at its own worst place in all of space.

    No place is ruled out for being near a light, since one more light would then hide another's worst place.
    Each light counts instead as if it were no nearer than NEAR_MM, or than the face if that is nearer.
    """
    return _figures(rig, lambda shares: _greatest_w_per_m2(_beams(rig, shares)))


def check_eye_safety(rig: Rig) -> None:
    """Before real lights are used. A file that names no lights says nothing of the real ones."""
    measured, worst = rig.measured_irradiance_w_per_m2, worst_irradiance(rig)
    limit = f"the limit for eye safety of {LIMIT_W_PER_M2:g} W/m²"
    if measured is not None:
        duty = worst.mean_w_per_m2 / worst.stuck_on_w_per_m2 if worst.stuck_on_w_per_m2 else 1.0
        if measured * duty > LIMIT_W_PER_M2:
            raise InputError(
                f"the rig file's measured_irradiance_w_per_m2 gives a mean of {measured * duty:.4g} W/m² over"
                f" time, which is over {limit}; nothing was switched on. Dim the lights, or strobe them"
            )
    elif rig.lights and worst.stuck_on_w_per_m2 > LIMIT_W_PER_M2:
        raise InputError(
            f"with every light on, the rig is estimated to give an eye {worst.stuck_on_w_per_m2:.4g} W/m²,"
            f" which is over {limit}; nothing was switched on. Measure the irradiance with every light on,"
            " at the worst place that an eye can reach, and add it to the rig file as"
            " measured_irradiance_w_per_m2"
        )


def _figures(rig: Rig, total_w_per_m2: Callable[[dict[str, float]], float]) -> Irradiance:
    """`total_w_per_m2` takes the share for which each light counts."""
    return Irradiance(
        max(total_w_per_m2(dict.fromkeys(each.lights, 1.0)) for each in rig.schedule.sources.values()),
        total_w_per_m2(duty_by_light(rig)),
        total_w_per_m2(dict.fromkeys(rig.all_lights, 1.0)),
    )


def _beams(rig: Rig, shares: dict[str, float]) -> tuple[_Beam, ...]:
    camera = next(iter(rig.calibration.cameras.values()))
    view = camera.camera_from_rig.rotation[2]
    face_mm = camera.centre_mm + view * (rig.distance_mm - camera.centre_mm[2]) / view[2]
    return tuple(
        _Beam(
            tuple(emitter.centre_mm),
            tuple(emitter.axis),
            emitter.beam_exponent,
            emitter.oval[0] if emitter.oval else 0.0,
            tuple(emitter.oval[1] if emitter.oval else emitter.axis),
            share * emitter.intensity_w_per_sr,
            float(np.clip(np.linalg.norm(face_mm - emitter.centre_mm), _LEAST_MM, NEAR_MM)),
        )
        for light, share in shares.items()
        for emitter in rig.emitters[light]
    )


@lru_cache(256)
def _greatest_w_per_m2(beams: tuple[_Beam, ...]) -> float:
    if not beams:
        return 0.0
    centres_mm, axes, exponents, ovals, downs, intensities, nearest_mm = map(
        np.array, zip(*(vars(beam).values() for beam in beams), strict=True)
    )

    def at(places_mm: Array) -> Array:
        offsets_mm = places_mm[..., None, :] - centres_mm
        distances_mm = np.maximum(np.linalg.norm(offsets_mm, axis=-1), 1e-9)
        shares = beam_shares(offsets_mm / distances_mm[..., None], axes, exponents, ovals, downs)
        return (shares / (np.maximum(distances_mm, nearest_mm) / 1000) ** 2) @ intensities

    along_mm = centres_mm[:, None] + (nearest_mm[:, None] * _ALONG_BEAM)[..., None] * axes[:, None]
    levels = np.array([at(places_mm) for places_mm in along_mm])
    # The best of each beam, and its point at the nearest distance, where it meets most of its neighbours.
    starts_mm = np.vstack(
        [along_mm[np.arange(len(beams)), levels.argmax(1)], centres_mm + nearest_mm[:, None] * axes]
    )
    places_mm = starts_mm[np.argsort(-at(starts_mm))[:_CLIMBERS]]
    strides_mm = np.full(len(places_mm), NEAR_MM / 8)
    for _ in range(_CLIMBING_STEPS):
        around_mm = places_mm[:, None] + strides_mm[:, None, None] * _NEIGHBOURS
        # The greatest often lies on the sphere where a light stops counting for more, so slide along those.
        offsets_mm = around_mm[..., None, :] - centres_mm
        distances_mm = np.maximum(np.linalg.norm(offsets_mm, axis=-1), 1e-9)
        beam = np.abs(distances_mm[:, 0] - nearest_mm).argmin(1)
        outward = (offsets_mm / distances_mm[..., None])[np.arange(len(beam)), :, beam]
        on_sphere_mm = centres_mm[beam, None] + nearest_mm[beam, None, None] * outward
        around_mm = np.concatenate([around_mm, on_sphere_mm], 1)
        best = at(around_mm).argmax(1)
        places_mm = around_mm[np.arange(len(best)), best]
        strides_mm = np.where(best % len(_NEIGHBOURS) == 0, strides_mm / 2, strides_mm)
    return float(at(places_mm).max())


def duty_by_light(rig: Rig) -> dict[str, float]:
    """The share of the time for which each light is on, at the most."""
    schedule, timing = rig.schedule, rig.timing
    on_s, pattern_s = dict.fromkeys(schedule.switched, 0.0), 0.0
    transfer_s = 0.0  # of the step before, during which this step's relays are already closed
    for step in schedule.steps:
        lit_s = schedule.longest_s(step) + (TRIGGER_MARGIN_S if step.relays else STROBE_MARGIN_S)
        closed_s = max(timing.lamp_settle_s, transfer_s) + lit_s
        for light in step.strobes:
            on_s[light] += lit_s
        for light in step.relays:
            on_s[light] += closed_s
        pattern_s += closed_s
        transfer_s = max(schedule.exposures[name].period_s for name in step.frames)
    interval_s = schedule.least_interval_s
    if schedule.has_relays:
        interval_s = max(timing.least_flash_interval_s, pattern_s / timing.max_duty)
    return {name: min(on_s.get(name, interval_s) / interval_s, 1.0) for name in rig.all_lights}

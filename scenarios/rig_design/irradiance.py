"""How much of a rig's light reaches an eye. It is an estimate from the rig file, and certifies nothing."""

from dataclasses import dataclass

import numpy as np

from eyeshine.hardware.geometry import unit
from eyeshine.hardware.rig.description import Rig
from eyeshine.hardware.rig.timing import STROBE_MARGIN_S, TRIGGER_MARGIN_S
from eyeshine.hardware.support.arrays import Array
from eyeshine.twin.rendering.lamps import Lamp

LIMIT_W_PER_M2 = 100.0  # at the cornea, for long viewing: IEC 62471 as commonly applied (docs/bring-up.md)
NEAR_MM = 200.0  # from the lights (assumed)


@dataclass(frozen=True)
class Irradiance:
    """Each light counts in full, as if the eye faced it."""

    peak_w_per_m2: float  # in the pattern's brightest step
    mean_w_per_m2: float  # at the fastest pace and the longest exposure that the rig allows
    stuck_on_w_per_m2: float  # with every light on


def by_light_w_per_m2(rig: Rig, eye_mm: Array) -> dict[str, float]:
    return {
        name: sum(Lamp.of(emitter).irradiance_w_per_m2(eye_mm) for emitter in emitters)
        for name, emitters in rig.emitters.items()
    }


def irradiance_at(rig: Rig, *places_mm: Array) -> Irradiance:
    """Each figure at the worst of some places."""
    duties, rows = duty_by_light(rig), []
    for own in (by_light_w_per_m2(rig, place_mm) for place_mm in places_mm):
        steps = (sum(own[light] for light in each.lights) for each in rig.schedule.sources.values())
        rows.append((max(steps), sum(own[light] * duties[light] for light in own), sum(own.values())))
    return Irradiance(*np.max(rows, axis=0).astype(float).tolist())


def near_places_mm(rig: Rig, face_mm: Array) -> list[Array]:
    """In front of each light and of their middle, and no nearer than NEAR_MM to any."""
    emitters = [emitter for own in rig.emitters.values() for emitter in own]
    centres_mm = np.array([emitter.centre_mm for emitter in emitters])
    places_mm = [emitter.centre_mm + NEAR_MM * emitter.axis for emitter in emitters]
    places_mm += [start + NEAR_MM * unit(face_mm - start) for start in (*centres_mm, centres_mm.mean(0))]
    gaps_mm = [np.linalg.norm(centres_mm - place_mm, axis=1).min() for place_mm in places_mm]
    return [place for place, gap in zip(places_mm, gaps_mm, strict=True) if gap > 0.9 * NEAR_MM] or places_mm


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

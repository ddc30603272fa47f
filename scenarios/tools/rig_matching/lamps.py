"""Which lamps or lenses are behind the frames that got more or less light than their renders."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eyeshine.hardware.rig.description import Rig
from eyeshine.scenarios.tools.rig_matching.findings import KeyAdvice, to_two_digits
from eyeshine.scenarios.tools.rig_matching.gaps import GAP_SDS, Gap

_F_NUMBERS, _MAX_LED_MW_PER_SR = (0.7, 22.0), 100_000.0  # as a rig file allows


@dataclass(frozen=True)
class LitFrame:
    name: str
    camera: str
    lights: tuple[str, ...]
    gap: Gap


def light_advice(rig: Rig, frames: Sequence[LitFrame]) -> tuple[list[KeyAdvice], dict[str, float]]:
    """With the factor by which it changes each frame's light.

    A gap that all a lamp's frames share is laid to that lamp, and what a camera's then share to its lens.
    """
    advice, by_light = [], {}
    for name, light in rig.all_lights.items():
        if log_factor := _shared([(each.gap.middle, each.gap.sd) for each in frames if name in each.lights]):
            by_light[name], factor = log_factor, float(np.exp(log_factor))
            because = (
                f"Skin gets {factor:.2g} times the light. The lens or the sensor could equally be the cause"
            )
            because += (
                ", and a lower value lowers the estimate for eye safety: measure the lamp first."
                * (factor < 1)
                or "."
            )
            because += " The rig names no lights, so describe that one under `lights`." * (rig.lights is None)
            to = min(to_two_digits(factor * light.led_mw_per_sr), _MAX_LED_MW_PER_SR)
            advice.append(KeyAdvice(f"lights.{name}.led_mw_per_sr", light.led_mw_per_sr, to, because))
    logs = {each.name: float(np.mean([by_light.get(light, 0.0) for light in each.lights])) for each in frames}
    for name in dict.fromkeys(each.camera for each in frames):
        own = [each for each in frames if each.camera == name]
        if log_factor := _shared([(each.gap.middle - logs[each.name], each.gap.sd) for each in own]):
            now, factor = rig.cameras[name].sensor.f_number, float(np.exp(log_factor))
            to = to_two_digits(float(np.clip(now / np.sqrt(factor), *_F_NUMBERS)))
            because = f"This camera alone gets {factor:.2g} times the light. Its sensor could be the cause."
            advice.append(KeyAdvice(f"cameras.{name}.sensor.f_number", now, to, because))
            logs |= {each.name: logs[each.name] + 2 * float(np.log(now / to)) for each in own}
    return advice, {name: float(np.exp(each)) for name, each in logs.items()}


def _shared(gaps: Sequence[tuple[float, float]]) -> float | None:
    """The clear gap on which some frames agree. Each has its SD."""
    if not gaps:
        return None
    middles, (middle, sd) = [each for each, _ in gaps], np.mean(gaps, axis=0).tolist()
    return middle if abs(middle) > GAP_SDS * sd > np.ptp(middles) else None

"""A face's temperatures in words."""

from eyeshine.hardware.face.regions import WARMER_CANTHUS
from eyeshine.pipeline.results import CAMERAS_OWN_SCALE, WithTemperatures

_SHOWN = (WARMER_CANTHUS, "forehead", "nose")


def temperature_words(face: WithTemperatures) -> str:
    """To follow the face's other words. Empty if no radiometric camera saw it."""
    given_c = face.temperatures_c or {}
    words = [
        f"{name.replace('_', ' ')} "
        + (face.temperatures_withheld.get(name, "withheld") if value is None else f"{value:.1f} °C")
        for name, value in given_c.items()
        if name in _SHOWN
    ]
    scale = (
        f" (scale: {face.temperature_scale})"
        if face.temperature_scale not in (None, CAMERAS_OWN_SCALE)
        else ""
    )
    return f"; {', '.join(words)}{scale}" if words else ""

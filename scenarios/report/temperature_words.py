"""A face's temperatures in words."""

from eyeshine.hardware.face_regions import WARMER_CANTHUS
from eyeshine.pipeline.results import WithTemperatures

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
    return f"; {', '.join(words)}" if words else ""

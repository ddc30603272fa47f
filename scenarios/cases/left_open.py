"""How a subject's settings vary where a scenario does not fix them. The rest vary with the sitting."""

from typing import Any

AS_IN_LIFE = {
    "distance_mm": {"uniform": [600, 1500]},
    "yaw_deg": {"uniform": [-30, 30]},
    "pitch_deg": {"uniform": [-20, 20]},
    "roll_deg": {"uniform": [-15, 15]},
    "gaze_yaw_deg": {"normal": [0, 15]},
    "gaze_pitch_deg": {"normal": [0, 10]},
}


def left_open(subject: dict[str, Any], settings: dict[str, Any]) -> list[str]:
    """A script starts from a level head, and a seat says where that is."""
    return [
        key
        for key in AS_IN_LIFE
        if key not in subject and not (is_in_car(settings) if key == "distance_mm" else subject.get("script"))
    ]


def is_in_car(settings: dict[str, Any]) -> bool:
    environment = settings.get("environment")
    return isinstance(environment, dict) and str(environment.get("place")).strip().lower() == "car"

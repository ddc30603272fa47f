"""A face's temperatures against the twin's, and the figures over many faces."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from eyeshine.hardware.face.regions import CHEEKS, REGIONS, WARMER_CANTHUS
from eyeshine.pipeline.results import Face
from eyeshine.twin.truth.skin import SkinTruth

CANTHUS_TOLERANCE_K, NOSE_TOLERANCE_K = 0.3, 0.5
_SCORED = {
    "canthus": (WARMER_CANTHUS,),
    "forehead": ("forehead",),
    "nose": ("nose",),
    "cheek": CHEEKS,
    "mouth": ("mouth",),
}

TEMPERATURE_METRICS = {
    "canthus_error_k": "Mean absolute error of the warmer inner canthus's temperature",
    "forehead_error_k": "Mean absolute error of the forehead's temperature",
    "nose_error_k": "Mean absolute error of the temperature of the nose's tip",
    "cheek_error_k": "Mean absolute error of a cheek's temperature",
    "mouth_error_k": "Mean absolute error of the mouth's temperature",
    "canthus_off_rate": "Share of the given canthus temperatures that are over 0.3 K off",
    "nose_off_rate": "Share of the given nose temperatures that are over 0.5 K off",
    "canthus_given_rate": "Share of faces with a canthus in sight that got its temperature",
    "nose_given_rate": "Share of faces with the nose in sight that got its temperature",
    "temperature_given_rate": "Share of all regions in sight that got a temperature",
    "hidden_given_rate": "Share of hidden regions that got a temperature nonetheless",
}


@dataclass(frozen=True)
class TemperatureScore:
    """Of one face before a radiometric camera."""

    errors_k: dict[str, float] = field(default_factory=dict)  # with their signs, of the regions given
    in_sight: list[str] = field(default_factory=list)
    hidden: list[str] = field(default_factory=list)


def score_temperatures(truth: SkinTruth | None, face: Face | None) -> TemperatureScore | None:
    if truth is None:
        return None
    given_c, true_c = (face.temperatures_c if face else None) or {}, truth.temperatures_c
    return TemperatureScore(
        {name: value - true_c[name] for name in true_c if (value := given_c.get(name)) is not None},
        [name for name in true_c if name not in truth.hidden],
        list(truth.hidden),
    )


def temperature_samples(faces: Sequence[TemperatureScore | None]) -> dict[str, list[float]]:
    scores = [each for each in faces if each]

    def errors_k(regions: Sequence[str]) -> list[float]:
        return [abs(each.errors_k[name]) for each in scores for name in regions if name in each.errors_k]

    def given(regions: Sequence[str]) -> list[float]:
        return [name in each.errors_k for each in scores for name in regions if name in each.in_sight]

    return {f"{name}_error_k": errors_k(regions) for name, regions in _SCORED.items()} | {
        "canthus_off_rate": [error > CANTHUS_TOLERANCE_K for error in errors_k(_SCORED["canthus"])],
        "nose_off_rate": [error > NOSE_TOLERANCE_K for error in errors_k(_SCORED["nose"])],
        "canthus_given_rate": given(_SCORED["canthus"]),
        "nose_given_rate": given(_SCORED["nose"]),
        "temperature_given_rate": given(REGIONS),
        "hidden_given_rate": [
            name in each.errors_k for each in scores for name in REGIONS if name in each.hidden
        ],
    }

"""The keys of a camera that a face can tell of, by their paths, such as sensor.blur_px."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from eyeshine.hardware.camera import Band
from eyeshine.hardware.support.documents import Settings
from eyeshine.scenarios.tools.rig_matching.measures import LIGHT

RigPart = TypeVar("RigPart", bound=Settings)


@dataclass(frozen=True)
class FittedKey:
    path: str
    ends: tuple[float, float]  # between which it is sought
    knee: float  # below this it is varied by steps, and above by shares
    moves: tuple[str, ...]  # the measures for whose sake it is tried
    caveat: str = ""

    def to_search(self, value: float) -> float:
        return float(np.arcsinh(np.clip(value, *self.ends) / self.knee))

    def from_search(self, place: float) -> float:
        return float(self.knee * np.sinh(place))


HIDE_NOISE = ("sensor.read_noise_e", "sensor.full_well_e", "sensor.processing.noise_reduction")
_NOISES, _CONTRASTS = ("skin_noise", "shade_noise"), ("shading", "shadows")
_BLURS_PX = (0.3, 8.0)  # a pixel's own width blurs by the first, and any less gives jagged edges
_FLAT_LIGHT = "Light from the room flattens a face too, so trust this only of a recording in the dark."
FITTED_KEYS: dict[Band, list[FittedKey]] = {
    "nir": [
        FittedKey(
            "sensor.blur_px",
            _BLURS_PX,
            1.0,
            ("edge_px",),
            "A face that moves, or is out of focus, looks the same.",
        ),
        FittedKey("sensor.read_noise_e", (0.0, 5e4), 30.0, _NOISES),
        FittedKey("sensor.full_well_e", (100.0, 2e5), 100.0, _NOISES),
        FittedKey("sensor.black_level", (0.0, 0.4), 0.2, (*_CONTRASTS, *_NOISES), _FLAT_LIGHT),
        FittedKey("sensor.processing.gamma", (1.0, 3.5), 0.5, (*_CONTRASTS, *_NOISES, LIGHT), _FLAT_LIGHT),
        FittedKey("sensor.processing.sharpening", (0.0, 8.0), 1.5, ("edge_px", "grain", *_NOISES)),
        FittedKey("sensor.processing.noise_reduction", (0.0, 1.0), 1.0, ("grain", *_NOISES)),
    ],
    "thermal": [
        FittedKey("sensor.blur_px", _BLURS_PX, 1.0, ("edge_px",)),
        FittedKey("sensor.netd_k", (0.005, 4.0), 0.005, ("noise_k", "noise_share")),
        FittedKey("sensor.fixed_pattern", (0.0, 15.0), 1.0, ("stripes", "noise_k", "noise_share")),
    ],
}


def value_of(model: Settings, path: str) -> Any:
    key, _, rest = path.partition(".")
    return value_of(getattr(model, key), rest) if rest else getattr(model, key)


def with_keys(model: RigPart, values: Mapping[str, Any]) -> RigPart:
    for path, value in values.items():
        key, _, rest = path.partition(".")
        model = model.model_copy(
            update={key: with_keys(getattr(model, key), {rest: value}) if rest else value}
        )
    return model

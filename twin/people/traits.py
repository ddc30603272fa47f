"""Who an identity is. The distributions are assumed, and wide on purpose."""

from dataclasses import dataclass
from typing import get_args

import numpy as np

from eyeshine.hardware.support.randomness import random_stream
from eyeshine.twin.scene import BeardStyle, HairStyle, Stream, Subject

# Diffuse reflectance at 850 and 940 nm (assumed). Pigment matters less toward 1 µm.
_LIGHT_SKIN, _DARK_SKIN = {850: 0.60, 940: 0.52}, {850: 0.42, 940: 0.43}
_FAIR_HAIR, _BLACK_HAIR = {850: 0.47, 940: 0.47}, {850: 0.07, 940: 0.12}


@dataclass(frozen=True)
class Traits:
    stream: Stream
    identity: int
    age_years: float
    femininity: float  # of the shape, 0 to 1
    ancestry: tuple[float, ...]  # shares: African, Asian, European
    skin_darkness: float
    hair_darkness: float
    hair: HairStyle
    beard: BeardStyle

    @classmethod
    def of(cls, stream: Stream, identity: int, subject: Subject) -> "Traits":
        """Training and evaluation draw from separate streams, so the same number is two different people."""
        rng = random_stream("identity", stream, identity, "traits")
        drawn_age, drawn_female = rng.uniform(18, 85), rng.random() < 0.5
        age = subject.age_years or drawn_age
        female = subject.sex == "female" if subject.sex else drawn_female
        ancestry = rng.dirichlet([0.25] * 3)
        grey = rng.random() < (age - 35) / 45
        hair_odds = (0.01, 0.05, 0.14, 0.3, 0.5) if female else (0.14, 0.26, 0.36, 0.18, 0.06)
        beard_odds = (1, 0, 0, 0, 0) if female else (0.45, 0.22, 0.08, 0.08, 0.17)
        hair = rng.choice(get_args(HairStyle), p=hair_odds)
        beard = rng.choice(get_args(BeardStyle), p=beard_odds)
        return cls(
            stream=stream,
            identity=identity,
            age_years=age,
            femininity=abs(float(female) - rng.uniform(0, 0.3)),
            ancestry=tuple(ancestry),
            skin_darkness=float(np.clip(ancestry @ (0.9, 0.4, 0.12) + rng.normal(0, 0.12), 0, 1)),
            hair_darkness=(1 - ancestry[2] * rng.random()) * (0.38 if grey else 1.0),
            hair=subject.hair or hair,
            beard=subject.beard or beard,
        )

    @property
    def sex(self) -> str:
        return "female" if self.femininity > 0.5 else "male"

    def rng(self, purpose: str) -> np.random.Generator:
        return random_stream("identity", self.stream, self.identity, purpose)

    def skin_reflectance(self, wavelength_nm: int) -> float:
        return float(
            np.interp(self.skin_darkness, (0, 1), (_LIGHT_SKIN[wavelength_nm], _DARK_SKIN[wavelength_nm]))
        )

    def hair_reflectance(self, wavelength_nm: int) -> float:
        """Pigment absorbs, so each further share of it takes the same fraction of the light."""
        fair, black = _FAIR_HAIR[wavelength_nm], _BLACK_HAIR[wavelength_nm]
        return float(fair * (black / fair) ** self.hair_darkness)

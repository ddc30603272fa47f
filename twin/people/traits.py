"""Who an identity is. The distributions are assumed, and wide on purpose."""

from dataclasses import dataclass
from typing import get_args

import numpy as np

from eyeshine.hardware.support.randomness import random_stream
from eyeshine.twin.people.tissues import returned
from eyeshine.twin.scene import BeardStyle, HairStyle, Stream, Subject

_STATURE_MM = {"female": (1620.0, 68.0), "male": (1755.0, 74.0)}  # mean and SD, about those of US adults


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
    stature_mm: float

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
        darkness = float(np.clip(ancestry @ (0.9, 0.4, 0.12) + rng.normal(0, 0.12), 0, 1))
        stature_mm = rng.normal(*_STATURE_MM["female" if female else "male"])
        return cls(
            stream=stream,
            identity=identity,
            age_years=age,
            femininity=abs(float(female) - rng.uniform(0, 0.3)),
            ancestry=tuple(ancestry),
            skin_darkness=darkness if subject.skin_darkness is None else subject.skin_darkness,
            hair_darkness=(1 - ancestry[2] * rng.random() ** 0.6) * (rng.uniform(0.1, 0.55) if grey else 1.0),
            hair=subject.hair or hair,
            beard=subject.beard or beard,
            stature_mm=subject.stature_mm or stature_mm,
        )

    @property
    def sex(self) -> str:
        return "female" if self.femininity > 0.5 else "male"

    @property
    def body_scale(self) -> float:
        """Over the typical body of their sex."""
        return self.stature_mm / _STATURE_MM[self.sex][0]

    @property
    def wears_mascara(self) -> bool:
        """Its carbon is black in NIR too."""
        return self.sex == "female" and self.rng("mascara").random() < 0.35

    def rng(self, purpose: str) -> np.random.Generator:
        return random_stream("identity", self.stream, self.identity, purpose)

    def skin_reflectance(self, wavelength_nm: int) -> float:
        light, dark = (returned(each, wavelength_nm) for each in ("light skin", "dark skin"))
        return light + self.skin_darkness * (dark - light)

    def hair_reflectance(self, wavelength_nm: int) -> float:
        """Pigment absorbs, so each further share of it takes the same fraction of the light."""
        fair, black = (returned(each, wavelength_nm) for each in ("fair hair", "black hair"))
        return float(fair * (black / fair) ** self.hair_darkness)

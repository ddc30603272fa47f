"""What a score says of its person, so that results can be split by it."""

from dataclasses import dataclass

from eyeshine.twin.people.person import Person


@dataclass(frozen=True)
class PersonTraits:
    age_years: float
    sex: str
    skin_darkness: float
    hair: str
    beard: str
    pupil_mm: float
    eyewear: str

    @classmethod
    def of(cls, person: Person) -> "PersonTraits":
        traits, eyewear = person.traits, person.subject.eyewear
        return cls(
            age_years=round(float(traits.age_years), 1),
            sex="female" if traits.femininity > 0.5 else "male",
            skin_darkness=round(traits.skin_darkness, 3),
            hair=str(traits.hair),
            beard=str(traits.beard),
            pupil_mm=round(person.optics.pupil_mm, 2),
            eyewear=eyewear.kind if eyewear else "none",
        )

"""Who sits for each case of a recognition scenario."""

from dataclasses import dataclass
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from eyeshine.hardware.support.documents import Settings

Role = Literal["client", "stranger", "enrolment"]
MAX_PEOPLE = 100_000


class Enrolment(Settings):
    """In place of the scenario's own, where given."""

    subjects: Any = None
    environment: Any = None


@dataclass(frozen=True)
class Turn:
    role: Role
    person: int  # the enrolled come first, then the strangers


class RecognitionPlan(Settings):
    enrolled: int = Field(default=20, ge=2, le=MAX_PEOPLE)
    templates: int = Field(default=1, ge=1, le=100)  # sittings for each, at enrolment
    clients: int | None = Field(default=None, ge=1)  # how many of the enrolled make the scenario's attempts
    strangers: int = Field(default=0, ge=0, le=MAX_PEOPLE)
    stranger_attempts: int | None = Field(default=None, ge=1)  # in all; one each by default
    band: Literal["nir", "thermal", "both"] = "both"  # as far as the rig has them
    enrolment: Enrolment = Enrolment()

    @model_validator(mode="after")
    def _has_its_people(self) -> Self:
        if (self.clients or 0) > self.enrolled:
            raise ValueError("has more clients than enrolled people")
        if self.stranger_attempts and not self.strangers:
            raise ValueError("has stranger_attempts but no strangers")
        return self

    @property
    def by_strangers(self) -> int:
        return self.stranger_attempts or self.strangers

    def turn(self, index: int, by_clients: int) -> Turn:
        """Cases run: the clients' attempts, the strangers', and then the enrolment."""
        if index < by_clients:
            return Turn("client", index % (self.clients or self.enrolled))
        if index < by_clients + self.by_strangers:
            return Turn("stranger", self.enrolled + (index - by_clients) % self.strangers)
        return Turn("enrolment", (index - by_clients - self.by_strangers) // self.templates)

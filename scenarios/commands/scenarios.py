"""`eyeshine scenarios`: what is built in."""

from dataclasses import asdict, dataclass
from typing import Any

from eyeshine.scenarios.cases.scenario import Scenario, built_in_names


@dataclass(frozen=True)
class Listing:
    name: str
    cases: int
    description: str

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    def as_text(self) -> str:
        return f"{self.name:<15} {self.cases:>4}  {self.description}"


def list_scenarios() -> list[Listing]:
    return [Listing(each.name, len(each), each.description) for each in map(Scenario.load, built_in_names())]

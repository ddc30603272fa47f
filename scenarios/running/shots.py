"""One capture from the twin, for tests and experiments."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from eyeshine.hardware.calibration import Calibration
from eyeshine.hardware.capture import Capture
from eyeshine.hardware.support.documents import Document
from eyeshine.hardware.support.errors import DeviceError
from eyeshine.scenarios.cases.scenario import Case, Scenario
from eyeshine.scenarios.running.playing import captures_of
from eyeshine.twin.truth.faces import FaceTruth, truth_at
from eyeshine.twin.world import World


@dataclass(frozen=True)
class Shot:
    world: World
    capture: Capture
    calibration: Calibration  # what a pipeline should be given

    @cached_property
    def truths(self) -> list[FaceTruth]:
        return truth_at(self.world, self.capture.time_s)

    @property
    def truth(self) -> FaceTruth:
        return self.truths[0]


def shoot(
    seed: int = 0, subjects: Any = None, environment: Any = None, rig: Any = None, **subject: Any
) -> Shot:
    """With a flash. The keywords are a scenario's, or one subject's; the rest varies with the seed."""
    data = {"subjects": [subject] if subjects is None else subjects, "environment": environment, "rig": rig}
    return first_shot(Scenario(Document("twin", data), "twin", seed).case(0))


def first_shot(case: Case) -> Shot:
    world = case.world()
    _, taken = next(captures_of(case, world, lambda earlier, latest: True))
    if isinstance(taken, DeviceError):
        raise taken
    return Shot(world, taken, case.believed_calibration())

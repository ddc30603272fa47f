"""What the runner asks of each kind of scenario: to play a case, to stand in for a lost one, and to judge."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from eyeshine.hardware.calibration import Calibration
from eyeshine.scenarios.cases.scenario import Case, Scenario
from eyeshine.scenarios.running.playing import Moment
from eyeshine.scenarios.scoring.exposure import ExposureFault
from eyeshine.scenarios.scoring.limits import Limit, Verdict
from eyeshine.scenarios.scoring.pose import CaptureScore
from eyeshine.scenarios.scoring.pose_metrics import Intervals, Metrics
from eyeshine.scenarios.scoring.recognition_metrics import Presentation, RecognitionScore
from eyeshine.twin.world import World


@dataclass(frozen=True)
class PlayedCase:
    case: int
    captures: list[CaptureScore] = field(default_factory=list)
    yardstick: list[CaptureScore] = field(default_factory=list)
    presentation: Presentation | None = None
    error: str | None = None  # in place of a presentation

    @property
    def exposure_faults(self) -> list[dict[str, ExposureFault]]:
        if self.presentation:
            return [self.presentation.exposure_faults]
        return [capture.exposure_faults for capture in self.captures]

    @property
    def first_error(self) -> str | None:
        return self.error or next((capture.error for capture in self.captures if capture.error), None)


@dataclass(frozen=True)
class Judgement:
    metrics: Metrics
    intervals: Intervals
    verdicts: list[Verdict]
    yardsticks: dict[str, Metrics]
    captures: list[CaptureScore] = field(default_factory=list)
    systems: dict[str, RecognitionScore] = field(default_factory=dict)  # each recognition system under test


@dataclass(frozen=True)
class Evaluator(ABC):
    scenario: Scenario
    method: str  # fused, paper or a user's module:factory
    yardstick: bool  # whether the papers' methods are scored too
    watch: Callable[[Moment], None] | None = None  # sees each moment of a pose case, with its frames

    @property
    def limits(self) -> Sequence[Limit]:
        return self.scenario.limits_for(self.method)

    @abstractmethod
    def check(self) -> None:
        """Raises InputError if this method cannot be scored on this scenario."""

    @abstractmethod
    def cases_needed_by(self, index: int) -> list[int]:
        """What must be played to judge one case alone."""

    @abstractmethod
    def play(self, case: Case, world: World, calibration: Calibration) -> PlayedCase:
        """`calibration` is what the pipeline believes."""

    @abstractmethod
    def lost(self, index: int, error: str) -> PlayedCase:
        """For a case whose worker died or ran out of time."""

    @abstractmethod
    def judge(self, cases: Sequence[PlayedCase]) -> Judgement:
        """The figures, and a verdict for each limit."""

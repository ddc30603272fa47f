"""What is under test, and how a run's cases are played."""

from dataclasses import dataclass
from pathlib import Path

from eyeshine.hardware.support.errors import InputError
from eyeshine.scenarios.cases.limits import Limit
from eyeshine.scenarios.cases.scenario import Scenario
from eyeshine.scenarios.running.pipelines import PipelineUnderTest, pipeline_named
from eyeshine.twin.rendering.renderers import RendererName


@dataclass(frozen=True)
class Options:
    method: str = "fused"  # or unfiltered, paper, or a user's module:factory
    renderer: RendererName = "raycast"
    yardstick: bool = False  # also score the paper's method, and its baselines, on the same cases
    only_case: int | None = None
    calibration: Path | None = None  # what the pipeline believes, in place of the scenario's near miss
    case_timeout_s: float | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "calibration", self.calibration and Path(self.calibration))

    @property
    def pipeline(self) -> PipelineUnderTest:
        return pipeline_named(self.method, self.case_timeout_s)

    def limits(self, scenario: Scenario) -> list[Limit]:
        return scenario.limits_for(self.pipeline.method)

    def check_allowed(self, pipeline: str | None, source: str) -> None:
        """Stored options may be someone else's, and must not choose what code runs here."""
        if not self.pipeline.method and self.method != pipeline:
            raise InputError(f"{source}: was run with a pipeline of its own; add --pipeline {self.method}")

    def as_arguments(self) -> list[str]:
        words = self.pipeline.arguments
        if self.renderer != "raycast":
            words += ["--renderer", self.renderer]
        if self.case_timeout_s is not None:
            words += ["--case-timeout", f"{self.case_timeout_s:g}"]
        if self.calibration is not None:
            words += ["--calibration", str(self.calibration)]
        return words

"""What is under test, and how a run's cases are played."""

import shlex
from dataclasses import dataclass, replace
from pathlib import Path

from eyeshine.hardware.support.errors import InputError
from eyeshine.scenarios.cases.limits import Limit
from eyeshine.scenarios.cases.scenario import Scenario
from eyeshine.scenarios.running.choosing import pipeline_named
from eyeshine.scenarios.running.program.requests import FrameForm
from eyeshine.scenarios.running.under_test import PipelineUnderTest
from eyeshine.twin.rendering.renderers import RendererName


@dataclass(frozen=True)
class Options:
    method: str = "fused"  # or unfiltered, paper, or a user's module:factory
    renderer: RendererName = "raycast"
    yardstick: bool = False  # also score the paper's method, and its baselines, on the same cases
    only_case: int | None = None
    calibration: Path | None = None  # what the pipeline believes, in place of the scenario's near miss
    case_timeout_s: float | None = None
    program: str | None = None  # a command, in place of `method`
    frames: FrameForm = "raw"  # as the program is given them
    results: Path | None = None  # a file of answers for a recording, in place of `method`
    threshold: float | None = None  # the cosine at which a user's embeddings are accepted

    def __post_init__(self) -> None:
        object.__setattr__(self, "calibration", self.calibration and Path(self.calibration))
        if self.threshold is not None and (self.pipeline.method or not -1 <= self.threshold <= 1):
            raise InputError("--threshold is a cosine from -1 to 1, and goes with --pipeline or --program")

    @property
    def pipeline(self) -> PipelineUnderTest:
        return pipeline_named(self.method, self.case_timeout_s, self.program, self.frames, self.results)

    @property
    def name(self) -> str:
        """Of the pipeline, in reports."""
        return self.pipeline.name

    def testing(self, other: "Options") -> "Options":
        """These, with the other's pipeline."""
        threshold = None if other.pipeline.method else self.threshold
        return replace(
            self,
            method=other.method,
            program=other.program,
            frames=other.frames,
            results=other.results,
            threshold=threshold,
        )

    def limits(self, scenario: Scenario) -> list[Limit]:
        return scenario.limits_for(self.pipeline.method)

    def check_allowed(self, given: "Options | None", source: str) -> None:
        """Stored options may be someone else's, and must not choose what code runs here."""
        own = self.pipeline.arguments[:2]
        if not self.pipeline.method and (given is None or given.pipeline.arguments[:2] != own):
            raise InputError(f"{source}: was run with a pipeline of its own; add {shlex.join(own)}")

    def as_arguments(self) -> list[str]:
        words = self.pipeline.arguments
        if self.renderer != "raycast":
            words += ["--renderer", self.renderer]
        if self.case_timeout_s is not None:
            words += ["--case-timeout", f"{self.case_timeout_s:g}"]
        if self.calibration is not None:
            words += ["--calibration", str(self.calibration)]
        if self.threshold is not None:
            words += ["--threshold", str(self.threshold)]
        return words

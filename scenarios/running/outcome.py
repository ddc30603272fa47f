"""What a run came to, on a scenario or a recording."""

from dataclasses import dataclass, field
from functools import cached_property

from eyeshine.scenarios.cases.scenario import Scenario
from eyeshine.scenarios.running.options import Options
from eyeshine.scenarios.scoring.exposure import FrameWarning
from eyeshine.scenarios.scoring.metrics import METRICS, intervals_of
from eyeshine.scenarios.scoring.mixups.hints import hints_on
from eyeshine.scenarios.scoring.mixups.names import name_hints
from eyeshine.scenarios.scoring.recognition import RecognitionScore
from eyeshine.scenarios.scoring.recording_facts import RecordingFacts
from eyeshine.scenarios.scoring.records import AttemptScore, CaptureScore
from eyeshine.scenarios.scoring.scores import Intervals, Metrics
from eyeshine.scenarios.scoring.studies.study import Study
from eyeshine.scenarios.scoring.verdicts import Verdict, on_one_case, verdicts_on, why_unmeasured
from eyeshine.twin.version import TWIN_VERSION


@dataclass(frozen=True)
class Outcome:
    scenario: Scenario  # for a recording, it holds only a name and limits
    options: Options
    study: Study = field(compare=False, repr=False)
    verdicts: list[Verdict]
    skipped: list[Verdict] = field(default_factory=list)  # those to which this case or recording cannot speak
    errors: dict[int, str] = field(default_factory=dict)  # what went wrong in the pipeline, by case
    warnings: list[FrameWarning] = field(default_factory=list)
    yardsticks: dict[str, Metrics] = field(default_factory=dict)
    systems: dict[str, RecognitionScore] = field(default_factory=dict)  # each recognition system under test
    recording: RecordingFacts | None = None
    pipeline_file: str | None = None  # a user's module, command or file of results
    twin_version: int | None = TWIN_VERSION  # that made the frames; None for a real recording

    @property
    def passed(self) -> bool:
        return all(verdict.passed for verdict in self.verdicts)

    @property
    def verdict_word(self) -> str:
        if not self.verdicts:
            return "not judged" if self.skipped else "no limits"
        return "pass" if self.passed else "FAIL"

    @property
    def metrics(self) -> Metrics:
        return self.study.metrics

    @cached_property
    def intervals(self) -> Intervals:
        return intervals_of(self.study.scores, self.metrics)

    @property
    def captures(self) -> list[CaptureScore]:
        return self.study.scores.captures

    @property
    def attempts(self) -> list[AttemptScore]:
        return self.study.scores.attempts

    @property
    def skipped_on(self) -> str:
        return "this recording" if self.recording else "one case"

    @property
    def remarks(self) -> list[str]:
        """What was tested, and on what."""
        remarks = (
            [f"{self.options.pipeline.introduced_by} {self.pipeline_file}."] if self.pipeline_file else []
        )
        if (own := self.systems.get(self.options.name)) and own.threshold is not None:
            whence = "the enrolled people" if self.options.threshold is None else "--threshold"
            remarks.append(
                f"An embedding is accepted from a cosine of {own.threshold:.4f}, as set by {whence}."
            )
        remarks += self.replacements
        return remarks + (self.recording.lines() if self.recording else self.scenario.twin_caveats())

    @property
    def replacements(self) -> list[str]:
        given = " and ".join(f"the {key} of {name}" for key, name in self.scenario.replaced.items())
        return [f"Run with {given}."] if given else []

    @cached_property
    def hints(self) -> list[str]:
        """What would explain the errors of a user's pipeline, or of any pipeline against a user's names."""
        scores = self.study.scores
        return [*(() if self.options.pipeline.method else hints_on(scores)), *name_hints(scores)]

    @cached_property
    def unmeasured(self) -> dict[str, str]:
        """Why each metric that has no value has none."""
        return {
            name: why_unmeasured(METRICS[name], self.study.scores)
            for name, value in self.metrics.items()
            if value is None
        }

    def verdicts_alone(self, case: int) -> list[Verdict]:
        """What `validate --case` gives for one of its cases."""
        study = Study(self.scenario, self.study.scores.of_cases(case.__eq__))
        return on_one_case(verdicts_on(self.options.limits(self.scenario), study), study.scores)[0]

"""Runs a scenario's cases, and judges what comes of them against its limits."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from operator import attrgetter

from eyeshine.hardware.support.errors import InputError
from eyeshine.pipeline.paper.method import check_rig
from eyeshine.scenarios.cases.limits import Limit
from eyeshine.scenarios.cases.scenario import Scenario, ScenarioLike
from eyeshine.scenarios.running import recognition
from eyeshine.scenarios.running.isolation import Isolation
from eyeshine.scenarios.running.options import Options
from eyeshine.scenarios.running.outcome import Outcome
from eyeshine.scenarios.running.pipelines import BuiltInMethod
from eyeshine.scenarios.running.playing import play
from eyeshine.scenarios.running.provenance import Sources
from eyeshine.scenarios.running.twin_take import TwinTake
from eyeshine.scenarios.running.under_test import PipelineUnderTest, Session
from eyeshine.scenarios.running.workers import Workers
from eyeshine.scenarios.scoring.exposure import frame_warnings
from eyeshine.scenarios.scoring.metrics import summarise
from eyeshine.scenarios.scoring.moment import Moment
from eyeshine.scenarios.scoring.recognition import EMBEDDING, Presentation
from eyeshine.scenarios.scoring.records import CaptureScore
from eyeshine.scenarios.scoring.scorer import score_of
from eyeshine.scenarios.scoring.scores import Scores
from eyeshine.scenarios.scoring.studies.study import Study, check_split_names
from eyeshine.scenarios.scoring.verdicts import check_limits, on_one_case, verdicts_on
from eyeshine.twin.rendering.renderers import renderer_named

_NEEDS_YARDSTICK = "pose_mae_ratio_to_paper"


@dataclass(frozen=True)
class CaseResult:
    case: int
    captures: list[CaptureScore] = field(default_factory=list)
    yardstick: list[CaptureScore] = field(default_factory=list)
    presentation: Presentation | None = None
    error: str | None = None  # the first
    sources: Sources = frozenset()  # what a user's pipeline had read by the end of the case
    environment: str = ""  # a digest of the environment variables that its source names
    pictures: dict[str, str] = field(default_factory=dict)  # any that were kept for the report, as JSON


@dataclass(frozen=True)
class Run:
    """A scenario under test. It can be sent to any process, and a case depends on the seed alone."""

    scenario: Scenario
    options: Options
    isolation: Isolation = field(default_factory=Isolation)

    @property
    def limits(self) -> list[Limit]:
        return self.options.limits(self.scenario)

    def check(self) -> None:
        """Whatever is wrong with the input is found before any time is spent."""
        scenario, options = self.scenario, self.options
        check_limits(scenario)
        check_split_names(scenario, self.limits)
        scenario.indices(options.only_case)
        renderer_named(options.renderer)
        if scenario.recognition:
            self._systems()
        elif options.pipeline.method == "paper" or self._is_compared():
            try:
                for rig in scenario.rigs:
                    check_rig(rig.calibration, rig.schedule.sources)
            except InputError as error:
                raise scenario.document.error(["rig"], str(error)) from error

    @property
    def cases(self) -> list[int]:
        """An attempt is held against the whole gallery, and verified against all attempts' wrong pairs."""
        only, enrolment = self.options.only_case, self.scenario.enrolment_cases
        is_verified = only not in enrolment and any(limit.metric == "verified_rate" for limit in self.limits)
        return list(range(len(self.scenario))) if only is None or is_verified else sorted({only, *enrolment})

    @contextmanager
    def opened(
        self, index: int, tested: PipelineUnderTest | None = None
    ) -> Iterator[tuple[TwinTake, Session]]:
        """A case and a pipeline, by default the one under test, ready to play."""
        take = TwinTake.of(self.scenario.case(index), self.options.renderer, self.options.calibration)
        take.first_capture, tested = self.scenario.first_capture(index), tested or self.options.pipeline
        if plan := self.scenario.recognition:
            take.with_faces = False
            if tested.method:
                tested = recognition.Recogniser(tested.name, tested.timeout_s, self._matchers())
            elif plan.band != "both":
                take.band = plan.band
        with tested.started(take.calibration, self.isolation, take.case.sequence.captures) as session:
            yield take, session

    def result(self, index: int, watch: Callable[[Moment, CaptureScore], None] | None = None) -> CaseResult:
        """`watch` sees each moment of a pose case, with its frames."""
        if self.scenario.recognition:
            return self._sitting(index)
        with self.opened(index) as (take, session):
            captures, yardstick = [], []
            for moment in play(take, session):
                captures.append(score_of(moment))
                if watch:
                    watch(moment, captures[-1])
            read = session.provenance()
        if self._is_compared():
            with BuiltInMethod("paper").started(take.calibration, self.isolation) as paper:
                yardstick = captures if session.method == "paper" else list(map(score_of, play(take, paper)))
        return CaseResult(index, captures, yardstick, None, session.error, read.sources, read.environment)

    def _sitting(self, index: int) -> CaseResult:
        with self.opened(index) as (take, session):
            shown, read = recognition.presentation_of(take, play(take, session)), session.provenance()
        if session.error:
            return CaseResult(index, error=session.error)
        if not session.method and self._matchers():
            with self.opened(index, BuiltInMethod("fused")) as (take, built_in):
                shown = recognition.joined(shown, recognition.presentation_of(take, play(take, built_in)))
        return CaseResult(index, presentation=shown, sources=read.sources, environment=read.environment)

    def judged(self, results: Iterable[CaseResult], by: Sequence[str] = ()) -> Outcome:
        scenario, only = self.scenario, self.options.only_case
        results = sorted(results, key=attrgetter("case"))
        errors, systems = {result.case: result.error for result in results if result.error}, {}
        if scenario.recognition:
            shown = [each.presentation for each in results if each.presentation]
            errors |= recognition.misfits(shown)
            shown = [each for each in shown if each.case not in errors]
            systems = recognition.scored_systems(
                scenario, self._systems(), shown, len(results) == len(scenario), self.options.threshold
            )
            others = {
                name: each.scores.of_cases(only.__eq__) if only is not None else each.scores
                for name, each in systems.items()
            }
            scores, error_rate = others.pop(self.options.name), len(errors) / len(results)
            faults = [[each.exposure_faults] for each in shown]
        else:
            yardstick = [score for result in results for score in result.yardstick]
            scores = Scores([score for result in results for score in result.captures], yardstick)
            others, error_rate = {"paper": Scores(yardstick)} if yardstick else {}, None
            faults = [[score.exposure_faults for score in result.captures] for result in results]
        study = Study(scenario, scores, by)
        verdicts = verdicts_on(self.limits, study, error_rate)
        verdicts, skipped = (verdicts, []) if only is None else on_one_case(verdicts, scores)
        yardsticks = {name: summarise(each) for name, each in others.items()}
        warnings = frame_warnings(faults)
        return Outcome(
            scenario, self.options, study, verdicts, skipped, errors, warnings, yardsticks, systems
        )

    def _systems(self) -> dict[str, list[str]]:
        return recognition.systems_under_test(self.scenario, self.options.pipeline, self.options.yardstick)

    def _matchers(self) -> list[str]:
        """The built-in ones that any system needs."""
        return sorted({name for own in self._systems().values() for name in own} - {EMBEDDING})

    def _is_compared(self) -> bool:
        return self.options.yardstick or any(limit.metric == _NEEDS_YARDSTICK for limit in self.limits)


def run_scenario(scenario: ScenarioLike, options: Options | None = None, jobs: int = 1) -> Outcome:
    """What `eyeshine validate` judges, with no files written."""
    scenario = Scenario.of(scenario)
    with Workers(jobs) as workers:
        run = Run(scenario, options or Options(scenario.method or "fused"), workers.isolation)
        run.check()
        loaded = run.options.pipeline.check_loads(run.isolation)
        return replace(run.judged(workers.in_order(run.result, run.cases)), pipeline_file=loaded.path)

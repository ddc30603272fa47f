"""Runs a scenario's cases, and judges what comes of them against its limits."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from typing import TypeVar

from eyeshine.hardware.calibration import Calibration
from eyeshine.hardware.support.errors import InputError
from eyeshine.scenarios.cases.scenario import Case, Scenario
from eyeshine.scenarios.report.exhibits import Exhibit, ExhibitKeeper
from eyeshine.scenarios.running.isolated_pipeline import check_timeout
from eyeshine.scenarios.running.isolation import Isolation, WorkerLost
from eyeshine.scenarios.running.own_pipeline import check_loads, is_built_in, package_of
from eyeshine.scenarios.running.playing import Moment, play
from eyeshine.scenarios.running.provenance import Sources, SourceWatch
from eyeshine.scenarios.running.shots import shoot
from eyeshine.scenarios.running.workers import Workers
from eyeshine.scenarios.scoring.evaluator import Evaluator, Judgement, PlayedCase
from eyeshine.scenarios.scoring.exposure import FrameWarning, frame_warnings
from eyeshine.scenarios.scoring.limits import Limit
from eyeshine.scenarios.scoring.pose_evaluator import PoseEvaluator
from eyeshine.scenarios.scoring.recognition_evaluator import RecognitionEvaluator
from eyeshine.scenarios.scoring.recorded.facts import RecordingFacts
from eyeshine.scenarios.scoring.studies.scores import Scores
from eyeshine.scenarios.scoring.studies.study import Study, check_names
from eyeshine.scenarios.scoring.verdicts import with_errors_judged, without_empty_passes
from eyeshine.twin.rendering.renderers import RendererName, renderer_named
from eyeshine.twin.world import World

# A case takes under a second a capture. This allows for a slow pipeline on a loaded machine (assumed).
CASE_TIMEOUT_S, CAPTURE_TIMEOUT_S = 300.0, 10.0

Result = TypeVar("Result")


@dataclass(frozen=True)
class LoadedModule:
    """That of a user's pipeline, as this machine finds it. A cluster or a shard may find another."""

    path: str | None = None
    sources: Sources = frozenset()


@dataclass(frozen=True)
class Options:
    method: str = "fused"  # or paper, or a user's module:factory
    renderer: RendererName = "raycast"
    yardstick: bool = False  # also score the paper's method, and its baselines, on the same cases
    only_case: int | None = None
    calibration: Path | None = None  # what the pipeline believes, in place of the scenario's near miss
    case_timeout_s: float | None = None

    @property
    def is_own(self) -> bool:
        return not is_built_in(self.method)

    @property
    def is_isolated(self) -> bool:
        """Whether each case runs in a worker process that can be killed."""
        return self.is_own or self.case_timeout_s is not None

    def workers(self, jobs: int = 1, scheduler: str | None = None) -> Workers:
        return Workers(jobs, scheduler, tasks_isolate=self.is_isolated)

    def guarded(self, work: Callable[[], Result], captures: int, isolation: Isolation) -> Result:
        """The only way in which a user's code is run. It raises WorkerLost if that dies or hangs."""
        if not self.is_isolated:
            return work()
        timeout_s = self.case_timeout_s or CASE_TIMEOUT_S + CAPTURE_TIMEOUT_S * captures
        # The default allows for the twin to load and compile; a limit of the user's is not spent on that.
        return isolation.call(work, timeout_s, _warm_up if self.case_timeout_s and captures else _watch_files)

    def check_loads(self, isolation: Isolation) -> LoadedModule:
        try:
            return (
                self.guarded(partial(_loaded, self.method), 0, isolation) if self.is_own else LoadedModule()
            )
        except WorkerLost as lost:
            raise InputError(f"--pipeline {self.method}: cannot be loaded: {lost}") from lost

    def check(self, scenario: Scenario) -> None:
        """Whatever is wrong with the input is found before any time is spent."""
        scenario.indices(self.only_case)
        renderer_named(self.renderer)
        check_timeout(self.case_timeout_s)
        if self.is_own and ":" not in self.method:
            raise InputError(f"--pipeline {self.method}: expected module:factory")
        self.evaluator(scenario).check()

    def evaluator(self, scenario: Scenario) -> Evaluator:
        kind = RecognitionEvaluator if scenario.recognition else PoseEvaluator
        return kind(scenario, self.method, self.yardstick)

    def check_allowed(self, pipeline: str | None, source: str) -> None:
        """Stored options may be someone else's, and must not choose what code runs here."""
        if self.is_own and self.method != pipeline:
            raise InputError(f"{source}: was run with a pipeline of its own; add --pipeline {self.method}")

    def as_arguments(self) -> list[str]:
        words = ["--pipeline" if ":" in self.method else "--method", self.method]
        if self.renderer != "raycast":
            words += ["--renderer", self.renderer]
        if self.case_timeout_s is not None:
            words += ["--case-timeout", f"{self.case_timeout_s:g}"]
        if self.calibration is not None:
            words += ["--calibration", str(self.calibration)]
        return words

    def believed_calibration(self, case: Case) -> Calibration:
        if self.calibration is None:
            return case.believed_calibration()
        believed = Calibration.read(self.calibration)
        for name, camera in case.rig.calibration.cameras.items():
            if name not in believed.names(camera.band):
                raise InputError(f"{self.calibration}: has no {camera.band} camera called {name}")
            if believed[name].shape != camera.shape:
                raise InputError(f"{self.calibration}: {name}: its image size is not the scenario's")
        return Calibration.of({name: believed[name] for name in case.rig.cameras})

    def play(self, case: Case, world: World) -> Iterator[Moment]:
        return play(case, world, self.believed_calibration(case), self.method)


@dataclass(frozen=True)
class CaseResult(PlayedCase):
    sources: Sources = frozenset()  # what a user's pipeline had read by the end of the case
    environment: str = ""  # a digest of the environment variables that its source names
    exhibits: dict[str, Exhibit] = field(default_factory=dict)  # of its worst moments, if they were kept


@dataclass(frozen=True, kw_only=True)
class Outcome(Judgement):
    scenario: Scenario
    options: Options
    errors: dict[int, str] = field(default_factory=dict)  # what went wrong in the pipeline, by case
    study: Study = field(default_factory=Study, compare=False, repr=False)
    skipped: list[Limit] = field(default_factory=list)  # those to which a single case cannot speak
    warnings: list[FrameWarning] = field(default_factory=list)
    recording: RecordingFacts | None = None  # then `scenario` holds only its name and limits
    exhibits: dict[str, Exhibit] = field(default_factory=dict)  # those that were kept for the report
    pipeline_file: str | None = None  # of a user's pipeline

    @property
    def passed(self) -> bool:
        return all(verdict.passed for verdict in self.verdicts)

    @property
    def skipped_on(self) -> str:
        return "this recording" if self.recording else "one case"

    @property
    def remarks(self) -> list[str]:
        """What was tested, and on what."""
        tested = [f"The pipeline is from {self.pipeline_file}."] if self.pipeline_file else []
        return tested + (self.recording.lines() if self.recording else [])


def run_scenario(scenario: Scenario, options: Options, jobs: int = 1) -> Outcome:
    options.check(scenario)
    check_names(scenario, options.method)
    with options.workers(jobs) as workers:
        loaded = options.check_loads(workers.isolation)
        results = list(run_cases(scenario, options, cases_of(scenario, options), workers))
    return replace(judged(scenario, options, results), pipeline_file=loaded.path)


def cases_of(scenario: Scenario, options: Options) -> list[int]:
    indices = list(scenario.indices(options.only_case))
    return indices if options.only_case is None else options.evaluator(scenario).cases_needed_by(indices[0])


def run_cases(
    scenario: Scenario,
    options: Options,
    indices: Sequence[int],
    workers: Workers,
    keeps_exhibits: bool = False,
) -> Iterator[CaseResult]:
    """In the order in which they finish."""
    work = partial(run_case, scenario, options, isolation=workers.isolation, keeps_exhibits=keeps_exhibits)
    return (result for _, result in workers.as_finished(work, indices))


def run_case(
    scenario: Scenario, options: Options, index: int, isolation: Isolation, keeps_exhibits: bool = False
) -> CaseResult:
    try:
        return options.guarded(
            partial(_play_case, scenario, options, index, keeps_exhibits),
            scenario.sequence.captures,
            isolation,
        )
    except WorkerLost as lost:
        return CaseResult(**vars(options.evaluator(scenario).lost(index, str(lost))))


def judged(
    scenario: Scenario, options: Options, results: list[CaseResult], by: Sequence[str] = ()
) -> Outcome:
    results = sorted(results, key=lambda result: result.case)
    outcome = Outcome(**vars(options.evaluator(scenario).judge(results)), scenario=scenario, options=options)
    attempts = outcome.systems[options.method].attempts if outcome.systems else []
    scores = Scores(outcome.captures, [each for result in results for each in result.yardstick], attempts)
    study = Study(scenario, scores, outcome.metrics, by)
    outcome = replace(outcome, study=study, verdicts=study.for_each_arm(outcome.verdicts))
    errors = {result.case: result.first_error for result in results if result.first_error}
    verdicts, skipped = without_empty_passes(outcome.verdicts, outcome.captures, outcome.metrics), []
    if options.only_case is not None and any(verdict.value is not None for verdict in verdicts):
        skipped = [each.limit for each in verdicts if each.value is None and not each.why_unmeasured]
        verdicts = [each for each in verdicts if each.limit not in skipped]
    if errors:
        verdicts = with_errors_judged(
            verdicts, outcome.metrics.get("pipeline_error_rate") or len(errors) / len(results)
        )
    warnings = frame_warnings([result.exposure_faults for result in results])
    outcome = replace(outcome, exhibits={key: each for own in results for key, each in own.exhibits.items()})
    return replace(outcome, verdicts=verdicts, errors=errors, skipped=skipped, warnings=warnings)


_watch = cache(SourceWatch)


def _watch_files() -> None:
    _watch()


@cache
def _warm_up() -> None:
    shoot()
    _watch_files()


def _loaded(method: str) -> LoadedModule:
    path = check_loads(method)
    return LoadedModule(str(path), _watch().source_at(path)) if path else LoadedModule()


def _play_case(scenario: Scenario, options: Options, index: int, keeps_exhibits: bool) -> CaseResult:
    case = scenario.case(index)
    world, believed = case.world(options.renderer), options.believed_calibration(case)
    keeper = ExhibitKeeper(world, options.method, believed)
    evaluator = replace(options.evaluator(scenario), watch=keeper.watch if keeps_exhibits else None)
    played, exhibits = evaluator.play(case, world, believed), keeper.exhibits()
    if not options.is_own:
        return CaseResult(**vars(played), exhibits=exhibits)
    sources = _watch().sources(package_of(options.method))
    return CaseResult(**vars(played), sources=sources, environment=_watch().environment(), exhibits=exhibits)

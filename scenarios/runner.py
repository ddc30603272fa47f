"""Runs a scenario's cases, and judges what comes of them against its limits."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from typing import TypeVar

from eyeshine.hardware.calibration import CAMERAS, Calibration
from eyeshine.hardware.support.errors import InputError
from eyeshine.pipeline.recognition.matchers import BASELINES, MATCHERS, matchers_for
from eyeshine.scenarios.execution.isolation import Isolation, WorkerLost
from eyeshine.scenarios.execution.own_pipeline import check_loads, described, is_built_in, is_pipeline_fault
from eyeshine.scenarios.execution.playing import Moment, play, unplayed
from eyeshine.scenarios.execution.presentation import present
from eyeshine.scenarios.execution.provenance import Sources, SourceWatch
from eyeshine.scenarios.execution.shots import shoot
from eyeshine.scenarios.execution.workers import Workers
from eyeshine.scenarios.scenario import Case, Scenario
from eyeshine.scenarios.scoring.limits import Limit, Verdict
from eyeshine.scenarios.scoring.pose import CaptureScore
from eyeshine.scenarios.scoring.pose_metrics import (
    NEEDS_YARDSTICK,
    Intervals,
    Metrics,
    pose_intervals,
    summarise,
)
from eyeshine.scenarios.scoring.recognition_metrics import (
    NEEDS_CROP,
    Presentation,
    TrialScore,
    score_trial,
    trial_intervals,
)
from eyeshine.scenarios.scoring.verdicts import with_errors_judged, without_empty_passes
from eyeshine.twin.rendering.renderers import RendererName, renderer_named
from eyeshine.twin.world import World

CROP = "2D crop"
# A case takes under a second a capture. This allows for a slow pipeline on a loaded machine (assumed).
CASE_TIMEOUT_S, CAPTURE_TIMEOUT_S = 300.0, 10.0
MAX_CASE_TIMEOUT_S = 1e6

Result = TypeVar("Result")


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

    def check_loads(self, isolation: Isolation) -> None:
        try:
            if self.is_own:
                self.guarded(partial(check_loads, self.method), 0, isolation)
        except WorkerLost as lost:
            raise InputError(f"--pipeline {self.method}: cannot be loaded: {lost}") from lost

    def check(self, scenario: Scenario) -> None:
        """Whatever is wrong with the input is found before any time is spent."""
        scenario.indices(self.only_case)
        renderer_named(self.renderer)
        if scenario.has_one_camera and not scenario.trial:
            raise scenario.document.error(
                ["rig"], "has one camera, which gives no pose; add a recognition block"
            )
        if self.case_timeout_s is not None and not 0 < self.case_timeout_s <= MAX_CASE_TIMEOUT_S:
            raise InputError(f"--case-timeout: must be above 0 and at most {MAX_CASE_TIMEOUT_S:,.0f} seconds")
        if self.is_own:
            if ":" not in self.method:
                raise InputError(f"--pipeline {self.method}: expected module:factory")
            if scenario.trial:
                raise InputError(f"{scenario.reference}: --pipeline scores poses, not recognition")
        if scenario.trial and not contenders(scenario, self)[self.method]:
            raise scenario.document.error(
                ["recognition", "band"], "needs a thermal camera and --method fused"
            )

    def check_allowed(self, pipeline: str | None, source: str) -> None:
        """Stored options may be someone else's, and must not choose what code runs here."""
        if self.method not in ("fused", "paper", pipeline):
            raise InputError(f"{source}: was run with a pipeline of its own; add --pipeline {self.method}")

    def as_arguments(self) -> list[str]:
        words = ["--pipeline" if ":" in self.method else "--method", self.method]
        words += ["--renderer", self.renderer] * (self.renderer != "raycast")
        if self.case_timeout_s is not None:
            words += ["--case-timeout", f"{self.case_timeout_s:g}"]
        return words + ["--calibration", str(self.calibration)] * (self.calibration is not None)

    def believed_calibration(self, case: Case) -> Calibration | None:
        if self.calibration is None or case.rig.has_one_camera:
            return case.believed_calibration()
        believed = Calibration.read(self.calibration)
        for name in CAMERAS:
            if believed[name].shape != case.rig.cameras[name].shape:
                raise InputError(f"{self.calibration}: {name}: its image size is not the scenario's")
        return believed

    def play(self, case: Case, world: World, method: str | None = None) -> Iterator[Moment]:
        calibration = self.believed_calibration(case)
        assert calibration is not None
        return play(case, world, calibration, method or self.method)


@dataclass(frozen=True)
class CaseResult:
    case: int
    captures: list[CaptureScore] = field(default_factory=list)
    yardstick: list[CaptureScore] = field(default_factory=list)
    sitting: Presentation | None = None
    error: str | None = None  # in place of a sitting
    sources: Sources = frozenset()  # what a user's pipeline had read by the end of the case

    @property
    def first_error(self) -> str | None:
        return self.error or next((capture.error for capture in self.captures if capture.error), None)


@dataclass(frozen=True)
class Outcome:
    scenario: Scenario
    options: Options
    metrics: Metrics
    intervals: Intervals
    verdicts: list[Verdict]
    yardsticks: dict[str, Metrics]
    captures: list[CaptureScore] = field(default_factory=list)
    trials: dict[str, TrialScore] = field(default_factory=dict)  # by contender
    errors: dict[int, str] = field(default_factory=dict)  # what went wrong in the pipeline, by case
    skipped: list[Limit] = field(default_factory=list)  # those to which a single case cannot speak

    @property
    def passed(self) -> bool:
        return all(verdict.passed for verdict in self.verdicts)


def run_scenario(scenario: Scenario, options: Options, jobs: int = 1) -> Outcome:
    options.check(scenario)
    with options.workers(jobs) as workers:
        options.check_loads(workers.isolation)
        return judged(
            scenario, options, list(run_cases(scenario, options, cases_of(scenario, options), workers))
        )


def cases_of(scenario: Scenario, options: Options) -> list[int]:
    """One attempt at recognition still needs its person's enrolment."""
    indices = list(scenario.indices(options.only_case))
    if options.only_case is not None and scenario.trial:
        return sorted({*indices, *scenario.enrolment_of(options.only_case)})
    return indices


def run_cases(
    scenario: Scenario, options: Options, indices: Sequence[int], workers: Workers
) -> Iterator[CaseResult]:
    """In the order in which they finish."""
    work = partial(run_case, scenario, options, isolation=workers.isolation)
    return (result for _, result in workers.as_finished(work, indices))


def run_case(scenario: Scenario, options: Options, index: int, isolation: Isolation) -> CaseResult:
    try:
        return options.guarded(
            partial(_play_case, scenario, options, index), scenario.sequence.captures, isolation
        )
    except WorkerLost as lost:
        if scenario.trial:
            return CaseResult(index, error=str(lost))
        captures = unplayed(scenario.case(index), str(lost))
        return CaseResult(index, captures, captures if _is_compared(scenario, options) else [])


def judged(scenario: Scenario, options: Options, results: list[CaseResult]) -> Outcome:
    results = sorted(results, key=lambda result: result.case)
    outcome = (_judged_trial if scenario.trial else _judged_poses)(scenario, options, results)
    errors = {result.case: result.first_error for result in results if result.first_error}
    verdicts, skipped = without_empty_passes(outcome.verdicts, outcome.captures, outcome.metrics), []
    if options.only_case is not None and any(verdict.value is not None for verdict in verdicts):
        skipped = [each.limit for each in verdicts if each.value is None and not each.why_unmeasured]
        verdicts = [each for each in verdicts if each.limit not in skipped]
    if errors:
        verdicts = with_errors_judged(
            verdicts, outcome.metrics.get("pipeline_error_rate") or len(errors) / len(results)
        )
    return replace(outcome, verdicts=verdicts, errors=errors, skipped=skipped)


def contenders(scenario: Scenario, options: Options) -> dict[str, list[str]]:
    """The matchers whose scores each one fuses; the chosen method comes first."""
    assert scenario.trial is not None
    band = scenario.trial.band
    bands = {"nir", "thermal"} if band == "both" else {str(band)}
    bands -= {"thermal"} if scenario.has_one_camera else set()
    chosen = {options.method: matchers_for(options.method)}
    if options.yardstick:
        chosen |= {"paper": matchers_for("paper")} | {name: [name] for name in BASELINES}
        chosen |= {f"{name} alone": [name] for name in matchers_for("fused") if len(bands) > 1}
    if any(limit.metric == NEEDS_CROP for limit in scenario.limits_for(options.method)) or (
        options.yardstick and band == "thermal"
    ):
        chosen[CROP] = ["thermal_crop"]
    chosen = {
        key: [name for name in own if MATCHERS[name].view.split("_")[0] in bands]
        for key, own in chosen.items()
    }
    return {key: own for key, own in chosen.items() if own or key == options.method}


def _is_compared(scenario: Scenario, options: Options) -> bool:
    return options.yardstick or any(
        limit.metric == NEEDS_YARDSTICK for limit in scenario.limits_for(options.method)
    )


_watch = cache(SourceWatch)


def _watch_files() -> None:
    _watch()


@cache
def _warm_up() -> None:
    shoot()
    _watch_files()


def _play_case(scenario: Scenario, options: Options, index: int) -> CaseResult:
    case = scenario.case(index)
    world = case.world(options.renderer)
    if scenario.trial:
        matchers = sorted({name for own in contenders(scenario, options).values() for name in own})
        try:
            return CaseResult(
                index, sitting=present(case, world, options.believed_calibration(case), matchers)
            )
        except Exception as error:
            if not is_pipeline_fault(error):
                raise
            return CaseResult(index, error=described(error))
    captures, yardstick = [moment.score for moment in options.play(case, world)], []
    if _is_compared(scenario, options):
        is_paper = options.method == "paper"
        yardstick = captures if is_paper else [moment.score for moment in options.play(case, world, "paper")]
    package = options.method.partition(":")[0].partition(".")[0]
    return CaseResult(
        index, captures, yardstick, sources=_watch().sources(package) if options.is_own else frozenset()
    )


def _judged_poses(scenario: Scenario, options: Options, results: list[CaseResult]) -> Outcome:
    captures = [score for result in results for score in result.captures]
    yardstick = [score for result in results for score in result.yardstick]
    metrics = summarise(captures, yardstick)
    spans = pose_intervals(metrics, captures)
    verdicts = [
        limit.judge(captures, yardstick) if limit.bounds.within else limit.on(metrics, spans)
        for limit in scenario.limits_for(options.method)
    ]
    return Outcome(
        scenario,
        options,
        metrics,
        spans,
        verdicts,
        {"paper": summarise(yardstick)} if yardstick else {},
        captures,
    )


def _judged_trial(scenario: Scenario, options: Options, results: list[CaseResult]) -> Outcome:
    assert scenario.trial is not None
    sittings = [result.sitting for result in results if result.sitting]
    trials = {
        name: score_trial(sittings, scenario.trial.enrolled, matchers)
        for name, matchers in contenders(scenario, options).items()
    }
    metrics, attempts = trials[options.method].metrics, trials[options.method].attempts
    if CROP in trials and (by_crop := trials[CROP].metrics["rank1_rate"] or 0) < 1:
        metrics[NEEDS_CROP] = (1 - (metrics["rank1_rate"] or 0)) / (1 - by_crop)
    enrolled = {each.sitter.person for each in sittings if each.sitter.role == "enrolment"}
    spans = trial_intervals(metrics, attempts, len(enrolled))
    verdicts = [limit.on(metrics, spans) for limit in scenario.limits_for(options.method)]
    yardsticks = {name: trial.metrics for name, trial in trials.items() if name != options.method}
    return Outcome(scenario, options, metrics, spans, verdicts, yardsticks, trials=trials)

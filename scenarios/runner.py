"""Runs a case: the twin's devices, the flash sequencer and a pipeline, with the truth kept to one side."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from hardware.calibration import CAMERAS, Calibration
from hardware.capture import Capture
from hardware.errors import DeviceError, InputError
from hardware.sequencer import FlashPolicy, FlashSequencer
from pipeline.api import Method, create_pipeline
from pipeline.results import Face
from scenarios.limits import Verdict
from scenarios.metrics import NEEDS_YARDSTICK, Metrics, summarise
from scenarios.scenario import Case, Scenario
from scenarios.scoring import CaptureScore, score_faces
from scenarios.workers import run_in_order
from twin.devices import twin_devices
from twin.renderers import RendererName
from twin.truth import FaceTruth, truth_at
from twin.world import World


@dataclass(frozen=True)
class Options:
    method: Method = "fused"
    renderer: RendererName = "raycast"
    yardstick: bool = False  # also score the paper method on the same cases
    only_case: int | None = None
    calibration: Path | None = None  # what the pipeline believes, in place of the scenario's near miss

    def believed_calibration(self, case: Case) -> Calibration:
        if self.calibration is None:
            return case.believed_calibration()
        believed = Calibration.read(self.calibration)
        for name in CAMERAS:
            if believed[name].shape != case.rig.cameras[name].shape:
                raise InputError(f"{self.calibration}: {name}: its image size is not the scenario's")
        return believed


@dataclass(frozen=True, eq=False)
class Moment:
    capture: Capture | None
    truths: list[FaceTruth]
    faces: list[Face]
    score: CaptureScore


@dataclass(frozen=True)
class Outcome:
    scenario: Scenario
    options: Options
    captures: list[CaptureScore]
    metrics: Metrics
    yardstick_metrics: Metrics | None
    verdicts: list[Verdict]

    @property
    def passed(self) -> bool:
        return all(verdict.passed for verdict in self.verdicts)


def captures_of(
    case: Case, world: World, should_flash: FlashPolicy
) -> Iterator[tuple[float, Capture | DeviceError]]:
    """Each capture of a case with its time, or the fault that took its place."""
    devices = twin_devices(world)
    sequencer, start_s = FlashSequencer(devices, case.rig.timing, should_flash), devices.clock.now_s()
    for number in range(case.sequence.captures):
        devices.clock.sleep(max(start_s + number * case.sequence.interval_s - devices.clock.now_s(), 0.0))
        try:
            capture = sequencer.capture()
        except DeviceError as fault:
            yield devices.clock.now_s(), fault
        else:
            yield capture.time_s, capture


def play(case: Case, world: World, calibration: Calibration, method: Method) -> Iterator[Moment]:
    pipeline = create_pipeline(calibration, method)
    for number, (time_s, taken) in enumerate(captures_of(case, world, pipeline.should_flash)):
        capture = taken if isinstance(taken, Capture) else None
        faces, truths = pipeline.register(capture).faces if capture else [], truth_at(world, time_s)
        scores = score_faces(world, capture, truths, faces)
        false_faces = len(faces) - sum(score.status != "missed" for score in scores)
        flashed, fault = bool(capture and capture.flashed), None if capture else str(taken)
        yield Moment(
            capture, truths, faces, CaptureScore(case.index, number, flashed, false_faces, scores, fault)
        )


def run_scenario(scenario: Scenario, options: Options, jobs: int = 1) -> Outcome:
    compared = options.yardstick or any(limit.metric == NEEDS_YARDSTICK for limit in scenario.limits)
    methods: list[Method] = (
        [options.method, "paper"] if compared and options.method != "paper" else [options.method]
    )
    work = partial(_score_case, scenario, methods, options)
    cases = list(run_in_order(work, scenario.indices(options.only_case), jobs, scenario.name))
    captures = [score for case in cases for score in case[0]]
    yardstick = [score for case in cases for score in case[-1]] if compared else None
    verdicts = [limit.judge(captures, yardstick) for limit in scenario.limits]
    if options.only_case is not None:  # one case cannot speak to every limit
        verdicts = [verdict for verdict in verdicts if verdict.value is not None]
    return Outcome(
        scenario,
        options,
        captures,
        summarise(captures, yardstick),
        summarise(yardstick) if yardstick else None,
        verdicts,
    )


def _score_case(
    scenario: Scenario, methods: list[Method], options: Options, index: int
) -> list[list[CaptureScore]]:
    case = scenario.case(index)
    world, calibration = case.world(options.renderer), options.believed_calibration(case)
    return [[moment.score for moment in play(case, world, calibration, method)] for method in methods]

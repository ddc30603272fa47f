"""One method's way through a case, a capture at a time, exactly as `validate` would take it."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

from eyeshine.hardware.capture import Capture
from eyeshine.hardware.capturing.device_log import Activity
from eyeshine.hardware.rig.irradiance import worst_irradiance
from eyeshine.pipeline.api import flash_policy
from eyeshine.pipeline.results import Registration
from eyeshine.scenarios.cases.scenario import Case
from eyeshine.scenarios.running.isolated_pipeline import IsolatedPipeline
from eyeshine.scenarios.running.isolation import Isolation
from eyeshine.scenarios.running.own_pipeline import pipeline_named
from eyeshine.scenarios.running.playing import captures_of
from eyeshine.scenarios.running.runner import Options
from eyeshine.scenarios.scoring.exposure import exposure_faults
from eyeshine.scenarios.scoring.pose import CaptureScore, score_faces
from eyeshine.scenarios.tools.page.explorer.shared_world import SharedWorld
from eyeshine.twin.truth.faces import FaceTruth, truth_at

KEPT_PIXELS = 60_000_000  # for stepping back; an earlier capture is reached by playing again from the start


@dataclass(frozen=True, eq=False)
class Step:
    time_s: float
    capture: Capture | None  # None if the devices failed
    shown: Capture | None  # the capture, or else what the last attempt at one gave
    activity: Activity
    truths: list[FaceTruth]
    registration: Registration
    score: CaptureScore


class Playback:
    def __init__(self, case: Case, world: SharedWorld, options: Options, isolation: Isolation) -> None:
        self._case, self._world, self._options, self._isolation = case, world, options, isolation
        self.calibration = options.believed_calibration(case)
        self.scores: list[CaptureScore] = []  # of every capture that has been played
        pixels = sum(
            math.prod(world.cameras[each.camera].shape) for each in case.rig.schedule.sources.values()
        )
        self._kept, self._steps = deque[Step](maxlen=max(KEPT_PIXELS // pixels, 1)), self._played()

    def kept(self, number: int) -> Step | None:
        return next((step for step in self._kept if step.score.capture == number), None)

    def flash_before(self, step: Step) -> Step | None:
        """For a capture between flashes."""
        if step.capture is None or step.capture.is_whole:
            return None
        earlier = (each for each in reversed(self._kept) if each.score.capture < step.score.capture)
        return next((each for each in earlier if each.score.flashed), None)

    def step_toward(self, number: int) -> Step:
        """That capture if it is at hand, or else the next one on the way to it."""
        if step := self.kept(number):
            return step
        if self._kept and number < self._kept[0].score.capture:
            self._rewind()
        try:
            step = next(self._steps)
        except BaseException:
            self._rewind()
            raise
        self._kept.append(step)
        if step.score.capture == len(self.scores):
            self.scores.append(step.score)
        return step

    def _rewind(self) -> None:
        self._kept.clear()
        self._steps = self._played()

    def _played(self) -> Iterator[Step]:
        case, options, (world, log) = self._case, self._options, self._world.logged()
        pipeline = (
            IsolatedPipeline(options.method, self.calibration, self._isolation, options.case_timeout_s)
            if options.is_own
            else pipeline_named(options.method, self.calibration)
        )
        irradiance = worst_irradiance(case.rig)
        for number, (time_s, taken) in enumerate(captures_of(case, world, flash_policy(pipeline))):
            capture = taken if isinstance(taken, Capture) else None
            registration = pipeline.register(capture) if capture else Registration([])
            truths = truth_at(world, time_s)
            faces = score_faces(world, capture, truths, registration.faces)
            score = CaptureScore(
                case.index,
                number,
                flashed=bool(capture and capture.flashed),
                false_faces=len(registration.faces) - sum(face.status != "missed" for face in faces),
                faces=faces,
                fault=None if capture else str(taken),
                error=pipeline.error,
                exposure_faults=exposure_faults(world, capture),
                time_s=float(time_s),
                continues=number > 0,
                irradiance=irradiance,
            )
            shown = capture or log.last_attempt()
            activity = log.activity(shown) if shown else Activity()
            yield Step(time_s, capture, shown, activity, truths, registration, score)

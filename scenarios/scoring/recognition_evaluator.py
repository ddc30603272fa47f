"""Evaluates recognition: each case gives templates, which are matched once everyone is enrolled."""

from collections.abc import Sequence

from eyeshine.hardware.calibration import Calibration
from eyeshine.hardware.support.errors import InputError
from eyeshine.pipeline.recognition.matchers import BASELINES, MATCHERS, matchers_for
from eyeshine.scenarios.cases.recognition_plan import RecognitionPlan
from eyeshine.scenarios.cases.scenario import Case
from eyeshine.scenarios.running.own_pipeline import described, is_built_in, is_pipeline_fault
from eyeshine.scenarios.running.presentation import present
from eyeshine.scenarios.scoring.evaluator import Evaluator, Judgement, PlayedCase
from eyeshine.scenarios.scoring.recognition_metrics import (
    NEEDS_CROP,
    recognition_intervals,
    score_recognition,
)
from eyeshine.twin.world import World

CROP = "2D crop"


class RecognitionEvaluator(Evaluator):
    def systems_under_test(self) -> dict[str, list[str]]:
        """The matchers whose scores each system fuses. The chosen method comes first."""
        band = self._plan.band
        bands = {"nir", "thermal"} if band == "both" else {str(band)}
        bands &= {camera.band for rig in self.scenario.rigs for camera in rig.cameras.values()}
        systems = {self.method: matchers_for(self.method)}
        if self.yardstick:
            systems |= {"paper": matchers_for("paper")} | {name: [name] for name in BASELINES}
            if len(bands) > 1:
                systems |= {f"{name} alone": [name] for name in matchers_for("fused")}
        if any(limit.metric == NEEDS_CROP for limit in self.limits) or (self.yardstick and band == "thermal"):
            systems[CROP] = ["thermal_crop"]
        in_bands = {
            system: [name for name in matchers if MATCHERS[name].view.split("_")[0] in bands]
            for system, matchers in systems.items()
        }
        return {system: own for system, own in in_bands.items() if own or system == self.method}

    def check(self) -> None:
        if not is_built_in(self.method):
            raise InputError(f"{self.scenario.reference}: --pipeline scores poses, not recognition")
        if not self.systems_under_test()[self.method]:
            raise self.scenario.document.error(
                ["recognition", "band"], "needs a camera in that band; thermal also needs --method fused"
            )

    def cases_needed_by(self, index: int) -> list[int]:
        """An attempt needs its person's enrolment."""
        return sorted({index, *self.scenario.enrolment_of(index)})

    def play(self, case: Case, world: World, calibration: Calibration) -> PlayedCase:
        matchers = sorted({name for own in self.systems_under_test().values() for name in own})
        try:
            return PlayedCase(case.index, presentation=present(case, world, calibration, matchers))
        except Exception as error:
            if not is_pipeline_fault(error):
                raise
            return self.lost(case.index, described(error))

    def lost(self, index: int, error: str) -> PlayedCase:
        return PlayedCase(index, error=error)

    def judge(self, cases: Sequence[PlayedCase]) -> Judgement:
        presentations = [case.presentation for case in cases if case.presentation]
        systems = {
            name: score_recognition(presentations, self._plan.enrolled, matchers)
            for name, matchers in self.systems_under_test().items()
        }
        metrics, attempts = systems[self.method].metrics, systems[self.method].attempts
        if CROP in systems and (by_crop := systems[CROP].metrics["rank1_rate"] or 0) < 1:
            metrics[NEEDS_CROP] = (1 - (metrics["rank1_rate"] or 0)) / (1 - by_crop)
        enrolled = {each.sitter.person for each in presentations if each.sitter.role == "enrolment"}
        intervals = recognition_intervals(metrics, attempts, len(enrolled))
        verdicts = [limit.on(metrics, intervals) for limit in self.limits]
        yardsticks = {name: score.metrics for name, score in systems.items() if name != self.method}
        return Judgement(metrics, intervals, verdicts, yardsticks, systems=systems)

    @property
    def _plan(self) -> RecognitionPlan:
        assert self.scenario.recognition is not None
        return self.scenario.recognition

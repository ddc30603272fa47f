"""Evaluates head pose: each capture's faces against the twin's truth."""

from collections.abc import Sequence

from eyeshine.hardware.calibration import Calibration
from eyeshine.hardware.support.errors import InputError
from eyeshine.pipeline.paper.method import check_rig
from eyeshine.scenarios.cases.scenario import Case
from eyeshine.scenarios.running.playing import play, unplayed
from eyeshine.scenarios.scoring.evaluator import Evaluator, Judgement, PlayedCase
from eyeshine.scenarios.scoring.pose_metrics import NEEDS_YARDSTICK, pose_intervals, summarise
from eyeshine.twin.world import World


class PoseEvaluator(Evaluator):
    def check(self) -> None:
        for rig in self.scenario.rigs if self.method == "paper" or self._is_compared else ():
            try:
                check_rig(rig.calibration, rig.schedule.sources)
            except InputError as error:
                raise self.scenario.document.error(["rig"], str(error)) from error

    def cases_needed_by(self, index: int) -> list[int]:
        return [index]

    def play(self, case: Case, world: World, calibration: Calibration) -> PlayedCase:
        captures = []
        for moment in play(case, world, calibration, self.method):
            captures.append(moment.score)
            if self.watch:
                self.watch(moment)
        if not self._is_compared:
            return PlayedCase(case.index, captures)
        if self.method == "paper":
            return PlayedCase(case.index, captures, captures)
        yardstick = [moment.score for moment in play(case, world, calibration, "paper")]
        return PlayedCase(case.index, captures, yardstick)

    def lost(self, index: int, error: str) -> PlayedCase:
        captures = unplayed(self.scenario.case(index), error)
        return PlayedCase(index, captures, captures if self._is_compared else [])

    def judge(self, cases: Sequence[PlayedCase]) -> Judgement:
        captures = [score for case in cases for score in case.captures]
        yardstick = [score for case in cases for score in case.yardstick]
        metrics = summarise(captures, yardstick)
        intervals = pose_intervals(metrics, captures)
        verdicts = [
            limit.judge(captures, yardstick) if limit.bounds.within else limit.on(metrics, intervals)
            for limit in self.limits
        ]
        yardsticks = {"paper": summarise(yardstick)} if yardstick else {}
        return Judgement(metrics, intervals, verdicts, yardsticks, captures)

    @property
    def _is_compared(self) -> bool:
        return self.yardstick or any(limit.metric == NEEDS_YARDSTICK for limit in self.limits)

"""Judges one point of a hunt, and shrinks a failure to a scenario of its own."""

from dataclasses import dataclass
from statistics import median
from typing import Any

from eyeshine.hardware.rig.description import Rig
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.documents import Document
from eyeshine.hardware.support.errors import InputError
from eyeshine.scenarios.cases.left_open import is_in_car
from eyeshine.scenarios.cases.scenario import Scenario
from eyeshine.scenarios.running.isolation import Isolation
from eyeshine.scenarios.running.options import Options
from eyeshine.scenarios.running.outcome import Outcome
from eyeshine.scenarios.running.runner import Run
from eyeshine.scenarios.scoring.grades import WRONG_DEG
from eyeshine.scenarios.scoring.metrics import ERROR_RATE, METRICS
from eyeshine.scenarios.scoring.scores import Need
from eyeshine.scenarios.scoring.verdicts import Verdict
from eyeshine.scenarios.tools.hunt.report import Failure, setting_name
from eyeshine.scenarios.tools.hunt.search import FAILING, Fault, Trial
from eyeshine.scenarios.tools.hunt.shrinking import Neutral, shrunk, value_at, with_value
from eyeshine.scenarios.tools.hunt.space import CaseSettings, KeyPath, SearchSpace, leaves, tidy
from eyeshine.scenarios.tools.hunt.staging import ended_early, toward_the_middle


@dataclass(frozen=True)
class Hunter:
    scenario: Scenario
    options: Options
    space: SearchSpace
    limits: dict[str, Any]
    isolation: Isolation

    def severity(self, point: Array, draw: int) -> float:
        return self.judge(self.space.settings_at(point), draw)[0]

    def judge(self, settings: CaseSettings, draw: int) -> tuple[float, list[str]]:
        """How bad a case is, and the metrics whose limits it misses, the worst first."""
        if not (outcome := self.outcome(settings, draw)):
            return 0.0, []
        verdicts = sorted((v for v in outcome.verdicts if v.value is not None), key=_badness, reverse=True)
        # A rate gives no sign of a failure nearby, but a growing error does, and so does a later warning.
        errors = [face.geodesic_deg or 0.0 for capture in outcome.captures for face in capture.faces]
        delays = [
            each.latency_s / each.within_s
            for each in outcome.study.scores.events
            if each.latency_s and each.within_s
        ]
        warning = min(max([max(errors, default=0.0) / WRONG_DEG, *delays]), 0.99)
        return max([warning, *map(_badness, verdicts)]), [v.limit.metric for v in verdicts if not v.passed]

    def outcome(self, settings: CaseSettings, draw: int) -> Outcome | None:
        try:
            pinned = self.pinned(settings, draw, self.limits)
        except InputError:  # a normal distribution's tail, or a setting that needs another
            return None
        run = Run(pinned, self.options, self.isolation)
        return run.judged([run.result(0)])

    def refusal(self, settings: CaseSettings) -> str | None:
        """Why they make no valid case."""
        try:
            self.pinned(settings, 0, {})
        except InputError as error:
            return str(error)
        return None

    def measured(self, trial: Trial) -> set[str]:
        outcome = self.outcome(self.space.settings_at(trial.point), trial.draw)
        return {each.limit.name for each in outcome.verdicts if each.value is not None} if outcome else set()

    def pinned(self, settings: CaseSettings, draw: int, limits: dict[str, Any], **words: str) -> Scenario:
        words |= {"method": self.options.method} if self.options.pipeline.method else {}
        data = words | self.scenario.pinned(draw, settings) | {"limits": limits}
        return Scenario(Document(self.scenario.document.source, data), self.scenario.reference)

    def failure(self, fault: Fault) -> Failure | None:
        settings, draw = self.space.settings_at(fault.trial.point), fault.trial.draw
        missed = self.judge(settings, draw)[1][:1]
        if not missed:  # a pipeline that does not repeat itself
            return None

        def still_fails(smaller: CaseSettings) -> bool | None:
            return None if self.refusal(smaller) else missed[0] in self.judge(smaller, draw)[1]

        settings, staged = toward_the_middle(self.space, fault.trial.point, still_fails)
        if (
            METRICS[missed[0]].needs == Need.EVENTS
            and "captures" not in self.scenario.sequence.model_fields_set
        ):
            settings = ended_early(settings, still_fails)
        settings, matter = shrunk(settings, still_fails, self._neutrals(settings))
        values = {
            setting_name(path): value
            for path, value in leaves(settings)
            if any(path[: len(each)] == each for each in (*staged, *matter))
        }
        words = ", ".join(f"{name} {value}" for name, value in values.items()) or _all_else(settings)
        description = f"Misses the {missed[0]} of {self.scenario.name}. What matters: {words}."[:2000]
        limit = {"max": 0} if missed[0] == ERROR_RATE else self.limits[missed[0]]
        pinned = self.pinned(settings, draw, {missed[0]: limit}, description=description)
        return Failure(pinned, missed[0], values)

    def _neutrals(self, settings: CaseSettings) -> dict[KeyPath, Neutral]:
        """For the face's distance, and for the keys of the rig that the scenario varies."""
        if not (rig := self._rig_in(settings)):
            return {}
        neutrals: dict[KeyPath, Neutral] = {
            ("subjects", place, "distance_mm"): Neutral(rig.distance_mm, is_default=False)
            for place in range(len(settings["subjects"]))
        }
        for path, value in leaves(settings):
            if not (values := self.space.rig_values.get(path)):
                continue
            is_optional = isinstance(path[-1], str) and path[-1] not in ("rig", "preset")
            if is_optional and (without := self._rig_in(with_value(settings, path, None))):
                neutrals[path] = Neutral(value_at(without.model_dump(), path[1:]))
            elif all(isinstance(each, float) for each in values):
                neutrals[path] = Neutral(tidy(median(values)), is_default=False)
            else:
                other = next((each for each in values if each != value), value)
                neutrals[path] = Neutral(other, is_default=False)
        return neutrals

    def _rig_in(self, settings: CaseSettings) -> Rig | None:
        try:
            return self.pinned(settings, 0, {}).rigs[0]
        except InputError:
            return None


def never_measured(hunter: Hunter, trials: list[Trial]) -> list[str]:
    """A hunt that finds nothing says nothing of these limits. As a rule, the first trial measures all."""
    limits = hunter.options.limits(hunter.scenario)
    left = {limit.name for limit in limits if limit.metric in hunter.limits}
    for trial in trials:
        if not (left := left - hunter.measured(trial)):
            break
    return sorted(left)


def _all_else(settings: CaseSettings) -> str:
    is_scripted = any(each.get("script") for each in settings["subjects"])
    return f"this person{', script' * is_scripted} and {'car' if is_in_car(settings) else 'room'}"


def _badness(verdict: Verdict) -> float:
    """Below FAILING within the limit. An error is the worst, then a wrong face, then a missing one."""
    value, most, metric = verdict.value or 0.0, verdict.limit.bounds.max, verdict.limit.metric
    share = value / most if most and most > 0 and not METRICS[metric].is_share else 0.0
    if verdict.passed:
        return min(share, 0.99)
    return {ERROR_RATE: 6.0, "wrong_rate": 5.0, "registered_rate": 4.0}.get(
        metric, FAILING + 2 * max(share - 1, 0) / max(share, 1)
    )

"""Two results, paired case by case, and whether the later one is worse."""

from collections import defaultdict
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

import numpy as np
from scipy.special import stdtrit

from eyeshine.hardware.support.errors import InputError
from eyeshine.scenarios.report.commands import replay_command
from eyeshine.scenarios.report.results import StoredScenario, read_results
from eyeshine.scenarios.scoring.pose_metrics import by_case, is_share, samples_of
from eyeshine.scenarios.scoring.recognition_metrics import attempt_samples
from eyeshine.scenarios.scoring.verdicts import ERROR_RATE

FALSE_ALARM_RATE = 0.05  # for a whole comparison
NEGLIGIBLE_SHARE = 0.02  # of an error
WORSE_CASES_SHOWN = 10
MIN_PEOPLE = 10
# The metrics that are compared, and the direction in which each gets worse.
WORSE = {
    **dict.fromkeys(("registered_rate", "ok_rate", "verified_rate", "rank1_rate", "client_accept_rate"), -1),
    **dict.fromkeys(("wrong_rate", "false_face_rate", "pipeline_error_rate", "glare_as_pupil_rate"), 1),
    **dict.fromkeys(("misidentified_rate", "stranger_accept_rate", "picture_accept_rate"), 1),
    **dict.fromkeys(
        ("pose_mae_deg", "position_error_mm", "eye_error_mm", "landmark_error", "frontal_error_k"), 1
    ),
    "camera_disagreement_deg": 1,
}


@dataclass(frozen=True)
class Change:
    metric: str
    cases: int
    before: float
    after: float
    interval: tuple[float, float] | None  # of after less before; None for a single case

    @property
    def verdict(self) -> str:
        if self.interval is None:
            return ""
        if is_share(self.metric) and self.cases > 1 and WORSE[self.metric] * (self.after - self.before) == 1:
            return "worse"  # in every case and wholly, which too few cases for an interval must not hide
        least, most = sorted(WORSE[self.metric] * end for end in self.interval)
        margin = 0.0 if is_share(self.metric) else NEGLIGIBLE_SHARE * self.before
        return "worse" if least > margin else "better" if most < -margin else ""


@dataclass(frozen=True)
class WorseCase:
    case: int
    changes: dict[str, tuple[float, float]]
    command: str


@dataclass(frozen=True)
class Comparison:
    name: str
    changes: list[Change]
    worse_cases: list[WorseCase]
    note: str = ""
    faults: list[str] = field(default_factory=list)  # what is wrong with the later run, without statistics
    is_rendered: bool = True

    @property
    def regressed(self) -> bool:
        return bool(self.faults) or any(change.verdict == "worse" for change in self.changes)

    def as_json(self) -> dict[str, object]:
        changes = [asdict(change) | {"verdict": change.verdict} for change in self.changes]
        return asdict(self) | {"regressed": self.regressed, "changes": changes}


_Pairs = dict[str, dict[int, tuple[float, float]]]  # by metric and case


def compare_runs(before_path: Path, after_path: Path) -> list[Comparison]:
    before, after = (_by_name(read_results(path)) for path in (before_path, after_path))
    paired = {}
    for key in [key for key in after if key in before]:
        if (old := before[key].seed) != (new := after[key].seed):
            raise InputError(
                f"{after_path}: {key[0]}: has seed {new} against {old}, so its cases are other ones"
            )
        if _footage(before[key]) != _footage(after[key]):
            raise InputError(f"{after_path}: {key[0]}: is not of the same recording as {before_path}")
        paired[key] = _pairs(before[key], after[key])
    tests = sum(
        any(old != new for old, new in cases.values())
        for pairs in paired.values()
        for cases in pairs.values()
    )
    if not paired:
        raise InputError(f"{before_path} and {after_path} have no scenario in common")
    comparisons = []
    for key in before | after:
        if key not in after:
            comparisons.append(Comparison(key[0], [], [], faults=[f"it is missing from {after_path}"]))
            continue
        if key not in before:
            comparisons.append(Comparison(key[0], [], [], f"only in {after_path}", _failures(after[key])))
            continue
        people = _people(after[key])
        changes = [_change(name, cases, people, max(tests, 1)) for name, cases in paired[key].items()]
        edited = _settings(before[key]) != _settings(after[key])
        note = "the scenario's settings differ between the two" if edited else ""
        faults = _failures(after[key]) + _losses(before[key], after[key])
        recording, worse = after[key].recording, _worse_cases(after[key], paired[key])
        is_rendered = recording is None or recording.is_rendered
        comparisons.append(Comparison(key[0], changes, worse, note, faults, is_rendered))
    return comparisons


def _by_name(scenarios: list[StoredScenario]) -> dict[tuple[str, int], StoredScenario]:
    """Scenarios that share a name are paired in order."""
    return {
        (each.name, sum(s.name == each.name for s in scenarios[:i])): each for i, each in enumerate(scenarios)
    }


def _footage(stored: StoredScenario) -> str | None:
    return stored.recording.fingerprint if stored.recording else None


def _settings(stored: StoredScenario) -> dict[str, object]:
    if recording := stored.recording:
        return {"truth": recording.truth_file or recording.truth, "is_aligned": bool(recording.alignment)}
    return {
        key: value
        for key, value in stored.scenario["data"].items()
        if key not in ("limits", "method_limits", "description")
    }


def _failures(run: StoredScenario) -> list[str]:
    """Errors are counted again, since release 0.1.0 stored a pass in spite of them."""
    faults, errors = [], {capture.case for capture in run.captures if capture.error}
    if errors and not any(
        each.get("metric") == ERROR_RATE and "max" in each and each.get("passed") for each in run.limits
    ):
        faults.append(f"the pipeline failed in {len(errors)} cases of the later run")
    if not run.passed:
        missed = ", ".join(str(each.get("metric")) for each in run.limits if not each.get("passed"))
        faults.append(f"the later run misses its limits: {missed}")
    return faults


def _losses(before: StoredScenario, after: StoredScenario) -> list[str]:
    """What cannot be paired because the later run lacks it."""
    old, new = (
        {each.case for each in run.captures} | {each.case for each in run.attempts} for run in (before, after)
    )
    faults = [f"{len(old - new)} of {len(old)} cases are missing from the later run"] if old - new else []
    if "pose_mae_deg" in _measured(before).keys() - _measured(after).keys():
        faults.append("the later run registered no face")
    return faults


def _measured(run: StoredScenario) -> dict[str, dict[int, float]]:
    return by_case(run.captures, samples_of) | by_case(run.attempts, attempt_samples)


def _pairs(before: StoredScenario, after: StoredScenario) -> _Pairs:
    old, new = _measured(before), _measured(after)
    pairs = {
        name: {case: (old[name][case], value) for case, value in new[name].items() if case in old[name]}
        for name in WORSE
        if name in old and name in new
    }
    return {name: cases for name, cases in pairs.items() if cases}


def _people(run: StoredScenario) -> dict[int, object]:
    """Who is in each case."""
    people: dict[int, object] = {attempt.case: attempt.sitter.person for attempt in run.attempts}
    return people | {
        each.case: tuple(face.identity for face in each.faces) for each in run.captures if each.faces
    }


def _change(
    metric: str, pairs: dict[int, tuple[float, float]], people: dict[int, object], tests: int
) -> Change:
    """A paired t interval over people. A rate gains one each way, so that a few cannot prove a change."""
    old, new = np.array(list(pairs.values())).T
    by_person = defaultdict(list)
    for case, difference in zip(pairs, new - old, strict=True):
        by_person[people.get(case, ("nobody", case))].append(difference)
    # A scenario about a few chosen people claims nothing about others, and its cases are then the sample.
    differences = [np.mean(own) for own in by_person.values()] if len(by_person) >= MIN_PEOPLE else new - old
    changes = np.concatenate([differences, [-1, 1] if is_share(metric) else []])
    change = Change(metric, len(pairs), float(old.mean()), float(new.mean()), None)
    if len(changes) < 2:
        return change
    half = (
        stdtrit(len(changes) - 1, 1 - FALSE_ALARM_RATE / 2 / tests)
        * changes.std(ddof=1)
        / np.sqrt(len(changes))
    )
    return replace(change, interval=(float(changes.mean() - half), float(changes.mean() + half)))


def _worse_cases(after: StoredScenario, pairs: _Pairs) -> list[WorseCase]:
    """Those in which a rate fell first, then those whose pose error grew by over a tenth of a degree."""
    worse: dict[int, dict[str, tuple[float, float]]] = {}
    for name, cases in pairs.items():
        for case, (old, new) in cases.items() if is_share(name) or name == "pose_mae_deg" else ():
            if WORSE[name] * (new - old) > (0 if is_share(name) else 0.1):
                worse.setdefault(case, {})[name] = (old, new)

    def badness(case: int) -> tuple[int, float]:
        return sum(map(is_share, worse[case])), float(np.ptp(worse[case].get("pose_mae_deg", (0, 0))))

    ranked = sorted(worse, key=badness, reverse=True)[:WORSE_CASES_SHOWN]
    if after.recording:
        return [WorseCase(case, worse[case], after.recording.command) for case in ranked]
    return [
        WorseCase(case, worse[case], replay_command(after.scenario, after.options, case)) for case in ranked
    ]

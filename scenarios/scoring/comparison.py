"""Two results, paired case by case, and whether the later one is worse."""

from collections import defaultdict
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy.special import stdtrit

from eyeshine.hardware.support.errors import InputError
from eyeshine.scenarios.report.commands import replay_command
from eyeshine.scenarios.report.results import StoredScenario, read_results
from eyeshine.scenarios.scoring.directions import worse_sign
from eyeshine.scenarios.scoring.pose_metrics import by_case, is_share, samples_of
from eyeshine.scenarios.scoring.recognition_metrics import attempt_samples
from eyeshine.scenarios.scoring.studies.estimates import estimates, is_mean_or_median
from eyeshine.scenarios.scoring.studies.scores import COUNTS, Scores
from eyeshine.scenarios.scoring.verdicts import ERROR_RATE

FALSE_ALARM_RATE = 0.05  # for a whole comparison
NEGLIGIBLE_SHARE = 0.02  # of an error
WORSE_CASES_SHOWN = 10
MIN_PEOPLE = 10
# A case in which one of these got worse is listed, whatever became of the metric as a whole.
_ALWAYS_LISTED = {
    *("registered_rate", "ok_rate", "wrong_rate", "false_face_rate", "glare_as_pupil_rate", ERROR_RATE),
    *("verified_rate", "rank1_rate", "client_accept_rate", "misidentified_rate"),
    *("stranger_accept_rate", "picture_accept_rate", "pose_mae_deg"),
}


@dataclass(frozen=True)
class Change:
    metric: str
    cases: int
    before: float
    after: float
    interval: tuple[float, float] | None  # of after less before; None for a single case
    worse_sign: int = 0  # 1 if more is worse, -1 if less is, and 0 if neither

    @property
    def verdict(self) -> str:
        if self.interval is None:
            return ""
        if is_share(self.metric) and self.cases > 1 and self.worse_sign * (self.after - self.before) == 1:
            return "worse"  # in every case and wholly, which too few cases for an interval must not hide
        least, most = sorted((self.worse_sign or 1) * end for end in self.interval)
        margin = 0.0 if is_share(self.metric) else NEGLIGIBLE_SHARE * abs(self.before)
        if not self.worse_sign:
            return "changed" if least > margin or most < -margin else ""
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


class _Run(StoredScenario):
    @property
    def scores(self) -> Scores:
        return Scores(self.captures, attempts=self.attempts)

    @property
    def cases(self) -> set[int]:
        return {seen.case for seen in self.scores}

    @cached_property
    def measured(self) -> dict[str, float]:
        """Only what the run itself gave, since a recording's scores hold more than its truth supports."""
        now = self.scores.metrics()
        return {
            name: value if (again := now.get(name)) is None else again
            for name, value in (self.metrics or now).items()
            if value is not None and name not in COUNTS
        }

    @cached_property
    def case_means(self) -> dict[str, dict[int, float]]:
        """Of every metric that is a mean or a median."""
        samples = self.scores.samples()
        means = by_case(self.captures, samples_of) | by_case(self.attempts, attempt_samples)
        return {
            name: cases
            for name, cases in means.items()
            if name in self.measured and is_mean_or_median(name, np.array(samples[name]), self.measured[name])
        }


_Pairs = dict[str, dict[int, tuple[float, float]]]  # by metric and case


def compare_runs(before_path: Path, after_path: Path) -> list[Comparison]:
    before, after = (_by_name(read_results(path)) for path in (before_path, after_path))
    paired, others = {}, {}
    for key in [key for key in after if key in before]:
        if (old := before[key].seed) != (new := after[key].seed):
            raise InputError(
                f"{after_path}: {key[0]}: has seed {new} against {old}, so its cases are other ones"
            )
        if _footage(before[key]) != _footage(after[key]):
            raise InputError(f"{after_path}: {key[0]}: is not of the same recording as {before_path}")
        if _have_other_people(before[key], after[key]):
            raise InputError(
                f"{after_path}: {key[0]}: has other people in its cases than {before_path}; "
                "run both with the same `paired`, which is false in results from 0.1.0"
            )
        paired[key], others[key] = _pairs(before[key], after[key]), _others(before[key], after[key])
    tests = sum(
        any(old != new for old, new in cases.values())
        for pairs in paired.values()
        for cases in pairs.values()
    )
    tests = max(tests + sum(old != new for own in others.values() for old, new in own.values()), 1)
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
        changes = [_change(name, cases, people, tests) for name, cases in paired[key].items()]
        changes += _other_changes(before[key], after[key], others[key], tests)
        limits = after[key].limits
        changes = [replace(c, worse_sign=worse_sign(c.metric, c.before, c.after, limits)) for c in changes]
        edited = _settings(before[key]) != _settings(after[key])
        note = "the scenario's settings differ between the two" if edited else ""
        if gone := sorted(before[key].measured.keys() - after[key].measured.keys()):
            note += f"{'; ' if note else ''}only the earlier run measured {', '.join(gone)}"
        faults = _failures(after[key]) + _losses(before[key], after[key])
        recording, worse = after[key].recording, _worse_cases(after[key], paired[key], changes)
        is_rendered = recording is None or recording.is_rendered
        comparisons.append(Comparison(key[0], changes, worse, note, faults, is_rendered))
    return comparisons


def _by_name(scenarios: list[StoredScenario]) -> dict[tuple[str, int], _Run]:
    """Scenarios that share a name are paired in order."""
    return {
        (each.name, sum(s.name == each.name for s in scenarios[:i])): _Run(**vars(each))
        for i, each in enumerate(scenarios)
    }


def _footage(stored: _Run) -> str | None:
    return stored.recording.fingerprint if stored.recording else None


def _settings(stored: _Run) -> dict[str, object]:
    if recording := stored.recording:
        return {"truth": recording.truth_file or recording.truth, "is_aligned": bool(recording.alignment)}
    return {
        key: value
        for key, value in stored.scenario["data"].items()
        if key not in ("limits", "method_limits", "description", "by")
    }


def _failures(run: _Run) -> list[str]:
    """Errors are counted again, since release 0.1.0 stored a pass in spite of them."""
    faults, errors = [], {capture.case for capture in run.captures if capture.error}
    if errors and not any(
        each.get("metric") == ERROR_RATE and "max" in each and each.get("passed") for each in run.limits
    ):
        faults.append(f"the pipeline failed in {len(errors)} cases of the later run")
    if not run.passed:
        missed = ", ".join(
            dict.fromkeys(str(each.get("metric")) for each in run.limits if not each.get("passed"))
        )
        faults.append(f"the later run misses its limits: {missed}")
    return faults


def _losses(before: _Run, after: _Run) -> list[str]:
    """What cannot be paired because the later run lacks it."""
    old, new = before.cases, after.cases
    faults = [f"{len(old - new)} of {len(old)} cases are missing from the later run"] if old - new else []
    if "pose_mae_deg" in before.measured.keys() - after.measured.keys():
        faults.append("the later run registered no face")
    return faults


def _pairs(before: _Run, after: _Run) -> _Pairs:
    old, new = before.case_means, after.case_means
    pairs = {
        name: {case: (old[name][case], value) for case, value in cases.items() if case in old[name]}
        for name, cases in new.items()
        if name in old
    }
    return {name: cases for name, cases in pairs.items() if cases}


def _others(before: _Run, after: _Run) -> dict[str, tuple[float, float]]:
    """The metrics that have no value in a single case."""
    old, new, averaged = before.measured, after.measured, before.case_means.keys() & after.case_means.keys()
    return {name: (old[name], value) for name, value in new.items() if name in old and name not in averaged}


def _other_changes(
    before: _Run, after: _Run, values: dict[str, tuple[float, float]], tests: int
) -> list[Change]:
    """One that needs more than the stored scores, such as the paper's results, has no interval."""
    cases = before.cases & after.cases
    if not values or not cases:
        return []
    people, numbers = _people(after), dict[object, int]()
    people = people if len(set(people.values())) >= MIN_PEOPLE else {}
    units = {
        case: numbers.setdefault(people.get(case, ("nobody", case)), len(numbers)) for case in sorted(cases)
    }
    runs = [run.scores.of_cases(cases.__contains__) for run in (before, after)]
    (old, new), changes = estimates(runs, units), []
    for name, ends in values.items():
        change = Change(name, len(cases), *ends, None)
        if name in old and name in new:
            interval = new[name].less(old[name], 1 - FALSE_ALARM_RATE / tests).interval
            change = Change(name, len(cases), old[name].value, new[name].value, interval)
        changes.append(change)
    return changes


def _have_other_people(before: _Run, after: _Run) -> bool:
    """As when one run's sweep was paired and the other's was not."""
    old, new = _people(before), _people(after)
    is_same_file = _settings(before) | {"paired": None} == _settings(after) | {"paired": None}
    return is_same_file and not after.recording and any(old[c] != new[c] for c in old.keys() & new.keys())


def _people(run: _Run) -> dict[int, object]:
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


def _worse_cases(after: _Run, pairs: _Pairs, changes: list[Change]) -> list[WorseCase]:
    """Those in which a rate fell first, then those whose errors grew most."""
    worse: dict[int, dict[str, tuple[float, float]]] = {}
    for change in (each for each in changes if each.metric in _ALWAYS_LISTED or each.verdict == "worse"):
        name = change.metric
        least = 0 if is_share(name) else 0.1 if name == "pose_mae_deg" else 0.1 * abs(change.before)
        for case, (old, new) in pairs.get(name, {}).items():
            if change.worse_sign * (new - old) > least:
                worse.setdefault(case, {})[name] = (old, new)

    def badness(case: int) -> tuple[int, float, float]:
        rates = sum(is_share(name) for name in worse[case].keys() & _ALWAYS_LISTED)
        shifts = sum(abs(new - old) / (abs(new) + abs(old)) for old, new in worse[case].values())
        return rates, float(np.ptp(worse[case].get("pose_mae_deg", (0, 0)))), shifts

    ranked = sorted(worse, key=badness, reverse=True)[:WORSE_CASES_SHOWN]
    if after.recording:
        return [WorseCase(case, worse[case], after.recording.command) for case in ranked]
    return [
        WorseCase(case, worse[case], replay_command(after.scenario, after.options, case)) for case in ranked
    ]

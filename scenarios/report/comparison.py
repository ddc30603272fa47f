"""Two stored results side by side, as JSON or as Markdown."""

from dataclasses import asdict, dataclass, field, replace
from itertools import accumulate
from pathlib import Path

from eyeshine.hardware.support.errors import InputError
from eyeshine.scenarios.report.commands import replay_command
from eyeshine.scenarios.report.markdown import rendered_markdown
from eyeshine.scenarios.report.results import StoredScenario, read_results
from eyeshine.scenarios.scoring.comparison import Change, PairedRuns
from eyeshine.scenarios.scoring.metrics import ERROR_RATE, METRICS, summarise
from eyeshine.scenarios.scoring.recording_facts import in_stretches
from eyeshine.scenarios.scoring.scores import Need, Scores

_NEVER_LOST = {
    "pose_mae_deg": "registered no face",
    "landmark_nme": "gave no landmarks",
    "box_iou": "gave no box",
}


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
    twins: tuple[int, int] | None = None  # the versions before and after, if they differ

    @property
    def regressed(self) -> bool:
        """A new twin may be why the later run fails, too."""
        is_worse = bool(self.faults) or any(change.verdict == "worse" for change in self.changes)
        return is_worse and not self.twins

    def as_json(self) -> dict[str, object]:
        changes = [asdict(change) | {"verdict": change.verdict} for change in self.changes]
        return asdict(self) | {"regressed": self.regressed, "changes": changes}


def compare_results(before_path: Path, after_path: Path) -> list[Comparison]:
    before, after = (_by_name(read_results(path)) for path in (before_path, after_path))
    twins = {key: _other_twins(before[key], own) for key, own in after.items() if key in before}
    paired = {
        key: _paired(before[key], after[key], before_path, f"{after_path}: {key[0]}")
        for key, differ in twins.items()
        if not differ
    }
    if not twins:
        raise InputError(f"{before_path} and {after_path} have no scenario in common")
    tests, comparisons = max(sum(each.differing for each in paired.values()), 1), []
    for key in before | after:
        if key not in after:
            comparisons.append(Comparison(key[0], [], [], faults=[f"it is missing from {after_path}"]))
        elif key not in before:
            comparisons.append(Comparison(key[0], [], [], f"only in {after_path}", _failures(after[key])))
        elif differ := twins[key]:
            comparisons.append(_side_by_side(before[key], after[key], differ))
        else:
            comparisons.append(_compared(before[key], after[key], paired[key], tests))
    return comparisons


def _by_name(scenarios: list[StoredScenario]) -> dict[tuple[str, int], StoredScenario]:
    """Scenarios that share a name are paired in order."""
    return {
        (each.name, sum(s.name == each.name for s in scenarios[:i])): each for i, each in enumerate(scenarios)
    }


def _other_twins(before: StoredScenario, after: StoredScenario) -> tuple[int, int] | None:
    if before.twin and after.twin and before.twin != after.twin:
        return (before.twin, after.twin) if bool(before.recording) == bool(after.recording) else None
    return None


def _side_by_side(before: StoredScenario, after: StoredScenario, twins: tuple[int, int]) -> Comparison:
    """Each run's figures with no verdict, since no case is in both."""
    old = _measured(before)
    changes = [Change(name, 0, old[name], new, None) for name, new in _measured(after).items() if name in old]
    way_out = (
        "score both pipelines on one recording"
        if after.recording
        else "run the baseline again, with the same release of Eyeshine as the later run"
    )
    note = (
        f"twin {twins[0]} made the earlier run's frames and twin {twins[1]} the later one's,"
        f" so a difference says nothing of the pipeline; {way_out}"
    )
    return Comparison(after.name, changes, [], note, _failures(after), twins=twins)


def _paired(before: StoredScenario, after: StoredScenario, before_path: Path, place: str) -> PairedRuns:
    if before.seed != after.seed:
        raise InputError(f"{place}: has seed {after.seed} against {before.seed}, so its cases are other ones")
    if _footage(before) != _footage(after):
        raise InputError(f"{place}: is not of the same recording as {before_path}")
    old, new = _sample(before), _sample(after)
    if (
        not after.recording
        and _settings(before) | {"paired": None} == _settings(after) | {"paired": None}
        and any(own.people != old.by_case.get(case, own).people for case, own in new.by_case.items())
    ):
        raise InputError(
            f"{place}: has other people in its cases than {before_path}; "
            "run both with the same `paired`, which is false in results from 0.1.0"
        )
    return PairedRuns(old, new, _measured(before), _measured(after))


def _compared(before: StoredScenario, after: StoredScenario, paired: PairedRuns, tests: int) -> Comparison:
    ends = {(each.get("metric"), end) for each in after.limits for end in ("min", "max") if end in each}
    changes = paired.changes(
        tests, {name: ((name, "max") in ends) - ((name, "min") in ends) for name in paired.values}
    )
    notes = (
        ["the scenario's settings differ between the two"] if _settings(before) != _settings(after) else []
    )
    faults, cases = _failures(after), paired.before.by_case.keys()
    if lost := cases - paired.after.by_case.keys():
        faults.append(f"{len(lost)} of {len(cases)} cases are missing from the later run")
    if gone := sorted(paired.metrics_before.keys() - paired.values.keys()):
        notes.append(f"only the earlier run measured {', '.join(gone)}")
        faults += [f"the later run {words}" for name, words in _NEVER_LOST.items() if name in gone][:1]
    recording = after.recording
    worse = [
        WorseCase(
            case, own, recording.command if recording else replay_command(after.scenario, after.options, case)
        )
        for case, own in paired.worse_cases(changes).items()
    ]
    return Comparison(
        after.name, changes, worse, "; ".join(notes), faults, recording is None or recording.is_rendered
    )


def _scores(run: StoredScenario) -> Scores:
    return Scores(
        run.captures, attempts=run.attempts, enrolled=1 if run.attempts else None, has=~Need.NOTHING
    )


def _sample(run: StoredScenario) -> Scores:
    """A rendered recording has its scenario's cases, of which one alone would be no sample."""
    if not run.recording or run.recording.truth != "twin" or not run.captures:
        return _scores(run)
    takes = list(accumulate((not each.continues for each in run.captures[1:]), initial=0))
    captures = [replace(each, case=take) for each, take in zip(run.captures, takes, strict=True)]
    return replace(
        _scores(run), captures=captures if takes[-1] else in_stretches(captures, captures[0].time_s or 0.0)
    )


def _measured(run: StoredScenario) -> dict[str, float]:
    """Only what the run itself gave, since a recording's scores hold more than its truth supports."""
    now = summarise(_scores(run))
    return {
        name: value if (again := now.get(name)) is None else again
        for name, value in (run.metrics or now).items()
        if value is not None and name in METRICS and METRICS[name].reduction != "count"
    }


def _footage(stored: StoredScenario) -> str | None:
    return stored.recording.fingerprint if stored.recording else None


def _settings(stored: StoredScenario) -> dict[str, object]:
    if recording := stored.recording:
        truth = recording.truth_file or recording.truth
        return {"truth": truth, "events": recording.events_file, "is_aligned": bool(recording.alignment)}
    of_the_verdict = ("limits", "method_limits", "description", "by", "twin_version")
    return {key: value for key, value in stored.scenario["data"].items() if key not in of_the_verdict}


def _failures(run: StoredScenario) -> list[str]:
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


def comparison_markdown(comparisons: list[Comparison]) -> str:
    return rendered_markdown("comparison.md.jinja", comparisons=comparisons)

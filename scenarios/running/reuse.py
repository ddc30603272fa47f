"""Whether stored cases are what a user's pipeline, as it is now, would give."""

from collections.abc import Iterator, Sequence
from dataclasses import is_dataclass

import numpy as np

from eyeshine.hardware.support.errors import InputError
from eyeshine.scenarios.running.journal import Finished
from eyeshine.scenarios.running.provenance import Sources, first_changed
from eyeshine.scenarios.running.runner import CaseResult, Run
from eyeshine.scenarios.scoring.recognition import EMBEDDING

# How far a number may lie from the stored one on another machine, by its unit (assumed).
_OTHER_MACHINE = {"deg": 0.25, "mm": 2.5, "px": 0.5, "k": 0.1, "embedding": 0.005, "nme": 0.003, "": 0.05}
_SAME_MACHINE = dict.fromkeys(_OTHER_MACHINE, 1e-4)
_MAX_WITNESSES = 5


def why_not_resume(finished: Finished, runs: Sequence[Run]) -> str | None:
    if runs[0].options.pipeline.method:
        return None
    if not runs[0].options.pipeline.is_watched:
        return "a program may have changed in ways that Eyeshine cannot see"
    if name := first_changed(finished.sources, may_be_absent=False):
        return f"{name} has changed"
    for number, stored in _witnesses(finished):
        again = runs[number].result(stored.case)
        if name := first_changed(finished.sources | again.sources, may_be_absent=True):
            return f"{name} has changed"
        if not _agree(stored, again, _SAME_MACHINE):
            return f"case {stored.case} now gives another result"
        if again.environment != stored.environment:
            return "an environment variable that the pipeline names has changed"
    return None


def why_not_merge(shard: Finished, runs: Sequence[Run]) -> str | None:
    """A replay shows changes that no file does, if the pipeline can run here and repeats itself.

    Where its files cannot be watched, it must do both.
    """
    tested = runs[0].options.pipeline
    for number, stored in () if tested.method else _witnesses(shard, is_full=not tested.is_watched):
        again, case = runs[number].result(stored.case), f"case {stored.case} of {runs[number].scenario.name}"
        if again.error and not tested.is_watched:
            return f"{case} now fails: {again.error}"
        if again.error or _agree(stored, again, _OTHER_MACHINE):
            continue
        if not tested.is_watched or _agree(again, runs[number].result(stored.case), _SAME_MACHINE):
            return f"{case} now gives another result"
    return None


def check_unchanged(sources: Sources, when: str) -> None:
    if name := first_changed(sources, may_be_absent=True):
        raise InputError(f"{name}: the pipeline reads this file, and it has changed {when}")


def _witnesses(finished: Finished, is_full: bool = False) -> list[tuple[int, CaseResult]]:
    """The cases to replay: a few short ones that between them have every field that any case has.

    With `is_full`, others from all through the run make up the greatest number.
    """
    cases = sorted(
        ((number, result) for number, result in finished if not result.error),
        key=lambda each: (len(each[1].captures), each[0], each[1].case),
    )
    unseen = [{names for names, _ in _values(_evidence(result))} for _, result in cases]
    chosen: list[tuple[int, CaseResult]] = []
    while any(unseen) and len(chosen) < _MAX_WITNESSES:
        best = max(range(len(cases)), key=lambda index: len(unseen[index]))
        chosen.append(cases[best])
        unseen = [each - unseen[best] for each in unseen]
    others = [each for each in cases if not any(each is own for own in chosen)] if is_full else []
    wanted = min(_MAX_WITNESSES - len(chosen), len(others))
    return chosen + [others[step * len(others) // wanted] for step in range(wanted)]


def _agree(first: CaseResult, second: CaseResult, tolerances: dict[str, float]) -> bool:
    ours, theirs = list(_values(_evidence(first))), list(_values(_evidence(second)))
    if [names for names, _ in ours] != [names for names, _ in theirs]:
        return False
    for (names, value), (_, other) in zip(ours, theirs, strict=True):
        if isinstance(value, float) and isinstance(other, float):
            unit = next((word for word in reversed(names.split("_")) if word in tolerances), "")
            if abs(value - other) > tolerances[unit]:
                return False
        elif value != other:
            return False
    return True


def _evidence(result: CaseResult) -> object:
    if (shown := result.presentation) is None:
        return result.captures
    return {
        "refusals": shown.refusals,
        "embedding": [own[EMBEDDING].tolist() for own in shown.templates([EMBEDDING])],
    }


def _values(scored: object, names: str = "") -> Iterator[tuple[str, object]]:
    """Every number and word that is there, each with the names of the fields that lead to it."""
    if is_dataclass(scored):
        scored = vars(scored)
    if isinstance(scored, bytes):  # landmarks' offsets
        scored = np.frombuffer(scored, "<f4").tolist()
    if isinstance(scored, dict):
        for name in sorted(scored):
            yield from _values(scored[name], f"{names}_{name}")
    elif isinstance(scored, list | tuple):
        for each in scored:
            yield from _values(each, names)
    elif scored is not None:
        yield names, scored

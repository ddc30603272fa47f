"""Whether stored cases are what a user's pipeline, as it is now, would give."""

from collections.abc import Sequence

import numpy as np

from eyeshine.hardware.support.errors import InputError
from eyeshine.scenarios.execution.isolation import Isolation
from eyeshine.scenarios.execution.journal import Finished
from eyeshine.scenarios.execution.provenance import Sources, first_changed
from eyeshine.scenarios.runner import CaseResult, Options, run_case
from eyeshine.scenarios.scenario import Scenario

# How far a replayed pose may lie from the stored one, in degrees and in centimetres (assumed).
SAME_MACHINE, OTHER_MACHINE = 1e-4, 0.25


def why_not_resume(
    finished: Finished, scenarios: Sequence[Scenario], options: Options, isolation: Isolation
) -> str | None:
    if not options.is_own or not (witness := _witness(finished)):
        return None
    if name := first_changed(finished.sources, may_be_absent=False):
        return f"{name} has changed"
    number, stored = witness
    again = run_case(scenarios[number], options, stored.case, isolation)
    if name := first_changed(finished.sources | again.sources, may_be_absent=True):
        return f"{name} has changed"
    return None if _agree(stored, again, SAME_MACHINE) else f"case {stored.case} now gives another result"


def why_not_merge(
    shard: Finished, scenarios: Sequence[Scenario], options: Options, isolation: Isolation
) -> str | None:
    """A replay shows changes that no file does, if the pipeline can run here and repeats itself."""
    if not options.is_own or not (witness := _witness(shard)):
        return None
    number, stored = witness
    again = run_case(scenarios[number], options, stored.case, isolation)
    if again.first_error or _agree(stored, again, OTHER_MACHINE):
        return None
    if not _agree(again, run_case(scenarios[number], options, stored.case, isolation), SAME_MACHINE):
        return None
    return f"case {stored.case} of {scenarios[number].name} now gives another result"


def check_unchanged(sources: Sources, when: str) -> None:
    if name := first_changed(sources, may_be_absent=True):
        raise InputError(f"{name}: the pipeline reads this file, and it has changed {when}")


def _witness(finished: Finished) -> tuple[int, CaseResult] | None:
    """The case to replay: a short one, and one with a pose if there is any."""
    return min(
        ((number, result) for number, result in finished if not result.first_error),
        key=lambda each: (not _pose_errors(each[1]), len(each[1].captures), each[0], each[1].case),
        default=None,
    )


def _agree(first: CaseResult, second: CaseResult, tolerance: float) -> bool:
    def found(result: CaseResult) -> list[object]:
        return [(c.error, c.false_faces, [face.status for face in c.faces]) for c in result.captures]

    return found(first) == found(second) and np.allclose(
        _pose_errors(first), _pose_errors(second), rtol=0, atol=tolerance
    )


def _pose_errors(result: CaseResult) -> list[list[float]]:
    return [
        [*face.angle_errors_deg, (face.position_error_mm or 0) / 10]
        for capture in result.captures
        for face in capture.faces
        if face.angle_errors_deg
    ]

"""Shrinks what makes a case's events what they are: the scripts, the place and its zones.

Only a scenario's author knows which glance deserves a warning. So these never leave the scenario's ranges.
"""

from bisect import bisect_left
from collections.abc import Callable
from itertools import islice
from typing import Any

from eyeshine.hardware.support.arrays import Array
from eyeshine.scenarios.cases.left_open import AS_IN_LIFE
from eyeshine.scenarios.tools.hunt.space import CaseSettings, KeyPath, SearchSpace, leaves
from eyeshine.twin.script import ScriptStep, deadlines_s

HALVINGS = 4
MAX_OTHER_OPTIONS = 3  # of a choice, that are tried before it is held not to matter
_OF_THE_PLACE = {"place", "driver_side", "zones"}
_OF_AN_ACTOR = {
    "script",
    "trajectory",
    "trajectory_start_s",
    "motion",
    "lids_closed",
    "x_mm",
    "y_mm",
    *AS_IN_LIFE,
}

StillFails = Callable[[CaseSettings], bool | None]  # None if the settings make no valid case


def is_staged(settings: CaseSettings, path: KeyPath) -> bool:
    if path[0] == "subjects" and len(path) > 2:
        return path[2] in _OF_AN_ACTOR and bool(settings["subjects"][path[1]].get("script"))
    return path[0] == "environment" and len(path) > 1 and path[1] in _OF_THE_PLACE


def toward_the_middle(
    space: SearchSpace, point: Array, still_fails: StillFails
) -> tuple[CaseSettings, list[KeyPath]]:
    """The case with its staged ranges as near to their middles as still fails, and those that matter."""
    matter = list[KeyPath]()

    def moved(axis: int, share: float) -> Array:
        other = point.copy()
        other[axis] = share
        return other

    def changed_by(other: Array) -> list[KeyPath]:
        settings, others = space.settings_at(point), dict(leaves(space.settings_at(other)))
        return [
            path
            for path, value in leaves(settings)
            if is_staged(settings, path) and others.get(path) != value
        ]

    for axis, options in enumerate(space.options):
        if options:
            chosen = filter(changed_by, (moved(axis, (each + 0.5) / options) for each in range(options)))
            for other in islice(chosen, MAX_OTHER_OPTIONS):
                if still_fails(space.settings_at(other)) is False:
                    matter += changed_by(other)
                    break
        elif changed := changed_by(middle := moved(axis, 0.5)):
            if fails := still_fails(space.settings_at(middle)):
                point = middle
            elif fails is False:
                matter, passing = matter + changed, 0.5
                for _ in range(HALVINGS):
                    between = moved(axis, share := (point[axis] + passing) / 2)
                    is_kept = still_fails(space.settings_at(between))
                    point, passing = (between, passing) if is_kept else (point, share)
    return space.settings_at(point), matter


def ended_early(settings: CaseSettings, still_fails: StillFails) -> CaseSettings:
    """Without the steps that come after the failure. No event loses any of its time."""
    subjects = settings["subjects"]
    if len(actors := [each for each in subjects if each.get("script")]) != 1:
        return settings
    written: list[Any] = actors[0]["script"]
    steps = list(map(ScriptStep.model_validate, written))

    def is_whole(count: int) -> bool:
        length_s = sum(step.length_s for step in steps[:count])
        return all(each <= length_s + 1e-6 for each in deadlines_s(steps[:count]))

    shorter = [
        settings
        | {
            "subjects": [
                each | {"script": written[:count]} if each is actors[0] else each for each in subjects
            ]
        }
        for count in filter(is_whole, range(1, len(steps)))
    ]
    return [*shorter, settings][bisect_left(shorter, True, key=lambda each: bool(still_fails(each)))]

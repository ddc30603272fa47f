"""Moves a failing case toward the defaults, until only the settings that matter are left."""

import copy
from collections.abc import Callable
from typing import Any

from eyeshine.hardware.rig.version1 import RigVersion1
from eyeshine.scenarios.hunt.space import leaves, tidy
from eyeshine.scenarios.scenario import AS_IN_LIFE
from eyeshine.twin.scene import Environment, Subject

HALVINGS = 4

CaseSettings = dict[str, Any]
Path = tuple[str | int, ...]
_DEFAULTS = {
    "subjects": Subject().model_dump(),
    "environment": Environment().model_dump(),
    # Version 1's keys have defaults of their own. Version 2's cameras and lights have none to move toward.
    "rig": RigVersion1().model_dump(),
}


def shrunk(
    settings: CaseSettings, still_fails: Callable[[CaseSettings], bool]
) -> tuple[CaseSettings, list[Path]]:
    """The smaller case, and the settings in it that are not defaults."""

    def attempt(path: Path, value: Any) -> bool:
        nonlocal settings
        changed = _with(settings, path, value)
        if succeeded := changed == settings or still_fails(changed):
            settings = changed
        return succeeded

    for place in reversed(range(len(settings["subjects"]))):
        if len(settings["subjects"]) > 1:
            attempt(("subjects", place), None)
    # A pose that is left out is drawn at random, so it is first set to the neutral one.
    matter = [
        path
        for path, _ in list(leaves(settings))
        if not attempt(path, _default(path) if path[-1] in AS_IN_LIFE else None)
    ]
    for path, value in dict(leaves(settings)).items():
        passing = _default(path)
        for _ in range(
            HALVINGS if path in matter and isinstance(value, float) and isinstance(passing, float) else 0
        ):
            middle = tidy((value + passing) / 2)
            value, passing = (middle, passing) if attempt(path, middle) else (value, middle)
    for path in dict(leaves(settings)):
        if path not in matter:
            attempt(path, None)
    return settings, matter


def _default(path: Path) -> Any:
    data: Any = _DEFAULTS
    for name in path:
        if isinstance(name, str):
            data = data.get(name) if isinstance(data, dict) else None
    return data


def _with(data: Any, path: Path, value: Any) -> Any:
    """A copy with a value set, or with None removed, along with any group that this leaves empty."""
    data, (name, *rest) = copy.copy(data), path
    if rest:
        data[name] = _with(data[name], tuple(rest), value)
        if data[name] == {} and isinstance(data, dict) and name != "eyewear":  # empty, that is clear glasses
            del data[name]
    elif value is None:
        del data[name]
    else:
        data[name] = value
    return data

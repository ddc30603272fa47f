"""Moves a failing case toward the defaults, until only the settings that matter are left."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from eyeshine.scenarios.cases.left_open import AS_IN_LIFE, is_in_car
from eyeshine.scenarios.tools.hunt.space import CaseSettings, KeyPath, leaves, tidy
from eyeshine.scenarios.tools.hunt.staging import HALVINGS, StillFails, is_staged
from eyeshine.twin.environment import Environment
from eyeshine.twin.scene import Subject

_ITEM_BY_ITEM = ("occluder", "props")  # any other list is kept or dropped whole
_DEFAULTS = {"subjects": Subject().model_dump(), "environment": Environment().model_dump()}


@dataclass(frozen=True)
class Neutral:
    """What a setting is moved toward."""

    value: Any
    is_default: bool = True  # so that leaving the setting out gives that value


def shrunk(
    settings: CaseSettings,
    still_fails: StillFails,
    of_the_rig: Mapping[KeyPath, Neutral] | None = None,
) -> tuple[CaseSettings, list[KeyPath]]:
    """The smaller case, and the settings in it that matter.

    The rig is the thing under test, so only those of its keys that are in `of_the_rig` are moved.
    """
    given = of_the_rig or {}

    def attempt(path: KeyPath, value: Any) -> bool | None:
        nonlocal settings
        changed = with_value(settings, path, value)
        if succeeded := changed == settings or still_fails(changed):
            settings = changed
        return succeeded

    def neutrals() -> dict[KeyPath, Neutral]:
        # A pose that is left out is drawn at random, so it is first set to the neutral one.
        return {
            path: given.get(path) or Neutral(value_at(_DEFAULTS, path), path[-1] not in AS_IN_LIFE)
            for path in dict.fromkeys(_setting_of(path) for path, _ in leaves(settings))
            if (path in given or path[0] != "rig") and not is_staged(settings, path)
        }

    for place in reversed(range(len(settings["subjects"]))):
        if _may_leave(settings, place):
            attempt(("subjects", place), None)
    items = dict.fromkeys(_item_of(path) for path, _ in leaves(settings))
    for item in filter(None, reversed(items)):
        attempt(item, None)
    matter = {
        path: neutral.value
        for path, neutral in neutrals().items()
        if attempt(path, None if neutral.is_default else neutral.value) is False
    }
    for path, value in dict(leaves(settings)).items():
        passing: Any = matter.get(path)
        for _ in range(HALVINGS if isinstance(value, float) and isinstance(passing, float) else 0):
            middle = tidy((value + passing) / 2)
            value, passing = (middle, passing) if attempt(path, middle) else (value, middle)
    for path, neutral in neutrals().items():
        if path not in matter and (neutral.is_default or path[0] != "rig"):
            attempt(path, None)
    return settings, list(matter)


def _may_leave(settings: CaseSettings, place: int) -> bool:
    """Nobody may come to take another's seat, or the number of one who has a script."""
    subjects = settings["subjects"]
    if len(subjects) == 1 or any(each.get("script") for each in subjects[place:]):
        return False
    return place == len(subjects) - 1 or not is_in_car(settings)


def _setting_of(leaf: KeyPath) -> KeyPath:
    """A part of a point, of a prop or of a list of steps means nothing alone."""
    lists = (depth for depth, name in enumerate(leaf) if isinstance(name, int) and depth > 1)
    return leaf if leaf[0] == "rig" else leaf[: next(lists, None)]


def _item_of(leaf: KeyPath) -> KeyPath:
    """Empty if it is in no list whose items stand alone."""
    setting = _setting_of(leaf)
    return leaf[: len(setting) + 1] if setting != leaf and setting[-1] in _ITEM_BY_ITEM else ()


def value_at(data: Any, path: KeyPath) -> Any:
    """Places in lists are passed over, since every subject has the same defaults."""
    for name in path:
        if isinstance(name, str):
            data = data.get(name) if isinstance(data, dict) else None
    return data


def with_value(data: Any, path: KeyPath, value: Any) -> Any:
    """A copy with a value set, or with None removed, along with any group that this leaves empty."""
    data, (name, *rest) = copy.copy(data), path
    if rest:
        data[name] = with_value(data[name], tuple(rest), value)
        # An empty `eyewear` is clear glasses.
        if data[name] in ({}, []) and isinstance(data, dict) and name != "eyewear":
            del data[name]
    elif value is None:
        del data[name]
    else:
        data[name] = value
    return data

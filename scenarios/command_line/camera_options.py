"""Options such as --lens, which are given for all cameras or as NAME=VALUE for one."""

from collections.abc import Collection
from typing import Any, get_args

from eyeshine.hardware.support.errors import InputError


def per_camera(option: str, given: list[str] | None, choices: Any, names: Collection[str]) -> dict[str, Any]:
    """The value for each camera that has one. `choices` is a Literal. A named camera's value comes first."""
    for_all, for_one = {}, {}
    for argument in given or []:
        name, _, value = argument.rpartition("=")
        if value.lower() not in get_args(choices):
            raise InputError(f"{option} {argument}: expected one of {', '.join(get_args(choices))}")
        if not name:
            for_all = dict.fromkeys(names, value.lower())
        elif name in names:
            for_one[name] = value.lower()
        else:
            raise InputError(f"{option} {argument}: there is no camera {name}; there are {', '.join(names)}")
    return for_all | for_one

"""Options such as --lens, which are given for all cameras or as NAME=VALUE for one."""

import re
from collections.abc import Collection
from typing import Any, TypeVar, get_args

from eyeshine.hardware.support.errors import InputError

Number = TypeVar("Number", int, float)


def texts_per_camera(option: str, given: list[str] | None, names: Collection[str]) -> dict[str, str]:
    """The value for each camera that has one. A named camera's value comes first."""
    for_all, for_one = {}, {}
    for argument in given or []:
        if not names:
            raise InputError(f"{option} {argument}: applies to none of these cameras")
        if not (named := re.fullmatch(r"([\w-]+)=(.*)", argument)):
            for_all = dict.fromkeys(names, argument)
        elif named[1] in names:
            for_one[named[1]] = named[2]
        else:
            raise InputError(
                f"{option} {argument}: there is no camera {named[1]}; there are {', '.join(names)}"
            )
    return for_all | for_one


def per_camera(option: str, given: list[str] | None, choices: Any, names: Collection[str]) -> dict[str, Any]:
    """`choices` is a Literal."""
    for argument in given or []:
        if argument.rpartition("=")[2].lower() not in get_args(choices):
            raise InputError(f"{option} {argument}: expected one of {', '.join(get_args(choices))}")
    return {name: text.lower() for name, text in texts_per_camera(option, given, names).items()}


def numbers_per_camera(
    option: str,
    given: list[str] | None,
    names: Collection[str],
    kind: type[Number],
    ends: tuple[Number, Number],
) -> dict[str, Number]:
    numbers = {}
    for name, text in texts_per_camera(option, given, names).items():
        try:
            numbers[name] = kind(text)
            is_within = ends[0] <= numbers[name] <= ends[1]
        except ValueError:
            is_within = False
        if not is_within:
            raise InputError(f"{option} {text}: expected a number from {ends[0]:g} to {ends[1]:g}")
    return numbers

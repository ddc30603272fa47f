"""Lets commands share options, which Typer cannot: a dataclass parameter stands for its fields."""

from collections.abc import Callable, Iterator
from dataclasses import is_dataclass
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Any


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Typer sees each group's fields as the command's own parameters. A group may hold groups."""

    @wraps(command)
    def flat(**values: Any) -> None:
        _called(command, values)

    parameters = list(_flattened(command))
    flat.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    flat.__annotations__ = {each.name: each.annotation for each in parameters}
    return flat


def _flattened(function: Any) -> Iterator[Parameter]:
    for each in signature(function).parameters.values():
        if is_dataclass(each.annotation):
            yield from _flattened(each.annotation)
        else:
            yield each.replace(kind=Parameter.KEYWORD_ONLY)


def _called(function: Any, values: dict[str, Any]) -> Any:
    arguments = {
        name: _called(each.annotation, values) if is_dataclass(each.annotation) else values[name]
        for name, each in signature(function).parameters.items()
    }
    return function(**arguments)

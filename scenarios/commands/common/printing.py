"""Results go to standard output, as text or JSON Lines. Remarks go to standard error."""

import json
from typing import Any, Protocol

import typer


class Printable(Protocol):
    def as_json(self) -> dict[str, Any]: ...

    def as_text(self) -> str: ...


def say(message: str) -> None:
    typer.echo(message, err=True)


def print_mapping(result: dict[str, Any], as_json: bool) -> None:
    from eyeshine.hardware.support.documents import as_yaml

    typer.echo(json.dumps(result) if as_json else as_yaml(result).rstrip())


def print_result(result: Printable, as_json: bool) -> None:
    typer.echo(json.dumps(result.as_json()) if as_json else result.as_text())

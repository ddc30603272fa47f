"""Results go to standard output, as text or JSON Lines. Remarks go to standard error."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import typer

from eyeshine.scenarios.commands.common.exit_status import LIMIT_MISSED

if TYPE_CHECKING:
    from eyeshine.scenarios.running.outcome import Outcome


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


def print_outcome(as_json: bool, outcome: "Outcome") -> None:
    from eyeshine.scenarios.report.results import summary_of
    from eyeshine.scenarios.report.terminal import outcome_lines

    typer.echo(json.dumps(summary_of(outcome)) if as_json else outcome_lines(outcome))


def print_recording(out: Path, captures: int, as_json: bool) -> None:
    line = {"recording": str(out), "captures": captures}
    typer.echo(json.dumps(line) if as_json else f"{out}: {captures} captures")


def conclude(outcomes: list["Outcome"], out: Path, as_json: bool) -> None:
    from eyeshine.scenarios.report.verdict_table import VerdictTable

    if len(outcomes) > 1 and not as_json:
        typer.echo(f"\n{VerdictTable.of(outcomes).as_text()}")
    if outcomes:
        say(f"Report: {out / 'report.html'}")
    raise typer.Exit(0 if all(outcome.passed for outcome in outcomes) else LIMIT_MISSED)

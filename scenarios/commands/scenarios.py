"""`eyeshine scenarios`."""

import json

import typer

from eyeshine.scenarios.commands.common.options import Json


def list_scenarios(as_json: Json = False) -> None:
    """List the built-in scenarios."""
    from eyeshine.scenarios.cases.scenario import Scenario, built_in_names

    for each in map(Scenario.load, built_in_names()):
        listed = {"name": each.name, "cases": len(each), "description": each.description}
        typer.echo(json.dumps(listed) if as_json else "{name:<15} {cases:>4}  {description}".format(**listed))

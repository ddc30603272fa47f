"""`eyeshine metrics`."""

import json

import typer

from eyeshine.scenarios.commands.common.options import Json


def list_metrics(as_json: Json = False) -> None:
    """List the metrics, as a Markdown table."""
    from eyeshine.scenarios.scoring.metrics import METRICS

    rows = [metric.described() for metric in METRICS.values()]
    table = [[key.capitalize() for key in rows[0]], ["---"] * len(rows[0])]
    table += [[f"`{name}`", *others] for name, *others in map(dict.values, rows)]
    typer.echo(
        "\n".join(map(json.dumps, rows) if as_json else (f"| {' | '.join(cells)} |" for cells in table))
    )

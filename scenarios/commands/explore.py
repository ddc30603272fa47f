"""`eyeshine explore`."""

from contextlib import closing
from typing import Annotated

import typer

from eyeshine.hardware.support.errors import InputError
from eyeshine.scenarios.commands.common.options import PipelineOptions, Port, RigFile


def explore(
    *,
    start: Annotated[str | None, typer.Argument(help="A scenario, or a report's or hunt's folder.")] = None,
    scenario: Annotated[str | None, typer.Option(help="Which of a report's scenarios.")] = None,
    case: Annotated[int, typer.Option(min=0)] = 0,
    rig: RigFile = None,
    tested: PipelineOptions,
    port: Port = 8080,
) -> None:
    """Change a case in a web page, and see its frames, stages and errors."""
    from eyeshine.hardware.support.documents import unknown_key
    from eyeshine.scenarios.running.isolation import Isolation
    from eyeshine.scenarios.running.runner import Run
    from eyeshine.scenarios.tools.page.explorer.service import Explorer
    from eyeshine.scenarios.tools.page.explorer.starts import starts_in
    from eyeshine.scenarios.tools.page.server import PageServer

    starts = starts_in(start, rig, tested.options() if tested.is_given else None)
    names = [each.scenario.name for each in starts]
    if scenario is not None and scenario not in names:
        raise InputError(f"{start}: {scenario}: {unknown_key(scenario, names).replace('key', 'scenario')}")
    first = names.index(scenario) if scenario else 0
    Run(starts[first].scenario, starts[first].options).check()
    starts[first].scenario.indices(case)
    with closing(Isolation()) as isolation:
        starts[first].options.pipeline.check_loads(isolation)
        explorer = Explorer(starts, first, case, isolation)
        with closing(PageServer(explorer.routes, port)) as server:
            typer.echo(f"Open {server.url} in a browser; Ctrl-C stops it")
            explorer.serve()

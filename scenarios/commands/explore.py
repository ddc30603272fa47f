"""`eyeshine explore`: opens the explorer on a scenario, a run's results or a hunt's failures."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from eyeshine.hardware.support.documents import unknown_key
from eyeshine.hardware.support.errors import InputError
from eyeshine.scenarios.running.isolation import Isolation
from eyeshine.scenarios.tools.page.explorer.service import Explorer
from eyeshine.scenarios.tools.page.explorer.starts import starts_in
from eyeshine.scenarios.tools.page.server import PageServer


def explore(
    reference: str | None,
    name: str | None,
    case: int,
    rig: Path | None,
    method: str | None,
    port: int,
    say: Callable[[str], None],
) -> None:
    """With no `method`, it is the one that the report or the scenario names."""
    starts = starts_in(reference, rig, method)
    names = [each.scenario.name for each in starts]
    if name is not None and name not in names:
        raise InputError(f"{reference}: {name}: {unknown_key(name, names).replace('key', 'scenario')}")
    first = names.index(name) if name else 0
    starts[first].options.check(starts[first].scenario)
    starts[first].scenario.indices(case)
    with closing(Isolation()) as isolation:
        starts[first].options.check_loads(isolation)
        explorer = Explorer(starts, first, case, isolation)
        with closing(PageServer(explorer.routes, port)) as server:
            say(f"Open {server.url} in a browser; Ctrl-C stops it")
            explorer.serve()

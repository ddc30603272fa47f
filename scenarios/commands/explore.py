"""`eyeshine explore`: opens the explorer on a scenario, or on a run's results."""

from collections.abc import Callable
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path

from eyeshine.hardware.documents import Document, unknown_key
from eyeshine.hardware.rig.description import Rig
from eyeshine.hardware.rig.reading import read_rig
from eyeshine.hardware.support.errors import InputError, missing_extra
from eyeshine.scenarios.execution.isolation import Isolation
from eyeshine.scenarios.report.results import read_results
from eyeshine.scenarios.rig_design.coverage import face_place_mm
from eyeshine.scenarios.runner import Options
from eyeshine.scenarios.scenario import Scenario

_FACING = {
    "identity": 1,
    "yaw_deg": 15,
    "pitch_deg": 0,
    "roll_deg": 0,
    "gaze_yaw_deg": 0,
    "gaze_pitch_deg": 0,
}


def explore(
    reference: str | None,
    name: str | None,
    case: int,
    rig: Path | None,
    options: Options,
    port: int,
    say: Callable[[str], None],
) -> None:
    if find_spec("viser") is None:
        raise missing_extra("explore", "explore")
    scenarios = [(scenario, own) for scenario, own in _loaded(reference, rig, options) if not scenario.trial]
    scenarios = [(scenario.on_rig(rig) if rig else scenario, own) for scenario, own in scenarios]
    names = [scenario.name for scenario, _ in scenarios]
    if not scenarios:
        raise InputError(f"{reference}: holds no pose scenario")
    if name is not None and name not in names:
        raise InputError(f"{reference}: {name}: {unknown_key(name, names).replace('key', 'scenario')}")
    first = names.index(name) if name else 0
    for scenario, own in scenarios:
        own.check(scenario)
    scenarios[first][0].indices(case)
    from eyeshine.scenarios.explorer.page import Explorer

    with closing(Isolation()) as isolation:
        scenarios[first][1].check_loads(isolation)
        explorer = Explorer(scenarios, first, case, port, isolation)
        say(f"Open {explorer.url}; Ctrl-C stops it")
        explorer.serve()


def _start(rig: Rig) -> Scenario:
    x_mm, y_mm, z_mm = face_place_mm(rig, rig.distance_mm).round().tolist()
    subject = _FACING | {"distance_mm": z_mm, "x_mm": x_mm, "y_mm": y_mm}
    return Scenario(Document("start", {"name": "start", "subjects": [subject]}), "start")


def _loaded(reference: str | None, rig: Path | None, options: Options) -> list[tuple[Scenario, Options]]:
    if reference is None:
        return [(_start(read_rig(rig)), options)]
    path = Path(reference)
    if not (path / "results.json").is_file() and path.name not in ("results.json", "report.html"):
        return [(Scenario.load(reference), options)]
    stored = read_results(path)
    for each in stored:
        if each.recording:
            raise InputError(f"{reference}: is the report on a recording, and the explorer needs a scenario")
        each.options.check_allowed(options.method, reference)
    return [(Scenario.from_json(each.scenario), each.options) for each in stored]

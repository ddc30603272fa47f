"""A hunt's report: where the pipeline works, and which settings drive its failures."""

import shlex
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from eyeshine.hardware.documents import Key
from eyeshine.scenarios.execution.isolation import Isolation, WorkerLost
from eyeshine.scenarios.hunt.search import FAILING
from eyeshine.scenarios.hunt.space import leaves
from eyeshine.scenarios.report.html import Row, embedded, png_uri, rendered
from eyeshine.scenarios.report.pictures import face_pictures, frame_pictures
from eyeshine.scenarios.report.plots import as_png, new_figure
from eyeshine.scenarios.runner import Options
from eyeshine.scenarios.scenario import Scenario
from eyeshine.scenarios.scoring.pose import FaceScore

_BINS, _MAP_CELLS = 5, (9, 6)


@dataclass(frozen=True)
class Tried:
    settings: dict[str, Any]
    severity: float


@dataclass(frozen=True)
class Failure:
    scenario: Scenario
    metric: str
    settings: dict[str, Any]  # those that matter


Ranking = list[
    tuple[str, int, float]
]  # a setting, the failures that need it, and the severity that it explains


def setting_name(path: Key) -> str:
    """The first subject's settings go by their own names."""
    return ".".join(map(str, path)).removeprefix("subjects.0.")


def ranked_settings(tried: list[Tried], failures: list[Failure]) -> Ranking:
    rows = [{setting_name(path): value for path, value in leaves(each.settings)} for each in tried]
    severities, ranking = np.minimum([each.severity for each in tried], 1.5 * FAILING), []
    for name in dict.fromkeys(name for row in rows for name in row):
        values = [row.get(name) for row in rows]
        if len(set(values)) > 1:
            ranking.append(
                (name, sum(name in each.settings for each in failures), _explained(values, severities))
            )
    return sorted(ranking, key=lambda entry: entry[1] / max(len(failures), 1) + entry[2], reverse=True)


def hunt_html(
    scenario: Scenario,
    options: Options,
    tried: list[Tried],
    ranking: Ranking,
    failures: dict[Path, Failure],
    unmeasured: list[str],
    isolation: Isolation,
) -> str:
    shown = []
    for path, failure in failures.items():
        replay = partial(_worst_capture, failure.scenario, options)
        try:
            faces, error, rows = options.guarded(replay, scenario.sequence.captures, isolation)
        except WorkerLost as lost:
            faces, error, rows = [], str(lost), []
        command = shlex.join(
            ["eyeshine", "validate", str(path), *options.as_arguments(), "--out", f"out/{path.stem}"]
        )
        shown.append((path.name, failure.scenario.description, faces, error, command, rows))
    plot = _working_range_png(tried) if any(each.settings["subjects"] for each in tried) else None
    failing = sum(each.severity >= FAILING for each in tried)
    values = {"scenario": scenario, "method": options.method, "trials": len(tried), "failing": failing}
    values |= {"unmeasured": unmeasured}
    return rendered("hunt.html", **values, plot=plot and png_uri(plot), ranking=ranking, failures=shown)


def _worst_capture(scenario: Scenario, options: Options) -> tuple[list[FaceScore], str | None, list[Row]]:
    case = scenario.case(0)
    world = case.world(options.renderer)
    moment = max(
        options.play(case, world),
        key=lambda each: (bool(each.score.error), sum(face.geodesic_deg or 90 for face in each.score.faces)),
    )
    rows = [embedded(frame_pictures(moment.capture)), embedded(face_pictures(world, moment, 0))]
    return moment.score.faces, moment.score.error, rows


def _explained(values: list[Any], severities: np.ndarray) -> float:
    """The share of the variance that lies between a setting's bins, less what chance would put there."""
    numbers = [value for value in values if isinstance(value, float)]
    edges = np.quantile(numbers, np.linspace(0, 1, _BINS + 1)[1:-1]) if len(set(numbers)) > _BINS else None
    labels = [str(np.digitize(v, edges) if edges is not None and isinstance(v, float) else v) for v in values]
    groups = np.unique(labels, return_inverse=True)[1]
    means = np.bincount(groups, severities) / np.bincount(groups)
    return max(float(means[groups].var() / (severities.var() + 1e-12)) - groups.max() / len(values), 0.0)


def _working_range_png(tried: list[Tried]) -> bytes:
    faces = [
        (s["yaw_deg"], s["distance_mm"], each.severity)
        for each in tried
        for s in each.settings["subjects"][:1]
    ]
    yaws, distances, severities = np.array(faces, float).T
    failed, figure = severities >= FAILING, new_figure(4.6)
    counts, *edges = np.histogram2d(yaws, distances, _MAP_CELLS)
    shares = np.ma.masked_where(
        counts == 0, np.histogram2d(yaws, distances, edges, weights=failed)[0] / counts.clip(1)
    )
    axes = figure.subplots()
    cells = axes.pcolormesh(*edges, shares.T, cmap="RdYlGn_r", vmin=0, vmax=1, alpha=0.45)
    axes.plot(yaws[~failed], distances[~failed], ".", color="#1d2329", markersize=3, label="within limits")
    axes.plot(yaws[failed], distances[failed], "x", color="#c62828", label="failed")
    axes.set(xlabel="yaw (°)", ylabel="distance (mm)")
    figure.colorbar(cells, label="share of trials that failed")
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    return as_png(figure)
